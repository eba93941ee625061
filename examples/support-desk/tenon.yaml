plugins:
  eval/spec: ^1
  eval/quality: ^2
  eval/safety: ^1
  policy/linear: ^1
  binding/dbt: ^1

gates:
  router: router.yaml

mcp_servers:
  warehouse:
    command: [go, run, ./sqlite-mcp, shop.sql]

run:
  capabilities:
    sql_execution:read_only: {server: warehouse}
