"""A database that a release wrote opens whole and can be carried on; one from a later release is refused untouched."""

import shutil
import sqlite3
from pathlib import Path

import pytest


@pytest.fixture
def path(tmp_path):
    return shutil.copy(Path(__file__).with_name("formats") / "0.1.0.db", tmp_path / "old.db")


@pytest.fixture
def ask(connect, path):
    db = connect(path)
    return lambda sql: db.execute(sql).fetchall()


def test_definitions(ask):
    assert ask("SELECT * FROM by_gauge") == [("a", 16)]
    assert ask("SELECT * FROM monthly") == [("2024-01", 17)]
    assert ask("SELECT city FROM residents WHERE valid_on = '2024-01-31'") == [("Oslo",)]
    assert ask("PRAGMA integrity_check") == [("ok",)]


def test_keys(ask):
    assert ask("SELECT key, business_key ->> 0 FROM customers ORDER BY 1, 2") == [
        (1000, "crm"),
        (1000, "shop"),
        (1010, '{"hex":"00ff"}'),
        (1020, "crm"),
    ]
    assert ask("SELECT supernatural_key('customers', 'shop', ' ann'), supernatural_key('customers', 'crm', 7)") == [
        (1000, 1020)
    ]
    assert ask("SELECT supernatural_key('customers', 'crm', 8)") == [(1030,)]
    assert ask("SELECT supernatural_key('shops', 'harbour'), supernatural_key('shops', 'station')") == [(1, 2)]
    assert ask("SELECT supernatural_key('visits', 'ann')") == ask("SELECT key FROM first_visit")
    assert ask("SELECT hash_fields('ann', 1, NULL, 2.5)") == ask("SELECT stored FROM hashes")


def test_history(ask):
    ask("DELETE FROM staging WHERE number = 2")
    assert ask("SELECT history_load('people', '2024-03-01')") == [(1,)]
    assert ask("SELECT number, city, valid_from, valid_to FROM people ORDER BY 1, 3") == [
        (1, "Oslo", "2024-01-01", "2024-02-01"),
        (1, "Bergen", "2024-02-01", None),
        (2, "Turku", "2024-01-01", "2024-03-01"),
    ]


def test_derived_series(ask):
    assert ask("SELECT level FROM tracked ORDER BY at") == [(2,), (5,)]
    for table in ("readings", "retained"):
        ask(f"INSERT INTO {table} VALUES ('a', '2024-01-04 06:00:00', 9), ('a', '2024-01-01 12:00:00', 8)")
    ask("SELECT derive_series()")
    assert ask("SELECT level FROM tracked ORDER BY at") == [(4,), (6,), (7,)]
    assert ask("SELECT max(last_time) FROM exports") == [("2024-01-03 00:00:00",)]
    assert ask("SELECT low, high FROM pruning ORDER BY at") == [(1, 3), (5, 5), (7, 7)]
    assert ask("SELECT kind FROM almanac_warnings WHERE operator = 'pruning'") == [("late_reading",)]


@pytest.mark.parametrize(
    ("table", "write"),
    [
        ("customers", "supernatural_key('customers', 'crm', 8)"),
        ("people", "history_load('people', '2024-03-01')"),
        ("tracked", "derive_series('tracked')"),
    ],
)
def test_a_newer_format_is_refused_untouched(ask, path, table, write):
    ask(f"UPDATE {table}_meta SET value = 99 WHERE name = 'format'")
    before = Path(path).read_bytes()
    for sql in (f"SELECT * FROM {table}", f"SELECT {write}"):
        with pytest.raises(sqlite3.DatabaseError, match="format"):
            ask(sql)
    assert Path(path).read_bytes() == before
