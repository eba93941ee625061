# Routes a support request. The rows of requests.jsonl are model-written and model-labelled.
version: 1
policy: linear@^1

labels:
  refund:
    description: The customer wants money back for an order
    slots: [order]
    template: "Opened a refund for order {order}."
  track_order:
    description: The customer asks where a delivery is
    slots: [order]
  reset_password:
    description: The customer cannot sign in
    slots: []
  sales_report:
    description: A colleague asks about sales or revenue
    slots: []

slots:
  order: {type: number, min: 1, description: The order's number}

constraints:
  - {labels: refund, require: order}
  - {labels: sales_report, when: {role: staff}}

# With so few rows, accepting 95% of them would let off-topic requests through.
confidence: {coverage: 0.8}

escalation:
  targets:
    agent: Someone at the desk
  causes:
    default: {action: escalate_to_human, target: agent}

metadata:
  gate_id: support-router
  task_family: routing
  output_cardinality: 4
  slot_schema: [order]
  input_modalities: [text, context]
  requires_world_knowledge: false
  requires_stateful_context: false
  deterministic_fallback_available: false
  label_stability: stable
  candidate_factorizations: []
  quality_target: 0.9
  latency_budget_ms: 1000
