"""Stored reports in files that are kept, copied, attached and shared, and how much of the input they read."""

import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from project import run_shell

SCHEMA = """
    CREATE TABLE sales(day, shop, amount);
    INSERT INTO sales WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 1000)
      SELECT date('2024-01-01', (i / 10) || ' days'), i % 10, i FROM n;
    CREATE TABLE shops(shop INTEGER PRIMARY KEY, region);
    INSERT INTO shops SELECT DISTINCT shop, 'r' || shop FROM sales;"""
REPORT = "CREATE VIRTUAL TABLE kept USING squash(input=sales, dimensions=shop, summary=amount, store=true);"
WRONG_ROWS = "SELECT shop, sum(amount) FROM {0}sales GROUP BY 1 EXCEPT SELECT * FROM {0}kept"


def ask(db, sql):
    return db.execute(sql).fetchall()


@pytest.mark.parametrize("report", ["shops", "months"])
def test_a_released_file_is_read_afresh_until_a_refresh_migrates_it(connect, tmp_path, report):
    db = connect(shutil.copy(Path(__file__).with_name("stored_formats") / "1.db", tmp_path))
    [(create,)] = ask(db, f"SELECT sql FROM sqlite_schema WHERE name = '{report}'")
    db.execute(re.sub(rf"\b{report}\b", "fresh", create).replace("store=true", "store=false"))
    expected = [pytest.approx(row, rel=1e-14) for row in ask(db, "SELECT * FROM fresh")]
    for afresh in "its states were stored by another version of almanac", None:
        assert ask(db, f"SELECT afresh FROM almanac_stored WHERE name = '{report}'") == [(afresh,)]
        assert ask(db, f"SELECT * FROM {report}") == expected
        ask(db, f"SELECT almanac_refresh('{report}')")
    assert ask(db, f"SELECT name FROM sqlite_schema WHERE name GLOB '{report}_[no]*' OR name = '{report}_seal'") == []


def test_a_released_report_takes_its_own_log_through_a_rename_and_a_drop(connect, tmp_path):
    db = connect(shutil.copy(Path(__file__).with_name("stored_formats") / "1.db", tmp_path))
    db.executescript("ALTER TABLE shops RENAME TO stores; DELETE FROM sales; DROP TABLE stores; DROP TABLE months")
    assert ask(db, "SELECT name FROM sqlite_schema") == [("sales",)]


def test_a_read_writes_nothing_and_waits_for_no_writer(connect, tmp_path):
    path = tmp_path / "shop.db"
    writer = connect(path)
    writer.executescript(f"{SCHEMA} {REPORT} UPDATE sales SET amount = 0 WHERE rowid = 5")
    before = path.read_bytes()
    assert ask(writer, WRONG_ROWS.format("")) == []
    writer.executescript("BEGIN IMMEDIATE; DELETE FROM sales WHERE rowid = 6")
    assert ask(connect(f"file:{path}?mode=ro", uri=True, timeout=0), WRONG_ROWS.format("")) == []
    writer.execute("ROLLBACK")
    assert path.read_bytes() == before


def test_an_attached_report_reads_its_own_file(connect, tmp_path):
    connect(tmp_path / "shop.db").executescript(SCHEMA + REPORT)
    db = connect()
    db.executescript(f"{SCHEMA} ATTACH '{tmp_path / 'shop.db'}' AS o; UPDATE o.sales SET amount = 0 WHERE rowid = 5")
    assert ask(db, WRONG_ROWS.format("o.")) == []
    assert ask(db, "SELECT schema, pending, afresh FROM almanac_stored") == [("o", 1, None)]
    assert ask(db, "SELECT almanac_refresh('o.kept')") == [(1,)]
    assert ask(db, WRONG_ROWS.format("o.")) == []


