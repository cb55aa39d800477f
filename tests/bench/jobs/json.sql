-- everyday: A percentile of a JSON property, by another
-- define
CREATE VIRTUAL TABLE op USING squash(dimensions=page, measures=(slow='percentile(ms, 95)'),
  input=(SELECT properties ->> 'page' AS page, properties ->> 'ms' AS ms FROM event));
-- almanac
SELECT * FROM op
-- duckdb
SELECT found[1] AS page, quantile_cont(found[2]::INTEGER, 0.95) AS slow
FROM (SELECT json_extract_string(properties, ['page', 'ms']) AS found FROM event) GROUP BY ALL
-- check
SELECT count(*), sum(slow) FROM result
