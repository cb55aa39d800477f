-- everyday: `squash` over a `temporal_join` by key date
-- define
CREATE VIRTUAL TABLE listed USING temporal_join(input=(table=sale, key_date=day),
  input=(table=listing, from=since, to=until, bounds=half_open, on=product_id));
CREATE VIRTUAL TABLE op USING squash(input=listed, dimensions=band, measures=(revenue='sum(qty * price)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT band, sum(qty * price) AS revenue
FROM sale JOIN listing ON listing.product_id = sale.product_id AND day >= since AND day < until GROUP BY band
-- check
SELECT count(*), sum(revenue), max(revenue) FROM result
