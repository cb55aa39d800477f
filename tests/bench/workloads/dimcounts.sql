-- target 25
-- almanac
CREATE VIRTUAL TABLE op USING timeseries(input=sales, input_period_column=month, dimensions=region, dimcounts=customer,
  period_types=(YTD, R12), start=2023-01, end=2024-12, column_names=snake);
CREATE TEMP TABLE result AS SELECT * FROM op;
-- plain
CREATE TEMP TABLE result AS
WITH RECURSIVE spine(e) AS (SELECT 2023 * 12 UNION ALL SELECT e + 1 FROM spine WHERE e < 2024 * 12 + 11),
seen AS MATERIALIZED (
  SELECT DISTINCT region, CAST(substr(month, 1, 4) AS INT) * 12 + CAST(substr(month, 6, 2) AS INT) - 1 AS p, customer
  FROM sales WHERE month >= '2022-02')
SELECT region, e, count(DISTINCT CASE WHEN p >= e - e % 12 THEN customer END) AS ytd_customer_count,
       count(DISTINCT customer) AS r12_customer_count
FROM seen JOIN spine ON p BETWEEN e - 11 AND e GROUP BY 1, 2;
-- duckdb
CREATE TEMP TABLE result AS
WITH months AS (SELECT p, printf('%d-%02d', 2022 + p // 12, 1 + p % 12) AS month FROM range(36) t(p)),
seen AS (SELECT region, bit_or(1::BIGINT << p) AS mask FROM sales JOIN months USING (month) GROUP BY region, customer)
SELECT region, p, count(*) FILTER (mask & ((2::BIGINT << p) - (1::BIGINT << (p - p % 12))) <> 0) AS ytd_customer_count,
       count(*) FILTER (mask & (4095::BIGINT << (p - 11)) <> 0) AS r12_customer_count
FROM seen, range(12, 36) t(p) GROUP BY ALL;
-- floor
SELECT count(*) FROM sales NOT INDEXED WHERE region = x'' OR month = x'' OR customer = x'';
CREATE TEMP TABLE result AS SELECT 'region-10', '2024-01', value, value
FROM generate_series(1, 480);
-- check
SELECT count(*), sum(ytd_customer_count), sum(r12_customer_count) FROM result;
