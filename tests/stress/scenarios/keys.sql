CREATE TABLE staging(source, number);
INSERT INTO staging
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 24)
SELECT 'a source with a long name ' || (i % 2), i % 16 FROM n;
CREATE TABLE facts(customer);
CREATE VIRTUAL TABLE shared USING key_store(key_type=database_unique, algorithm=sha256, trim=true);

-- Steps
CREATE VIRTUAL TABLE customer USING key_store(first=1000, increment=10);
INSERT INTO customer(key, business_key) VALUES (1020, '["legacy", 1]'), (5, '["legacy", 2]');
INSERT INTO facts SELECT supernatural_key('customer', source, number) FROM staging;
-- Resumable
SELECT supernatural_key('customer', source, number + 14) FROM staging LIMIT 5;
INSERT INTO customer(business_key) SELECT json_array(source, number + 100) FROM staging;
INSERT INTO facts SELECT supernatural_key('shared', source, number) FROM staging;
SELECT supernatural_key_alias('customer', 1000, 'renumbered', 1);
SELECT supernatural_key_lookup('customer', source, number), hex(hash_fields(source, number)),
  hash_fields_with('dbt', source, number) FROM staging LIMIT 4;
SELECT key, business_key FROM customer;
ALTER TABLE customer RENAME TO client;
DROP TABLE client;
