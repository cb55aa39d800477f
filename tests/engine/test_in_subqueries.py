"""IN (SELECT ...) on an operator gives what it gives on a copy of its rows, or says why it cannot."""

import itertools
import sqlite3

import pytest

TYPES = ["INTEGER", "TEXT", "TEXT COLLATE NOCASE", ""]
QUESTIONS = [
    "SELECT v FROM {} WHERE k IN (SELECT k COLLATE NOCASE FROM wanted)",
    "SELECT v FROM {} WHERE k IN (SELECT k COLLATE RTRIM FROM wanted)",
    "SELECT v FROM {} WHERE k IN (SELECT k COLLATE backwards FROM wanted)",
    "SELECT v FROM {} WHERE (year, k) IN (SELECT year, k FROM wanted)",
    "SELECT v FROM {} WHERE (k, year) IN (SELECT k, year FROM wanted)",
    "SELECT v FROM {} WHERE (year, k) IN (SELECT year, k COLLATE NOCASE FROM wanted)",
    "SELECT v FROM wanted CROSS JOIN {} o ON o.year = wanted.year AND o.k = wanted.k",
]


def fill(db, own, other, keys, wanted):
    db.create_collation("backwards", lambda a, b: (a.lower() < b.lower()) - (a.lower() > b.lower()))
    db.executescript(f"""CREATE TABLE facts(year INTEGER, k {own}, v); CREATE INDEX by_key ON facts(year, k);
        CREATE TABLE copy(year INTEGER, k {own}, v); CREATE TABLE wanted(year INTEGER, k {other});
        CREATE VIRTUAL TABLE op USING squash(input=facts, dimensions=(year, k), summary=v)""")
    db.executemany("INSERT INTO facts VALUES (2024, ?, 1 << ?)", [(key, at) for at, key in enumerate(keys)])
    db.executemany("INSERT INTO wanted VALUES (2024, ?)", [(key,) for key in wanted])
    db.execute("INSERT INTO copy SELECT * FROM op")


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(("own", "other"), list(itertools.product(TYPES, repeat=2)))
def test_right_or_refused(db, own, other, indexed):
    fill(db, own, other, ["01", "2", 3, "a", "B", "c "], [1, 2, "3", "A", "B", "c"])
    expected = [sorted(db.execute(question.format("copy"))) for question in QUESTIONS]
    if indexed:
        db.execute("CREATE UNIQUE INDEX once ON wanted(year, k)")
    for number, question in enumerate(QUESTIONS):
        db.execute(f"CREATE VIEW asked{number} AS {question.format('op')}")
        for sql in [question.format("op"), f"SELECT * FROM asked{number}"] * 2:
            try:
                found = sorted(db.execute(sql))
            except sqlite3.OperationalError as error:
                assert "WHERE (" in question and "as a join, or as EXISTS" in str(error)
            else:
                assert found == expected[number], sql


@pytest.mark.parametrize("declared", TYPES)
def test_a_row_value_of_like_types_is_never_refused(db, declared):
    fill(db, declared, declared, [1, 2, "a", "B"], [1, "A", "B"])
    for question in QUESTIONS[3:5]:
        assert sorted(db.execute(question.format("op"))) == sorted(db.execute(question.format("copy"))) != []


def test_the_advice_gives_the_lost_row(db):
    fill(db, "TEXT", "INTEGER", ["01", "2"], [1, 2])
    with pytest.raises(sqlite3.OperationalError, match="the text '01' meets the number 1"):
        db.execute(QUESTIONS[3].format("op")).fetchall()
    exists = "SELECT v FROM op WHERE EXISTS (SELECT 1 FROM wanted WHERE op.year = year AND op.k = k)"
    assert sorted(db.execute(exists)) == sorted(db.execute(QUESTIONS[6].format("op"))) == [(1,), (2,)]
