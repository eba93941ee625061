version: 1
eval:
  providers: [spec, relic]
plugins:
  llm/command:
    options: {commands: {shout: [tr, a-z, A-Z]}}
    grant: {programs: [tr]}
  eval/relic:
    range: "^1.0.0"
    source: registry
    key: RWTS8jlUoZoMBxjV7dtYjUV4Emcp/ATMDLxswIMS2eIR39nbUSLpfd1J
gates:
  mood: gate.yaml
