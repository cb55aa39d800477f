"""Rows, warnings and errors are the same for every kind of vector, source, size of batch and number of threads.

Batches of one row stay tagged and are the reference. Larger ones are typed or encoded as far as their cells allow.
"""

import random
import sqlite3

import pytest

ROWS = 400
DAYS = [f"2024-{month:02}-{day:02}" for month in (1, 2, 3, 5) for day in (1, 15, 29)]
POOLS = {
    "label": [["north", "North", "south", "south ", ""], [1, 2, 3, 10**12], [1, 1.0, "1", 2.5], DAYS[:3], ["7", "12"]],
    "number": [
        [0, 1, 2, 7, -3],
        [0.0, 0.1, 19.99, -2.5, 3.0],
        [5, 5.25, 0, 0.000001],
        [0.1 + 0.2, 1 / 3, -0.0, 1e17, 2.0],
        ["1", "12", "-3", "0"],
        ["0.10", "19.99", "-2.50"],
        [2**31, 1, -(2**30)],
    ],
    "time": [
        DAYS,
        [f"{day} {clock}" for day in DAYS for clock in ("00:00:00", "23:59:59")],
        [f"{day}T08:30:00.250Z" for day in DAYS],
    ],
}
ODD = {
    "label": [None, b"north", "NORTH"],
    "number": [None, None, "", "n/a", " 4 ", 2**62, "12x"],
    "time": [None, None, "", "2024-02", "2024-02-30", "1 March 2024"],
}
COLUMNS = {"k": "label", "j": "label", "x": "number", "y": "number", "t": "time", "u": "time"}
MEASURES = [
    "sum(x * y)",
    "avg(x - y)",
    "sum(x / y)",
    "count(y)",
    "min(x + 0)",
    "max(t)",
    "max(x)",
    "min(y) FILTER (WHERE x > 0)",
    "variance(x)",
    "median(y)",
    "count(DISTINCT j)",
    "count(DISTINCT u)",
    "first(x)",
    "sum_once(x, j)",
    "sum(coalesce(x, y, 1))",
    "sum(CASE WHEN x > 1 THEN y WHEN j LIKE 'n%' THEN 0.5 END)",
    "count(*) FILTER (WHERE t < u OR y IS NULL)",
    "sum(round(x) % 2)",
]
CONDITIONS = ["x >= 1", "x <> y", "t >= '2024-02-15' AND y < 5", "k IN ('north', 1, '12')", "upper(j) <> 'NORTH'"]
OPERATORS = [
    "squash(input=r, dimensions=k, {})",
    "squash(input=r, dimensions=(k, j, t), subtotals=rollup, {})",
    "squash(input=r, dimensions=k, other_columns=j, merge_labels=true, {})",
    "timeseries(input=r, time=t, dimensions=k, period_types=YTD, {})",
    "timeseries(input=r, time=t, dimensions=(k, j), start=2024-02, end=2024-03, {})",
    "timeseries(input=r, time=t, unit=week, dimensions=k, other_columns=j, as_of=2024-03-15, {})",
    "timeseries(input=r, time=t, unit=day, time_zone=Asia/Tokyo, {})",
    "episodes(input=r, time=t, dimensions=k, max_gap='20 days', when='y > 0', {})",
    "episodes(input=r, time=t, dimensions=k, state=j, {})",
]
SETTINGS = [(37, 1, False), (32, 3, True), (2048, 2, True)]


def column(rng, kind, odd):
    """Its pool changes now and then, and with it the kind of its vectors."""
    cells = []
    while len(cells) < ROWS:
        pool, share = rng.choice(POOLS[kind]), rng.choice([0, 0, 0.05])
        rare = ODD[kind] if odd else [None]
        cells += [rng.choice(rare if rng.random() < share else pool) for _ in range(rng.choice([70, 150, ROWS]))]
    return cells[:ROWS]


