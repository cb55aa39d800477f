-- Made column-index-1.db, in format 1 of column indexes. Never make that file again: a new format gets a new pair of files.
-- It has every encoding, NULLs, exceptions, and changes that are pending.
PRAGMA page_size = 512;

CREATE TABLE kinds(id INTEGER PRIMARY KEY, whole, price REAL, mixed NUMERIC, root, numeral, day, instant, shop, note);
INSERT INTO kinds
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100)
SELECT i, iif(i = 9, 'n/a', nullif(i * i - 50, 14)), i * 37 % 1000 / 100.0, i * 37 % 1000 / 4.0, i / 7.0,
  printf('%.2f', i * 0.37 - 3), date('2024-01-01', i || ' days'),
  strftime('%Y-%m-%dT%H:%M:%fZ', 1704067200 + i * 301.25, 'unixepoch'), nullif('shop ' || (i % 3), 'shop 0'),
  iif(i % 2, 'note ' || i, CAST(i AS BLOB))
FROM n;
CREATE VIRTUAL TABLE kind_columns USING column_index(input=kinds, group_rows=64);

CREATE TABLE levels(gauge COLLATE NOCASE, at, level, PRIMARY KEY (gauge, at DESC)) WITHOUT ROWID;
INSERT INTO levels SELECT shop, day, price FROM kinds WHERE shop NOTNULL AND id < 20;
CREATE VIRTUAL TABLE level_columns USING column_index(input=levels, group_rows=8);

DELETE FROM kinds WHERE id = 70;
INSERT INTO kinds(whole) VALUES (1);
REPLACE INTO levels VALUES ('SHOP 1', '2024-01-02', 0);
