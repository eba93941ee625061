profile: shop-analyst
context:
  project: context/binding.yml
system_prompt: You work at a small shop's support desk. Take every figure from the {{project_name}} data, and never estimate.
components:
  - use: sales_report
  - use: order_status
  - use: run_query
    entrypoint: false
