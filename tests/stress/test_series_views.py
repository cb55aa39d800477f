"""A series of format 1 keeps its SQL in views, which its first run replaces."""

import shutil
import sqlite3
from pathlib import Path

import pytest

VIEWS = (
    "SELECT name FROM sqlite_schema WHERE type = 'view' AND name NOT LIKE '%:%' AND name NOT LIKE 'almanac%' ORDER BY 1"
)


@pytest.fixture
def path(tmp_path):
    return shutil.copy(Path(__file__).with_name("formats") / "formulas-0.2.0.db", tmp_path / "old.db")


def ask(db, sql):
    return db.execute(sql).fetchall()


def test_a_file_that_is_only_read_gives_its_live_rows(connect, path):
    db = connect(path)
    db.execute("PRAGMA query_only = ON")
    assert ask(db, "SELECT mean, kinds FROM plain") == [(1, "a,b"), (pytest.approx(7 / 3), "a,b,a")]
    assert ask(db, "SELECT weighed, scaled FROM asking") == [(210, 20), (40, 40)]
    assert ask(db, "SELECT v FROM windowed") == [(2,)]


def test_a_subquery_with_no_view_yet_reads_no_other_database(connect, path):
    db = connect(path)
    db.execute("CREATE TEMP TABLE kinds(name)")
    with pytest.raises(sqlite3.OperationalError, match=r"run derive_series\('asking'\) once"):
        ask(db, "SELECT * FROM asking")
    ask(db, "SELECT derive_series('asking')")
    assert ask(db, "SELECT weighed FROM asking") == [(210,), (40,)]


def test_a_run_keeps_the_renames_and_frees_the_file(connect, path):
    db = connect(path)
    db.executescript("""ALTER TABLE kinds RENAME TO sorts; INSERT INTO readings VALUES ('2024-01-01 02:00', 8, 'b');
        SELECT derive_series('plain'), derive_series('asking'); DROP TABLE windowed""")
    assert ask(db, "SELECT weighed, scaled FROM asking") == [(210, 20), (840, 80)]
    assert ask(db, "SELECT mean FROM plain")[-1] == (3.75,)
    assert ask(db, VIEWS) == [(f"asking_subquery{n}",) for n in range(1, 5)] + [("plain_end",)]
    stranger = sqlite3.connect(path)
    stranger.execute("ALTER TABLE factors RENAME TO unused")
    stranger.close()


def test_sql_that_is_no_longer_taken_names_the_remedy(connect, path):
    db = connect(path)
    with pytest.raises(sqlite3.OperationalError, match=r"takes no OVER.*almanac_redefine"):
        ask(db, "SELECT derive_series('windowed')")
    options = "input=readings, time_column=at, value_column=v, frequency=hh, value='max(?)'"
    db.execute("SELECT almanac_redefine('windowed', ?)", [options])
    assert ask(db, "SELECT derive_series('windowed')") == [(0,)]
    assert ("windowed_value",) not in ask(db, VIEWS)


def test_the_views_follow_their_series(connect, path):
    db = connect(path)
    db.executescript("ALTER TABLE asking RENAME TO renamed; DROP TABLE plain; DROP TABLE windowed")
    assert ask(db, VIEWS) == [("plain_end",), ("renamed_end",), ("renamed_operands",), ("renamed_value",)]
    db.executescript("SELECT derive_series(); ALTER TABLE renamed RENAME TO again")
    assert ask(db, "SELECT weighed FROM again") == [(210,), (40,)]
    db.execute("DROP TABLE again")
    assert ask(db, VIEWS) == [("plain_end",)]
