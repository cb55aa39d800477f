CREATE TABLE sales(day, shop, customer, amount);
CREATE UNIQUE INDEX one_a_day ON sales(day);
INSERT INTO sales
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20)
SELECT date('2024-01-01', (i * 5) || ' days'), i % 3, 'a customer with a long name ' || (i % 4), i * 1.5 FROM n;
CREATE TABLE shops(shop PRIMARY KEY, region);
INSERT INTO shops VALUES (0, 'east'), (1, 'east'), (2, 'west');
CREATE VIRTUAL TABLE monthly USING timeseries(input=sales, time=day, dimensions=shop, summary=amount,
  dimcounts=customer, period_types=YTD, subtotals=rollup, store=true);

-- Steps
CREATE VIRTUAL TABLE regions USING squash(input=(SELECT region, amount FROM sales JOIN shops USING (shop)),
  dimensions=region, summary=amount, median_columns=amount, store=true);
REPLACE INTO sales VALUES ('2024-01-06', 2, 'ann', 7), ('2024-06-01', 0, 'bo', 'n/a');
SELECT * FROM monthly;
SELECT * FROM regions;
SELECT * FROM almanac_stored;
SELECT almanac_refresh();
UPDATE shops SET region = 'north' WHERE shop = 0;
SELECT almanac_refresh('regions');
ALTER TABLE regions RENAME TO areas;
SELECT almanac_redefine('areas', 'input=sales, dimensions=shop, summary=amount, store=true');
DROP TABLE areas;
