CREATE TABLE readings(at, x, tag);
INSERT INTO readings
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12)
SELECT datetime('2024-01-01', i || ' days'), iif(i % 5, i * 1.5, '-'), 'a tag that is too long to be inline ' || (i % 3) FROM n;

-- Steps
SELECT squash_sum(x), squash_std_dev(x), squash_count_distinct(tag), squash_other(tag), almanac_sparkline(x) FROM readings;
SELECT squash_avg(x) OVER w, squash_max(x) OVER w, squash_count_distinct(tag) OVER w, squash_other(tag) OVER w
FROM readings WINDOW w AS (ORDER BY at ROWS 3 PRECEDING);
SELECT almanac_number('1.234,5', 'decimal_mark='','''), almanac_time('03/04/2024', 'date_order=dmy'),
  almanac_timeline(at, NULL, '2024-01-01', '2024-01-31') FROM readings LIMIT 3;
SELECT count(*) FROM almanac_help;
CREATE TABLE cleaned AS SELECT almanac_time(at), almanac_number(x) FROM readings;
