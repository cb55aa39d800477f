-- target 5
-- almanac
CREATE VIRTUAL TABLE op USING episodes(input=readings, dimensions=series, time=taken,
  when='reading > 85', ends_when='reading < 5', measures=(peak='max(reading)', n='count(*)'));
CREATE TEMP TABLE result AS SELECT * FROM op;
-- plain
CREATE TEMP TABLE result AS
WITH latched AS (
  SELECT series, taken, reading, lead(taken) OVER w AS following, sum(reading < 5) OVER w AS run,
         max(CASE WHEN reading > 85 THEN taken END) OVER w > coalesce(max(CASE WHEN reading < 5 THEN taken END) OVER w, '') AS is_on
  FROM readings WINDOW w AS (PARTITION BY series ORDER BY taken ROWS UNBOUNDED PRECEDING))
SELECT series, min(taken) AS valid_from, CASE WHEN count(following) = count(*) THEN max(following) END AS valid_to,
       max(taken) AS last_time, max(reading) AS peak, count(*) AS n
FROM latched WHERE is_on GROUP BY series, run;
-- duckdb
CREATE TEMP TABLE result AS
WITH latched AS (
  SELECT series, taken, reading, lead(taken) OVER w AS next_taken, sum((reading < 5)::INT) OVER w AS run,
         last_value(CASE WHEN reading > 85 THEN true WHEN reading < 5 THEN false END IGNORE NULLS) OVER w AS is_on
  FROM readings WINDOW w AS (PARTITION BY series ORDER BY taken ROWS UNBOUNDED PRECEDING))
SELECT series, min(taken) AS valid_from, CASE WHEN count(next_taken) = count(*) THEN max(next_taken) END AS valid_to,
       max(taken) AS last_time, max(reading) AS peak, count(*) AS n
FROM latched WHERE is_on GROUP BY series, run;
-- floor
SELECT count(*) FROM readings NOT INDEXED WHERE series = x'' OR taken = x'' OR reading = x'';
CREATE TEMP TABLE result AS SELECT 7, '2023-01-01 01:00:00', '2023-01-01 02:00:00', '2023-01-01 01:55:00', 90.5, 12
FROM generate_series(1, 130642);
-- check
SELECT count(*), count(valid_to), sum(n), round(sum(peak)) FROM result;
