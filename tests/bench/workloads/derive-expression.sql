-- target 2
-- almanac
CREATE VIRTUAL TABLE result USING derive_series(input=readings, dimensions=series, time_column=taken, value_column=reading, frequency=hh,
  value='max(CASE WHEN ? >= 0 THEN ? END) - min(CASE WHEN ? >= 0 THEN ? END)');
SELECT derive_series('result');
-- plain
CREATE TABLE result(series, taken, reading, PRIMARY KEY (series, taken)) WITHOUT ROWID;
WITH RECURSIVE hour(t) AS (SELECT 1672534800 UNION ALL SELECT t + 3600 FROM hour WHERE t < 1672534800 + 8332 * 3600)
INSERT INTO result
SELECT s.series, datetime(t, 'unixepoch'),
       (SELECT max(CASE WHEN reading >= 0 THEN reading END) - min(CASE WHEN reading >= 0 THEN reading END) FROM readings r
        WHERE r.series = s.series AND taken > datetime(t - 3600, 'unixepoch') AND taken <= datetime(t, 'unixepoch'))
FROM (SELECT DISTINCT series FROM readings) s CROSS JOIN hour;
-- duckdb
CREATE TABLE result AS
SELECT series, (epoch(taken)::BIGINT + 3599) // 3600 * 3600 AS t,
       max(CASE WHEN reading >= 0 THEN reading END) - min(CASE WHEN reading >= 0 THEN reading END) AS reading
FROM readings GROUP BY 1, 2 HAVING t <= 1672534800 + 8332 * 3600;
-- floor
SELECT count(*) FROM readings NOT INDEXED WHERE series = x'' OR taken = x'' OR reading = x'';
CREATE TABLE result AS SELECT 7, '2023-01-01 01:00:00', 0.5
FROM generate_series(1, 166660);
-- check
SELECT count(*), round(sum(reading)) FROM result;
