kind: llm
id: command
version: 1.0.0
schema_version: 1
description: Pipes the prompt to a program, such as a vendor's own command line tool.
options:
  commands:
    type: object
    description: >-
      The argument list to run for each model name, with no shell. The model
      command:claude runs the list under "claude".
