-- target 5
-- almanac
CREATE VIRTUAL TABLE result USING derive_series(input=readings, dimensions=series, time_column=taken, value_column=reading, frequency=hh,
  start_date='DATEADD(hh, -24, ?)', value='avg(?)');
SELECT derive_series('result');
-- plain
CREATE TABLE result(series, taken, reading, PRIMARY KEY (series, taken)) WITHOUT ROWID;
WITH hourly AS (SELECT series, (unixepoch(taken) + 3599) / 3600 * 3600 AS t, sum(reading) AS s, count(reading) AS n FROM readings GROUP BY 1, 2)
INSERT INTO result
SELECT series, datetime(t, 'unixepoch'), sum(s) OVER w / sum(n) OVER w FROM hourly WHERE t <= 1672534800 + 8332 * 3600
WINDOW w AS (PARTITION BY series ORDER BY t RANGE 82800 PRECEDING);
-- duckdb
CREATE TABLE result AS
WITH hourly AS (SELECT series, (epoch(taken)::BIGINT + 3599) // 3600 * 3600 AS t, sum(reading) AS s, count(reading) AS n FROM readings GROUP BY 1, 2)
SELECT series, t, sum(s) OVER w / sum(n) OVER w AS reading FROM hourly WHERE t <= 1672534800 + 8332 * 3600
WINDOW w AS (PARTITION BY series ORDER BY t RANGE 82800 PRECEDING);
-- floor
SELECT count(*) FROM readings NOT INDEXED WHERE series = x'' OR taken = x'' OR reading = x'';
CREATE TABLE result AS SELECT 7, '2023-01-01 01:00:00', 0.5
FROM generate_series(1, 166660);
-- check
SELECT count(*), round(sum(reading)) FROM result;