@pytest.mark.parametrize("change", ["", "DELETE FROM sales WHERE rowid % 3 = 0; SELECT almanac_refresh();"])
def test_a_dump_restores_a_report_that_is_current(connect, tmp_path, change):
    append = "INSERT INTO sales VALUES ('2024-06-01', 3, 5);"
    run_shell(f"{SCHEMA} {REPORT} {change} {append}\n.once dump.sql\n.dump", tmp_path)
    plain = sqlite3.connect(tmp_path / "copy.db")
    plain.executescript((tmp_path / "dump.sql").read_text())
    plain.executescript(append)
    plain.close()
    db = connect(tmp_path / "copy.db")
    assert ask(db, WRONG_ROWS.format("")) == []
    db.executescript(f"SELECT almanac_refresh(); {append}")
    assert ask(db, WRONG_ROWS.format("")) == []
    assert ask(db, "SELECT pending, afresh FROM almanac_stored") == [(1, None)]


def test_a_defensive_shell_writes_under_reports_and_refreshes_them(tmp_path):
    script = f"""{SCHEMA} {REPORT}
        CREATE VIRTUAL TABLE moves USING history(input=shops, business_key=shop, type2=region);
        CREATE VIRTUAL TABLE versions USING squash(input=moves, dimensions=(), count_column=n, store=true);
        SELECT history_load('moves', '2024-01-01');
        DELETE FROM sales WHERE rowid = 1;
        SELECT almanac_refresh() > 0;
        SELECT *, (SELECT count(afresh) FROM almanac_stored) FROM versions;"""
    assert run_shell(f".dbconfig defensive on\n.dbconfig trusted_schema off\n{script}", tmp_path).endswith("1\n10|0\n")


@pytest.mark.parametrize(
    "source",
    [
        "SELECT day, shop, seen(amount) AS amount FROM sales",
        "SELECT day, region AS shop, seen(amount) AS amount FROM shops JOIN sales USING (shop)",
        "WITH s(day, shop, amount) AS (SELECT day, shop, seen(amount) FROM sales) SELECT s.* FROM s NATURAL JOIN shops",
    ],
)
def test_only_the_rows_of_changed_cells_are_read(db, source):
    seen = []
    db.create_function("seen", 1, lambda amount: seen.append(amount) or amount, deterministic=True)
    db.executescript(
        f"""{SCHEMA} CREATE VIRTUAL TABLE kept USING timeseries(input=({source}), time=day, dimensions=shop,
              summary=amount, period_types=YTD, parameters=(upto=last), end=:upto, store=true)"""
    )

    def rows_read(sql):
        seen.clear()
        db.executescript(sql)
        return len(set(seen))

    assert rows_read("SELECT * FROM kept; SELECT * FROM kept('2024-02')") == 0
    assert rows_read("INSERT INTO sales VALUES ('2024-01-05', 3, -1); SELECT * FROM kept") == 1
    assert rows_read("SELECT almanac_refresh()") == 1
    assert rows_read("DELETE FROM sales WHERE day = '2024-02-10' AND shop = 3; SELECT * FROM kept") == 28
    assert rows_read("SELECT almanac_refresh()") == 28
    assert rows_read("SELECT * FROM kept") == 0
    assert rows_read("SELECT almanac_refresh('kept', 'rebuild')") == 1000


def test_a_parameter_of_the_rows_computes_afresh_off_its_default(db):
    db.executescript(
        f"""{SCHEMA} CREATE VIRTUAL TABLE kept USING squash(input=sales, dimensions=(), count_column=n, store=true,
              parameters=(below=10), where='amount < :below AND shop IN (SELECT shop FROM shops WHERE shop < :below)');
            INSERT INTO sales VALUES ('2024-01-05', 3, -1)"""
    )
    assert [ask(db, f"SELECT n FROM kept{bound}") for bound in ("", "(3)", "(10)")] == [[(11,)], [(3,)], [(11,)]]
    assert ask(db, "SELECT pending, afresh FROM almanac_stored") == [(1, None)]
