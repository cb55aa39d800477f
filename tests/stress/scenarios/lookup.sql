CREATE TABLE prices(sku, price, since, until);
INSERT INTO prices
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 18)
SELECT 'a product with a long name ' || (i % 3), i, date('2024-01-01', (i * 9) || ' days'),
  date('2024-01-01', (i * 9 + 26) || ' days') FROM n;
CREATE TABLE lines AS SELECT sku AS item, date(since, '3 days') AS day, price * 10 AS quantity FROM prices;

-- Steps
CREATE VIRTUAL TABLE priced USING conditional_lookup(input=lines,
  field=(name=price, take=first_non_empty, type=text,
    lookup=(table=prices, column=price, on=(sku = item), when='quantity >= 100', valid_on=day, from=since, to=until, bounds=closed),
    lookup=(table=prices, column=price, on=(sku = item, since <= day), order_by=(since desc))),
  field=(name=total, lookup=(table=prices, column=price, on=(sku = item, until < day), operator=sum)));
SELECT * FROM priced;
