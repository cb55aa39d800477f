-- untidy: Distinct accounts in each month of those payments
-- define
CREATE VIRTUAL TABLE op USING timeseries(input=payment, time=paid, period_types=PERIOD, column_names=snake,
  measures=(payers='count(DISTINCT account)'));
-- almanac
SELECT * FROM op
-- duckdb
SELECT date_trunc('month', paid), count(DISTINCT account) AS period_payers FROM payment GROUP BY ALL
-- check
SELECT count(*), sum(period_payers) FROM result
