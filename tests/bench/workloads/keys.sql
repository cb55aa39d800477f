-- target 4
-- almanac
CREATE VIRTUAL TABLE store USING key_store();
SELECT supernatural_key_load('store', 'customers', 'source', 'number');
CREATE TABLE result AS SELECT *, supernatural_key('store', source, number) AS id FROM customers;
-- plain
CREATE TABLE store(id INTEGER PRIMARY KEY, source TEXT, number TEXT, UNIQUE (source, number));
INSERT OR IGNORE INTO store(source, number) SELECT source, number FROM customers;
CREATE TABLE result AS SELECT c.*, id FROM customers c JOIN store USING (source, number);
-- duckdb
CREATE TABLE store AS SELECT row_number() OVER () AS id, * FROM (SELECT DISTINCT source, number FROM customers);
CREATE TABLE result AS SELECT c.*, id FROM customers c JOIN store USING (source, number);
-- floor
SELECT count(*) FROM customers NOT INDEXED WHERE source = x'' OR number = x'';
CREATE TABLE store AS SELECT 'erp-1', 'C00000001'
FROM generate_series(1, 499956);
CREATE TABLE result AS SELECT 'erp-1', 'C00000001', value
FROM generate_series(1, 1000000);
-- check
SELECT count(*), count(DISTINCT id), count(DISTINCT id || number), max(id) FROM result;
