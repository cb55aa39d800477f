-- Made formulas-0.2.0.db, with release 0.2.0: series that keep their SQL in views. Never make that file again.
PRAGMA page_size = 512;

CREATE TABLE readings(at, v, kind);
INSERT INTO readings VALUES ('2024-01-01 00:30', 1, 'a'), ('2024-01-01 01:00', 2, 'b'), ('2024-01-01 01:30', 4, 'a');
CREATE TABLE factors(kind, factor);
INSERT INTO factors VALUES ('a', 10), ('b', 100);
CREATE TABLE kinds(name);
INSERT INTO kinds VALUES ('a'), ('b');

CREATE VIRTUAL TABLE plain USING derive_series(input=readings, time_column=at, value_column=v, frequency=hh, live=true,
  start_date='DATEADD(mm, DATEDIFF(mm, 0, ?), 0)', value=(mean='sum(?) / count(?)', kinds='group_concat(kind)'));
CREATE VIRTUAL TABLE asking USING derive_series(input=readings, time_column=at, value_column=v, frequency=hh, live=true,
  where='kind IN (SELECT name FROM kinds)', end_date='DATEADD(mi, (SELECT 0 * count(*) FROM kinds), ?)',
  value=(weighed='sum(? * (SELECT factor FROM factors WHERE factors.kind = d.kind))', scaled='(SELECT max(?) * min(factor) FROM factors)'));
CREATE VIRTUAL TABLE windowed USING derive_series(input=readings, time_column=at, value_column=v, frequency=hh, value='max(?) * count(1) OVER ()');
CREATE VIEW plain_end AS SELECT 'the user''s own' AS whose;
SELECT derive_series();

ALTER TABLE factors RENAME TO weights;
ALTER TABLE weights RENAME COLUMN factor TO weight;
CREATE TABLE factors(kind, factor);
