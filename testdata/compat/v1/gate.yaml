version: 1

# Recommended, since there are enough examples, and no outside knowledge is needed.
policy: linear@^1

# A label may also have run: [PROGRAM, ARGUMENT...] or template: TEXT, for --execute.
labels:
  glad:
    description: ""
  sad:
    description: ""

# Each takes labels, and any of require, forbid, when and unless:
#   - {labels: [refund], require: [order], when: {signed_in: true}}
constraints: []

confidence:
  coverage: 0.95 # the share of in-scope validation rows to accept
  # target_error: 0.05 # instead, certify that at most this share of accepted decisions is wrong

escalation:
  targets:
    human: Someone who can decide
    # larger: {policy: llm, then: human}
  causes:
    default: {action: escalate_to_human, target: human}
    # low_confidence: {action: escalate_to_larger_model, target: larger}

metadata:
  gate_id: gate
  task_family: classification
  output_cardinality: 2
  slot_schema: []
  input_modalities: [text]
  requires_world_knowledge: false
  requires_stateful_context: false
  deterministic_fallback_available: false
  label_stability: stable # or evolving, or volatile
  candidate_factorizations: []
  quality_target: 0 # the least accuracy that "gate eval" passes, such as 0.9
  latency_budget_ms: 100
