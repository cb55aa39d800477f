CREATE TABLE staging(number, name, city, changed);
INSERT INTO staging
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 16)
SELECT i, 'a customer with a long name ' || i, 'city ' || (i % 3), '2024-01-01' FROM n;
CREATE VIRTUAL TABLE stamped USING history(input=staging, business_key=number, type2=(name, city), updated_at=changed);

-- Steps
CREATE VIRTUAL TABLE customers USING history(input=staging, business_key=number, type2=city, type1=name, type0=changed,
  deletes=close);
SELECT history_load('customers', '2024-01-01');
UPDATE staging SET city = iif(number % 2, city, 'moved'), name = iif(number % 3, name, 'renamed'),
  number = iif(number = 7, 70, number);
SELECT history_load('customers', '2024-02-01');
SELECT history_load('stamped', '2024-02-01');
SELECT * FROM customers;
SELECT * FROM almanac_lineage;
DROP TABLE customers;
