kind: eval
id: quality
version: 1.0.0
schema_version: 1
description: Scores how a skill is written, in seven categories, as asm 2.5.0 does.
deterministic: true
permissions:
  input: true
