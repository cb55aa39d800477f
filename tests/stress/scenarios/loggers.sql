CREATE TABLE data(logger_series_id, datum_utc_dt, datum_value);
INSERT INTO data
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 11)
SELECT 1 + i % 2, datetime('2024-03-30', (i * 25) || ' minutes'), i * 7 % 11 FROM n;
CREATE TABLE sent(datum_utc_dt, datum_value);

-- Steps
CREATE VIRTUAL TABLE pooled USING derive_series(input=data, output=data, series_id=9, export_sql_procedure=sent,
  function_info='{sourceSeriesId: [1, 2], frequency: "hh", value: "sum(?)", lookback: "1 hour", deleteInputDataAfter: 2}');
SELECT derive_series('pooled');
SELECT * FROM almanac_series;
