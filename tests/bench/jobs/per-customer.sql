-- contexts: The median customer's revenue and the large customers, by channel, with a customer for every 20 rows
-- define
CREATE VIRTUAL TABLE op USING squash(input=sale, dimensions=channel, measures=(
  revenue='sum(qty * price)', typical='median(revenue PER customer_id)', large='sum(revenue > 5000 PER customer_id)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT channel, sum(revenue) AS revenue, median(revenue) AS typical, count(*) FILTER (WHERE round(revenue, 2) > 5000) AS large
FROM (SELECT channel, customer_id, sum(qty * price) AS revenue FROM sale GROUP BY ALL) GROUP BY channel
-- check
SELECT count(*), sum(revenue), sum(typical), sum(large) FROM result
