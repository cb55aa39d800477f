-- target 5
-- almanac
CREATE VIRTUAL TABLE op USING squash(input=sales, dimensions=(region, product), summary=(qty, amount),
  average_columns=amount, std_dev_columns=amount, count_column=n);
CREATE TEMP TABLE result AS SELECT * FROM op;
-- plain
CREATE TEMP TABLE result AS
SELECT region, product, sum(qty) AS qty, sum(amount), avg(amount),
       sqrt((sum(amount * amount) - sum(amount) * avg(amount)) / (count(*) - 1)) AS "Std Dev amount", count(*) AS n
FROM sales GROUP BY 1, 2;
-- duckdb
CREATE TEMP TABLE result AS
SELECT region, product, sum(qty) AS qty, sum(amount), avg(amount), stddev(amount) AS "Std Dev amount", count(*) AS n
FROM sales GROUP BY 1, 2;
-- floor
SELECT count(*) FROM sales NOT INDEXED WHERE region = x'' OR product = x'' OR qty = x'' OR amount = x'';
CREATE TEMP TABLE result AS SELECT 'region-10', 'product-100', value, 0.5, 0.5, 0.5, value
FROM generate_series(1, 5000);
-- check
SELECT count(*), sum(qty), sum(n), round(sum("Std Dev amount")) FROM result;
