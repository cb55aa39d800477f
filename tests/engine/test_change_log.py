"""One log for each table, which every reader shares and which misses nothing."""

import random
import sqlite3
from contextlib import closing

import pytest

from project import SHELL, run

SALES = """CREATE TABLE sales(id INTEGER PRIMARY KEY, shop, amount);
    INSERT INTO sales WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100) SELECT i, i % 3, i FROM n;"""


def report(name, source="sales"):
    return f"CREATE VIRTUAL TABLE {name} USING squash(input={source}, dimensions=shop, summary=amount, store=true);"


def ask(db, sql):
    return db.execute(sql).fetchall()


def assert_current(db, name, source="sales"):
    assert ask(db, f"SELECT * FROM {name} ORDER BY 1") == ask(db, f"SELECT shop, sum(amount) FROM {source} GROUP BY 1")


def status(db, name):
    return db.execute("SELECT pending, afresh FROM almanac_stored WHERE name = ?", [name]).fetchone()


def notes(db):
    return ask(db, "SELECT count(*) FROM almanac_log_1 WHERE id > 0")[0][0]


def test_reports_share_three_triggers_which_go_with_the_last(db):
    db.executescript(SALES + report("a") + report("b") + report("c"))
    for name in "abc":
        assert ask(db, "SELECT count(*) FROM sqlite_schema WHERE type = 'trigger'") == [(3,)]
        db.executescript("UPDATE sales SET amount = amount + 1 WHERE id = 5")
        assert_current(db, "c")
        assert status(db, "c")[1] is None
        db.execute(f"DROP TABLE {name}")
    assert ask(db, "SELECT name FROM sqlite_schema") == [("sales",)]


def test_a_report_that_stops_storing_leaves_the_log(db):
    db.executescript(SALES + report("a") + "SELECT almanac_redefine('a', 'input=sales, dimensions=shop')")
    assert ask(db, "SELECT name FROM sqlite_schema WHERE name LIKE 'almanac%'") == []


def test_a_note_stays_until_every_reader_has_had_it(db):
    db.executescript(SALES + report("a") + report("b"))
    db.executescript("DELETE FROM sales WHERE id = 5; SELECT almanac_refresh('a'); DELETE FROM sales WHERE id = 6")
    assert (status(db, "a"), status(db, "b"), notes(db)) == ((1, None), (2, None), 2)
    db.execute("SELECT almanac_refresh('b')")
    assert (status(db, "a"), status(db, "b"), notes(db)) == ((1, None), (0, None), 1)
    db.execute("SELECT almanac_refresh('a')")
    assert notes(db) == 0


def test_a_reader_that_never_refreshes_holds_back_neither_the_log_nor_the_others(db):
    db.executescript(SALES + report("idle") + report("busy"))
    for _ in range(8):
        db.executescript("UPDATE sales SET amount = amount + 1;" * 30)
        assert status(db, "busy") == (3000, None)
        db.execute("SELECT almanac_refresh('busy')")
        assert notes(db) <= 10_000
    assert notes(db) == 0
    assert status(db, "idle")[1] == "more rows have changed than the log holds"
    assert_current(db, "idle")


def test_a_copy_from_a_read_only_file_may_renumber_a_table_with_a_check(connect, tmp_path):
    with closing(connect(tmp_path / "a.db")) as db:
        db.executescript(
            f"""CREATE TABLE sales(shop, amount CHECK (amount > 0)); INSERT INTO sales VALUES (1, 1), (1, 2), (1, 3);
            DELETE FROM sales WHERE amount < 3; {report("kept")}"""
        )
    run(SHELL, "-readonly", "a.db", "VACUUM INTO 'b.db'", cwd=tmp_path)
    db = connect(tmp_path / "b.db")
    db.execute("INSERT INTO sales VALUES (1, 100)")
    assert ask(db, "SELECT amount FROM kept") == [(103,)]
    db.execute("SELECT almanac_refresh()")
    assert ask(db, "SELECT amount FROM kept") == [(103,)]


@pytest.mark.parametrize("layout", ["", " WITHOUT ROWID"])
@pytest.mark.parametrize("last", [["amount"], ["amount DEFAULT 2"], ["amount DEFAULT -1.5", "note"]])
@pytest.mark.parametrize("filled_later", [False, True])
def test_the_last_columns_are_dropped_and_added_again(db, layout, last, filled_later):
    fill = "INSERT INTO sales(id, shop, amount) VALUES (20, 1, 2), (21, 1, 7);"
    db.executescript(
        f"""CREATE TABLE sales(id INTEGER PRIMARY KEY, shop, {", ".join(last)}){layout};
        INSERT INTO sales(id, shop) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 12) SELECT i, 1 FROM n;
        {report("kept") + fill + "SELECT almanac_refresh();" if filled_later else fill + report("kept")}
        PRAGMA legacy_alter_table = ON"""
    )
    before = ask(db, "SELECT sql FROM sqlite_schema WHERE name = 'sales'")
    db.executescript("".join(f"ALTER TABLE sales DROP COLUMN {column.split()[0]};" for column in reversed(last)))
    db.executescript("".join(f"ALTER TABLE sales ADD COLUMN {column};" for column in last))
    assert ask(db, "SELECT sql FROM sqlite_schema WHERE name = 'sales'") == before
    for statement in "SELECT 1", "UPDATE sales SET amount = 9 WHERE id = 1", "SELECT almanac_refresh()":
        db.execute(statement)
        assert_current(db, "kept")


