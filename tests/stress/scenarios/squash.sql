CREATE TABLE sales(region TEXT COLLATE NOCASE, product, note, day, amount);
INSERT INTO sales
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
SELECT 'a region with a long name ' || (i % 3), i % 4, 'note ' || (i % 5), date('2024-01-01', i || ' days'),
  iif(i % 9, i * 1.5 || '', 'n/a') FROM n;
CREATE INDEX sales_region ON sales(region);
CREATE TABLE regions AS SELECT DISTINCT region FROM sales;
CREATE VIRTUAL TABLE runs USING squash(input=sales, dimensions=region, summary=amount, adjacent=true);
CREATE VIRTUAL TABLE cubed USING squash(input=(SELECT * FROM sales WHERE product > 0), dimensions=(region, product),
  summary=amount, dimcounts=note, subtotals=cube, trace_before=2, trace_after=2);

-- Steps
CREATE VIRTUAL TABLE totals USING squash(input=sales, dimensions=(region, product), other_columns=note,
  summary=amount, std_dev_columns=amount, median_columns=amount, last_columns=amount, order_by=day, count_column=n);
SELECT * FROM totals;
SELECT * FROM cubed;
SELECT r.region, t.amount FROM regions r CROSS JOIN totals t ON t.region = r.region AND t.product IN (1, 2);
SELECT (SELECT sum(amount) FROM totals t WHERE t.n = s.product) FROM sales s LIMIT 5;
SELECT * FROM runs;
INSERT INTO sales(region, amount) SELECT region, amount FROM runs;
ALTER TABLE totals RENAME TO sums;
DROP TABLE sums;
