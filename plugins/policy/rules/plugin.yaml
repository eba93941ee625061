kind: policy
id: rules
version: 1.0.0
schema_version: 1
description: Decides by keywords, patterns and field values, written by you or learned from examples.
deterministic: true
options:
  rules:
    type: list
    description: >-
      Rules in order, each with a label and any of keywords, pattern, fields,
      context and slots. The first that matches wins.
