-- A monthly board report: this year against last, on a July to June year, with a grand total.
--
--   sqlite3 -cmd '.load build/almanac' < sql/board_report.sql
--
-- To use it, replace the table `sales` with your own, and set fiscal_end to your year's last month.

-- Made-up sales: one every day in each region, from July 2023 to the middle of March 2025.
CREATE TABLE sales AS
WITH regions(region, size, growth) AS (VALUES ('North', 900, 1), ('South', 1400, -1), ('West', 500, 2))
SELECT region, day, size + growth * n / 4 + n * 37 % 101 AS amount, (n * n + size) % (size / 5) AS customer
FROM regions, (SELECT day, row_number() OVER (ORDER BY day) AS n FROM almanac_calendar('2023-07-01', '2025-03-14'));

-- as_of=last stops last year at the same day as this one, so half a March is compared with half a March.
CREATE VIRTUAL TABLE board USING timeseries(
  input=sales, time=day, dimensions=region, summary=amount, dimcounts=customer,
  fiscal_end=6, period_types=(MONTH, SMLY, FYTD, FLYTD), compare=((MONTH, SMLY), (FYTD, FLYTD)),
  as_of=last, subtotals=rollup, column_names=snake);

.mode table

-- The latest month. The total counts a customer once, even one who buys in several regions.
SELECT iif(grouping, 'Total', region) AS region, period,
       month_amount AS month, smly_amount AS last_year, printf('%+.1f%%', month_vs_smly_amount_pct) AS change,
       fytd_amount AS year_to_date, flytd_amount AS last_year_to_date,
       printf('%+.1f%%', fytd_vs_flytd_amount_pct) AS change_to_date, fytd_customer_count AS customers
FROM board
WHERE period = (SELECT max(period) FROM board)
ORDER BY grouping, board.region;

-- The company's year so far, month by month.
SELECT period, month_amount AS month, smly_amount AS last_year, fytd_amount AS year_to_date,
       fytd_vs_flytd_amount AS ahead_by
FROM board
WHERE grouping = 1
  AND period_of(period, 'fiscal_year', 'fiscal_end=6') = (SELECT period_of(max(day), 'fiscal_year', 'fiscal_end=6') FROM sales)
ORDER BY period;
