CREATE TABLE sales(region, customer, day, amount, year_end);
INSERT INTO sales
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
SELECT 'a region with a long name ' || (i % 2), i % 7, iif(i % 11, date('2023-06-01', (i * 15) || ' days'), ''), i * 0.5, 6 FROM n;
CREATE TABLE periods(fy, fp, first_day, last_day);
INSERT INTO periods VALUES (2023, 1, '2023-01-01', '2023-08-15'), (2023, 2, '2023-08-16', '2023-12-31'),
  (2024, 1, '2024-01-01', '2024-08-15'), (2024, 2, '2024-08-16', '2024-12-31');
CREATE VIRTUAL TABLE own_calendar USING timeseries(input=sales, input_period_column=day, dimensions=region,
  dimcounts=customer, closing_columns=amount, period_unit=fiscal_period, period_types=(PERIOD, FYTD), subtotals=rollup,
  calendar=(table=periods, year=fy, period=fp, from=first_day, to=last_day));
CREATE TABLE budget(month, amount);
INSERT INTO budget VALUES ('2024-07', 31), ('2024-Q3', 92);
CREATE TABLE indexed AS SELECT * FROM sales;
CREATE INDEX by_day ON indexed(day);
CREATE VIRTUAL TABLE versus USING timeseries(input=(table=indexed, time=day, as=s, where='customer >= :least'),
  input=(table=budget, time=month, plan=true), dimensions=region, subtotals=rollup, parameters=(least=0), end=last,
  as_of=last, period_types=(MTD, PMTD), period_bounds=true, measures=(held='closing(s.amount, s.customer)',
    mid='median(s.amount)', reached='round(sum(s.amount) / sum(budget.amount), 2)'));

-- Steps
CREATE VIRTUAL TABLE report USING timeseries(input=sales, input_period_column=day, dimensions=region, summary=amount,
  dimcounts=customer, max_columns=amount, fiscal_end_column=year_end, period_types=(YTD, LYTD, FYTD, R3),
  compare=((YTD, LYTD)), custom_period_types=(type=month_range, name=Prior, start_offset=-3, end_offset=-1));
SELECT * FROM report;
SELECT "YTD amount" FROM report WHERE region = 'a region with a long name 1' AND period = '2024-03';
SELECT * FROM own_calendar;
SELECT * FROM versus(1);
SELECT * FROM timeseries('sales', 'input_period_column=day, dimensions=region, summary=amount, end=last, period_types=R12');
SELECT * FROM almanac_calendar('2024-01-30', '2024-02-02', 'fiscal_end=6');
SELECT period_of(day, 'week'), period_start('2024-Q3', 'quarter'), period_end('2024-P02', 'fiscal_period', 'fiscal_end=3')
FROM sales LIMIT 3;
DROP TABLE report;
