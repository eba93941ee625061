kind: binding
id: osi
version: 1.0.0
description: Reads an Open Semantic Interchange model
deterministic: true
permissions: {input: true}
