-- Made-up sales of three shops, and what they sell.
CREATE TABLE products(id INTEGER PRIMARY KEY, product TEXT, category TEXT, price REAL);
INSERT INTO products VALUES
  (1, 'Rye loaf', 'Bread', 4.2), (2, 'Sourdough', 'Bread', 5.5), (3, 'Croissant', 'Pastry', 1.9),
  (4, 'Cinnamon bun', 'Pastry', 2.6), (5, 'Apple tart', 'Cake', 3.8), (6, 'Cheesecake', 'Cake', 4.4);
CREATE TABLE sales(day TEXT, shop TEXT, customer TEXT, product_id INTEGER REFERENCES products, quantity INTEGER);
WITH shops(shop, size, growth, summer) AS (
  VALUES ('Harbour', 21, 0.010, 9), ('Market', 26, 0.002, 2.5), ('Station', 12, 0.022, -3))
INSERT INTO sales
SELECT day, shop, 'c' || ((n * n + size * id) % 97), id,
       round((size + growth * n - summer * cos(n / 58.1) + (n * n * size + id) % 7) / (1 + price / 2))
FROM (SELECT day, row_number() OVER (ORDER BY day) AS n FROM almanac_calendar('2023-01-01', '2024-12-31')), shops, products
WHERE (n + size + id) % 3 > 0
ORDER BY day, shop, id;
-- In the editor:
-- A model holds the joins, dimensions and measures. Ask it in Explore, or in one line of SQL.
DROP TABLE IF EXISTS bakery;
CREATE VIRTUAL TABLE bakery USING model(
  input=(table=sales, time=day),
  join=(table=products, on=(id = product_id)),
  dimensions=(shop, category, product, customer),
  measures=(revenue='sum(quantity * price)', pieces='sum(quantity)', customers='count(DISTINCT customer)',
            share='revenue / revenue AT (ALL)', per_customer='revenue / customers'));

SELECT shop, month, revenue, pieces FROM bakery('shop, month') ORDER BY month DESC, shop;
