CREATE TABLE sales(day, region, product, customer, amount);
INSERT INTO sales
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 24)
SELECT date('2024-01-01', (i * 4) || ' days'), 'region ' || (i % 2), 'product ' || (i % 3), 'customer ' || (i % 5), nullif(i, 7) FROM n;
CREATE VIRTUAL TABLE trend USING timeseries(input=sales, time=day, dimensions=product, column_names=snake,
  top=(n=1, by=revenue, others=rest), measures=(revenue='sum(amount)', held='closing(amount, customer)',
  lost='sum(revenue IS NULL AND revenue AT (PP) > 0 PER customer)'));

-- Steps
CREATE VIRTUAL TABLE mix USING squash(input=sales, dimensions=(region, product), subtotals=rollup, store=true,
  measures=(revenue='sum(amount)', share='revenue / revenue AT (ALL)', typical='median(revenue PER customer)'));
SELECT * FROM mix;
SELECT * FROM trend;
SELECT month_revenue FROM trend WHERE product = 'rest';
DROP TABLE mix;
