-- joins: Order lines under several conditions, joined to their orders and on through three tables
-- define
CREATE VIRTUAL TABLE op USING squash(dimensions=country, measures=(revenue='sum(price * (1 - discount))'),
  input=(SELECT country.name AS country, price, discount
         FROM line JOIN orders ON orders.id = order_id JOIN buyer ON buyer.id = buyer_id
              JOIN country ON country.id = country_id JOIN continent ON continent.id = continent_id
         WHERE shipped >= '2020-01-01' AND shipped < '2022-01-01' AND qty < 30 AND mode IN ('mode 1', 'mode 4', 'mode 5')
               AND continent.name = 'continent 2'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT country.name AS country, sum(price * (1 - discount)) AS revenue
FROM line JOIN orders ON orders.id = order_id JOIN buyer ON buyer.id = buyer_id
     JOIN country ON country.id = country_id JOIN continent ON continent.id = continent_id
WHERE shipped >= '2020-01-01' AND shipped < '2022-01-01' AND qty < 30 AND mode IN ('mode 1', 'mode 4', 'mode 5')
      AND continent.name = 'continent 2'
GROUP BY ALL
-- check
SELECT count(*), sum(revenue) FROM result
