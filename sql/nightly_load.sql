-- A nightly load of a small star schema: staging, durable keys, a type 2 dimension, and facts that point to the
-- version of their day. Three nights are played; the last goes wrong, and is repaired.
-- Run it with:  sqlite3 -cmd '.load build/almanac' < sql/nightly_load.sql
.mode box
.nullvalue NULL

------------------------------------------------------------------------------------------------------------ Set up once

-- Each night's files arrive here, as from .import.
CREATE TABLE staged_customers(source, number, name, city);
CREATE TABLE staged_orders(source, number, order_id, day, amount);

-- A customer's key stays the same through all its versions, and through a change of source system.
CREATE VIRTUAL TABLE customer USING key_store(first=1001, trim=true, require_all_fields=true);

CREATE TABLE keyed_customers(customer_key INTEGER, name TEXT, city TEXT);
CREATE TABLE keyed_orders(customer_key INTEGER, order_id TEXT, day TEXT, amount REAL);

-- A move is history; a corrected name is not.
CREATE VIRTUAL TABLE dim_customer USING history(
  input=keyed_customers, business_key=customer_key, type2=city, type1=name, backdate_first=true);

CREATE VIRTUAL TABLE placed_orders USING conditional_lookup(
  input=keyed_orders,
  field=(name=version_key, lookup=(table=dim_customer, column=version_key, on=(customer_key = customer_key), valid_on=day)));

CREATE TABLE fact_orders(order_id TEXT PRIMARY KEY, day TEXT, amount REAL, customer_key INTEGER, version_key INTEGER);

-------------------------------------------------------------------------------------------------------- The first night

INSERT INTO staged_customers VALUES ('shop', '17', 'Nordlys Cafe', 'Tromsø'), ('shop', '18', 'Harbour Books', 'Cork');
INSERT INTO staged_orders VALUES
  ('shop', '17', 'A1', '2025-02-27', '120'), ('shop', '18', 'A2', '2025-03-01', '80'), ('shop', '', 'A3', '2025-03-01', '15');

-- One transaction: readers see the whole night or none of it.
BEGIN IMMEDIATE;
INSERT INTO keyed_customers SELECT supernatural_key('customer', source, number), name, city FROM staged_customers;
INSERT INTO keyed_orders
  SELECT supernatural_key('customer', source, number), order_id, almanac_time(day), almanac_number(amount) FROM staged_orders;
SELECT history_load('dim_customer', '2025-03-01') AS customers_changed;
REPLACE INTO fact_orders SELECT order_id, day, amount, customer_key, version_key FROM placed_orders;
DELETE FROM staged_customers; DELETE FROM staged_orders; DELETE FROM keyed_customers; DELETE FROM keyed_orders;
COMMIT;

------------------------------------------------------------------------------------------------------- The second night

-- The cafe's name is corrected, and a new system knows it by another number. The bookshop has moved, and one of its
-- orders from before the move arrives late.
SELECT supernatural_key_alias('customer', supernatural_key_lookup('customer', 'shop', 17), 'crm', 'N-5') AS same_cafe;
INSERT INTO staged_customers VALUES ('crm', 'N-5', 'Nordlys Café', 'Tromsø'), ('shop', '18', 'Harbour Books', 'Galway');
INSERT INTO staged_orders VALUES
  ('crm', 'N-5', 'B1', '2025-03-02', '60'), ('shop', '18', 'B2', '2025-03-02', '200'), ('shop', '18', 'B3', '2025-03-01', '40');

BEGIN IMMEDIATE;
INSERT INTO keyed_customers SELECT supernatural_key('customer', source, number), name, city FROM staged_customers;
INSERT INTO keyed_orders
  SELECT supernatural_key('customer', source, number), order_id, almanac_time(day), almanac_number(amount) FROM staged_orders;
