-- A quarter at a small bakery chain, told with a model and five more operators. Run it with `make demo`.
.mode box
.nullvalue ·

-- The till's export, as .import leaves it: all text, with mixed dates and one cell that is no number.
CREATE TABLE sales(day, shop, customer, sku, product, amount);
INSERT INTO sales VALUES
  ('2024-01-08', 'Harbour', 'ann', 'B1', 'Rye loaf',     '120'),
  ('2024-01-20', 'Station', 'bo',  'C1', 'Cardamom bun', '45'),
  ('5 Feb 2024', 'Harbour', 'cy',  'C1', 'Cardamom bun', '60'),
  ('2024-02-17', 'Harbour', 'ann', 'B1', 'Rye loaf',     'n/a'),
  ('2024-03-02', 'Station', 'bo',  'B1', 'Rye bread',    '80'),
  ('2024-03-16', 'Harbour', 'ann', 'B1', 'Rye loaf',     '150'),
  ('2024/03/28', 'Station', 'di',  'C1', 'Cardamom bun', '30');

CREATE TABLE shops(shop, town);
INSERT INTO shops VALUES ('Harbour', 'Bergen'), ('Station', 'Voss');

.print 1. A model defines the measures once. Each question is then one line.
CREATE VIRTUAL TABLE bakery USING model(input=(table=sales, time=day), join=(table=shops, on=shop), dimensions=(town, sku),
  measures=(revenue='sum(amount)', buyers='count(DISTINCT customer)', percent='round(100 * revenue / revenue AT (ALL))'));
SELECT town, revenue, buyers, percent FROM bakery('town') ORDER BY town;
SELECT month, revenue FROM bakery('month') WHERE period_type = 'YTD' AND sku = 'C1';
SELECT row_id, day, revenue FROM bakery('row_id') WHERE month = '2024-03' AND town = 'Voss';

.print 2. squash groups rows, and checks them as it goes.
CREATE VIRTUAL TABLE by_product USING squash(
  input=sales, dimensions=sku, other_columns=product, summary=amount, count_column=lines);
SELECT * FROM by_product ORDER BY sku;
SELECT kind, column_name, row_key, value FROM almanac_warnings WHERE operator = 'by_product' ORDER BY kind;

.print 3. timeseries gives to-date and rolling figures, also for a month with no sales.
CREATE VIRTUAL TABLE report USING timeseries(
  input=sales, time=day, dimensions=shop, summary=amount, dimcounts=customer, period_types=(MONTH, YTD));
SELECT shop, period, "MONTH amount", "YTD amount", "YTD customer Count" FROM report ORDER BY shop, period;
SELECT shop, almanac_sparkline("YTD amount", period) AS year_to_date FROM report GROUP BY shop;

.print 4. temporal_join credits each sale to whoever ran the shop on that day, and loses none.
CREATE TABLE managers(shop, manager, since, until);
INSERT INTO managers VALUES
  ('Harbour', 'Ines', NULL,         '2024-02-09'),
  ('Harbour', 'Omar', '2024-02-10', NULL),
  ('Station', 'Ines', '2024-02-10', NULL);
SELECT shop, manager, almanac_timeline(since, until, '2024-01-01', '2024-03-31', 'width=30') AS quarter FROM managers;
CREATE VIRTUAL TABLE credited USING temporal_join(bounds=closed,
  input=(table=sales, key_date=day),
  input=(table=managers, on=shop, from=since, to=until, join=left));
SELECT manager, squash_sum(amount) AS amount FROM credited GROUP BY manager;

.print 5. derive_series turns oven readings into a daily range. Each run adds the days that have become complete.
CREATE TABLE oven(at, celsius);
INSERT INTO oven VALUES
  ('2024-03-01 05:00', 180), ('2024-03-01 09:00', 235), ('2024-03-02 05:00', 175), ('2024-03-02 09:00', 240);
CREATE VIRTUAL TABLE oven_days USING derive_series(
  input=oven, time_column=at, value_column=celsius, frequency=dd, label=start, value=(low='min(?)', high='max(?)'));
SELECT derive_series('oven_days') AS days_added;
INSERT INTO oven VALUES ('2024-03-03 05:00', 185);
SELECT derive_series('oven_days') AS days_added;
SELECT * FROM oven_days;

.print 6. supernatural_key gives each customer a key that never changes, however often they come back.
CREATE VIRTUAL TABLE customers USING key_store(first=1000);
CREATE TABLE facts AS SELECT supernatural_key('customers', customer) AS customer_key, day, amount FROM sales;
SELECT key, business_key, count(*) AS visits FROM customers JOIN facts ON customer_key = key GROUP BY key;
