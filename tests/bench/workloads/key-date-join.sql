-- target 3
-- almanac
CREATE VIRTUAL TABLE op USING temporal_join(bounds=closed, input=(table=postings, key_date=posted),
  input=(table=hist_b, from=valid_from, to=valid_to, on=k));
CREATE TEMP TABLE result AS SELECT k, posted, amount, vb FROM op;
-- plain
CREATE TEMP TABLE result AS
SELECT p.*, (SELECT CASE WHEN valid_to >= posted THEN vb END FROM hist_b b WHERE b.k = p.k AND valid_from <= posted
             ORDER BY valid_from DESC LIMIT 1) AS vb
FROM postings p;
-- duckdb
CREATE TEMP TABLE result AS
SELECT p.*, vb FROM postings p ASOF JOIN hist_b b ON p.k = b.k AND posted >= valid_from WHERE posted <= valid_to;
-- floor
SELECT count(*) FROM postings NOT INDEXED WHERE k = x'' OR posted = x'' OR amount = x'';
SELECT count(*) FROM hist_b NOT INDEXED WHERE k = x'' OR vb = x'' OR valid_from = x'' OR valid_to = x'';
CREATE TEMP TABLE result AS SELECT value % 5000, '2000-01-01', 0.5, 'b50'
FROM generate_series(1, 1000000);
-- check
SELECT count(vb), sum(k * CAST(substr(vb, 2) AS INT)) FROM result;
