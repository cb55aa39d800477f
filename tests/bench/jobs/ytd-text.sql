-- everyday: The same on imported text
-- define
CREATE VIRTUAL TABLE op USING timeseries(input=imported, time=day, dimensions=channel,
  period_types=YTD, column_names=snake, measures=(revenue='sum(qty * price)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT channel, month, sum(revenue) OVER (PARTITION BY channel, year(month) ORDER BY month) AS ytd_revenue
FROM (SELECT channel, date_trunc('month', day) AS month, sum(qty * price) AS revenue FROM imported GROUP BY ALL)
-- check
SELECT count(*), sum(ytd_revenue) FROM result