def test_another_change_of_schema_costs_nothing(db):
    db.executescript(f"{SALES} ALTER TABLE sales ADD COLUMN note; {report('kept')} CREATE TABLE other(x); VACUUM")
    assert status(db, "kept") == (0, None)


def test_a_member_with_the_id_that_triggers_take_for_an_append(db):
    source = "(SELECT region AS shop, amount FROM sales JOIN shops ON shops.id = shop - 1)"
    db.executescript(
        f"""{SALES} CREATE TABLE shops(id INTEGER PRIMARY KEY, region);
        INSERT INTO shops VALUES (-1, 'unknown'), (0, 'east'), (1, 'west'); {report("kept", source)}"""
    )
    assert status(db, "kept") == (0, None)
    db.execute("REPLACE INTO shops VALUES (-1, 'none')")
    assert_current(db, "kept", source)


def test_a_shadow_table_of_another_module_gets_no_trigger(db):
    db.execute("CREATE VIRTUAL TABLE notes USING fts5(text)")
    with pytest.raises(sqlite3.OperationalError, match="notes_content, a shadow table"):
        db.execute("CREATE VIRTUAL TABLE kept USING squash(input=notes_content, dimensions=c0, store=true)")


@pytest.mark.parametrize("seed", range(12))
def test_readers_come_go_and_refresh_at_random(db, seed):
    rng = random.Random(seed)
    key = ["id INTEGER PRIMARY KEY", "id", "id UNIQUE NOT NULL DEFAULT 3"][seed % 3]
    joined = "(SELECT region AS shop, amount FROM sales JOIN shops USING (shop))"
    sources = {"a": "sales", "b": "sales", "c": joined, "d": "(SELECT a.shop, b.amount FROM sales a JOIN sales b USING (id))"}  # fmt: skip
    db.executescript(
        f"""CREATE TABLE sales({key}, shop, amount); CREATE TABLE shops(shop, region);
        INSERT INTO shops VALUES (0, 'east'), (1, 'west')"""
    )
    present = set()
    for _ in range(120):
        name, row, number = rng.choice(list(sources)), rng.choice(["NULL", rng.randint(-1, 12)]), rng.randrange(3)
        some = rng.choice(["rowid = (SELECT max(rowid) FROM {})", f"rowid % 5 = {number}"])
        if rng.random() < 0.12:
            db.executescript(f"DROP TABLE {name}" if name in present else report(name, sources[name]))
            present ^= {name}
        elif rng.random() < 0.3 and name in present:
            db.execute("SELECT almanac_refresh(?)", [name])
            assert status(db, name) == (0, None)
        else:
            db.execute(
                rng.choice(
                    [
                        f"REPLACE INTO sales VALUES ({row}, {number}, {rng.randrange(99)})",
                        f"INSERT OR IGNORE INTO sales VALUES (NULL, {number}, 1), ({row}, 1, 2)",
                        f"UPDATE OR REPLACE sales SET id = coalesce({row}, 20) WHERE {some.format('sales')}",
                        f"DELETE FROM sales WHERE {some.format('sales')}",
                        f"INSERT INTO shops VALUES ({number}, 'north')",
                        f"DELETE FROM shops WHERE {some.format('shops')}",
                        "VACUUM",
                    ]
                )
            )
        for each in present:
            assert_current(db, each, sources[each])


def test_no_reader_misses_the_update_that_comes_after_too_many(db):
    db.executescript("""CREATE TABLE sites(id PRIMARY KEY, land, town, place AS (land || town)) WITHOUT ROWID;
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 10001)
        INSERT INTO sites SELECT i, 1, NULL FROM n;
        CREATE TABLE visits(site); INSERT INTO visits SELECT 0 FROM sites, (VALUES (1), (2));
        CREATE VIRTUAL TABLE packed USING column_index(input=sites);
        CREATE VIRTUAL TABLE towns USING squash(input=sites, dimensions=(), summary=town);
        CREATE VIRTUAL TABLE places USING squash(input=(SELECT place FROM visits JOIN sites ON id = site),
          dimensions=place, store=true);
        UPDATE sites SET town = NULL WHERE id > 0;
        UPDATE sites SET town = 7 WHERE id = 0""")
    assert ask(db, "SELECT * FROM towns, places") == [(7, "17")]
