CREATE TABLE readings(sensor, at, reading);
CREATE INDEX readings_by_time ON readings(sensor, at);
CREATE VIEW arriving AS
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 47)
SELECT i % 2 AS sensor, datetime('2024-03-30', (i * 25) || ' minutes') AS at, i * 7 % 11 AS reading, i FROM n;
INSERT INTO readings SELECT sensor, at, reading FROM arriving WHERE i < 24;
CREATE TABLE meter AS SELECT * FROM readings;
CREATE TABLE exports(first_time, last_time);
CREATE VIRTUAL TABLE thinned USING derive_series(input=meter, time_column=at, value_column=reading, frequency='2hh',
  value='group_concat(d.sensor)', end_date='DATEADD(mi, 10, ?)', delete_input_data_after=1);

-- Steps
CREATE VIRTUAL TABLE hourly USING derive_series(input=readings, dimensions=sensor, time_column=at, value_column=reading,
  frequency=hh, value=(reading='max(?) - min(?)', mean='time_weighted_avg(?)'), fill=previous, track_changes=true,
  export_sql='INSERT INTO exports VALUES (NEW.first_time, NEW.last_time)');
SELECT derive_series('hourly');
CREATE VIRTUAL TABLE rolling USING derive_series(input=hourly, time_column=at, value_column=reading, frequency='3hh',
  start_date='DATEADD(hh, -6, ?)', value='avg(?)', time_zone='Europe/Berlin', live=true);
INSERT INTO readings SELECT sensor, at, reading FROM arriving WHERE i >= 24 UNION ALL VALUES (0, '2024-03-30 02:01:00', 99);
SELECT derive_series();
SELECT * FROM rolling;
UPDATE readings SET reading = -reading WHERE at LIKE '% 05:%';
SELECT derive_series_update('hourly', '2024-03-30 04:00', '2024-03-30 08:00');
DELETE FROM hourly WHERE at > '2024-03-30 15:00';
SELECT * FROM almanac_series;
SELECT time_bucket('1 day', at, 'Europe/Berlin'), dateadd('mm', 1, at), counter_delta(at, reading) OVER w, integral(at, reading) OVER w
FROM readings WHERE sensor = 0 WINDOW w AS (ORDER BY at ROWS 2 PRECEDING) LIMIT 5;
ALTER TABLE rolling RENAME TO smooth;
DROP TABLE hourly;
