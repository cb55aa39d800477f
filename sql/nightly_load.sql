-- A nightly load of a small star schema: staging, durable keys, a type 2 dimension, and facts that point to the
-- version of their day. Two nights are played. Run it with:  sqlite3 -cmd '.load build/almanac' < sql/nightly_load.sql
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

---------------------------------------------------------------------------------------------------------------- Reports

SELECT * FROM dim_customer ORDER BY customer_key, valid_from;

-- By where the customer was on the day. The order with no customer still counts.
SELECT city AS city_then, sum(amount) AS amount FROM fact_orders LEFT JOIN dim_customer USING (version_key) GROUP BY 1 ORDER BY 1;

-- By where the customer is today.
SELECT city AS city_now, sum(amount) AS amount
FROM fact_orders AS f LEFT JOIN dim_customer AS d ON d.customer_key = f.customer_key AND d.is_current GROUP BY 1 ORDER BY 1;
