-- Made watched-0.2.0.db, with release 0.2.0, which put triggers on tables that it called shadow tables. Never make that
-- file again.
PRAGMA page_size = 512;

CREATE TABLE rain(at, gauge, mm);
INSERT INTO rain VALUES ('2024-06-01 08:00', 'a', 2), ('2024-06-02 08:00', 'a', 5), ('2024-06-03 08:00', 'a', 1);
CREATE TABLE gauges(gauge, factor);
INSERT INTO gauges VALUES ('a', 2);

CREATE VIRTUAL TABLE daily USING derive_series(input=rain, time_column=at, value_column=mm, frequency=dd, label=start,
  value='sum(?)');
CREATE VIRTUAL TABLE factors USING history(input=gauges, business_key=gauge, type2=factor);
CREATE VIRTUAL TABLE ids USING key_store();
SELECT history_load('factors', '2024-01-01'), supernatural_key('ids', 'a'), derive_series('daily');

CREATE VIRTUAL TABLE scaled USING derive_series(input=rain, time_column=at, value_column=mm, frequency=dd, label=start,
  value='sum(?) * (SELECT factor FROM factors WHERE valid_to IS NULL)', track_changes=true);
SELECT derive_series('scaled');
CREATE VIRTUAL TABLE of_series USING squash(input=daily, dimensions=(), summary=mm, store=true);
CREATE VIRTUAL TABLE of_history USING squash(input=factors, dimensions=(), summary=factor, store=true);
CREATE VIRTUAL TABLE of_keys USING squash(input=ids, dimensions=(), count_column=n, store=true);

UPDATE rain SET mm = 4 WHERE mm = 5;
