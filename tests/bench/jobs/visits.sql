-- everyday: Visits by `episodes`
-- define
CREATE VIRTUAL TABLE op USING episodes(input=event, dimensions=visitor, time=happened, max_gap='30 minutes',
  count_column=hits);
-- almanac
SELECT visitor, valid_from, last_time, hits FROM op
-- duckdb
SELECT visitor, min(happened) AS valid_from, max(happened) AS last_time, count(*) AS hits
FROM (SELECT *, sum(starts) OVER (PARTITION BY visitor ORDER BY happened ROWS UNBOUNDED PRECEDING) AS visit
      FROM (SELECT visitor, happened,
                   (happened > lag(happened) OVER (PARTITION BY visitor ORDER BY happened) + INTERVAL 30 MINUTE IS TRUE)::INTEGER AS starts
            FROM event))
GROUP BY visitor, visit
-- check
SELECT count(*), sum(hits), max(hits) FROM result
