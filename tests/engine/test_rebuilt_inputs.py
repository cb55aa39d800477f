"""An operator follows an input that is made anew with other types, as a view would."""

import itertools
import sqlite3

import pytest

TYPES = ["INTEGER", "TEXT", "TEXT COLLATE NOCASE", ""]
FILL = "INSERT INTO part VALUES ('7', 1), ('007', 2), (10, 4), ('a', 8), ('A', 16)"
QUESTIONS = [
    "SELECT sum(v) FROM {} WHERE k = '007'",
    "SELECT sum(v) FROM {} WHERE k > 8",
    "SELECT sum(v) FROM {} WHERE k = 'a' OR v < 0",
    "SELECT sum(v * (k IN ('7', 'A'))) FROM {}",
]


def make_part(db, declared):
    db.executescript(f"DROP TABLE IF EXISTS part; CREATE TABLE part(k {declared}, v); {FILL}")


@pytest.fixture
def parts(db):
    make_part(db, "INTEGER")
    db.executescript(
        "CREATE VIRTUAL TABLE parts USING squash(input=part, dimensions=k, summary=v); SELECT * FROM parts"
    )
    make_part(db, "TEXT")
    return db


@pytest.mark.parametrize("table", ["parts", "stacked", "looked_up"])
@pytest.mark.parametrize(("old", "new"), list(itertools.permutations(TYPES, 2)))
def test_answers_are_those_of_the_new_input(db, old, new, table):
    make_part(db, old)
    db.executescript("""
        CREATE VIRTUAL TABLE parts USING squash(input=part, dimensions=k, summary=v);
        CREATE VIEW shown AS SELECT * FROM parts;
        CREATE VIRTUAL TABLE stacked USING squash(input=shown, dimensions=k, summary=v);
        CREATE VIRTUAL TABLE looked_up USING conditional_lookup(input=part,
          field=(name=w, lookup=(table=part, column=v, on=v)))""")
    for declared in (old, new, old):
        make_part(db, declared)
        for question in QUESTIONS:
            assert db.execute(question.format(table)).fetchall() == db.execute(question.format("part")).fetchall()


def test_an_input_swapped_inside_a_transaction_and_rolled_back(parts):
    question = QUESTIONS[0].format("parts")
    assert parts.execute(question).fetchall() == [(2,)]
    for statement in ("BEGIN", "DROP TABLE part", "CREATE TABLE part(k INTEGER, v)", FILL):
        parts.execute(statement)
    assert parts.execute(question).fetchall() == [(3,)]
    parts.execute("ROLLBACK")
    assert parts.execute(question).fetchall() == [(2,)]


def test_a_new_operator_over_one_whose_input_was_rebuilt(parts):
    parts.execute("CREATE VIRTUAL TABLE stacked USING squash(input=parts, dimensions=k, summary=v)")
    assert parts.execute(QUESTIONS[0].format("stacked")).fetchall() == [(2,)]


def test_a_new_history_over_it_stores_the_new_type(parts):
    parts.executescript(
        "CREATE VIRTUAL TABLE h USING history(input=parts, business_key=k, type2=v); SELECT history_load('h')"
    )
    assert parts.execute(QUESTIONS[0].format("h")).fetchall() == [(2,)]


def test_a_function_over_it(parts):
    dated = "'(SELECT ''2024-01-01'' AS day, v FROM parts WHERE k = ''007'')', 'input_period_column=day, summary=v'"
    assert parts.execute(f"SELECT value FROM timeseries({dated})").fetchall() == [(2,)]


def test_a_statement_that_writes(parts):
    parts.execute("CREATE TABLE kept AS SELECT 0 AS v UNION ALL SELECT v FROM parts WHERE k = '007'")
    assert parts.execute("SELECT * FROM kept").fetchall() == [(0,), (2,)]


def test_rows_that_were_given_are_not_given_again(parts):
    question = "SELECT 0 UNION ALL SELECT v FROM parts WHERE k = '007'"
    with pytest.raises(sqlite3.OperationalError, match="other types; run the statement again"):
        parts.execute(question).fetchall()
    assert parts.execute(question).fetchall() == [(0,), (2,)]


def test_rows_that_were_written_are_not_written_again(parts):
    parts.executescript("CREATE TABLE kept(v); BEGIN")
    with pytest.raises(sqlite3.OperationalError, match="other types; run the statement again"):
        parts.execute("INSERT INTO kept SELECT 0 UNION ALL SELECT v FROM parts WHERE k = '007'")


def test_swapping_by_rename_is_as_for_a_view(parts):
    parts.executescript("""
        CREATE VIEW viewed AS SELECT sum(v) FROM part;
        CREATE TABLE fresh AS SELECT 'z' AS k, 100 AS v;
        ALTER TABLE part RENAME TO old; ALTER TABLE fresh RENAME TO part""")
    both = "SELECT sum(v) FROM parts UNION ALL SELECT * FROM viewed"
    assert parts.execute(both).fetchall() == [(31,), (31,)]
    parts.executescript("PRAGMA legacy_alter_table = ON; DROP TABLE old; ALTER TABLE part RENAME TO old")
    assert parts.execute(both).fetchall() == [(100,), (100,)]
