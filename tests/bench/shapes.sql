-- Inputs for probes.py, at any size. A probe gets the tables that it names, with {rows} filled in.
-- As rows are added, sales, imported and readings keep their groups; accounts, prices and contracts keep 100 rows a key.

CREATE TABLE sales AS
SELECT 'region-' || (h % 20) AS region, 'product-' || (h / 20 % 50) AS product, h / 1000 % 5000 AS customer,
       date(2459216 + value * 7919 % 1461) AS day, 1 + h % 9 AS qty, h % 100003 / 100.0 AS amount
FROM (SELECT value, value * 48271 % 2147483647 AS h FROM generate_series(1, {rows}));

CREATE TABLE imported(region TEXT, product TEXT, day TEXT, qty TEXT, amount TEXT);
INSERT INTO imported
SELECT 'region-' || (h % 20), 'product-' || (h / 20 % 50), date(2459216 + value * 7919 % 1461), 1 + h % 9,
       iif(h % 31 = 0, '', h % 100003 / 100.0)
FROM (SELECT value, value * 48271 % 2147483647 AS h FROM generate_series(1, {rows}));

CREATE TABLE orders AS
SELECT 'order-' || (value * 48271 % 2147483647) AS id, date(2457024 + value * 7919 % 3652) AS day, value % 1000 / 10.0 AS amount
FROM generate_series(1, {rows});

CREATE VIEW stream AS SELECT value / 10 AS run, value % 7 AS qty FROM generate_series(0, {rows} - 1);

CREATE TABLE accounts AS
SELECT value % ({rows} / 100) AS k, date(2451545 + value / ({rows} / 100) * 20) AS day, value % 1000 / 10.0 AS amount
FROM generate_series(0, {rows} - 1);
CREATE INDEX accounts_by_key ON accounts(k);

CREATE TABLE prices AS
SELECT value % ({rows} / 100) AS k, value % 997 AS price, date(2451545 + value / ({rows} / 100) * 30) AS since,
       date(2451545 + value / ({rows} / 100) * 30 + 29) AS until
FROM generate_series(0, {rows} - 1);
CREATE INDEX prices_by_key ON prices(k);

CREATE TABLE contracts AS
SELECT value % ({rows} / 100) AS k, value % 89 AS fee, date(2451555 + value / ({rows} / 100) * 31) AS since,
       date(2451555 + value / ({rows} / 100) * 31 + 25 + value % 11) AS until
FROM generate_series(0, {rows} - 1);
CREATE INDEX contracts_by_key ON contracts(k);

CREATE TABLE versions AS
SELECT 1 AS k, v, datetime(946684800 + v * 60, 'unixepoch') AS since, datetime(946684860 + v * 60, 'unixepoch') AS until
FROM (SELECT value * 7919 % {rows} AS v FROM generate_series(1, {rows}));

CREATE TABLE readings AS
SELECT value / ({rows} / 20) AS series, datetime(1577836801 + value % ({rows} / 20) * 300, 'unixepoch') AS taken,
       value * 48271 % 2147483647 % 10000 / 100.0 AS reading
FROM generate_series(0, {rows} - 1);
CREATE UNIQUE INDEX readings_by_time ON readings(series, taken);
