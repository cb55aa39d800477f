-- everyday: A group for every third row
-- define
CREATE VIRTUAL TABLE op USING squash(input=sale, dimensions=(customer_id, qty), where='qty <= 8', summary=price, count_column=n);
-- almanac
SELECT * FROM op
-- duckdb
SELECT customer_id, qty, sum(price) AS price, count(*) AS n FROM sale WHERE qty <= 8 GROUP BY ALL
-- check
SELECT count(*), sum(price), max(n) FROM result
