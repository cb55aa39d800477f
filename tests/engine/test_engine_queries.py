"""Which queries the engine runs, and that those keep SQLite's rights and indexes."""

import sqlite3

import pytest

ROWS = 20_000
STAR = "SELECT region, amount, tenant, day FROM sale JOIN shop ON shop.id = shop_id"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("queries") / "file.db"
    db = sqlite3.connect(path)
    db.executescript(f"""
        CREATE TABLE shop(id INTEGER PRIMARY KEY, region TEXT, code TEXT COLLATE NOCASE);
        CREATE TABLE sale(shop_id INTEGER, amount INTEGER, tenant INTEGER, day TEXT, note TEXT);
        CREATE INDEX by_tenant ON sale(tenant);
        INSERT INTO shop VALUES (0, 'north', 'a'), (1, 'south', 'A');
        WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})
        INSERT INTO sale SELECT i % 2, 1, i % 1000, date('2024-01-01', (i % 100) || ' days'), 'Note ' || i FROM n;
        CREATE VIEW star AS {STAR}""")
    db.close()
    return path


@pytest.fixture
def db(connect, path):
    return connect(path)


def define(db, source, dimensions="region"):
    db.execute(f"CREATE VIRTUAL TABLE temp.op USING squash(input={source}, dimensions={dimensions}, summary=amount)")


def explained(db):
    return db.execute("SELECT almanac_explain('op')").fetchone()[0]


def total_and_steps(db, where=""):
    """SQL takes several instructions for each row, and the engine next to none."""
    ticks = []
    db.set_progress_handler(lambda: ticks.append(1), 100)
    (total,) = db.execute(f"SELECT sum(amount) FROM op {where}").fetchone()
    db.set_progress_handler(None, 0)
    return total, len(ticks) * 100


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM star",
        "SELECT * FROM sale, shop WHERE shop_id = id",
        "SELECT again.region, amount FROM shop JOIN sale ON shop_id = shop.id JOIN shop AS again ON again.id = shop.id",
        "SELECT region, amount FROM sale NATURAL LEFT JOIN (SELECT id shop_id, region FROM shop)",
        "SELECT upper(s.region) AS region, amount FROM sale JOIN (SELECT id AS shop_id, region FROM shop) s USING (shop_id)",
        "WITH s(k, region) AS (SELECT id, region FROM main.shop) SELECT s.*, amount FROM sale LEFT OUTER JOIN s ON k = shop_id",
        "SELECT region, amount FROM sale, (SELECT region FROM shop WHERE code = 'a' COLLATE BINARY)",
        "SELECT substr(day, 1, 7) AS region, amount FROM sale WHERE region LIKE '2024%' AND tenant >= 0",
    ],
)
def test_the_engine_runs(db, query):
    define(db, f"({query})")
    assert "The engine runs the query." in explained(db)
    expected = db.execute(f"SELECT region, sum(amount) FROM ({query}) GROUP BY 1").fetchall()
    assert db.execute("SELECT * FROM op ORDER BY 1").fetchall() == expected
    assert total_and_steps(db)[1] < ROWS


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (f"{STAR} GROUP BY 1", "it has GROUP BY"),
        ("SELECT DISTINCT region, amount FROM star", "it has DISTINCT"),
        (f"{STAR} LIMIT 5", "it has LIMIT"),
        ("SELECT region, amount, max(day) FROM star", "it has the aggregate max()"),
        ("SELECT region, amount, row_number() OVER () FROM star", "it has a window"),
        (f"{STAR} WHERE tenant IN (SELECT id FROM shop)", "it has a subquery"),
        (f"{STAR} WHERE random() <> 0.5", "random(), which is not deterministic"),
        (f"{STAR} WHERE abs(amount) > 0", "has a function that can fail"),
        ("SELECT region, amount FROM sale JOIN shop ON code = 'a' AND amount = 1", "could match several of shop"),
        (f"{STAR} WHERE tenant = 7", "an index leads to the few rows"),
        ("SELECT value AS region, 1 AS amount FROM json_each('[1]')", "the table-valued function json_each"),
    ],
)
def test_sqlite_runs(db, query, reason):
    define(db, f"({query})")
    assert "SQLite runs the query, since" in explained(db)
    assert reason in explained(db)
    assert total_and_steps(db)[0] == db.execute(f"SELECT sum(amount) FROM ({query})").fetchone()[0]