def definition(rng, operator):
    def quoted(sql):
        return "'" + sql.replace("'", "''") + "'"

    measures = ", ".join(f"m{i}={quoted(sql)}" for i, sql in enumerate(rng.sample(MEASURES, 2)))
    where = f", where={quoted(rng.choice(CONDITIONS))}" if rng.random() < 0.5 else ""
    checks = rng.choice(["lenient", "lenient", "default"])
    return operator.format(f"measures=({measures}), warn_limit=500{where}" + ", checks=lenient" * (checks == "lenient"))


def outcome(db, name, batch_rows, threads, parallel_scan):
    for setting in {"batch_rows": batch_rows, "threads": threads, "parallel_scan": parallel_scan}.items():
        db.execute("SELECT almanac_config(?, ?)", setting)
    db.execute("DELETE FROM almanac_warnings")
    try:
        rows = list(map(repr, db.execute(f"SELECT * FROM {name}")))
    except sqlite3.OperationalError as error:
        return str(error)
    return rows, db.execute("SELECT * FROM almanac_warnings").fetchall()


@pytest.mark.parametrize("seed", range(8))
def test_no_outcome_depends_on_how_rows_are_batched(connect, tmp_path, seed):
    rng = random.Random(seed)
    db = connect(tmp_path / "vectors.db")
    db.executescript(f"PRAGMA synchronous = OFF; CREATE TABLE r({', '.join(COLUMNS)}); BEGIN")
    cells = [column(rng, kind, odd=seed % 2) for kind in COLUMNS.values()]
    db.executemany("INSERT INTO r VALUES (?, ?, ?, ?, ?, ?)", zip(*cells))
    definitions = {f"op{i}": definition(rng, operator) for i, operator in enumerate(OPERATORS)}
    for name, text in definitions.items():
        db.execute(f"CREATE VIRTUAL TABLE {name} USING {text}")
    db.execute("COMMIT")

    expected = {name: outcome(db, name, 1, 1, False) for name in definitions}
    assert any(not isinstance(result, str) for result in expected.values())
    for name, text in definitions.items():
        for settings in SETTINGS:
            assert outcome(db, name, *settings) == expected[name], (text, settings)
    db.execute("CREATE VIRTUAL TABLE r_columns USING column_index(input=r)")
    for name, text in definitions.items():
        assert outcome(db, name, 64, 2, True) == expected[name], text


@pytest.mark.parametrize("with_index", [False, True])
def test_only_the_time_is_read_of_a_row_outside_the_report(db, with_index):
    db.executescript("""
        CREATE TABLE r(t, x);
        INSERT INTO r VALUES ('2023-12-31', '12x'), ('2024-01-15', 5), (NULL, 1), ('2024-02-01', 'n/a');
        CREATE VIRTUAL TABLE op USING timeseries(input=r, time=t, summary=x, start=2024-01, end=2024-01);
        CREATE VIRTUAL TABLE checked USING timeseries(input=r, time=t, summary=x, start=2024-01, end=2024-01, checks=strict)""")
    if with_index:
        db.execute("CREATE VIRTUAL TABLE r_columns USING column_index(input=r)")
    assert [row[-1] for row in db.execute("SELECT * FROM op")] == [5]
    assert db.execute("SELECT kind FROM almanac_warnings").fetchall() == [("blank_time",)]
    with pytest.raises(sqlite3.OperationalError, match="12x"):
        db.execute("SELECT * FROM checked").fetchall()


@pytest.mark.parametrize("change", ["", "CREATE INDEX by_x ON r(x)", "PRAGMA reverse_unordered_selects = ON"])
def test_a_table_without_rowid_is_read_in_the_order_of_its_key(db, change):
    db.executescript(f"""
        CREATE TABLE r(id, x, note, PRIMARY KEY (id DESC)) WITHOUT ROWID;
        INSERT INTO r(id, x) VALUES (1, 20), (2, 10), (3, 30), (4, 15);
        CREATE VIRTUAL TABLE op USING squash(input=r, dimensions=(), measures=(a='first(x)', z='last(x)'));
        {change}""")
    assert db.execute("SELECT * FROM op").fetchall() == [(15, 20)]
