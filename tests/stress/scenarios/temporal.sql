CREATE TABLE terms(k, team, since, until, fee);
INSERT INTO terms
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 18)
SELECT i % 3, 'a team with a long name ' || (i % 4), date('2024-01-01', (i * 9) || ' days'),
  date('2024-01-01', (i * 9 + i % 5 * 11 - 2) || ' days'), i FROM n;
CREATE INDEX terms_k ON terms(k);
CREATE TABLE postings AS SELECT fee % 4 AS k, date(since, '3 days') AS day, fee * 1.5 AS amount FROM terms;
CREATE VIRTUAL TABLE pairs USING temporal_join(bounds=closed, input=(table=terms, as=a, from=since, to=until),
  input=(table=terms, as=b, from=since, to=until, on=k, join=full, where='fee > 4'));
CREATE VIRTUAL TABLE nearest USING asof_join(input=(table=postings, time=day), input=(table=terms, time=since, on=k),
  direction=nearest, tolerance='20 days');
CREATE VIRTUAL TABLE merged USING temporal_merge(input=terms, dimensions=k, from=since, to=until, bounds=closed);
CREATE VIRTUAL TABLE problems USING temporal_check(input=terms, dimensions=k, from=since, to=until, bounds=closed);
CREATE VIRTUAL TABLE fees USING temporal_squash(input=terms, dimensions=k, from=since, to=until, bounds=closed,
  summary=fee, max_columns=fee, count_column=n);
CREATE VIRTUAL TABLE months USING temporal_split(input=merged, unit=month);

-- Steps
CREATE VIRTUAL TABLE placed USING temporal_join(bounds=closed, input=(table=postings, key_date=day),
  input=(table=terms, from=since, to=until, on=k, join=left, many=true));
SELECT * FROM placed;
SELECT * FROM pairs WHERE k = 1 AND valid_on BETWEEN '2024-02-01' AND '2024-04-01';
SELECT count(*) FROM postings p CROSS JOIN pairs ON pairs.k = p.k AND valid_on = p.day;
SELECT * FROM nearest;
SELECT * FROM problems;
SELECT * FROM fees;
SELECT * FROM months;
