CREATE TABLE account(id INTEGER PRIMARY KEY, parent, "the name of the account", ceiling);
INSERT INTO account VALUES (1, NULL, 'an account with a long name', 10), (2, 1, 'another with a long name', 20);
CREATE TABLE rate(currency, since, eur);
INSERT INTO rate VALUES ('EUR', '2000-01-01', 1), ('USD', '2024-01-01', 0.9);
CREATE TABLE entry(day, account_id REFERENCES account, currency, amount);
INSERT INTO entry VALUES ('2024-01-05', 2, 'EUR', 100), ('2024-02-07', 1, 'USD', 30), ('2024-02-09', NULL, 'EUR', 5);
CREATE TABLE lease(account_id REFERENCES account, rent, since, until);
INSERT INTO lease VALUES (2, 7, '2024-01-01', NULL);

-- Steps
CREATE VIRTUAL TABLE books USING model(input=(table=entry, time=day), input=(table=lease, from=since, to=until, bounds=closed),
  join=account, join=(table=rate, on=currency, time=since),
  dimensions=(currency, title='upper("the name of the account")', line=(tree=account, parent=parent)),
  measures=(moved='sum(amount * eur)', rents='sum(rent)', room='sum(ceiling)', share='moved / moved AT (ALL currency)'));
SELECT line, month, moved, rents, room FROM books('line, month', 'subtotals=rollup') WHERE period_type = 'YTD';
SELECT dimensions, share FROM books('row_id') WHERE title LIKE 'an%' AND currency IN ('EUR', 'USD');
CREATE VIRTUAL TABLE report USING timeseries(input=books, dimensions=title, measures=(moved, rents));
SELECT * FROM report;
