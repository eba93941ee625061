kind: policy
id: linear
version: 1.0.0
schema_version: 1
description: Learns labels from word and character n-grams, fields and context, and slots with a tagger.
deterministic: true
options:
  cost:
    type: number
    default: 1
    description: How closely training fits the examples, from 0.01 to 100. Lower it when many labels are wrong.
