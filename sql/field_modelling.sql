-- Modelling the fields of a warehouse table, mostly in plain SQLite, and finding all that a tagged field affects.
-- Run it with:  sqlite3 -cmd '.load build/almanac' < sql/field_modelling.sql
.mode box
.nullvalue NULL

-- The raw instance takes whatever arrives.
CREATE TABLE orders_raw(order_id, email, channel, gift, quantity, price);
INSERT INTO orders_raw VALUES
  (1, 'Ana@example.org', 'web',  'no',  2, 10.0),
  (2, 'bo@example.org',  'shop', 'yes', 1, 25.0),
  (3, 'ana@example.org', 'web',  'no',  4,  5.0),
  (3, 'ana@example.org', 'web',  'no',  9,  5.0),
  (4, 'cy@example.org',  'web',  'yes', -1, 8.0);

-- A junk dimension: one key for each combination of small flags that occurs.
CREATE VIRTUAL TABLE flags USING key_store(data_type=tinyint);
CREATE VIEW dim_flags AS SELECT key AS flags_key, business_key ->> 0 AS channel, business_key ->> 1 AS gift FROM flags;

-- The valid instance states the rules, and adds fields of its own.
CREATE TABLE orders(
  order_id INTEGER PRIMARY KEY,
  email TEXT NOT NULL,
  flags_key INTEGER,
  quantity INTEGER CHECK (quantity > 0),
  price REAL,
  contact TEXT COLLATE NOCASE AS (email),       -- a cloned field, here with another collation
  amount REAL AS (quantity * price) STORED,     -- a custom field
  row_hash BLOB AS (hash_fields(email, quantity, price)),  -- changes when any of these does
  raw_row INTEGER);
INSERT OR IGNORE INTO orders(order_id, email, flags_key, quantity, price, raw_row)
  SELECT order_id, email, supernatural_key('flags', channel, gift), quantity, price, rowid FROM orders_raw;

SELECT order_id, amount, channel, gift FROM orders JOIN dim_flags USING (flags_key) ORDER BY order_id;

-- What broke a rule: a repeated primary key, and a negative quantity.
SELECT order_id AS rejected, quantity FROM orders_raw WHERE rowid NOT IN (SELECT raw_row FROM orders) ORDER BY 1;

-- Operators downstream, one of them through a view.
CREATE VIRTUAL TABLE spending USING squash(input=orders, dimensions=contact, summary=amount);
CREATE VIEW big_spenders AS SELECT contact AS buyer, amount AS spent FROM spending WHERE amount > 30;
CREATE VIRTUAL TABLE dim_buyer USING history(input=big_spenders, business_key=buyer, type2=spent);

CREATE TABLE field_tags(table_name, column_name, tag);
INSERT INTO field_tags VALUES ('orders', 'email', 'personal'), ('orders', 'price', 'financial');

-- almanac_lineage knows the operators. Steps taken in your own SQL, such as generated columns, are listed by hand.
CREATE VIEW steps AS
  SELECT operator, column_name, source_table, source_column FROM almanac_lineage
  UNION VALUES ('orders', 'contact', 'orders', 'email'), ('orders', 'amount', 'orders', 'price'),
    ('orders', 'amount', 'orders', 'quantity');

WITH RECURSIVE affected(tag, table_name, column_name) AS (
  SELECT tag, table_name, column_name FROM field_tags
  UNION
  SELECT tag, s.operator, s.column_name
  FROM affected AS a JOIN steps AS s ON s.source_table = a.table_name AND s.source_column = a.column_name)
SELECT * FROM affected ORDER BY 1, 2, 3;
