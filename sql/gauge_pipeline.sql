-- River gauges, from raw readings to hourly means to local days, kept right as readings come late or are corrected.
--
--   sqlite3 -cmd '.load build/almanac' < sql/gauge_pipeline.sql
--
-- To use it, run the set-up once on your own database. After that, cron needs only this:
--
--   5 * * * *  sqlite3 -bail -cmd '.timeout 60000' -cmd '.load /path/to/almanac' gauges.db 'SELECT derive_series()'

-- Set-up. The loggers write to `raw`, and need no extension.
CREATE TABLE raw(site TEXT, time TEXT, value);
CREATE INDEX raw_by_time ON raw(site, time);
CREATE TABLE outgoing(site, time, mean, peak, hours, PRIMARY KEY (site, time) ON CONFLICT REPLACE);

-- An iced-up gauge sends -999999. A silent one is waited for two days. Raw readings are kept for three.
CREATE VIRTUAL TABLE hourly USING derive_series(
  input=raw, dimensions=site, time_column=time, value_column=value, missing_values=-999999,
  frequency=hh, label=start, value='time_weighted_avg(?, ''linear'')', max_gap='3 hours',
  max_wait='2 days', delete_input_data_after='3 days');

-- Each new or corrected day goes to `outgoing`, from where another job sends and deletes it.
CREATE VIRTUAL TABLE daily USING derive_series(
  input=hourly, dimensions=site, time_column=time, value_column=value,
  frequency=dd, label=start, time_zone='America/New_York',
  value=(mean='round(avg(?), 1)', peak='round(max(?), 1)', hours='count(?)'),
  export_sql_procedure=outgoing);

-- Made-up readings, every 15 minutes across a clock change, with six hours of ice.
WITH RECURSIVE quarter(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM quarter WHERE n < 580)
INSERT INTO raw
SELECT 'mill bridge', datetime('2024-03-07 05:00', (n * 15) || ' minutes'), iif(n BETWEEN 100 AND 123, -999999, 400 + n % 150)
FROM quarter;

.mode table

SELECT derive_series() AS rows_added;
SELECT * FROM outgoing;
DELETE FROM outgoing;

-- A correction reaches its hour and its day, and that day is sent again.
UPDATE raw SET value = 900 WHERE time = '2024-03-11 12:30:00';
SELECT derive_series() AS rows_added;
SELECT * FROM outgoing;
DELETE FROM outgoing;

-- A change of formula: from now on, a day with fewer than 20 hours has no mean. The hours are all still there, so the
-- update reaches every day.
SELECT almanac_redefine('daily', '
  input=hourly, dimensions=site, time_column=time, value_column=value,
  frequency=dd, label=start, time_zone="America/New_York",
  value=(mean="iif(count(?) >= 20, round(avg(?), 1), NULL)", peak="round(max(?), 1)", hours="count(?)"),
  export_sql_procedure=outgoing') AS redefined;
SELECT derive_series_update('daily') AS days_changed;
SELECT * FROM outgoing;

-- What to monitor.
SELECT name, row_key, derived_through, waiting_for FROM almanac_series ORDER BY name;
SELECT min(time) AS oldest_raw_reading FROM raw;

-- When was the river too high, and for how long? A flood starts above 500, and is over only below 450.
CREATE VIRTUAL TABLE flood USING episodes(
  input=hourly, dimensions=site, time=time, when='value > 500', ends_when='value < 450', min_duration='3 hours',
  measures=(peak='round(max(value))'));
SELECT site, valid_from, (unixepoch(valid_to) - unixepoch(valid_from)) / 3600 AS hours, peak,
       almanac_timeline(valid_from, valid_to, '2024-03-07', '2024-03-14', 'bounds=half_open, width=42') AS "7 to 13 March"
FROM flood ORDER BY site, valid_from;
