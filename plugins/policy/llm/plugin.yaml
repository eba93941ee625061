kind: policy
id: llm
version: 1.0.0
schema_version: 1
description: Has a language model choose among the allowed labels, in a reply bound by a schema.
requires: [llm]
options:
  model:
    type: string
    description: The model to ask, as an alias or VENDOR:NAME. The default is the one that the user chose.
  instructions:
    type: string
    description: What the model should know beyond the descriptions of the labels.
  examples:
    type: integer
    default: 3
    description: How many training rows of each label are kept and shown to the model.
