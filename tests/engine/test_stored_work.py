"""How much a stored report reads, and whom its refresh keeps waiting."""

import sqlite3

import pytest

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {})"
SCHEMA = f"""
    CREATE TABLE users(id INTEGER PRIMARY KEY, plan, last_login);
    INSERT INTO users {NUMBERS.format(100)} SELECT i, 'plan ' || (i % 50), NULL FROM n;
    CREATE TABLE events(id INTEGER PRIMARY KEY, user, amount);
    INSERT INTO events {NUMBERS} SELECT i, i % 100 + 1, i FROM n;
    CREATE VIRTUAL TABLE kept USING squash(dimensions=plan, summary=amount, store=true,
      input=(SELECT users.*, seen(amount) AS amount FROM events JOIN users ON users.id = user));"""
WRONG_ROWS = (
    """SELECT plan, sum(amount) FROM events JOIN users ON users.id = user GROUP BY 1 EXCEPT SELECT * FROM kept"""
)


def ask(db, sql):
    return db.execute(sql).fetchall()


@pytest.fixture
def rows_read(db):
    seen = []
    db.create_function("seen", 1, lambda amount: seen.append(amount) or amount, deterministic=True)
    db.executescript(SCHEMA.format(1000))

    def run(sql):
        seen.clear()
        db.executescript(sql)
        return len(set(seen))

    return run


@pytest.mark.parametrize(
    ("change", "rows"),
    [
        ("INSERT INTO users VALUES (101, 'plan 1', NULL)", 0),
        ("UPDATE users SET last_login = 1", 0),
        pytest.param("UPDATE users SET last_login = random(), plan = plan;" * 120, 0, id="more than the log holds"),
        ("REPLACE INTO users SELECT * FROM users WHERE id = 7", 0),
        ("INSERT INTO users VALUES (101, 'new', NULL); SELECT almanac_refresh(); DELETE FROM users WHERE id = 101", 0),
        ("UPDATE users SET plan = 'plan 9' WHERE id = 7", 20),
        ("INSERT INTO events VALUES (NULL, 101, -1); SELECT almanac_refresh(); INSERT INTO users(plan) VALUES (1)", 1),
        (
            "UPDATE events SET amount = 'n/a' WHERE id = 5; SELECT almanac_refresh(); DELETE FROM events WHERE id = 6",
            19,
        ),
    ],
)
def test_a_change_costs_only_the_rows_whose_cells_it_alters(db, rows_read, change, rows):
    db.executescript(change)
    assert (rows_read("SELECT * FROM kept"), rows_read("SELECT almanac_refresh()")) == (rows, rows)
    assert ask(db, WRONG_ROWS) == []


def test_a_change_in_one_group_costs_the_readers_of_another_nothing(db, rows_read):
    db.execute("DELETE FROM events WHERE id = 5")
    assert [rows_read(f"SELECT * FROM kept WHERE plan = 'plan {i}'") for i in (6, 7)] == [19, 0]


@pytest.mark.parametrize("journal", ["wal", "delete"])
@pytest.mark.parametrize("work", ["'kept', 'rebuild'", "'kept'"])
def test_others_write_while_a_large_refresh_computes(connect, tmp_path, journal, work):
    db, writer = connect(tmp_path / "file.db"), connect(tmp_path / "file.db", timeout=0)
    writes = []

    def seen(amount):
        while writes:
            writer.execute(writes.pop(0))
        return amount

    db.create_function("seen", 1, seen, deterministic=True)
    db.executescript(f"PRAGMA journal_mode = {journal}; {SCHEMA.format(1000)}")
    db.execute(f"INSERT INTO events {NUMBERS.format(140_000)} SELECT NULL, 1, 1 FROM n")
    changes = ["UPDATE events SET amount = 7 WHERE id IN (5, 2000)", "INSERT INTO events VALUES (NULL, 2, 3)"]
    # A reader of a file with a rollback journal lets others begin to write, but not commit.
    writes += changes if journal == "wal" else ["BEGIN IMMEDIATE", "ROLLBACK"]
    assert ask(db, f"SELECT almanac_refresh({work})") == [(140_000,)]
    assert ask(db, "SELECT pending FROM almanac_stored") == [(3 if journal == "wal" else 0,)]
    assert ask(db, "SELECT DISTINCT reader FROM almanac_log_readers") == [("kept",)]
    assert ask(db, WRONG_ROWS) == []


