kind: eval
id: skill-best-practice
version: 1.0.0
schema_version: 1
description: Checks a skill's frontmatter against a short list of rules, as asm 2.5.0 does.
deterministic: true
permissions:
  input: true
