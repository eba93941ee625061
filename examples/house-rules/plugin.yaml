kind: eval
id: house-rules
version: 1.0.0
description: Checks skills against a company's own conventions
deterministic: true
permissions: {input: true}
options:
  name_prefix:
    type: string
    description: What every skill's name starts with
  required_metadata:
    type: list
    description: Keys that must have a value under metadata
  required_sections:
    type: list
    description: Headings that the body must have, in any letter case
  allowed_licenses:
    type: list
    description: The values that license may take; if empty, any or none
  banned_phrases:
    type: list
    description: Text that may not appear, in any letter case
  max_lines:
    type: integer
    description: The longest SKILL.md, in lines; 0 is no limit
    default: 500
