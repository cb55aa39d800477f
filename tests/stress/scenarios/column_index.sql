CREATE TABLE sales(id INTEGER PRIMARY KEY, day, shop, amount);
INSERT INTO sales
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20)
SELECT i, date('2024-01-01', (i * 5) || ' days'), 'a shop with a long name ' || (i % 3), i * 1.5 FROM n;
CREATE TABLE levels(gauge, at, level, PRIMARY KEY (gauge, at)) WITHOUT ROWID;
INSERT INTO levels SELECT shop, day, amount FROM sales;
CREATE VIRTUAL TABLE level_columns USING column_index(input=levels, group_rows=8);
CREATE VIRTUAL TABLE totals USING squash(input=sales, dimensions=shop, summary=amount);
CREATE VIRTUAL TABLE highest USING squash(input=levels, dimensions=gauge, max_columns=level);
UPDATE levels SET level = 99 WHERE level = 3;

-- Steps
CREATE VIRTUAL TABLE sale_columns USING column_index(input=sales, columns=(shop, amount), group_rows=8);
REPLACE INTO sales VALUES (2, '2024-01-06', 'north', 7), (21, '2024-06-01', 'south', 'n/a');
SELECT * FROM totals;
SELECT * FROM highest;
SELECT * FROM almanac_stored;
SELECT almanac_refresh();
DROP TABLE sale_columns;
