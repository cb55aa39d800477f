-- The tables of jobs/, the same on every run. Each paragraph makes one; {rows} is the number of sales.

CREATE TABLE sale(id INTEGER PRIMARY KEY, day TEXT, store_id INTEGER, product_id INTEGER, customer_id INTEGER,
  channel TEXT, qty INTEGER, price REAL);
INSERT INTO sale
SELECT i, date('2022-01-01', ((i - 1) * 1096 / {rows}) || ' days'), 1 + a % 200, 1 + b % 2000 * (c % 2000) / 2000,
       1 + c % ({rows} / 20), CASE WHEN a % 10 < 5 THEN 'shop' WHEN a % 10 < 8 THEN 'web' WHEN a % 10 < 9 THEN 'phone' ELSE 'partner' END,
       1 + b / 2000 % 12, (50 + a / 200 % 20000) / 100.0
FROM draws({rows});

CREATE TABLE imported(id TEXT, day TEXT, channel TEXT, qty TEXT, price TEXT);
INSERT INTO imported
SELECT i, date('2022-01-01', ((i - 1) * 1096 / {rows}) || ' days'), 'channel ' || (a % 4), 1 + b % 12,
       printf('%.2f', (50 + c % 20000) / 100.0)
FROM draws({rows});

CREATE TABLE store(id INTEGER PRIMARY KEY, name TEXT, region TEXT);
INSERT INTO store SELECT i, 'store ' || i, 'region ' || (a % 12) FROM draws(200);

CREATE TABLE product(id INTEGER PRIMARY KEY, name TEXT, category TEXT);
INSERT INTO product SELECT i, 'product ' || i, 'category ' || (a % 15) FROM draws(2000);

CREATE TABLE listing(product_id INTEGER, band TEXT, since TEXT, until TEXT);
INSERT INTO listing
SELECT 1 + (i - 1) / 12, 'band ' || (a % 8), date('2021-10-01', ((i - 1) / 12 % 90 + (i - 1) % 12 * 100) || ' days'),
       date('2021-10-01', ((i - 1) / 12 % 90 + (i - 1) % 12 * 100 + 100) || ' days')
FROM draws(24000);

CREATE TABLE event(id INTEGER PRIMARY KEY, happened TEXT, visitor INTEGER, properties TEXT);
INSERT INTO event
SELECT i, datetime(1704067200 + (i - 1) / 8 * 8 * 31536000 / ({rows} / 2) + (i - 1) % 8 * 90 + a % 60, 'unixepoch'),
       1 + (i - 1) / 8 * 2654435761 % 2147483647 % ({rows} / 50),
       json_object('page', '/p/' || (b % 40), 'browser', 'browser ' || (a % 6), 'ms', 20 + c % 60 * (b % 50))
FROM draws({rows} / 2);

CREATE TABLE reading(sensor INTEGER, taken TEXT, level REAL, PRIMARY KEY (sensor, taken)) WITHOUT ROWID;
INSERT INTO reading
SELECT 1 + (i - 1) / ({rows} / 50), datetime(1704067200 + (i - 1) % ({rows} / 50) * 300 + a % 20, 'unixepoch'), b % 4000 / 100.0
FROM draws({rows});

CREATE TABLE payment(reference TEXT, paid TEXT, account TEXT, method TEXT, amount REAL, risk REAL);
INSERT INTO payment
SELECT printf('%08x-%04x', b, i % 65536), datetime(1672531200 + a % 63000000, 'unixepoch'), printf('AC-%07d', 7 * (1 + c % ({rows} * 3 / 40))),
       iif(b % 25 = 0, NULL, 'method ' || (b % 9)), iif(a % 50 = 0, NULL, (100 + b / 25 % 90000) / 100.0), c % 100003 / 100003.0
FROM draws({rows});

CREATE TABLE account(code TEXT PRIMARY KEY, segment TEXT);
INSERT INTO account SELECT printf('AC-%07d', 7 * i), 'segment ' || (a % 20) FROM draws({rows} * 3 / 40);

CREATE TABLE line(order_id INTEGER, part_id INTEGER, shipped TEXT, mode TEXT, qty INTEGER, price REAL, discount REAL);
INSERT INTO line
SELECT 1 + (i - 1) / 4, 1 + a % ({rows} / 10), date('2018-01-01', (b % 2500) || ' days'), 'mode ' || (c % 7), 1 + c / 7 % 50,
       (90000 + a / 7 % 9000000) / 100.0, b / 2500 % 11 / 100.0
FROM draws(3 * {rows});

CREATE TABLE orders(id INTEGER PRIMARY KEY, buyer_id INTEGER, priority TEXT);
INSERT INTO orders SELECT i, 1 + a % ({rows} * 3 / 40), 'priority ' || (b % 5) FROM draws({rows} * 3 / 4);

CREATE TABLE buyer(id INTEGER PRIMARY KEY, country_id INTEGER);
INSERT INTO buyer SELECT i, 1 + a % 25 FROM draws({rows} * 3 / 40);

CREATE TABLE country(id INTEGER PRIMARY KEY, name TEXT, continent_id INTEGER);
INSERT INTO country SELECT i, 'country ' || i, 1 + i % 5 FROM draws(25);

CREATE TABLE continent(id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO continent SELECT i, 'continent ' || i FROM draws(5);

CREATE TABLE part(id INTEGER PRIMARY KEY, kind TEXT);
INSERT INTO part SELECT i, 'kind ' || (a % 150) FROM draws({rows} / 10);
