kind: osi
project: bakery.yaml
