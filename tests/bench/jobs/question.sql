-- model: A new question of a star: shares by region and category, for two channels in one year
-- define
CREATE VIRTUAL TABLE op USING model(input=(table=sale, time=day),
  join=(table=store, on=(id = store_id)), join=(table=product, on=(id = product_id)),
  dimensions=(channel, region, category),
  measures=(revenue='sum(qty * price)', buyers='count(DISTINCT customer_id)', share='revenue / revenue AT (ALL)'));
-- almanac
SELECT region, category, revenue, share FROM op('region, category') WHERE year = '2024' AND channel IN ('web', 'shop')
-- duckdb
SELECT region, category, sum(qty * price) AS revenue, sum(qty * price) / sum(sum(qty * price)) OVER () AS share
FROM sale JOIN store ON store.id = store_id JOIN product ON product.id = product_id
WHERE day >= '2024-01-01' AND day < '2025-01-01' AND channel IN ('web', 'shop') GROUP BY region, category
-- check
SELECT count(*), sum(revenue), max(share) FROM result
