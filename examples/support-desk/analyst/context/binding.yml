kind: dbt
project: warehouse
