-- Twenty more days in the database of stored.sql. The reals are quotients, which every SQLite computes alike.
BEGIN;
INSERT INTO rounds VALUES (NULL);
CREATE TEMP TABLE fresh AS
  WITH n(i, x) AS (SELECT max(round) * 400, max(round) FROM rounds
                   UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM n LIMIT 400)
  SELECT i, x, datetime(1706000000 + i * 4320, 'unixepoch') AS at, 'Zoë ' || (x % 97) AS customer,
         (x % 1000003 - 300000) / CAST(1 + x % 991 AS REAL) AS amount FROM n;

INSERT INTO sales SELECT i, at, char(65 + x % 3, 229), customer, amount, x % 9973 / CAST(100 AS REAL) FROM fresh;
INSERT OR REPLACE INTO people SELECT x % 50, 'city ' || (x % 7), customer FROM fresh LIMIT 30;
DELETE FROM people WHERE number % 11 = (SELECT max(round) FROM rounds);
INSERT INTO readings SELECT x % 2, at, amount FROM fresh;
INSERT INTO retained SELECT at, amount FROM fresh;
INSERT INTO given SELECT customer, supernatural_key('counted', customer), supernatural_key('hashed', customer),
  supernatural_key('guids', customer), hash_fields(customer, x, amount, NULL) FROM fresh;
SELECT supernatural_key_merge('counted', 1000 + 20 * max(round), 1000), supernatural_key_erase('counted', 1010 + 20 * max(round))
  FROM rounds;

SELECT history_load('versions', (SELECT date(max(at)) FROM fresh));
SELECT derive_series();
SELECT almanac_refresh();

-- Changes that are noted here, and that the next round folds in.
UPDATE sales SET amount = amount / 3 WHERE id = (SELECT min(i) + 7 FROM fresh);
UPDATE readings SET level = level / 7 WHERE at = (SELECT min(at) FROM fresh);
COMMIT;
