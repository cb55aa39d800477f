"""How much of its input an operator reads, counted by a function in the input or by SQLite's own steps."""

import sqlite3

import pytest

ROWS = 2000


@pytest.fixture
def reads(db):
    """The list of the amounts that have been read through the view `watched`."""
    seen = []
    db.create_function("watch", 1, lambda x: seen.append(x) or x)
    db.execute("CREATE TABLE sales(shop INTEGER, amount INTEGER)")
    db.executemany("INSERT INTO sales VALUES (?, 1)", [(i % 100,) for i in range(ROWS)])
    db.executescript("""
        CREATE TABLE shops AS SELECT DISTINCT shop FROM sales;
        CREATE TEMP VIEW watched AS SELECT shop, watch(amount) AS amount FROM sales;
        CREATE VIRTUAL TABLE temp.totals USING squash(input=watched, dimensions=shop, summary=amount);
        CREATE VIRTUAL TABLE temp.runs USING squash(input=watched, dimensions=shop, summary=amount, adjacent=true);
    """)
    return seen


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("table", ["totals", "runs"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(amount) FROM shops CROSS JOIN {} t ON t.shop = shops.shop",
        "SELECT sum(amount) FROM shops LEFT JOIN {} t ON t.shop + 0 = shops.shop",
        "SELECT sum(amount) FROM shops CROSS JOIN {} t ON t.shop BETWEEN shops.shop AND shops.shop",
        "SELECT sum((SELECT sum(amount) FROM {} t WHERE t.shop = shops.shop)) FROM shops",
    ],
)
def test_the_inner_side_is_computed_once(db, reads, query, table, indexed):
    if indexed:
        db.execute("CREATE INDEX by_shop ON sales(shop)")
    assert db.execute(query.format(table)).fetchall() == [(ROWS,)]
    assert len(reads) <= ROWS + ROWS // 100


def test_an_unused_column_is_not_read(db, reads):
    assert db.execute("SELECT count(shop) FROM totals").fetchall() == [(100,)]
    assert reads == []


@pytest.mark.parametrize(
    "condition", ["shop = 7", "shop = '7'", "shop IN (7, -1)", "shop > 6 AND shop < 8", "shop = ?"]
)
def test_a_filter_reaches_the_index(db, reads, condition):
    db.execute("CREATE INDEX by_shop ON sales(shop)")
    query = (f"SELECT * FROM totals WHERE {condition}", [7] * condition.count("?"))
    assert db.execute(*query).fetchall() == [(7, 20)]
    assert len(reads) == 20
    steps = []
    db.set_progress_handler(lambda: steps.append(1), 100)
    db.execute(*query).fetchall()
    assert len(steps) * 100 < ROWS


@pytest.mark.parametrize("table", ["totals", "runs"])
@pytest.mark.parametrize("source", ["{}", "shops CROSS JOIN {} USING (shop)"])
def test_a_statement_that_writes_never_reads_its_own_rows(db, reads, table, source):
    db.execute("CREATE INDEX by_shop ON sales(shop)")
    db.execute(f"INSERT INTO sales SELECT shop + 1, amount FROM {source.format(table)}")
    assert db.execute("SELECT sum(amount) FROM sales").fetchall() == [(2 * ROWS,)]


def test_each_firing_of_a_trigger_sees_the_input_as_it_is_then(db):
    db.executescript("""
        CREATE TABLE sales(shop, amount);
        CREATE TABLE balances(amount);
        CREATE VIRTUAL TABLE totals USING squash(input=sales, dimensions=shop, summary=amount);
        CREATE TRIGGER note AFTER INSERT ON sales BEGIN
          INSERT INTO balances SELECT amount FROM totals WHERE shop = new.shop;
        END;
        INSERT INTO sales VALUES ('a', 1), ('a', 2), ('a', 4);
    """)
    assert db.execute("SELECT * FROM balances").fetchall() == [(1,), (3,), (7,)]


@pytest.mark.parametrize("options", ["", ", adjacent=true", ", adjacent=true, autosort=true"])
def test_an_endless_input_is_interrupted(db, options):
    db.execute(f"""CREATE VIRTUAL TABLE endless USING squash(dimensions=k, count_column=n,
        input=(WITH RECURSIVE c(k) AS (SELECT 1 UNION ALL SELECT 1 FROM c) SELECT k FROM c){options})""")
    db.set_progress_handler(db.interrupt, 100_000)
    with pytest.raises(sqlite3.OperationalError, match="interrupted") as stopped:
        db.execute("SELECT * FROM endless").fetchall()
    assert stopped.value.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT
