"""The `where` and `when` of release 0.2, which stood in the inputs' views, give their rows before and after a refresh."""

import shutil
from pathlib import Path

import pytest

ANSWERS = {
    "SELECT id FROM large": [(2,), (3,)],  # 7 / 2 is no longer 3
    "SELECT id FROM unsold": [(3,)],
    "SELECT list, grade, bulk FROM priced": [(8, "a", None), (None, None, 8), (2, None, None)],
    "SELECT id FROM stocked": [(3,)],
    "SELECT id FROM of_query": [(3,)],
    "SELECT id FROM unshelved": [(3,)],
    "SELECT early, held, again, second FROM asking": [
        (8, None, "a", None),
        (None, None, None, "a"),
        (None, 2, None, None),
    ],
    "SELECT qty FROM series WHERE qty": [(2,)],
}


@pytest.fixture
def path(tmp_path):
    return shutil.copy(Path(__file__).with_name("formats") / "conditions-0.2.0.db", tmp_path / "old.db")


def answers(db):
    return {question: db.execute(question).fetchall() for question in ANSWERS}


def test_read_only(connect, path):
    db = connect(f"file:{path}?mode=ro", uri=True)
    db.execute("SELECT almanac_refresh()")
    assert answers(db) == ANSWERS


def test_a_refresh_lets_the_tables_be_rebuilt(connect, path):
    db = connect(path)
    db.execute("SELECT almanac_refresh()")
    for table in ("line", "price", "daily"):
        db.executescript(
            f"CREATE TABLE new AS SELECT * FROM {table}; DROP TABLE {table}; ALTER TABLE new RENAME TO {table}"
        )
    assert answers(db) == ANSWERS
