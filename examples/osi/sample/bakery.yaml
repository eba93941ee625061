semantic_model:
  - name: bakery
    datasets:
      - name: sales
        source: shop.main.sales
        fields:
          - name: sold_on
            expression: {dialects: [{dialect: ANSI_SQL, expression: sold_on}]}
            dimension: {is_time: true}
          - name: loaf_id
            expression: {dialects: [{dialect: ANSI_SQL, expression: loaf_id}]}
            dimension: {is_time: false}
          - name: pence
            expression: {dialects: [{dialect: ANSI_SQL, expression: pence}]}
      - name: loaves
        source: shop.main.loaves
        primary_key: [id]
        fields:
          - name: flour
            expression: {dialects: [{dialect: ANSI_SQL, expression: LOWER(flour)}]}
    relationships:
      - {name: loaf_sold, from: sales, to: loaves, from_columns: [loaf_id], to_columns: [id]}
    metrics:
      - name: takings
        expression: {dialects: [{dialect: ANSI_SQL, expression: SUM(sales.pence) / 100}]}
      - name: pence_per_flour
        expression: {dialects: [{dialect: ANSI_SQL, expression: SUM(pence) / COUNT(DISTINCT loaves.flour)}]}
