-- What every package must be able to do. The view `answer` has one row, with a figure from each operator.
CREATE TABLE sales(customer TEXT, sold_on TEXT, amount INTEGER);
INSERT INTO sales VALUES ('ada', '2024-01-15', 10), ('ada', '2024-03-02', 20), ('bo', '2024-03-30', 5), ('bo', '2024-04-02', 1);
CREATE TABLE homes(customer TEXT, city TEXT, since TEXT, until TEXT);
INSERT INTO homes VALUES ('ada', 'Oslo', '2020-01-01', '2024-01-31'), ('ada', 'Bern', '2024-02-01', NULL), ('bo', 'Bern', '2023-06-01', NULL);

CREATE VIRTUAL TABLE placed USING temporal_join(bounds=closed,
  input=(table=sales, key_date=sold_on), input=(table=homes, from=since, to=until, on=customer));
CREATE VIRTUAL TABLE by_city USING squash(input=placed, dimensions=city, summary=amount);
CREATE VIRTUAL TABLE report USING timeseries(input=sales, input_period_column=sold_on, dimensions=customer,
  summary=amount, period_types=(MONTH, YTD));
CREATE VIRTUAL TABLE monthly USING derive_series(input=sales, time_column=sold_on, value_column=amount,
  frequency=mm, label=start, value='sum(?)', time_zone='Europe/Berlin');
SELECT derive_series('monthly');
CREATE VIRTUAL TABLE customer_keys USING key_store(first=100);
CREATE TABLE facts AS SELECT supernatural_key('customer_keys', customer) AS customer_key, amount FROM sales;

CREATE VIEW answer AS SELECT printf('Bern %d, YTD %d, March %d from %s, key %d',
  (SELECT amount FROM by_city WHERE city = 'Bern'),
  (SELECT "YTD amount" FROM report WHERE customer = 'ada' AND period = '2024-04'),
  (SELECT amount FROM monthly ORDER BY sold_on DESC),
  (SELECT max(sold_on) FROM monthly),
  (SELECT max(customer_key) FROM facts)) AS answer;
