mcp_servers:
  warehouse:
    command: [go, run, ./sqlite-mcp, shop.sql]

run:
  capabilities:
    sql_execution:read_only: {server: warehouse}
