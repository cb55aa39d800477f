-- Made 1.db, in format 1 of stored reports. Never make that file again: a new format gets a new pair of files.
PRAGMA page_size = 512;

CREATE TABLE sales(id INTEGER PRIMARY KEY, day, shop, customer, amount);
INSERT INTO sales VALUES (1, '2024-01-08', 'north', 'ann', 10), (2, '2024-02-03', 'north', 'bo', 0.1),
  (3, '2024-02-20', 'south', 'ann', 5), (4, '2024-02-21', 'south', 'cy', 1e-9), (5, '2024-03-01', 'west', 'cy', 2);

CREATE VIRTUAL TABLE shops USING squash(input=sales, dimensions=shop, summary=amount, average_columns=amount,
  min_columns=amount, max_columns=amount, std_dev_columns=amount, median_columns=amount, count_column=n,
  first_columns=customer, last_columns=customer, dimcounts=customer, store=true,
  measures=(latest='max(day)', best='max_by(customer, amount)', once='sum_once(length(customer), customer)'));
CREATE VIRTUAL TABLE months USING timeseries(input=sales, time=day, dimensions=shop, period_types=YTD, store=true,
  measures=(revenue='sum(amount)', fresh='count_new(customer)', held='closing(amount, customer)'));

INSERT INTO sales VALUES (6, '2024-03-02', 'north', 'di', 7);
UPDATE sales SET amount = 3 WHERE id = 5;
