-- everyday: The same on a join to two dimension tables
-- define
CREATE VIRTUAL TABLE op USING timeseries(time=day, dimensions=(region, category),
  input=(SELECT day, region, category, qty, price
         FROM sale JOIN store ON store.id = store_id JOIN product ON product.id = product_id),
  period_types=YTD, column_names=snake, measures=(revenue='sum(qty * price)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT region, category, month,
       sum(revenue) OVER (PARTITION BY region, category, year(month) ORDER BY month) AS ytd_revenue
FROM (SELECT region, category, date_trunc('month', day) AS month, sum(qty * price) AS revenue
      FROM sale JOIN store ON store.id = store_id JOIN product ON product.id = product_id GROUP BY ALL)
-- check
SELECT count(*), sum(revenue) FROM (SELECT max(ytd_revenue) AS revenue FROM result GROUP BY region, category)
