-- everyday: Distinct visitors over 28 days, for each day
-- define
CREATE VIRTUAL TABLE op USING timeseries(input=event, time=happened, unit=day, period_types=R28,
  start=2024-01-01, end=2024-12-30, column_names=snake, measures=(visitors='count(DISTINCT visitor)'));
-- almanac
SELECT * FROM op
-- duckdb
WITH seen AS (
  SELECT day, least(day + 28, lead(day) OVER (PARTITION BY visitor ORDER BY day)) AS gone
  FROM (SELECT DISTINCT visitor, happened::DATE AS day FROM event)),
steps AS (SELECT day, sum(step) AS step FROM (SELECT day, 1 AS step FROM seen UNION ALL SELECT gone, -1 FROM seen
                                              UNION ALL SELECT DATE '2024-01-01' + i::INTEGER, 0 FROM range(365) t(i))
          GROUP BY day)
SELECT day, sum(step) OVER (ORDER BY day) AS r28_visitors FROM steps WHERE day <= DATE '2024-12-30'
-- check
SELECT count(*), sum(r28_visitors) FROM result
