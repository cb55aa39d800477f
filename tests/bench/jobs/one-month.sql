-- joins: One month of those lines, joined to their parts
-- define
CREATE VIRTUAL TABLE op USING timeseries(time=shipped, dimensions=kind, start=2021-09, end=2021-09, column_names=snake,
  input=(SELECT shipped, kind, price, discount FROM line JOIN part ON part.id = part_id),
  measures=(revenue='sum(price * (1 - discount))'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT kind, sum(price * (1 - discount)) AS month_revenue FROM line JOIN part ON part.id = part_id
WHERE shipped >= '2021-09-01' AND shipped < '2021-10-01' GROUP BY ALL
-- check
SELECT count(*), sum(month_revenue) FROM result
