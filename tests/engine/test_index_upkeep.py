"""What a column index reads and writes, and how it bears damage, an authorizer and files of its format."""

import random
import shutil
import sqlite3

import pytest

from project import ROOT

SCHEMA = """
    CREATE TABLE sale(id INTEGER PRIMARY KEY, day TEXT, shop TEXT, amount INTEGER);
    INSERT INTO sale WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000)
      SELECT i, date('2024-01-01', (i / 10) || ' days'), 'shop ' || (i % 3), i FROM n;
    CREATE VIRTUAL TABLE packed USING column_index(input=sale, group_rows=100);
    CREATE VIRTUAL TABLE totals USING squash(input=sale, dimensions=shop, summary=amount);"""
PLAIN_TOTALS = "SELECT shop, sum(amount) FROM sale GROUP BY shop ORDER BY min(id)"


def ask(db, sql):
    return db.execute(sql).fetchall()


@pytest.fixture
def db(db):
    db.executescript(SCHEMA)
    return db


def chunks(db):
    return set(ask(db, "SELECT id, content FROM packed_chunks WHERE id > 0"))


def change_unseen(db, table, column, rowid, text):
    with db.blobopen(table, column, rowid) as blob:
        blob.write(text)


def test_a_read_takes_only_the_changed_rows_from_the_table(db):
    for rowid in 5, 6:
        change_unseen(db, "sale", "shop", rowid, b"SHOP")
    db.execute("UPDATE sale SET amount = 0 WHERE id = 6")
    assert ask(db, "SELECT shop FROM totals")[3:] == [("SHOP 0",)]
    db.execute("SELECT almanac_refresh('packed', 'rebuild')")
    assert ask(db, "SELECT * FROM totals") == ask(db, PLAIN_TOTALS)


def test_a_refresh_rewrites_only_the_groups_that_are_touched(db):
    before = chunks(db)
    db.executescript(
        "UPDATE sale SET amount = 0 WHERE id = 250; INSERT INTO sale(shop) VALUES ('new'); SELECT almanac_refresh()"
    )
    assert (len(before - chunks(db)), len(chunks(db) - before)) == (5, 10)


def test_many_small_appends_leave_few_groups(db):
    for rows in range(40, 0, -1):
        db.executescript(f"INSERT INTO sale(shop) SELECT shop FROM sale LIMIT {rows % 7 + 1}; SELECT almanac_refresh()")
    assert len(chunks(db)) <= 5 * (11 + 6)


def test_a_deleted_value_is_gone_after_a_refresh(db):
    holders = "SELECT count(*) FROM packed_chunks WHERE instr(content, CAST('zz secret' AS BLOB))"
    db.executescript("UPDATE sale SET shop = 'zz secret' WHERE id = 300; SELECT almanac_refresh()")
    assert ask(db, holders) == [(2,)]  # the dictionary and the zone map
    db.executescript("DELETE FROM sale WHERE id = 300; SELECT almanac_refresh()")
    assert ask(db, holders) == [(0,)]


@pytest.mark.parametrize("seed", range(12))
def test_damage_costs_only_time(db, seed):
    rng = random.Random(seed)
    db.executescript("DELETE FROM sale WHERE id % 170 = 0; INSERT INTO sale(shop, amount) VALUES ('new', 1)")
    chunk, bytes_ = rng.choice(ask(db, "SELECT * FROM packed_chunks" + " WHERE id = 0" * (seed < 2)))
    at = rng.randrange(len(bytes_))
    flipped = bytes_[:at] + bytes([bytes_[at] ^ 1 << rng.randrange(8)]) + bytes_[at + 1 :]
    db.execute("UPDATE packed_chunks SET content = ? WHERE id = ?", ([flipped, bytes_[:at], None][seed % 3], chunk))
    assert ask(db, "SELECT * FROM totals") == ask(db, PLAIN_TOTALS)
    assert ask(db, "SELECT afresh NOTNULL FROM almanac_stored") == [(1,)]
    db.executescript("SELECT almanac_refresh(); SELECT almanac_refresh()")
    assert ask(db, "SELECT afresh FROM almanac_stored") == [(None,)]


@pytest.mark.parametrize("threads", [1, 3])
def test_only_the_damaged_groups_are_taken_from_the_table(db, threads):
    db.execute("SELECT almanac_config('threads', ?)", [threads])
    db.executescript("DELETE FROM sale WHERE id % 170 = 0; UPDATE sale SET amount = 0 WHERE id IN (201, 400, 401)")
    for rowid in 205, 505:
        change_unseen(db, "sale", "shop", rowid, b"SHOP")
    expected = ask(db, PLAIN_TOTALS.replace("BY shop", "BY iif(id = 505, lower(shop), shop)"))
    db.execute("UPDATE packed_chunks SET content = x'00' WHERE id IN (15, 20, 40)")  # amounts of three groups
    assert [total for _, total in ask(db, "SELECT * FROM totals")] == [total for _, total in expected]


