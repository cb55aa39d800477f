-- everyday: A median and a distinct count by product
-- define
CREATE VIRTUAL TABLE op USING squash(input=sale, dimensions=product_id,
  measures=(typical='median(price)', buyers='count(DISTINCT customer_id)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT product_id, median(price) AS typical, count(DISTINCT customer_id) AS buyers FROM sale GROUP BY ALL
-- check
SELECT count(*), sum(typical), sum(buyers) FROM result