def test_a_large_refresh_that_fails_leaves_the_report_as_it_was(db, rows_read):
    db.execute(f"INSERT INTO events {NUMBERS.format(140_000)} SELECT NULL, 1, -1 FROM n")
    db.create_function("seen", 1, lambda amount: db.interrupt() or amount, deterministic=True)
    with pytest.raises(sqlite3.OperationalError, match="interrupted"):
        db.execute("SELECT almanac_refresh('kept', 'rebuild')")
    assert ask(db, "SELECT pending, cells FROM almanac_stored") == [(140_000, 50)]
    db.execute("DROP TABLE kept")
    assert ask(db, "SELECT name FROM sqlite_schema WHERE name GLOB 'almanac*'") == []


FILTERS = [
    "tenant = 'T7'",
    "tenant IN ('t7', 't31') AND shop = 2",
    "tenant = (SELECT 't' || 9)",
    "shop > 1",
    "shop <= '1'",
    "tenant BETWEEN 't2' AND 't3'",
    "period = '2024-05'",
    "period >= '2024-11' AND tenant = 't1'",
    "period = '2030-01'",
    "period IN (SELECT '2024-0' || shop FROM hits)",
]


@pytest.mark.parametrize("collation", ["", "COLLATE NOCASE"])
def test_a_filter_on_many_cells_loses_none(db, collation):
    report = "timeseries(input=(SELECT * FROM hits), time=day, dimensions=(tenant, shop), summary=n, period_types=(MONTH, R2)"
    db.executescript(f"""CREATE TABLE hits(tenant TEXT {collation}, shop INTEGER, day, n);
        INSERT INTO hits {NUMBERS.format(4000)} SELECT 't' || (i % 97), i % 4, date('2024-01-01', (i / 11) || ' days'), i FROM n;
        CREATE VIRTUAL TABLE kept USING {report}, store=true);
        CREATE VIRTUAL TABLE fresh USING {report});
        INSERT INTO hits SELECT * FROM hits WHERE rowid % 300 = 0;
        SELECT almanac_refresh();
        UPDATE hits SET n = 0, tenant = 't7' WHERE rowid % 500 = 0""")
    db.execute("CREATE TEMP TABLE copy AS SELECT * FROM fresh")
    for where in FILTERS:
        expected = ask(db, f"SELECT * FROM copy WHERE {where.replace('tenant', 'tenant ' + collation)}")
        assert sorted(ask(db, f"SELECT * FROM kept WHERE {where}")) == sorted(expected), where


@pytest.mark.parametrize("source", ["hits", "(SELECT tenant, n FROM hits JOIN kinds ON kinds.id = kind)"])
def test_a_read_takes_the_table_where_an_index_makes_that_quicker(db, source):
    db.executescript(f"""CREATE TABLE kinds(id INTEGER PRIMARY KEY); INSERT INTO kinds VALUES (1);
        CREATE TABLE hits(tenant INTEGER, kind INTEGER, n); INSERT INTO hits VALUES (1, 1, 1), (1, 1, 2);
        CREATE INDEX by_tenant ON hits(tenant);
        CREATE VIRTUAL TABLE kept USING squash(input={source}, dimensions=tenant, summary=n, store=true);
        INSERT INTO hits {NUMBERS.format(5000)} SELECT 2, 1, 1 FROM n""")
    steps = []
    db.set_progress_handler(lambda: steps.append(1), 100)
    assert ask(db, "SELECT * FROM kept WHERE tenant = 1") == [(1, 3)]
    assert len(steps) < 250  # counting the appended rows takes 150, and reading them 300 more
