"""An operator that reads another gets what SQLite would hand it: rows, types, order, warnings and errors."""

import random
import sqlite3

import pytest

VERSIONS = "from=since, to=until, bounds=half_open"
INNER = [
    f"temporal_join(input=(table=fact, key_date=day), input=(table=version, {VERSIONS}, on=k, join={{join}}), {{checks}})",
    f"""temporal_join(input=(table=fact, key_date=(day, paid), where='x <> 3'), nulls_match=true, {{checks}},
        input=(table=version, {VERSIONS}, on=k, join=left), input=(table=band, on=label, join={{join}}))""",
    f"""temporal_join(input=(table=fact, key_date=day, delay=9), {{checks}},
        input=(table=version, {VERSIONS}, on=k, join={{join}}, many=true, where='label <> ''b'''))""",
    "asof_join(input=(table=fact, time=day), input=(table=version, time=since, on=k, join={join}), {checks})",
    "conditional_lookup(input=fact, field=(name=label, default='none', lookup=(table=version, column=label, on=k)), {checks})",
    f"""conditional_lookup(input=fact, {{checks}},
        field=(name=label, lookup=(table=version, column=label, on=k, valid_on=day, {VERSIONS})))""",
    "squash(input=(SELECT x, k, k || 'a' AS label FROM fact), dimensions=(k, label), summary=x, {checks})",
]
OUTER = [
    "squash(input=first, dimensions=label, summary=x, last_columns=k, count_column=n)",
    "squash(input=first, dimensions=(k, x, label), count_column=n)",
    "squash(input=(SELECT k, x * 2 AS x, label FROM first WHERE k >= '2'), dimensions=(label, k), summary=x)",
    "squash(input=(SELECT f.label, x, band.weight FROM first f JOIN band USING (label)), dimensions=label, summary=(x, weight))",
]


def fill(db, rng):
    odd, overlap = rng.choice([0, 0, 0.1]), rng.choice([0, 0, 0, 5])
    db.executescript(f"""PRAGMA synchronous = OFF; BEGIN;
        CREATE TABLE fact(k {rng.choice(["INTEGER", "TEXT", ""])}, day TEXT, paid TEXT, x INTEGER);
        CREATE TABLE version(k INTEGER, label TEXT, since TEXT, until TEXT);
        CREATE TABLE band(label TEXT PRIMARY KEY, weight REAL);
        INSERT INTO band VALUES ('a', 0.5), ('b', 2), ('', 7)""")

    def usually(value, *others):
        return rng.choice(others) if rng.random() < odd else value

    def day():
        return usually(f"2024-01-{rng.randint(1, 31):02}", None, "", "soon", "2024-01-10 12:00")

    for _ in range(60):
        db.execute("INSERT INTO fact VALUES (?, ?, ?, ?)", [usually(rng.randrange(6), None, "", 1.0), day(), day(), rng.randrange(5)])  # fmt: skip
    for key in [0, 1, 2, 3, None]:
        cuts = sorted(rng.sample(range(1, 26), 4))
        for since, until in zip(cuts, cuts[1:]):
            bounds = [usually(f"2024-01-{since:02}", "2024-01-05", "never"), f"2024-01-{until + overlap:02}"]
            db.execute("INSERT INTO version VALUES (?, ?, ?, ?)", [key, rng.choice(["a", "b", "c", None]), *bounds])
    db.execute("COMMIT")


def outcome(db, sql, in_engine):
    db.execute("SELECT almanac_config('engine_queries', ?)", [in_engine])
    try:
        rows = list(map(repr, db.execute(sql)))
    except sqlite3.OperationalError as error:
        return str(error).rpartition("first: ")[0]  # of several bad cells, either way may meet another first
    return rows, sorted(map(repr, db.execute("SELECT * FROM almanac_warnings")))


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_are_handed_over(connect, tmp_path, seed):
    rng, db = random.Random(seed), connect(tmp_path / "file.db")
    fill(db, rng)
    db.execute("SELECT almanac_config('batch_rows', ?)", [rng.choice([7, 2048])])
    if seed % 2:
        for table in "fact", "version":
            db.execute(f"CREATE VIRTUAL TABLE {table}_columns USING column_index(input={table}, group_rows=4)")
    for inner in INNER:
        checks = rng.choice(["checks=normal", "checks=lenient, warn_limit=99"])
        db.execute(f"CREATE VIRTUAL TABLE temp.first USING {inner.format(join=rng.choice(['inner', 'left']), checks=checks)}")  # fmt: skip
        for outer in OUTER:
            db.execute(f"CREATE VIRTUAL TABLE temp.second USING {outer}")
            for sql in ["SELECT * FROM second", "SELECT * FROM second WHERE label = 'a'"]:
                assert outcome(db, sql, True) == outcome(db, sql, False), (inner, outer, sql)
            db.execute("DROP TABLE second")
        db.execute("DROP TABLE first")
