"""Past memory_limit a statement ends with an error, and the connection carries on."""

import sqlite3

import pytest

ROWS = 30_000
SPAN = "from=day, to=day, bounds=closed"
HUNGRY = [
    "squash(input=t, dimensions=k, summary=x)",
    "squash(input=t, dimensions=(), dimcounts=k)",
    "timeseries(input=t, time=day, dimensions=k, summary=x)",
    f"temporal_join(input=(table=t, {SPAN}), input=(table=t, as=u, {SPAN}, on=k))",
    "asof_join(input=(table=t, time=day), input=(table=t, as=u, time=day, on=k))",
    f"temporal_merge(input=t, dimensions=k, {SPAN})",
    "episodes(input=t, dimensions=k, time=day, max_gap='1 day')",
    "conditional_lookup(input=t, field=(name=f, lookup=(table=t, column=x, on=k)))",
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "file.db"
    db = sqlite3.connect(path)
    db.executescript(f"""CREATE TABLE t AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})
                         SELECT 'a rather long key, number ' || i AS k, '2024-01-01' AS day, i AS x FROM n""")
    db.close()
    return path


def limit(db, megabytes):
    assert db.execute("SELECT almanac_config('memory_limit', ?)", (megabytes << 20,)).fetchone() == (megabytes << 20,)


@pytest.mark.parametrize("definition", HUNGRY)
def test_the_error_names_the_setting_and_the_operator(connect, path, definition):
    db = connect(path)
    db.execute(f"CREATE VIRTUAL TABLE temp.op USING {definition}")
    limit(db, 1)
    with pytest.raises(
        sqlite3.OperationalError, match=rf"{definition.partition('(')[0]} op: .*memory_limit of 1048576"
    ):
        db.execute("SELECT * FROM op").fetchone()
    limit(db, 100)
    assert db.execute("SELECT * FROM op").fetchone()


def test_an_aggregate_function_counts_too(connect, path):
    limit(db := connect(path), 1)
    with pytest.raises(sqlite3.OperationalError, match="memory_limit"):
        db.execute("SELECT squash_count_distinct(k) FROM t")


def test_what_is_freed_counts_no_longer(connect, path):
    db = connect(path)
    db.execute(f"CREATE VIRTUAL TABLE temp.op USING {HUNGRY[0]}")
    db.execute(
        "CREATE VIRTUAL TABLE temp.few USING squash(input=(SELECT 1 AS k UNION SELECT 2 UNION SELECT 3), dimensions=k)"
    )
    limit(db, 16)
    still_open = db.execute("SELECT * FROM few")
    for _ in range(5):
        assert db.execute("SELECT count(x) FROM op").fetchall() == [(ROWS,)]
    limit(db, 1)
    with pytest.raises(sqlite3.OperationalError, match="memory_limit"):
        db.execute("SELECT count(x) FROM op")
    assert len(still_open.fetchall()) == 3


def test_a_cube_holds_one_level_at_a_time(db):
    names = [f"d{i}" for i in range(6)]
    columns = ", ".join(f"printf('%0100d', i) AS {name}" for name in names)
    db.execute(
        f"CREATE TABLE t AS WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {3**6 - 1}) SELECT {columns} FROM n"
    )
    db.execute(
        f"CREATE VIRTUAL TABLE op USING squash(input=t, dimensions=({', '.join(names)}), count_column=n, subtotals=cube)"
    )
    limit(db, 6)
    assert db.execute("SELECT count(*), sum(n) FROM op").fetchone() == (63 * 3**6 + 1, 64 * 3**6)
