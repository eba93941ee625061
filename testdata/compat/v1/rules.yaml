version: 1
policy: rules
labels: {glad: , sad: }
