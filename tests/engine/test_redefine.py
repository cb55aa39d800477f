"""almanac_redefine changes a definition whole or not at all."""

import sqlite3

import pytest

from project import run_shell

SETUP = """
CREATE TABLE sales(region, product, amount);
INSERT INTO sales VALUES ('north', 'pens', 1), ('north', 'ink', 2), ('south', 'ink', 4);
CREATE VIRTUAL TABLE totals USING squash(input=sales, dimensions=region, summary=amount);
CREATE VIEW largest AS SELECT max(amount) FROM totals;
CREATE VIRTUAL TABLE overall USING squash(input=totals, dimensions=(), summary=amount, count_column=groups);
"""
BY_PRODUCT = "SELECT almanac_redefine('totals', 'input=sales, dimensions=(region, product), summary=amount')"
READERS = "SELECT * FROM largest, overall"
BEFORE, AFTER = [(4, 7, 2)], [(4, 7, 3)]


@pytest.fixture
def shop(connect, tmp_path):
    db = connect(tmp_path / "shop.db")
    db.executescript(SETUP)
    assert db.execute(READERS).fetchall() == BEFORE
    return db


def schema(db):
    return db.execute("SELECT type, name, sql FROM sqlite_schema ORDER BY name").fetchall()


def test_readers_follow_on_every_connection(shop, connect, tmp_path):
    other = connect(tmp_path / "shop.db")
    assert other.execute(READERS).fetchall() == BEFORE
    names = [row[:2] for row in schema(shop)]
    shop.execute(BY_PRODUCT).fetchall()
    assert shop.execute(READERS).fetchall() == other.execute(READERS).fetchall() == AFTER
    assert [row[:2] for row in schema(shop)] == names
    assert shop.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("undo", ["ROLLBACK", "ROLLBACK TO before"])
def test_it_is_rolled_back(shop, undo):
    before = schema(shop)
    shop.executescript(f"BEGIN; SAVEPOINT before; {BY_PRODUCT}")
    assert shop.execute(READERS).fetchall() == AFTER
    shop.execute(undo)
    assert (shop.execute(READERS).fetchall(), schema(shop)) == (BEFORE, before)


@pytest.mark.parametrize("opening", ["", "BEGIN"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("input=sales, dimensions=regoin", "did you mean region"),
        ("input=sale, dimensions=region", "did you mean sales"),
        ("", "input"),
        ("input=largest, dimensions=()", "totals|cycle"),
        ("input=sales, dimensions=region); DROP TABLE sales; SELECT (1", r"has no \("),
        ("input=sales, dimensions=region, trace_before=15mi", "15mi"),
    ],
)
def test_a_refusal_changes_nothing(shop, opening, options, message):
    before = schema(shop)
    shop.executescript(f"{opening}; INSERT INTO sales VALUES ('north', 'ink', 0)")
    with pytest.raises(sqlite3.OperationalError, match=message):
        shop.execute("SELECT almanac_redefine('totals', ?)", [options])
    assert shop.in_transaction == bool(opening)
    assert (shop.execute(READERS).fetchall(), schema(shop)) == (BEFORE, before)
    assert shop.execute("SELECT count(*) FROM sales").fetchall() == [(4,)]
    shop.execute(BY_PRODUCT).fetchall()
    assert shop.execute(READERS).fetchall() == AFTER


def test_it_mends_an_operator_whose_input_or_view_is_gone(shop):
    shop.executescript("CREATE TABLE takings AS SELECT * FROM sales; DROP TABLE sales; DROP VIEW `overall:input`")
    shop.execute(BY_PRODUCT.replace("sales", "takings")).fetchall()
    shop.execute("SELECT almanac_redefine('overall', 'input=totals, dimensions=(), summary=amount, count_column=n')")
    assert shop.execute(READERS).fetchall() == AFTER


def test_a_reader_needs_only_the_columns_that_it_uses(shop):
    shop.execute(BY_PRODUCT.replace("(region, product)", "product")).fetchall()
    assert shop.execute(READERS).fetchall() == [(6, 7, 2)]
    shop.execute(BY_PRODUCT.replace("summary=amount", "count_column=n")).fetchall()
    with pytest.raises(sqlite3.OperationalError, match="no such column: amount"):
        shop.execute("SELECT * FROM overall").fetchall()
    shop.execute(BY_PRODUCT).fetchall()
    assert shop.execute(READERS).fetchall() == AFTER


def test_temp_and_attached_operators(shop, connect, tmp_path):
    db = connect()
    db.execute("ATTACH ? AS shop", [str(tmp_path / "shop.db")])
    db.execute("CREATE VIRTUAL TABLE temp.totals USING squash(input=shop.sales, dimensions=(), summary=amount)")
    db.execute("SELECT almanac_redefine('totals', 'input=shop.sales, dimensions=(), max_columns=amount')").fetchall()
    assert (db.execute("SELECT * FROM totals").fetchall(), db.execute(READERS).fetchall()) == ([(4,)], BEFORE)
    db.execute(BY_PRODUCT.replace("'totals'", "'shop.totals'")).fetchall()
    assert db.execute(READERS).fetchall() == AFTER


def test_it_runs_alone(shop):
    reading = shop.execute("SELECT * FROM sales")
    for statement in (BY_PRODUCT, f"INSERT INTO sales(amount) {BY_PRODUCT}", f"{BY_PRODUCT} FROM totals"):
        with pytest.raises(sqlite3.OperationalError, match="other statements are under way"):
            shop.execute(statement)
        reading.close()
    assert shop.execute(READERS).fetchall() == BEFORE


def test_neither_a_view_nor_a_trigger_can_call_it(shop):
    shop.executescript(f"CREATE VIEW v AS {BY_PRODUCT}; CREATE TRIGGER t AFTER DELETE ON sales BEGIN {BY_PRODUCT}; END")
    for statement in ("SELECT * FROM v", "DELETE FROM sales"):
        with pytest.raises(sqlite3.OperationalError, match="unsafe use"):
            shop.execute(statement)


def test_a_read_only_file_is_left_as_it_is(shop, connect, tmp_path):
    db = connect(f"file:{tmp_path}/shop.db?mode=ro", uri=True)
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        db.execute(BY_PRODUCT)
    assert db.execute(READERS).fetchall() == BEFORE


def test_in_defensive_mode(tmp_path):
    assert run_shell(f".dbconfig defensive on\n{SETUP}{BY_PRODUCT};{READERS};", tmp_path).split()[-1] == "4|7|3"
