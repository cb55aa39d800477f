-- Made-up sales of three shops. Like an imported file, they are all text, and one amount is no number.
CREATE TABLE sales(day TEXT, shop TEXT, customer TEXT, amount TEXT);
WITH shops(shop, size, growth, summer) AS (VALUES ('Harbour', 210, 0.10, 90), ('Market', 260, 0.02, 25), ('Station', 120, 0.22, -30))
INSERT INTO sales
SELECT day, shop, 'c' || (n * n + size) % 97,
       iif(n = 400 AND shop = 'Market', 'n/a', format('%.2f', size + growth * n - summer * cos(n / 58.1) + n * n * size % 47))
FROM (SELECT day, row_number() OVER (ORDER BY day) AS n FROM almanac_calendar('2023-01-01', '2024-12-31')), shops;
-- In the editor:
-- Each shop's month, its year to date, and the same month last year.
DROP TABLE IF EXISTS report;
CREATE VIRTUAL TABLE report USING timeseries(
  input=sales, time=day, dimensions=shop, summary=amount,
  period_types=(MONTH, YTD, SMLY));

SELECT * FROM report ORDER BY period DESC, shop;
