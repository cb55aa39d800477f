"""Operators in a connection that allows only reads, reads backwards, or stacks too many."""

import sqlite3

import pytest

READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION}
SALES = """
    CREATE TABLE sales(shop, day TEXT, amount);
    INSERT INTO sales VALUES ('a', '2024-01-05', 1), ('b', '2024-01-06', 2), ('a', '2024-02-01', 4);
    CREATE VIEW doubled AS SELECT shop, day, amount * 2 AS amount FROM sales;
    CREATE VIRTUAL TABLE daily USING squash(input=sales, dimensions=(shop, day), summary=amount);
"""


def only_reads(action, *_):
    return sqlite3.SQLITE_OK if action in READS else sqlite3.SQLITE_DENY


@pytest.mark.parametrize("rebuilt", [False, True])
@pytest.mark.parametrize(
    ("source", "factor"), [("sales", 1), ("doubled", 2), ("daily", 1), ("(SELECT * FROM sales WHERE amount)", 1)]
)
def test_an_authorizer_that_allows_only_reads(connect, tmp_path, source, factor, rebuilt):
    if sqlite3.sqlite_version_info < (3, 41) and (rebuilt or source not in ("sales", "daily")):
        pytest.skip("this SQLite asks to write sqlite_schema when it connects a virtual table")
    db = connect(tmp_path / "shop.db")
    db.executescript(f"{SALES} CREATE VIRTUAL TABLE op USING squash(input={source}, dimensions=shop, summary=amount)")
    db.set_authorizer(only_reads)
    if rebuilt:
        connect(tmp_path / "shop.db").execute("CREATE TABLE unrelated(x)")
    assert db.execute("SELECT * FROM op ORDER BY 1").fetchall() == [("a", 5 * factor), ("b", 2 * factor)]
    assert db.execute("SELECT amount FROM op WHERE shop = 'b'").fetchall() == [(2 * factor,)]


def test_long_work_needs_no_more_rights(db):
    db.execute("CREATE TABLE sales(shop)")
    db.executemany("INSERT INTO sales VALUES (?)", [(n,) for n in range(20_000)])
    db.execute("CREATE VIRTUAL TABLE op USING squash(input=sales, dimensions=shop, count_column=n)")
    db.set_authorizer(only_reads)
    assert db.execute("SELECT sum(n) FROM op").fetchall() == [(20_000,)]


def test_a_pragma_that_is_needed_is_named(db):
    db.execute("CREATE VIRTUAL TABLE s USING key_store()")
    db.set_authorizer(only_reads)
    with pytest.raises(sqlite3.DatabaseError, match="not authorized to run PRAGMA .*data_version"):
        db.execute("SELECT supernatural_key_lookup('s', 1)")


def test_a_stored_report_under_reverse_unordered_selects(db):
    db.executescript(f"""{SALES}
        CREATE VIRTUAL TABLE op USING squash(input=sales, dimensions=shop, summary=amount, store=true);
        SELECT almanac_refresh('op');
        PRAGMA reverse_unordered_selects = ON""")
    for change in [
        "INSERT INTO sales SELECT * FROM sales",
        "UPDATE sales SET amount = amount + rowid",
        "DELETE FROM sales WHERE rowid % 2",
    ]:
        db.execute(change)
        expected = db.execute("SELECT shop, sum(amount) FROM sales GROUP BY 1 ORDER BY 1").fetchall()
        for _ in range(2):
            assert db.execute("SELECT * FROM op ORDER BY 1").fetchall() == expected
            db.execute("SELECT almanac_refresh('op')").fetchall()


def test_too_deep_a_stack_gives_its_reason_first(db):
    db.execute("CREATE TABLE t0(k, x)")
    with pytest.raises(sqlite3.OperationalError, match=r"^squash t33: operators are stacked past the limit of 32"):
        for n in range(1, 34):
            db.execute(f"CREATE VIRTUAL TABLE t{n} USING squash(input=t{n - 1}, dimensions=k, summary=x)")
        db.execute("SELECT * FROM t33").fetchall()
