-- A profit and loss statement and a balance sheet, from a ledger and its chart of accounts.
--
--   sqlite3 -cmd '.load build/almanac' < sql/financial_statements.sql

-- Credits are negative in the ledger, and `sign` turns each line the way that a statement shows it.
CREATE TABLE account(id INTEGER PRIMARY KEY, parent REFERENCES account, name, sign);
INSERT INTO account VALUES
  (1000, NULL, 'Assets', 1), (1100, 1000, 'Bank', 1), (1200, 1000, 'Receivables', 1),
  (2000, NULL, 'Liabilities and equity', -1), (2100, 2000, 'Loan', -1), (3000, 2000, 'Equity', -1), (3100, 3000, 'Capital', -1),
  (4000, 3000, 'Profit', -1), (4100, 4000, 'Gross profit', -1), (4110, 4100, 'Sales', -1), (4120, 4100, 'Cost of sales', 1),
  (4200, 4000, 'Overheads', 1), (4210, 4200, 'Rent', 1), (4220, 4200, 'Wages', 1);

CREATE TABLE ledger(day, account_id REFERENCES account, amount);
WITH journal(day, debit, credit, amount) AS (VALUES
  ('2023-01-02', 1100, 3100, 5000), ('2023-02-20', 1100, 4110, 900), ('2023-03-01', 4210, 1100, 300),
  ('2024-01-05', 1100, 2100, 2000), ('2024-01-18', 1200, 4110, 2400.50), ('2024-01-18', 4120, 1100, 800.25),
  ('2024-02-28', 4220, 1100, 700), ('2024-03-01', 4210, 1100, 350), ('2024-03-12', 1100, 1200, 1500),
  ('2024-03-20', 1200, 4110, 1100))
INSERT INTO ledger SELECT day, debit, amount FROM journal UNION ALL SELECT day, credit, -amount FROM journal;

-- An entry counts under its own account and each above it, and once in a total.
CREATE VIRTUAL TABLE books USING model(input=(table=ledger, time=day), join=account,
  dimensions=(line=(tree=account, parent=parent)),
  measures=(moved='sum(amount)', this_year='moved AT (YTD)', last_year='moved AT (LYTD)',
            balance='moved AT (ITD)', year_before='balance AT (SPLY)',
            gross_margin='moved FILTER (WHERE line = 4100) / moved FILTER (WHERE line = 4110)'));

.mode table

-- Profit and loss for March 2024.
SELECT name, sign * moved AS month, sign * this_year AS year_to_date, sign * last_year AS last_year
FROM books('line') JOIN account ON id = line WHERE books.month = '2024-03' AND line >= 4000 ORDER BY line;

SELECT quarter, round(gross_margin, 3) AS gross_margin FROM books('quarter') ORDER BY quarter;

-- The balance sheet at its end. Profit lies under equity, so no closing entries are needed.
SELECT name, sign * balance AS balance, sign * year_before AS year_before
FROM books('line') JOIN account ON id = line WHERE month = '2024-03' AND line <= 4000 ORDER BY line;

-- The books balance, and these are the entries behind the overheads.
SELECT balance AS out_of_balance FROM books WHERE month = '2024-03';
SELECT ledger.day, name, moved FROM books('row_id') JOIN ledger ON ledger.rowid = row_id JOIN account ON id = account_id
WHERE year = '2024' AND line = 4200 ORDER BY row_id;
