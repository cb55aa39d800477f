-- Made 0.1.0.db, with release 0.1.0. Never make that file again: a new format gets a new pair of files.
PRAGMA page_size = 512;

CREATE VIRTUAL TABLE customers USING key_store(first=1000, increment=10, trim=true);
CREATE VIRTUAL TABLE shops USING key_store(key_type=database_unique, algorithm=sha256);
CREATE VIRTUAL TABLE visits USING key_store(key_type=guid);
INSERT INTO customers(key, business_key) VALUES (1020, '["crm","7"]');
SELECT supernatural_key('customers', 'crm', 1), supernatural_key('customers', x'00ff', 2.5);
SELECT supernatural_key_alias('customers', 1000, 'shop', 'ann'), supernatural_key('shops', 'harbour');
CREATE TABLE first_visit AS SELECT supernatural_key('visits', 'ann') AS key;
CREATE TABLE hashes AS SELECT hash_fields('ann', 1, NULL, 2.5) AS stored;

CREATE TABLE staging(number, city, name);
INSERT INTO staging VALUES (1, 'Oslo', 'Ann'), (2, 'Turku', 'Bo');
CREATE VIRTUAL TABLE people USING history(input=staging, business_key=number, type2=city, type1=name, deletes=close);
SELECT history_load('people', '2024-01-01');
UPDATE staging SET city = 'Bergen' WHERE number = 1;
SELECT history_load('people', '2024-02-01');

CREATE TABLE readings(gauge, at, level);
INSERT INTO readings VALUES
  ('a', '2024-01-01 06:00:00', 1), ('a', '2024-01-01 18:00:00', 3), ('a', '2024-01-02 06:00:00', 5), ('a', '2024-01-03 06:00:00', 7);
CREATE TABLE retained AS SELECT * FROM readings;
CREATE TABLE exports(first_time, last_time);
CREATE VIRTUAL TABLE tracked USING derive_series(input=readings, dimensions=gauge, time_column=at, value_column=level,
  frequency=dd, label=start, value='avg(?)', track_changes=true,
  export_sql='INSERT INTO exports VALUES (NEW.first_time, NEW.last_time)');
CREATE VIRTUAL TABLE pruning USING derive_series(input=retained, time_column=at, value_column=level,
  frequency=dd, label=start, value=(low='min(?)', high='max(?)'), delete_input_data_after='1 day');
SELECT derive_series();
-- A change that is noted, and not yet derived.
UPDATE readings SET level = 6 WHERE level = 5;

CREATE VIRTUAL TABLE by_gauge USING squash(input=(SELECT * FROM readings WHERE level > 1), dimensions=gauge, summary=level);
CREATE VIRTUAL TABLE monthly USING timeseries(input=readings, input_period_column=at, summary=level, period_types=YTD);
CREATE VIRTUAL TABLE residents USING temporal_join(input=(table=people, where='number = 1'));
