-- Recurring revenue, its bridge, retention, cohorts and a funnel, from one model.
--
--   sqlite3 -cmd '.load build/almanac' < sql/saas_metrics.sql

CREATE TABLE account(id INTEGER PRIMARY KEY, signed_up);
INSERT INTO account VALUES (1, '2024-01-03'), (2, '2024-01-08'), (3, '2024-01-20'), (4, '2024-02-11'), (5, '2024-02-14'), (6, '2024-03-02');

-- A row for each fee that an account has paid, up to the day on which that changed.
CREATE TABLE subscription(account_id REFERENCES account, fee, since, until);
INSERT INTO subscription VALUES
  (1, 100, '2024-01-05', '2024-03-01'), (1, 150, '2024-03-01', NULL),
  (2, 50, '2024-01-10', '2024-02-10'), (2, 50, '2024-04-02', NULL),
  (4, 80, '2024-02-15', '2024-04-15'), (4, 60, '2024-04-15', NULL), (6, 30, '2024-03-09', '2024-04-09');

CREATE TABLE event(account_id REFERENCES account, day, step);
INSERT INTO event SELECT id, signed_up, 'signed up' FROM account;
INSERT INTO event VALUES (1, '2024-01-04', 'tried'), (2, '2024-01-09', 'tried'), (2, '2024-01-10', 'tried'), (4, '2024-02-12', 'tried'),
  (5, '2024-03-01', 'tried'), (6, '2024-03-03', 'tried');
INSERT INTO event SELECT account_id, min(since), 'paid' FROM subscription GROUP BY account_id;

-- A window holds the subscriptions that are valid at its end. PER works a measure out for each account, and adds those up.
CREATE VIRTUAL TABLE saas USING model(
  input=(table=subscription, from=since, to=until, bounds=half_open), input=(table=event, time=day), join=account,
  dimensions=(cohort='substr(signed_up, 1, 7)'),
  measures=(
    mrr='sum(fee)', paying='count(DISTINCT account_id)',
    closing='coalesce(mrr, 0)', opening='coalesce(mrr AT (PP), 0)',
    won='sum(iif(opening = 0, closing, 0) PER account_id)',
    grown='sum(iif(opening > 0, max(closing - opening, 0), 0) PER account_id)',
    shrunk='sum(iif(closing > 0, min(closing - opening, 0), 0) PER account_id)',
    lost='sum(iif(closing = 0, -opening, 0) PER account_id)',
    net_retention='(opening + grown + shrunk + lost) / opening', gross_retention='(opening + shrunk + lost) / opening',
    accounts='count(DISTINCT event.account_id)',
    tried='accounts FILTER (WHERE step = ''tried'')', paid='accounts FILTER (WHERE step = ''paid'')'));

.mode table

-- The bridge from one month's MRR to the next.
SELECT month, opening, won, grown, shrunk, lost, closing FROM saas('month') WHERE month <= '2024-04' ORDER BY month;

SELECT month, round(net_retention, 2) AS net, round(gross_retention, 2) AS gross
FROM saas('month') WHERE month BETWEEN '2024-02' AND '2024-04' ORDER BY month;

-- The accounts of each cohort that pay at the end of each month.
SELECT cohort, month, paying, mrr FROM saas('cohort, month') WHERE month <= '2024-04' ORDER BY cohort, month;

-- How far each cohort has come. An account counts once at a step, however often it takes it.
SELECT coalesce(cohort, 'All') AS signed_up, accounts, tried, paid FROM saas('cohort', 'subtotals=rollup') ORDER BY grouping, cohort;
