CREATE TABLE air(at, temp, flag);
INSERT INTO air VALUES ('2024-01-01 00:30', 4, 'ok'), ('2024-01-01 01:30', 'down', 'ok'), ('2024-01-01 02:00', 9, 'bad');
CREATE TABLE trusted AS SELECT 'ok' AS flag;
CREATE VIRTUAL TABLE hourly USING derive_series(input=air, time_column=at, value_column=temp, frequency=hh,
  outage_values=down, value=(mid='median(?)'), delete_input_data_after=2);
SELECT derive_series('hourly');
INSERT INTO air VALUES ('2024-01-01 00:40', 6, 'ok'), ('2024-01-01 04:00', 7, 'ok');

-- Steps
SELECT derive_series('hourly');
SELECT almanac_redefine('hourly', 'input=air, time_column=at, value_column=temp, frequency=hh, track_changes=true,
  outage_values=down, value=(mid="median(?)", rise="delta(?) * 2"), where="flag IN trusted"');
SELECT derive_series('hourly');
