CREATE TABLE feed(number, name, city, changed, gone);
INSERT INTO feed
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12)
SELECT i % 4, 'a customer with a long name ' || i, 'city ' || (i / 8), date('2024-01-01', i || ' days'), 0 FROM n;
CREATE VIRTUAL TABLE customers USING history(input=feed, business_key=number, type1=name, type2=city,
  updated_at=changed, deleted=gone, keep_loads=3);
CREATE VIRTUAL TABLE exports USING history(input=feed, business_key=number, type2=(name, city, gone),
  updated_at=changed, snapshots=true, deletes=close);
SELECT history_load('customers', '2024-02-01'), history_load('exports', '2024-02-01');
UPDATE feed SET changed = changed || ' 12:00', city = 'late', gone = number = 3;
DELETE FROM feed WHERE rowid NOT IN (2, 3, 5);
CREATE VIRTUAL TABLE members USING key_store();
SELECT supernatural_key('members', column1) FROM (VALUES ('ann'), ('bo'), ('cy'));
SELECT supernatural_key_alias('members', 2, 'bob');
CREATE VIRTUAL TABLE copy USING key_store();
CREATE TABLE many AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 140) SELECT i FROM n;

-- Steps
SELECT history_load('customers', '2024-02-02');
SELECT history_load('exports', '2024-02-02');
INSERT OR REPLACE INTO customers(number, city, valid_from, valid_to) VALUES (1, 'edited', '2024-01-03', '2024-01-04');
INSERT OR REPLACE INTO customers(number, city, valid_from, valid_to) SELECT number, 'all', '2024-01-05', '2024-01-20' FROM feed;
INSERT INTO customers(number, city, valid_from) VALUES (9, 'brought in', '2024-01-01');
SELECT * FROM customers WHERE known_after = 3 AND valid_on = '2024-01-03';
SELECT history_delete('customers', '2024-01-06', NULL, 3);
SELECT city FROM customers WHERE known_after = 4 AND number = 3;
SELECT history_undo('customers');
SELECT history_erase('customers', 2);
SELECT * FROM almanac_loads;
SELECT almanac_redefine('customers', 'input=(SELECT *, 1 AS tier FROM feed), business_key=number, type2=(name, city, tier), updated_at=changed, deleted=gone');
SELECT history_load('customers', '2024-02-03');
SELECT supernatural_key_merge('members', 1, 3);
SELECT supernatural_key_erase('members', 2);
INSERT INTO copy(key, business_key, hash, merged_into) SELECT key, business_key, hash, merged_into FROM members;
SELECT supernatural_key_survivor('copy', key) FROM members;
SELECT almanac_redefine('members', 'algorithm=sha1, ignore_case=true, first=10');
SELECT supernatural_key_load('members', 'many', 'i');
