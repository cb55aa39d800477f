-- A board pack from one model: headline figures, regions against budget, the trend, and the best products.
--
--   sqlite3 -cmd '.load build/almanac' < sql/board_pack.sql
--
-- To use it, replace the four tables with your own, and set fiscal_end to your year's last month.

CREATE TABLE store(id INTEGER PRIMARY KEY, region);
INSERT INTO store VALUES (1, 'North'), (2, 'North'), (3, 'South'), (4, 'West');
CREATE TABLE product(id INTEGER PRIMARY KEY, name, cost);
INSERT INTO product VALUES (1, 'Lamp', 18), (2, 'Desk', 95), (3, 'Chair', 40), (4, 'Shelf', 22), (5, 'Mat', 4);

-- Made-up sales: one every day in each store, from July 2023 to the middle of March 2025.
CREATE TABLE sale(day, store_id REFERENCES store, product_id REFERENCES product, customer, qty, price);
INSERT INTO sale
SELECT day, store.id, product.id, (n * n + store.id) % 61 + n / 20, 1 + (n * store.id + n / 90) % 4, cost * 2 + n / 100
FROM (SELECT day, row_number() OVER (ORDER BY day) AS n FROM almanac_calendar('2023-07-01', '2025-03-14')), store
JOIN product ON product.id = 1 + (n * 7 + store.id * n / 3) % 5;

CREATE TABLE budget(month, region, amount);
INSERT INTO budget SELECT DISTINCT substr(day, 1, 7), region, iif(region = 'North', 11000, 6000)
FROM almanac_calendar('2024-07-01', '2025-06-30'), store;

CREATE VIRTUAL TABLE firm USING model(
  input=(table=sale, time=day), input=(table=budget, time=month, plan=true), join=store, join=product, fiscal_end=6,
  dimensions=(region, product='name'),
  measures=(
    revenue='sum(qty * price)', margin='sum(qty * (price - cost)) / revenue', customers='count(DISTINCT customer)',
    newcomers='count_new(customer)', target='sum(amount)', reached='revenue / target',
    growth='revenue / revenue AT (SPLY) - 1', share='revenue / revenue AT (ALL)'));

.mode table

-- as_of=last stops last year and the budget on the day of the latest sale, so half a March meets half a March.
SELECT period_type, revenue, printf('%.1f%%', 100 * margin) AS margin, printf('%+.1f%%', 100 * growth) AS growth, customers, newcomers
FROM firm('', 'as_of=last') WHERE month = '2025-03' AND period_type IN ('MTD', 'FQTD', 'FYTD') ORDER BY revenue;

-- The total counts a customer once, even one who buys in several regions.
SELECT iif(grouping, 'Total', region) AS area, revenue, round(target) AS target, printf('%.0f%%', 100 * reached) AS reached, customers
FROM firm('region', 'subtotals=rollup, as_of=last') WHERE period_type = 'FYTD' ORDER BY grouping, region;

SELECT fiscal_quarter, revenue, target FROM firm('fiscal_quarter') WHERE fiscal_year = '2025' ORDER BY 1;

SELECT region, almanac_sparkline(revenue, month) AS months
FROM firm('region, month') WHERE month BETWEEN '2024-03' AND '2025-02' GROUP BY region;

SELECT product, revenue, printf('%.0f%%', 100 * share) AS share
FROM firm('product', 'top=(n=2, by=revenue, others=Others)') WHERE fiscal_year = '2025' ORDER BY product = 'Others', revenue DESC;
