id: order_status
verb: look_up
type: analytical
realization_kind: skill
binding_mode: pinned
description: Looks up one order by its number, and says who placed it, when, and what is in it.
examples:
  - Who placed order 1182?
  - When was order 1040 placed?
  - Look up the details of an order
llm_steps:
  - name: look_up
    tier: cheap
    prompt_ref: look_up.md
    component_calls: [{alias: fetch, component: run_query}]
trigger: {kind: one_shot}
guardrails: [{name: read_only_execution, locked: true}]
required_capabilities: [llm:cheap]
effect:
  render_blocks: []
  outcome: {kind: none}
