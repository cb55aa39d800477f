-- everyday: Daily means from a `WITHOUT ROWID` table
-- define
CREATE VIRTUAL TABLE op USING timeseries(input=reading, time=taken, unit=day, dimensions=sensor, column_names=snake, period_types=PERIOD,
  measures=(level='avg(level)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT sensor, taken::DATE, avg(level) AS period_level FROM reading GROUP BY ALL
-- check
SELECT count(*), sum(period_level) FROM result
