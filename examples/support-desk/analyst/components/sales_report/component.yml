id: sales_report
verb: report
type: analytical
realization_kind: skill
binding_mode: pinned
description: Reports revenue and sales figures, in total or broken down by country, product or month.
examples:
  - What was our revenue last month?
  - Show sales by country
  - Which product sells best?
context_precondition:
  - {predicate: metric_additive, args: {metric: revenue}}
  - {predicate: has_time_dimension}
llm_steps:
  - name: report
    tier: strong
    prompt_ref: report.md
    component_calls: [{alias: fetch, component: run_query}]
trigger: {kind: one_shot}
guardrails: [{name: read_only_execution, locked: true}]
required_capabilities: [llm:strong]
effect:
  render_blocks:
    - {type: kpi_card, fields: {label: string, value: number, unit: "string?"}}
    - {type: chart, fields: {title: string, columns: "string[]", rows: "row[]"}}
  outcome: {kind: none}
