-- contexts: Each product's share of its channel's revenue, and of all
-- define
CREATE VIRTUAL TABLE op USING squash(input=sale, dimensions=(channel, product_id), measures=(
  revenue='sum(qty * price)', of_channel='revenue / revenue AT (ALL product_id)', share='revenue / revenue AT (ALL)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT *, revenue / sum(revenue) OVER (PARTITION BY channel) AS of_channel, revenue / sum(revenue) OVER () AS share
FROM (SELECT channel, product_id, sum(qty * price) AS revenue FROM sale GROUP BY ALL)
-- check
SELECT count(*), sum(revenue), sum(of_channel), max(share) FROM result
