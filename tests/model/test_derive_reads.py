"""Reads and runs that touch few rows give what whole ones do, and do touch few."""

import random

import pytest
from derive_support import MINUTE, START, create, rows, run, stamp

QUERIES = [
    "SELECT * FROM {0} WHERE k = ?1 ORDER BY t, v",
    "SELECT t FROM {0} WHERE k = ?1 ORDER BY t DESC LIMIT 3",
    "SELECT t FROM {0} WHERE k IS ?1 AND t >= (SELECT min(t) FROM copy WHERE v > 20) ORDER BY t",
    "SELECT t FROM {0} WHERE k = ?1 COLLATE NOCASE ORDER BY t DESC",
    "SELECT max(t), ?1 FROM {0} WHERE k = CAST(?1 AS INTEGER)",
    "SELECT count(*), total(v), ?1 FROM {0} WHERE k IN (?1, 'b')",
    "SELECT n, (SELECT t FROM {0} WHERE k = n ORDER BY t DESC LIMIT 1), ?1 FROM wanted",
    "SELECT n, count(*), total(v), ?1 FROM wanted CROSS JOIN {0} ON k = n GROUP BY wanted.rowid",
]
KEYS = [7, "7", "07", 8, "a", "A", "b", None]


@pytest.mark.parametrize("seed", range(24))
def test_a_filtered_or_ordered_read_is_that_of_a_copy(db, seed):
    rng = random.Random(seed)
    kind = rng.choice(["", "INTEGER", "TEXT", "COLLATE NOCASE"])
    db.executescript(f"CREATE TABLE r(k {kind}, t, v); CREATE TABLE wanted(n {rng.choice(['', 'INTEGER'])})")
    db.executemany("INSERT INTO wanted VALUES (?)", [[key] for key in KEYS])
    if rng.random() < 0.7:
        db.execute("CREATE INDEX by_time ON r(k, t)")
    output = rng.choice([None, None, "o"])
    db.executescript(f"CREATE TABLE o(k {kind}, t, v); CREATE INDEX rows_by_time ON o(k, t)")
    options = {
        "live": rng.random() < 0.7,
        "max_wait": rng.choice([None, "'2 hours'"]),
        "time_format": rng.choice([None, "unixepoch"]),
        "delete_input_data_after": rng.choice([None, 0]),
    }
    create(db, "d", input="r", dimensions="k", frequency="hh", value="'sum(?)'", output=output, **options)
    for step in range(80):
        db.execute("INSERT INTO r VALUES (?, ?, ?)", [rng.choice(KEYS), stamp(START + step * 13 * MINUTE), step])
        if step == 50:
            run(db)
    db.execute("INSERT INTO r SELECT k, ?, 1000 FROM r GROUP BY k", [stamp(START + 5 * MINUTE)])
    columns = f"k {kind}, t {'NUMERIC' if options['time_format'] else ''}, v" + ", complete" * options["live"]
    db.executescript(f"CREATE TABLE copy({columns}); INSERT INTO copy SELECT * FROM d")
    for query in QUERIES:
        for key in rng.sample(KEYS, 3):
            found, expected = (db.execute(query.format(name), [key]).fetchall() for name in ("d", "copy"))
            assert found == expected, (query, key, kind, options)


def instructions(db, sql):
    ticks = []
    db.set_progress_handler(lambda: ticks.append(1), 10)
    db.execute(sql).fetchall()
    db.set_progress_handler(None, 0)
    return 10 * len(ticks)


def fleet(db, sensors, hours, index, **options):
    db.executescript(f"""CREATE TABLE r(k, t, v); {"CREATE INDEX by_time ON r(k, t);" * index}
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {sensors * hours - 1})
        INSERT INTO r SELECT i % {sensors}, datetime(1704067200 + i / {sensors} * 3600, 'unixepoch'), i FROM n""")
    create(db, "d", input="r", dimensions="k", frequency="hh", label="start", value="'avg(?)'", **options)
    run(db)
    return db


@pytest.mark.parametrize("live", [False, True])
def test_the_newest_row_costs_the_same_however_many_there_are(connect, live):
    short, long = (fleet(connect(), 2, hours, True, live=live) for hours in (200, 2000))
    for sql in ("SELECT * FROM d WHERE k = 1 ORDER BY t DESC LIMIT 1", "SELECT max(t) FROM d WHERE k = 1"):
        assert instructions(long, sql) < 1.5 * instructions(short, sql)


def test_a_live_sensor_costs_the_same_however_many_there_are(connect):
    few, many = (fleet(connect(), count, 4, True, live=True, delete_input_data_after=1) for count in (10, 300))
    sql = "SELECT * FROM d WHERE k = 7"
    assert instructions(many, sql) < 1.5 * instructions(few, sql)


@pytest.mark.parametrize("sensors", [60, 300])
@pytest.mark.parametrize("options", [{}, {"lookback": "'2 hours'"}, {"delete_input_data_after": 1}])
def test_an_index_gives_way_to_a_scan_where_all_sensors_have_gained(connect, sensors, options):
    plain, indexed = (fleet(connect(), sensors, 4, index, **options) for index in (False, True))
    for db in (plain, indexed):
        db.execute("INSERT INTO r SELECT DISTINCT k, '2024-01-01 04:00:00', k FROM r")
    without, with_index = (instructions(db, "SELECT derive_series('d')") for db in (plain, indexed))
    assert with_index < 1.5 * without
    assert rows(indexed, "d") == rows(plain, "d")
    assert len(rows(plain, "d")) == 4 * sensors
