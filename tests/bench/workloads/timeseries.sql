-- target 10
-- almanac
CREATE VIRTUAL TABLE op USING timeseries(input=sales, input_period_column=month, dimensions=(region, product), summary=(qty, amount),
  period_types=(MONTH, SMLY, YTD, LYTD, R3, R12), start=2023-01, end=2024-12, column_names=snake);
CREATE TEMP TABLE result AS SELECT * FROM op;
-- plain duckdb
CREATE TEMP TABLE result AS
WITH RECURSIVE spine(p, y) AS (SELECT 2022 * 12, 2022 UNION ALL SELECT p + 1, y + CAST(p % 12 = 11 AS INT) FROM spine WHERE p < 2024 * 12 + 11),
monthly AS MATERIALIZED (
  SELECT region, product, CAST(substr(month, 1, 4) AS INT) * 12 + CAST(substr(month, 6, 2) AS INT) - 1 AS p, sum(qty) AS q, sum(amount) AS a
  FROM sales WHERE month >= '2022-01' GROUP BY region, product, month),
dense AS (SELECT * FROM (SELECT DISTINCT region, product FROM monthly) CROSS JOIN spine LEFT JOIN monthly USING (region, product, p)),
summed AS (
  SELECT region, product, p, q, a, sum(q) OVER ytd AS ytd_qty, sum(a) OVER ytd AS ytd_amount, sum(q) OVER r3 AS r3_qty, sum(a) OVER r3,
         sum(q) OVER r12 AS r12_qty, sum(a) OVER r12
  FROM dense WINDOW ytd AS (PARTITION BY region, product, y ORDER BY p), r3 AS (PARTITION BY region, product ORDER BY p ROWS 2 PRECEDING),
                    r12 AS (PARTITION BY region, product ORDER BY p ROWS 11 PRECEDING))
SELECT * FROM (
  SELECT *, lag(q, 12) OVER w AS smly_qty, lag(a, 12) OVER w, lag(ytd_qty, 12) OVER w AS lytd_qty, lag(ytd_amount, 12) OVER w
  FROM summed WINDOW w AS (PARTITION BY region, product ORDER BY p))
WHERE p >= 2023 * 12;
-- floor
SELECT count(*) FROM sales NOT INDEXED WHERE region = x'' OR product = x'' OR month = x'' OR qty = x'' OR amount = x'';
CREATE TEMP TABLE result AS SELECT 'region-10', 'product-100', '2024-01', value, value, value, value, value, value,
  0.5, 0.5, 0.5, 0.5, 0.5, 0.5
FROM generate_series(1, 120000);
-- check
SELECT count(*), sum(smly_qty), sum(ytd_qty), sum(lytd_qty), sum(r3_qty), sum(r12_qty) FROM result;
