-- untidy: The mean, spread and extremes of reals that are no decimals, by a label with blanks
-- define
CREATE VIRTUAL TABLE op USING squash(input=payment, dimensions=method,
  measures=(mean='avg(risk)', spread='stdev(risk)', low='min(amount)', high='max(amount)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT method, avg(risk) AS mean, stddev(risk) AS spread, min(amount) AS low, max(amount) AS high FROM payment GROUP BY ALL
-- check
SELECT count(*), sum(mean), sum(spread), sum(low), sum(high) FROM result