SELECT history_load('dim_customer', '2025-03-02') AS customers_changed;
REPLACE INTO fact_orders SELECT order_id, day, amount, customer_key, version_key FROM placed_orders;
DELETE FROM staged_customers; DELETE FROM staged_orders; DELETE FROM keyed_customers; DELETE FROM keyed_orders;
COMMIT;

---------------------------------------------------------------------------------------------------------- The bad night

-- The extract has two cities mixed up, and the cafe turns up under a number that nobody tied to it.
INSERT INTO staged_customers VALUES ('crm', 'N-5', 'Nordlys Café', 'Bergen'), ('shop', '18', 'Harbour Books', 'Tromsø'),
  ('web', '77', 'Nordlys', 'Tromsø');
INSERT INTO staged_orders VALUES ('shop', '18', 'C1', '2025-03-03', '70'), ('web', '77', 'C2', '2025-03-03', '25');

BEGIN IMMEDIATE;
INSERT INTO keyed_customers SELECT supernatural_key('customer', source, number), name, city FROM staged_customers;
INSERT INTO keyed_orders
  SELECT supernatural_key('customer', source, number), order_id, almanac_time(day), almanac_number(amount) FROM staged_orders;
SELECT history_load('dim_customer', '2025-03-03') AS customers_changed;
REPLACE INTO fact_orders SELECT order_id, day, amount, customer_key, version_key FROM placed_orders;
DELETE FROM staged_customers; DELETE FROM staged_orders; DELETE FROM keyed_customers; DELETE FROM keyed_orders;
COMMIT;

------------------------------------------------------------------------------------------------------------- Its repair

BEGIN IMMEDIATE;
-- The corrected extract is loaded with the same time, and replaces the bad one: the bookshop moved to Bergen, and the
-- cafe not at all. Had the time been wrong too, history_undo('dim_customer') would have come first.
INSERT INTO staged_customers VALUES ('crm', 'N-5', 'Nordlys Café', 'Tromsø'), ('shop', '18', 'Harbour Books', 'Bergen');
INSERT INTO keyed_customers SELECT supernatural_key('customer', source, number), name, city FROM staged_customers;
SELECT history_load('dim_customer', '2025-03-03') AS customers_corrected;

-- The web's customer is the cafe. Its key stays what it is, and leads to the cafe's.
SELECT supernatural_key_merge('customer', supernatural_key_lookup('customer', 'web', 77),
  supernatural_key_lookup('customer', 'crm', 'N-5')) AS survivor;

-- That night's facts find their versions again.
INSERT INTO keyed_orders SELECT customer_key, order_id, day, amount FROM fact_orders WHERE day >= '2025-03-03';
REPLACE INTO fact_orders SELECT order_id, day, amount, customer_key, version_key FROM placed_orders;
DELETE FROM staged_customers; DELETE FROM keyed_customers; DELETE FROM keyed_orders;
COMMIT;

SELECT load, time, changed FROM almanac_loads WHERE name = 'dim_customer';

-- What that morning's report saw, and what is known now.
SELECT name, seen.city AS reported, now.city AS corrected
FROM (SELECT customer_key, city FROM dim_customer WHERE known_after = 3 AND valid_on = '2025-03-03') AS seen
JOIN dim_customer AS now ON now.customer_key = seen.customer_key AND now.valid_on = '2025-03-03' ORDER BY 1;

---------------------------------------------------------------------------------------------------------------- Reports

SELECT * FROM dim_customer ORDER BY customer_key, valid_from;

-- By where the customer was on the day. The order with no customer still counts.
SELECT city AS city_then, sum(amount) AS amount FROM fact_orders LEFT JOIN dim_customer USING (version_key) GROUP BY 1 ORDER BY 1;

-- By who and where the customer is today.
SELECT name, city AS city_now, sum(amount) AS amount
FROM fact_orders AS f
LEFT JOIN dim_customer AS d ON d.customer_key = supernatural_key_survivor('customer', f.customer_key) AND d.is_current
GROUP BY 1, 2 ORDER BY 1;
