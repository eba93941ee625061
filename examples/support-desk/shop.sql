-- Made-up rows for the two models of analyst/warehouse.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
INSERT INTO customers VALUES (1, 'Harbour Café', 'NO'), (2, 'Corner Bakery', 'DE'), (3, 'Hill Hostel', 'DE');

CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, ordered_at TIMESTAMP, product TEXT, amount NUMERIC);
INSERT INTO orders VALUES
  (1181, 1, '2026-03-02 09:14:00', 'kettle', 40),
  (1182, 2, '2026-03-09 16:40:00', 'lamp', 65),
  (1183, 3, '2026-04-01 11:05:00', 'kettle', 80),
  (1184, 1, '2026-04-12 08:30:00', 'toaster', 55);
