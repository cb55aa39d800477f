-- target 5
-- almanac
CREATE VIRTUAL TABLE op USING temporal_join(bounds=closed, input=(table=hist_a, from=valid_from, to=valid_to),
  input=(table=hist_b, from=valid_from, to=valid_to, on=k));
CREATE TEMP TABLE result AS SELECT * FROM op;
-- plain
CREATE TEMP TABLE result AS
SELECT a.k, va, vb, max(a.valid_from, b.valid_from) AS valid_from, min(a.valid_to, b.valid_to) AS valid_to
FROM hist_a a JOIN hist_b b ON a.k = b.k AND b.valid_from <= a.valid_to AND a.valid_from <= b.valid_to;
-- duckdb
CREATE TEMP TABLE result AS
SELECT a.k, va, vb, greatest(a.valid_from, b.valid_from) AS valid_from, least(a.valid_to, b.valid_to) AS valid_to
FROM hist_a a JOIN hist_b b ON a.k = b.k AND b.valid_from <= a.valid_to AND a.valid_from <= b.valid_to;
-- floor
SELECT count(*) FROM hist_a NOT INDEXED WHERE k = x'' OR va = x'' OR valid_from = x'' OR valid_to = x'';
SELECT count(*) FROM hist_b NOT INDEXED WHERE k = x'' OR vb = x'' OR valid_from = x'' OR valid_to = x'';
CREATE TEMP TABLE result AS SELECT value % 5000, 'a50', 'b50', '2000-01-01', '2000-03-01'
FROM generate_series(1, 982283);
-- check
SELECT count(*), sum(k), count(DISTINCT valid_from), count(DISTINCT valid_to), count(DISTINCT va || vb) FROM result;