@pytest.mark.parametrize("source", ["sale", "star"])
def test_a_filter_uses_an_index_or_the_engine(db, source):
    define(db, source, "(tenant, day)")
    for where, total in [("tenant = 7", 20), ("day = '2024-01-05'", 200), ("tenant >= 500", ROWS // 2)]:
        found, steps = total_and_steps(db, f"WHERE {where}")
        assert found == total
        assert steps < ROWS


def test_a_plus_keeps_affinity_from_a_filter_that_sql_applies(db):
    define(db, f"({STAR} WHERE +amount < '0')")
    db.execute("SELECT almanac_config('parallel_scan', false)")
    assert total_and_steps(db)[0] == ROWS


def test_a_function_of_distinct_values_is_left_to_sqlite(db):
    define(db, "(SELECT tenant AS region, amount FROM sale WHERE lower(note) LIKE 'note 1%')")
    statements = []
    db.set_trace_callback(statements.append)
    assert total_and_steps(db)[0] == 11_111
    assert len(statements) < ROWS / 2


def test_a_range_of_time_comes_before_the_join(db):
    db.execute("CREATE VIRTUAL TABLE temp.op USING timeseries(input=star, time=day, start=2024-02, end=2024-02, period_types=PERIOD, measures=(amount='sum(amount)'), column_names=snake)")  # fmt: skip
    assert "keeps the rows of sale that lie in the report's range of time" in explained(db)
    assert [row[-1] for row in db.execute("SELECT * FROM op")] == [29 * 200]


@pytest.mark.parametrize("verdict", [sqlite3.SQLITE_IGNORE, sqlite3.SQLITE_DENY])
@pytest.mark.parametrize("hidden", [("shop", "region"), ("sale", "shop_id"), ("star", "region"), ("sale", "amount")])
@pytest.mark.parametrize("views", [{None}, {"star"}, {None, "star"}])
def test_the_authorizer_decides_as_for_sqlite(db, verdict, hidden, views):
    def rows(sql):
        try:
            return db.execute(sql).fetchall()
        except sqlite3.DatabaseError as error:
            return "prohibited" in str(error)

    define(db, "star")
    rows("SELECT * FROM op")
    db.set_authorizer(lambda _, table, column, __, view: verdict if (table, column) == hidden and view in views else 0)
    assert rows("SELECT * FROM op ORDER BY 1") == rows("SELECT region, sum(amount) FROM star GROUP BY 1")


def test_a_view_keeps_its_rights(connect, tmp_path):
    db = connect(tmp_path / "file.db")
    db.create_function("twice", 1, lambda x: 2 * x, deterministic=True)
    db.executescript("""CREATE TABLE t(x); INSERT INTO t VALUES (4);
        CREATE VIRTUAL TABLE op USING squash(input=(SELECT twice(x) AS amount FROM t), dimensions=(), summary=amount)""")
    assert "The engine runs the query." in explained(db)
    assert db.execute("SELECT * FROM op").fetchall() == [(8,)]
    db.execute("PRAGMA trusted_schema = OFF")
    with pytest.raises(sqlite3.OperationalError, match="unsafe use of twice"):
        db.execute("SELECT * FROM op")


def test_a_temp_table_does_not_stand_in_for_a_views(db):
    define(db, "star")
    db.execute("CREATE TEMP TABLE shop AS SELECT 0 AS id, 'wrong' AS region")
    assert db.execute("SELECT * FROM op ORDER BY 1").fetchall() == [("north", ROWS // 2), ("south", ROWS // 2)]


def test_a_dimension_past_the_memory_limit_is_left_to_sqlite(db):
    define(db, "(SELECT length(b.note) AS region, a.amount FROM sale a JOIN sale b ON b.rowid = a.rowid)")
    db.execute("SELECT almanac_config('memory_limit', 1 << 20)")
    assert total_and_steps(db)[0] == ROWS


def test_explain_as_a_table_and_its_errors(db):
    define(db, "sale", "tenant")
    assert ("sale", "The table sale is read from its pages.") in db.execute("SELECT * FROM almanac_explain('op')")
    for name, message in [("'po'", "no operator named po"), ("NULL", "the name is NULL"), ("'sale'", "no operator")]:
        with pytest.raises(sqlite3.OperationalError, match=message):
            db.execute(f"SELECT almanac_explain({name})")
