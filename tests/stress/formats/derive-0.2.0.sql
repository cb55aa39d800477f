-- Made derive-0.2.0.db, with release 0.2.0. Never make that file again.
PRAGMA page_size = 512;

CREATE TABLE days(at, v);
INSERT INTO days VALUES ('2024-06-01 08:00', 1), ('2024-06-01 20:00', 2), ('2024-06-02 08:00', 4), ('2024-06-02 20:00', 8),
  ('2024-06-03 08:00', 16), ('2024-06-03 20:00', 32), ('2024-06-04 08:00', 64);
CREATE TABLE thinned AS SELECT * FROM days;
CREATE TABLE purged AS SELECT * FROM days;
CREATE TABLE retained AS SELECT 'ann' AS who, * FROM days;
CREATE TABLE watched AS SELECT 'ann' AS who, * FROM days;
CREATE TABLE epochs AS SELECT unixepoch(at) AS at, v FROM days;

CREATE VIRTUAL TABLE whole USING derive_series(input=days, time_column=at, value_column=v, frequency=dd, label=start, value='sum(?)');
CREATE VIRTUAL TABLE of_thinned USING derive_series(input=thinned, time_column=at, value_column=v, frequency=dd, label=start, value='sum(?)');
CREATE VIRTUAL TABLE compared USING derive_series(input=(SELECT DISTINCT * FROM thinned), time_column=at, value_column=v, frequency=dd,
  label=start, value='sum(?)');
CREATE VIRTUAL TABLE adding USING derive_series(input=thinned, time_column=at, value_column=v, frequency=dd, label=start, value='sum(?)',
  track_changes=false);
CREATE VIRTUAL TABLE of_purged USING derive_series(input=purged, time_column=at, value_column=v, frequency=dd, label=start, value='sum(?)');
CREATE VIRTUAL TABLE pruning USING derive_series(input=retained, dimensions=who, time_column=at, value_column=v, frequency=dd, label=start,
  value='sum(?)', delete_input_data_after='60 hours');
CREATE VIRTUAL TABLE tracked USING derive_series(input=watched, dimensions=who, time_column=at, value_column=v, frequency=dd, label=start,
  value='sum(?)', track_changes=true);
CREATE VIRTUAL TABLE of_epochs USING derive_series(input=epochs, time_column=at, value_column=v, time_format=unixepoch, frequency=dd,
  label=start, value='sum(?)');
SELECT derive_series();

-- No run has seen these.
DELETE FROM thinned WHERE v = 8;
DELETE FROM purged WHERE v < 8;
INSERT INTO retained VALUES ('ann', '2024-06-01 21:00', 100), ('ann', '2024-06-02 21:00', 200);
DELETE FROM watched WHERE v = 1;
UPDATE watched SET v = 17 WHERE v = 16;
