version: 1
policy: llm
labels: {glad: , sad: }
