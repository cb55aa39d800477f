-- target 7
-- almanac
CREATE VIRTUAL TABLE op USING timeseries(input=sales, time=month, dimensions=(region, product),
  measures=(revenue='sum(qty * amount)', bulk='sum(amount) FILTER (WHERE qty >= 10)', share='bulk / revenue'),
  period_types=(MONTH, SMLY, YTD, LYTD, R3, R12), start=2023-01, end=2024-12, column_names=snake);
CREATE TEMP TABLE result AS SELECT * FROM op;
-- plain duckdb
CREATE TEMP TABLE result AS
WITH RECURSIVE spine(p, y) AS (SELECT 2022 * 12, 2022 UNION ALL SELECT p + 1, y + CAST(p % 12 = 11 AS INT) FROM spine WHERE p < 2024 * 12 + 11),
monthly AS MATERIALIZED (
  SELECT region, product, CAST(substr(month, 1, 4) AS INT) * 12 + CAST(substr(month, 6, 2) AS INT) - 1 AS p,
         sum(qty * amount) AS r, sum(amount) FILTER (WHERE qty >= 10) AS b
  FROM sales WHERE month >= '2022-01' GROUP BY region, product, month),
dense AS (SELECT * FROM (SELECT DISTINCT region, product FROM monthly) CROSS JOIN spine LEFT JOIN monthly USING (region, product, p)),
summed AS (
  SELECT region, product, p, r, b, sum(r) OVER ytd AS ytd_revenue, sum(b) OVER ytd AS ytd_bulk, sum(r) OVER r3 AS r3_revenue,
         sum(b) OVER r3 AS r3_bulk, sum(r) OVER r12 AS r12_revenue, sum(b) OVER r12 AS r12_bulk
  FROM dense WINDOW ytd AS (PARTITION BY region, product, y ORDER BY p), r3 AS (PARTITION BY region, product ORDER BY p ROWS 2 PRECEDING),
                    r12 AS (PARTITION BY region, product ORDER BY p ROWS 11 PRECEDING))
SELECT *, b / r, smly_bulk / smly_revenue AS smly_share, ytd_bulk / ytd_revenue AS ytd_share, lytd_bulk / lytd_revenue AS lytd_share,
       r3_bulk / r3_revenue AS r3_share, r12_bulk / r12_revenue AS r12_share
FROM (
  SELECT *, lag(r, 12) OVER w AS smly_revenue, lag(b, 12) OVER w AS smly_bulk, lag(ytd_revenue, 12) OVER w AS lytd_revenue,
         lag(ytd_bulk, 12) OVER w AS lytd_bulk
  FROM summed WINDOW w AS (PARTITION BY region, product ORDER BY p))
WHERE p >= 2023 * 12;
-- floor
SELECT count(*) FROM sales NOT INDEXED WHERE region = x'' OR product = x'' OR month = x'' OR qty = x'' OR amount = x'';
CREATE TEMP TABLE result AS SELECT 'region-10', 'product-100', '2024-01', 0.5, 0.5, 0.5, 0.5, 0.5, 0.5,
  0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5
FROM generate_series(1, 120000);
-- check
SELECT count(*), sum(round(ytd_revenue * 100)), sum(round(r12_bulk * 100)), sum(round(smly_share * 99991)),
       sum(round(ytd_share * 99991)), sum(round(lytd_share * 99991)), sum(round(r3_share * 99991)), sum(round(r12_share * 99991))
FROM result;
