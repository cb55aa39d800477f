-- untidy: A question of payments in no order, joined by a text key to 150,000 accounts
-- define
CREATE VIRTUAL TABLE op USING model(input=(table=payment, time=paid), join=(table=account, on=(code = account)),
  dimensions=(method, segment), measures=(total='sum(amount)', payments='count(*)'));
-- almanac
SELECT month, segment, total, payments FROM op('month, segment')
-- duckdb
SELECT date_trunc('month', paid) AS month, segment, sum(amount) AS total, count(*) AS payments
FROM payment JOIN account ON code = payment.account GROUP BY ALL
-- check
SELECT count(*), sum(total), max(payments) FROM result
