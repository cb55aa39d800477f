"""Several threads, each with groups and states of its own, give the rows, warnings and errors of one.

The input has some hundred parts, and its cells are plain for long stretches, so that lanes take most batches and leave
the others to the calling thread. New groups, spellings and labels keep coming, since their order must hold too.
"""

import json
import random
import sqlite3

import pytest

ROWS = 6000
MEASURES = [
    "sum(x * y)",
    "avg(x)",
    "count(*) FILTER (WHERE y > 3)",
    "squash_min(x) - squash_max(y)",
    "median(x)",
    "percentile(y, 90)",
    "count(DISTINCT j)",
    "count(DISTINCT y)",
    "sum(doc ->> 'n')",
    "count(*) FILTER (WHERE k LIKE 'k1%')",
    "sum(x) / sum(x) AT (ALL)",
    "variance(y)",
    "max(x)",
    "min(y * 1.0) + min(iif(y > 4, 2, 2.0))",
    "sum(x / 7)",
    "avg(sum(x) PER j)",
]
CONDITIONS = ["y >= 2 AND y <> 7", "t >= '2024-02-15' AND x < 15", "upper(j) <> 'J3'"]
OPERATORS = [
    "squash(input=r, dimensions=k, {})",
    "squash(input=r, dimensions=(), {})",
    "squash(input=r, dimensions=(j, y), {})",
    "squash(input=r, dimensions=(k, y), subtotals=rollup, {})",
    "squash(input=(SELECT *, doc ->> 'page' AS page FROM r WHERE y <> 4), dimensions=page, {})",
    "timeseries(input=r, time=t, dimensions=k, period_types=YTD, {})",
    "timeseries(input=r, time=t, unit=week, start=2024-02-05, end=2024-03-31, {})",
    "timeseries(input=r, time=t, dimensions=y, as_of=2024-03-15, {})",
]


def rows(rng, in_order):
    for i in range(ROWS):
        newest = 3 + i // 150
        key, label = rng.randrange(newest), rng.randrange(3 * newest)
        k = rng.choice([f"k{key}", f"K{key}", key, float(key)])
        day = i * 112 // ROWS if in_order else rng.randrange(112)
        t = f"2024-{1 + day // 28:02}-{1 + day % 28:02}"
        x = rng.randrange(2000) / 100
        if rng.random() < 0.001:
            x = rng.choice([1e15 / 7, -1e15 / 7, rng.random(), None, "n/a", -0.0])
        if rng.random() < 0.0005:
            t = None
        doc = json.dumps({"page": f"/p/{rng.randrange(newest)}", "n": rng.choice([1, 20, 0.5, 2.25, None])})
        yield k, rng.choice("jJ") + str(label), x, rng.randrange(9), t, doc


MODEL = """
    CREATE TABLE label(j, kind, weight);
    INSERT INTO label SELECT DISTINCT j, length(j), length(j) * 0.5 FROM r WHERE j <> 'J90';
    CREATE TABLE rate(y, since, factor);
    INSERT INTO rate SELECT DISTINCT y, substr(t, 1, 8) || '01', y + substr(t, 7, 1) FROM r WHERE t IS NOT NULL;
    CREATE VIRTUAL TABLE m USING model(input=(table=r, time=t), join=(table=label, on=j),
      join=(table=rate, on=y, time=since, optional=true), dimensions=(k, y, kind, big='x > 9', loud='upper(j)'),
      measures=(n='count(*)', rated='sum(x * factor)', weighed='sum(y * weight)', share='n / n AT (ALL kind)'))"""
QUESTIONS = [
    "SELECT k, n, rated FROM m('k')",
    "SELECT month, kind, rated FROM m('month, kind') WHERE y IN (1, 2, 5) AND period_type = 'YTD'",
    "SELECT loud, n, share FROM m('loud') WHERE kind = 3 AND month = '2024-03'",
    "SELECT big, n, kind FROM m('big') WHERE kind = 2",
    "SELECT n, k FROM m WHERE k = 'k30'",
    "SELECT y, n FROM m('y') WHERE loud LIKE 'J1%'",
    "SELECT y, weighed FROM m('y') WHERE big = 1",
]


def outcome(db, query, threads, batch_rows):
    db.execute("SELECT almanac_config('threads', ?), almanac_config('batch_rows', ?)", (threads, batch_rows))
    db.execute("DELETE FROM almanac_warnings")
    try:
        found = list(map(repr, db.execute(query)))
    except sqlite3.OperationalError as error:
        return str(error)
    return found, db.execute("SELECT * FROM almanac_warnings").fetchall()


@pytest.mark.parametrize("seed", range(6))
def test_several_threads_give_what_one_does(connect, tmp_path, seed):
    rng = random.Random(seed)
    db = connect(tmp_path / "lanes.db")
    db.executescript("PRAGMA synchronous = OFF; CREATE TABLE r(k COLLATE NOCASE, j, x, y, t, doc); BEGIN")
    db.executemany("INSERT INTO r VALUES (?, ?, ?, ?, ?, ?)", rows(rng, in_order=seed % 2))
    db.execute("COMMIT")
    if seed % 4 >= 2:
        db.execute("CREATE VIRTUAL TABLE r_columns USING column_index(input=r, group_rows=100)")
    answers = 0
    for number, operator in enumerate(OPERATORS):
        options = {f"m{i}": sql for i, sql in enumerate(rng.sample(MEASURES, 3))}
        listed = ", ".join(f"""{name}='{sql.replace("'", "''")}'""" for name, sql in options.items())
        where = ", where='{}'".format(rng.choice(CONDITIONS).replace("'", "''")) * rng.randrange(2)
        checks = ", checks=strict" * (rng.random() < 0.15)
        text = operator.format(f"measures=({listed}), warn_limit=500{where}{checks}")
        db.execute(f"CREATE VIRTUAL TABLE op{number} USING {text}")
        alone = outcome(db, f"SELECT * FROM op{number}", 1, 2048)
        answers += not isinstance(alone, str)
        for threads, batch_rows in [(2, 70), (4, 32)]:
            assert outcome(db, f"SELECT * FROM op{number}", threads, batch_rows) == alone, (text, threads)
    assert answers >= len(OPERATORS) // 2

    db.executescript(MODEL)
    for question in QUESTIONS:
        alone = outcome(db, question, 1, 2048)
        assert not isinstance(alone, str) or "label has no row" in alone or "is not grouped" in alone, alone
        for threads, batch_rows in [(2, 70), (4, 32)]:
            assert outcome(db, question, threads, batch_rows) == alone, (question, threads)


def test_a_thread_with_too_many_groups_leaves_the_rest_to_the_calling_one(connect, tmp_path):
    db = connect(tmp_path / "many.db")
    db.executescript("""
        PRAGMA synchronous = OFF;
        CREATE TABLE r AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)
          SELECT i * 7919 % 50021 AS k, i AS x FROM n;
        CREATE VIRTUAL TABLE op USING squash(input=r, dimensions=k, summary=x)""")
    expected = db.execute("SELECT k, sum(x) FROM r GROUP BY k ORDER BY min(rowid)").fetchall()
    assert outcome(db, "SELECT * FROM op", 64, 100)[0] == list(map(repr, expected))