def test_changed_rows_are_sought_by_all_columns_of_their_key(db):
    db.executescript("""
        CREATE TABLE reading(sensor INTEGER, taken TEXT, level, PRIMARY KEY (sensor, taken)) WITHOUT ROWID;
        INSERT INTO reading SELECT 1, a.id || '.' || b.id, 1 FROM sale a, sale b WHERE b.id <= 20;
        CREATE VIRTUAL TABLE reading_columns USING column_index(input=reading);
        CREATE VIRTUAL TABLE levels USING squash(input=reading, dimensions=(), summary=level);
        UPDATE reading SET level = 3 WHERE taken = '500.5'; INSERT INTO reading VALUES (1, '7', 10)""")
    thousands_of_steps = []
    db.set_progress_handler(lambda: thousands_of_steps.append(1), 1000)
    assert ask(db, "SELECT level FROM levels") == [(20_012,)]
    assert len(thousands_of_steps) < 20


def test_an_unknown_format_is_not_used(db):
    change_unseen(db, "sale", "shop", 5, b"SHOP")
    db.execute("UPDATE packed_meta SET value = 2 WHERE name = 'format'")
    assert ask(db, "SELECT * FROM totals") == ask(db, PLAIN_TOTALS)


def forbid(db, verdict, is_forbidden):
    db.set_authorizer(
        lambda action, table, column, *_: (
            verdict if action == sqlite3.SQLITE_READ and is_forbidden(table, column) else 0
        )
    )


def test_the_authorizer_rules_as_it_does_without_an_index(db):
    expected = ask(db, PLAIN_TOTALS)
    forbid(db, sqlite3.SQLITE_DENY, lambda table, _: table.startswith(("packed", "almanac_log")))
    assert ask(db, "SELECT * FROM totals") == expected
    forbid(db, sqlite3.SQLITE_IGNORE, lambda _, column: column == "shop")
    assert ask(db, "SELECT amount FROM totals") == [(500500,)]
    with pytest.raises(sqlite3.DatabaseError, match="hidden by the authorizer"):
        db.execute("SELECT almanac_refresh('packed', 'rebuild')")
    forbid(db, sqlite3.SQLITE_DENY, lambda *names: names == ("sale", "amount"))
    with pytest.raises(sqlite3.DatabaseError, match=r"sale\.amount is prohibited"):
        ask(db, "SELECT * FROM totals")


@pytest.mark.parametrize("table", ["kinds", "levels"])
def test_a_file_of_format_1_is_used_and_carried_on(connect, tmp_path, table):
    db = connect(shutil.copy(ROOT / "tests/stress/formats/column-index-1.db", tmp_path))
    columns = ", ".join(row[1] for row in ask(db, f"PRAGMA table_info({table})"))
    db.execute(f"CREATE VIRTUAL TABLE temp.everything USING squash(input={table}, dimensions=({columns}))")
    for pending in 2, 0:
        assert ask(db, f"SELECT pending, afresh FROM almanac_stored WHERE main_table = '{table}'") == [(pending, None)]
        assert repr(ask(db, "SELECT * FROM everything")) == repr(ask(db, f"SELECT * FROM {table}"))
        db.execute("SELECT almanac_refresh()")


def test_explain_shows_the_use_of_an_index_and_what_keeps_it_from_one(db):
    def explained(name):
        return ask(db, f"SELECT almanac_explain('{name}')")[0][0]

    db.execute("""CREATE VIRTUAL TABLE march USING squash(dimensions=shop, summary=amount,
        input=(SELECT * FROM sale WHERE day BETWEEN '2024-03-03' AND '2024-03-08'))""")
    assert "from the column index packed (10 of 10 row groups)" in explained("totals")
    assert "from the column index packed (1 of 10 row groups)" in explained("march")
    db.execute("CREATE UNIQUE INDEX odd ON sale(id + 1)")
    assert "packed is not used: the unique index odd lets REPLACE remove rows unseen" in explained("totals")
    db.executescript("DROP INDEX odd; DROP TABLE packed")
    assert "column_index" not in explained("totals")
    db.execute("INSERT INTO sale(amount) SELECT a.amount FROM sale AS a, sale LIMIT 10000")
    assert "CREATE VIRTUAL TABLE sale_columns USING column_index(input=sale)" in explained("totals")
