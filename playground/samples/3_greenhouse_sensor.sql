-- A made-up thermometer, read every ten minutes for a month.
CREATE TABLE readings(time TEXT, celsius REAL);
INSERT INTO readings
SELECT datetime('2024-05-01', (value * 10) || ' minutes'),
       round(19 + value / 1200.0 + 2.5 * sin(value / 170.0) - (6 + 2 * sin(value / 95.0)) * cos(value * pi() / 72), 1)
FROM generate_series(0, 31 * 144);
-- In the editor:
-- Each day's range, stored. A later derive_series() adds only the days that are new.
DROP TABLE IF EXISTS days;
CREATE VIRTUAL TABLE days USING derive_series(
  input=readings, time_column=time, value_column=celsius, frequency=dd, label=start,
  value=(high='max(?)', mean='round(avg(?), 1)', low='min(?)'));

SELECT derive_series('days') AS days_added;
SELECT * FROM days;
