id: trend
verb: trend
type: analytical
realization_kind: skill
binding_mode: runtime_selected
context_precondition:
  - {predicate: metric_additive, args: {metric: takings}}
  - predicate: lineage_resolvable
  - predicate: has_time_dimension
llm_steps:
  - {name: trend, tier: cheap, prompt_ref: prompt.md}
trigger: {kind: one_shot}
guardrails: []
required_capabilities: ["llm:cheap"]
effect:
  render_blocks: []
  outcome: {kind: none}
