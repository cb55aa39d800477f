-- contexts: The ten best products of each month, and all others
-- define
CREATE VIRTUAL TABLE op USING timeseries(input=sale, time=day, dimensions=product_id, column_names=snake,
  top=(n=10, by=revenue, others='All others'), measures=(revenue='sum(qty * price)', lines='count(*)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT month, CASE WHEN place <= 10 THEN product_id::TEXT ELSE 'All others' END AS product,
       sum(revenue) AS month_revenue, sum(lines) AS month_lines
FROM (SELECT *, row_number() OVER (PARTITION BY month ORDER BY revenue DESC, product_id) AS place
      FROM (SELECT date_trunc('month', day) AS month, product_id, sum(qty * price) AS revenue, count(*) AS lines
            FROM sale GROUP BY ALL))
GROUP BY ALL
-- check
SELECT count(*), sum(month_revenue), max(month_revenue), min(month_revenue), sum(month_lines) FROM result
