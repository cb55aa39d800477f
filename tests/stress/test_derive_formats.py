"""Derived series that release 0.2 stored: they read as they are, and the first run loses nothing that was pending."""

import shutil
from pathlib import Path

import pytest

STORED = [3, 12, 48]


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("formats") / "derive-0.2.0.db", tmp_path))


@pytest.fixture
def db(connect, path):
    return connect(path)


def values(db, name):
    return [value for (value,) in db.execute(f"SELECT v FROM {name} ORDER BY at")]


def run(db, name):
    """The run's warnings, by kind."""
    db.execute("SELECT derive_series(?)", [name]).fetchall()
    return dict(db.execute("SELECT kind, message FROM almanac_warnings WHERE operator = ?", [name]))


def test_reading_changes_nothing(db, path):
    before = path.read_bytes()
    for name in ("whole", "of_thinned", "compared", "adding", "of_purged", "pruning", "tracked"):
        assert values(db, name) == STORED
    assert db.execute("SELECT * FROM of_epochs WHERE at > 1717286400").fetchall() == [(1717372800, 48)]
    assert db.execute("SELECT count(*) FROM almanac_series").fetchone() == (8,)
    assert path.read_bytes() == before


def test_a_series_is_tracked_from_its_next_run(db):
    assert run(db, "whole") == {}
    db.execute("UPDATE days SET v = 5 WHERE v = 4")
    assert run(db, "whole") == {}
    assert values(db, "whole") == [3, 13, 48]


@pytest.mark.parametrize("name", ["of_thinned", "compared"])
def test_a_row_of_thinned_readings_stays_until_an_update(db, name):
    assert f"derive_series_update('{name}')" in run(db, name)["stale_row"]
    db.execute("UPDATE thinned SET v = 17 WHERE v = 16")
    assert run(db, name) == {}
    assert values(db, name) == [3, 12, 49]
    assert db.execute("SELECT derive_series_update(?)", [name]).fetchone() == (1,)
    assert values(db, name) == [3, 4, 49]


def test_a_series_that_says_so_is_not_tracked(db):
    assert run(db, "adding") == {}
    db.execute("UPDATE thinned SET v = 17 WHERE v = 16")
    assert run(db, "adding") == {}
    assert values(db, "adding") == STORED


def test_rows_of_purged_readings_stay_through_an_update(db):
    assert list(run(db, "of_purged")) == ["deleted_reading"]
    assert db.execute("SELECT derive_series_update('of_purged')").fetchone() == (0,)
    assert values(db, "of_purged") == STORED


def test_noted_changes_are_followed(db):
    assert list(run(db, "tracked")) == ["deleted_reading"]
    assert values(db, "tracked") == [3, 12, 49]


def test_retention_deletes_no_reading_that_the_release_had_not_counted(db):
    db.execute("INSERT INTO retained VALUES ('ann', '2024-06-09 08:00', 0)")
    assert sorted(run(db, "pruning")) == ["late_reading", "stale_row"]
    assert values(db, "pruning")[:3] == STORED
    run(db, "pruning")
    assert values(db, "pruning")[:3] == [3, 212, 48]
    assert values(db, "retained") == [2, 100, 0]


def test_nothing_of_the_old_tracking_is_left(db):
    db.execute("SELECT derive_series()").fetchall()
    left = "SELECT name FROM sqlite_schema WHERE name GLOB 'tracked_*' OR name GLOB 'pruning_*' ORDER BY name"
    assert [name for (name,) in db.execute(left)] == ["pruning_data", "pruning_meta", "tracked_data", "tracked_meta"]
    assert db.execute("SELECT value FROM tracked_meta WHERE name = 'format'").fetchone() == (2,)
    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_erasing_needs_no_run_first(db, path):
    db.executescript("""
        DELETE FROM retained; DELETE FROM watched;
        SELECT derive_series_erase('pruning', 'ann'), derive_series_erase('tracked', 'ann');
        VACUUM""")
    assert b"ann" not in path.read_bytes()


def test_a_redefinition_keeps_what_was_noted(db):
    options = "input=watched, dimensions=who, time_column=at, value_column=v, frequency=dd, label=start, value='sum(?)'"
    db.execute("SELECT almanac_redefine('tracked', ?)", [options]).fetchall()
    run(db, "tracked")
    assert values(db, "tracked") == [3, 12, 49]


def test_kept_episodes_and_expired_rows_are_carried_on(connect, tmp_path):
    db = connect(shutil.copy(Path(__file__).with_name("formats") / "episodes-1.db", tmp_path))
    db.execute("INSERT INTO river VALUES ('mill', '2024-01-09 07:00', 1), ('mill', '2024-01-12 07:00', 1)")
    db.execute("SELECT derive_series(), derive_series_update('daily')")
    assert db.execute("SELECT valid_from, valid_to, peak FROM flood WHERE valid_on >= '2024-01-01'").fetchall() == [
        ("2024-01-01 10:00:00", "2024-01-01 11:00:00", 12),
        ("2024-01-04 07:00:00", "2024-01-09 07:00:00", 15),
    ]
    assert db.execute("SELECT level FROM slower LIMIT 1").fetchall() == [(12,)]
