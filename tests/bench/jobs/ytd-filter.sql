-- everyday: The same on a query with `WHERE`
-- define
CREATE VIRTUAL TABLE op USING timeseries(input=(SELECT * FROM sale WHERE qty > 2 AND channel <> 'phone'), time=day, dimensions=channel,
  period_types=YTD, column_names=snake, measures=(revenue='sum(qty * price)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT channel, month, sum(revenue) OVER (PARTITION BY channel, year(month) ORDER BY month) AS ytd_revenue
FROM (SELECT channel, date_trunc('month', day) AS month, sum(qty * price) AS revenue FROM sale WHERE qty > 2 AND channel <> 'phone' GROUP BY ALL)
-- check
SELECT count(*), sum(ytd_revenue) FROM result
