-- A dashboard that stays quick as its sales grow. Run it on a file, and serve that with Datasette:
--   sqlite3 -cmd '.load almanac' shop.db < dashboard.sql
--   datasette shop.db
-- Each view is one tile. Any program may go on writing sales; call almanac_refresh() after a load.
.mode box

-- The two years up to this month, and one sale whose year was mistyped.
CREATE TABLE sales(id INTEGER PRIMARY KEY, day TEXT, shop INTEGER, customer INTEGER, amount REAL);
INSERT INTO sales(day, shop, customer, amount)
SELECT date('now', 'start of month', (value * 24 / 20001 - 23) || ' months', (value % 28) || ' days'), value % 5,
       value * value % 1009, (value * 37 % 4999 + value / 10) / 100.0
FROM generate_series(1, 20000);
INSERT INTO sales(day, shop, customer, amount) VALUES ('2205-03-01', 0, 1, 20);
CREATE TABLE shops(shop INTEGER PRIMARY KEY, region TEXT);
INSERT INTO shops VALUES (0, 'north'), (1, 'north'), (2, 'south'), (3, 'south'), (4, 'west');

-- It ends today. With end=last, that one sale would take it to 2205, and empty every tile.
CREATE VIRTUAL TABLE board USING timeseries(
  input=(SELECT day, region, customer, amount FROM sales JOIN shops USING (shop)),
  time=day, dimensions=region, subtotals=rollup, start=today-11, end=today, period_types=(MONTH, R12, R12LY),
  measures=(revenue='sum(amount)', buyers='count(DISTINCT customer)'), column_names=snake, store=true);

CREATE VIEW headline AS
SELECT r12_revenue, r12ly_revenue, r12_buyers FROM board WHERE grouping = 1 AND period = strftime('%Y-%m', 'now');

CREATE VIEW trend AS SELECT period, month_revenue FROM board WHERE grouping = 1 ORDER BY period;

CREATE VIEW regions AS
SELECT region, r12_revenue, r12_buyers FROM board
WHERE grouping = 0 AND period = strftime('%Y-%m', 'now') ORDER BY r12_revenue DESC;

SELECT * FROM headline;

.print A late sale and a cancelled one show at once.
INSERT INTO sales(day, shop, customer, amount) VALUES (date('now', '-7 days'), 4, 2000, 1000);
DELETE FROM sales WHERE id = 19999;
SELECT * FROM regions;
SELECT name, pending, afresh, main_table FROM almanac_stored;

SELECT almanac_refresh() AS folded;
