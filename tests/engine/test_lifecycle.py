"""An operator keeps working through what happens to a database, and leaves the rest of it alone."""

import sqlite3

import pytest

from project import run_shell

SETUP = """
CREATE TABLE sales(region TEXT COLLATE NOCASE, amount);
INSERT INTO sales VALUES ('north', 1), ('NORTH', 2), ('south', 4);
CREATE VIRTUAL TABLE totals USING squash(input=main.sales, dimensions=region, summary=amount);
CREATE VIEW report AS SELECT * FROM totals WHERE amount > 0;
CREATE VIRTUAL TABLE overall USING squash(input=(SELECT * FROM main.report), dimensions=(), summary=amount);
"""
TOTALS = [("north", 3), ("south", 4)]


@pytest.fixture
def path(connect, tmp_path):
    db = connect(tmp_path / "shop.db")
    db.executescript(SETUP)
    db.close()
    return tmp_path / "shop.db"


def rows(db, table="totals"):
    return db.execute(f"SELECT * FROM {table} ORDER BY 1").fetchall()


def names(db):
    return {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}


def test_reopened_read_only_and_untrusted(connect, path):
    db = connect(f"file:{path}?mode=ro", uri=True)
    db.executescript("PRAGMA trusted_schema = OFF; PRAGMA query_only = ON")
    assert rows(db, "report") == TOTALS
    assert rows(db, "overall") == [(7,)]


def test_attached_under_another_name_beside_a_table_of_the_same_name(connect, path):
    db = connect()
    db.executescript("CREATE TABLE sales(region, amount); CREATE TEMP TABLE report(amount)")
    db.execute('ATTACH ? AS "the shop"', [str(path)])
    assert rows(db, '"the shop".totals') == TOTALS
    assert rows(db, "overall") == [(7,)]
    db.execute('CREATE VIRTUAL TABLE temp.peak USING squash(input="the shop".sales, dimensions=(), max_columns=amount)')
    assert rows(db, "peak") == [(4,)]


def test_vacuum(connect, path, tmp_path):
    db = connect(path)
    db.execute("VACUUM")
    db.execute("VACUUM INTO ?", [str(tmp_path / "copy.db")])
    assert rows(db) == rows(connect(tmp_path / "copy.db")) == TOTALS


def test_dump(connect, path, tmp_path):
    dump = run_shell(f"ATTACH '{path}' AS shop;\n.open '{path}'\n.dump", tmp_path)
    copy = sqlite3.connect(tmp_path / "copy.db")
    copy.executescript(dump)
    copy.close()
    assert rows(connect(tmp_path / "copy.db"), "overall") == [(7,)]


@pytest.mark.parametrize(
    ("change", "table"),
    [
        ("ALTER TABLE totals RENAME TO sums", "sums"),
        ("ALTER TABLE sales RENAME TO orders", "totals"),
        ("ALTER TABLE sales RENAME COLUMN amount TO net", "totals"),
        ("ALTER TABLE sales ADD COLUMN note; ALTER TABLE sales DROP COLUMN note", "totals"),
        ("BEGIN; ALTER TABLE totals RENAME TO sums; ROLLBACK", "totals"),
        ("BEGIN; DROP TABLE totals; ROLLBACK", "totals"),
    ],
)
def test_schema_changes(connect, path, change, table):
    db = connect(path)
    assert rows(db) == TOTALS
    db.executescript(change)
    for each in (db, connect(path)):
        assert rows(each, table) == TOTALS
        assert rows(each, "overall") == [(7,)]


@pytest.mark.parametrize("reopened", [False, True])
def test_input_gone(connect, path, reopened):
    db = connect(path)
    assert rows(db) == TOTALS
    db.execute("DROP TABLE sales")
    db = connect(path) if reopened else db
    with pytest.raises(sqlite3.OperationalError, match="squash totals: its input cannot be read.*sales"):
        rows(db)
    db.executescript("DROP TABLE overall; DROP TABLE totals")
    assert names(db) == {"report"}


def test_input_made_anew_by_another_connection(connect, path):
    db = connect(path)
    assert rows(db) == TOTALS
    other = sqlite3.connect(path)
    other.executescript(
        "DROP TABLE sales; CREATE TABLE sales(amount, region); INSERT INTO sales VALUES (1, 'a'), (2, 'A')"
    )
    other.close()
    assert sorted(rows(db)) == [("A", 2), ("a", 1)]


def test_a_program_without_the_extension_uses_the_rest(path):
    plain = sqlite3.connect(path)
    plain.executescript("INSERT INTO sales VALUES ('west', 8); CREATE INDEX by_region ON sales(region); VACUUM")
    assert plain.execute("SELECT sum(amount) FROM sales").fetchall() == [(15,)]
    plain.close()


@pytest.mark.parametrize("reopened", [False, True])
def test_cycle(connect, path, reopened):
    db = connect(path)
    assert rows(db, "overall") == [(7,)]
    db.executescript("DROP TABLE sales; CREATE VIEW sales AS SELECT 'all' AS region, amount FROM overall")
    db = connect(path) if reopened else db
    with pytest.raises(sqlite3.OperationalError, match="cycle"):
        rows(db)
    db.executescript("DROP TABLE totals; DROP TABLE overall")
    assert names(db) == {"report", "sales"}


def test_a_failed_create_inside_a_transaction_leaves_the_transaction_whole(connect, path):
    db = connect(path)
    before = names(db)
    db.executescript("BEGIN; INSERT INTO sales VALUES ('west', 8)")
    with pytest.raises(sqlite3.OperationalError, match="no column price"):
        db.execute("CREATE VIRTUAL TABLE t USING squash(input=sales, dimensions=region, summary=price)")
    db.execute("CREATE VIRTUAL TABLE t USING squash(input=sales, dimensions=(), summary=amount)")
    assert rows(db, "t") == [(15,)]
    db.execute("ROLLBACK")
    assert names(db) == before


def test_an_applications_collation_is_refused_only_where_it_would_be_used(db):
    db.create_collation("folded", lambda a, b: (a.casefold() > b.casefold()) - (a.casefold() < b.casefold()))
    db.executescript("""
        CREATE TABLE t(name COLLATE folded, k);
        INSERT INTO t VALUES ('É', 1), ('é', 1);
        CREATE VIRTUAL TABLE by_k USING squash(input=t, dimensions=k, last_columns=name);
        CREATE VIRTUAL TABLE by_name USING squash(input=t, dimensions=name);
    """)
    assert rows(db, "by_k") == [(1, "é")]
    with pytest.raises(sqlite3.OperationalError, match="name has the collation folded"):
        rows(db, "by_name")


def test_the_extension_loads_while_the_file_is_locked(connect, path):
    writer = connect(path)
    writer.execute("BEGIN EXCLUSIVE")
    reader = connect(path, timeout=0)
    writer.execute("COMMIT")
    assert rows(reader) == TOTALS
