kind: binding
id: external
version: 1.0.0
schema_version: 1
description: Names a context that lives elsewhere. Reads nothing and answers no precondition.
deterministic: true
