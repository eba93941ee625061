kind: eval
id: safety
version: 1.0.0
schema_version: 1
description: Looks through a skill's files for secrets, hidden text and risky commands.
deterministic: true
permissions:
  input: true
