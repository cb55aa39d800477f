"""A derive_series among other connections, schemas and interrupts."""

import sqlite3

import pytest
from derive_support import create, rows, run

READINGS = """
    CREATE TABLE r(t TEXT, v); CREATE TABLE sent(t, v);
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199)
    INSERT INTO r SELECT datetime('2024-01-01', (i * 20) || ' minutes'), i FROM n"""


def set_up(db):
    db.executescript(READINGS)
    hourly = {"track_changes": True, "delete_input_data_after": 3, "export_sql_procedure": "sent"}
    create(
        db, "hourly", input="r", frequency="hh", value="'sum(? * 2)'", start_date="'datetime(?, ''-1 hour'')'", **hourly
    )
    create(db, "daily", input="hourly", frequency="dd", value="'max(?)'")


def contents(db, schema="main"):
    return [rows(db, f"{schema}.{name}") for name in ("r", "sent", "hourly", "daily")]


@pytest.fixture
def finished(connect):
    db = connect()
    set_up(db)
    assert run(db) == 70
    return contents(db)


@pytest.mark.parametrize("begin", ["SELECT 1", "BEGIN"])
def test_an_interrupted_run_leaves_nothing(db, finished, begin):
    set_up(db)
    before, patience = contents(db), 1
    while True:
        ticks = iter(range(patience, -(10**9), -1))
        db.execute(begin).fetchall()
        db.set_progress_handler(lambda ticks=ticks: next(ticks) == 0, 1)
        try:
            run(db)
        except sqlite3.OperationalError as error:
            assert "interrupt" in str(error)
        else:
            break
        finally:
            db.set_progress_handler(None, 0)
        db.commit()
        assert contents(db) == before, patience
        patience += 1 + patience // 6
    assert patience > 1000
    assert contents(db) == finished


def test_a_program_without_the_extension_writes_readings_that_are_tracked(connect, tmp_path):
    db = connect(tmp_path / "a.db")
    set_up(db)
    run(db)
    logger = sqlite3.connect(tmp_path / "a.db", isolation_level=None)
    logger.execute("INSERT OR ABORT INTO r VALUES ('2024-01-03 17:30', 1000)")
    run(db, "hourly")
    assert logger.execute("SELECT t FROM hourly_data WHERE v > 2000").fetchall() == [("2024-01-03 18:00:00",)]
    logger.close()


def test_it_runs_in_an_attached_and_untrusted_file(connect, finished, tmp_path):
    set_up(connect(tmp_path / "a.db"))
    db = connect()
    db.executescript(f"""PRAGMA trusted_schema = OFF; CREATE TABLE r(t, v); CREATE TEMP TABLE sent(t, v);
                         ATTACH '{tmp_path / "a.db"}' AS other""")
    run(db)
    assert contents(db, "other") == finished


def test_it_runs_in_temp(db, finished):
    db.executescript(READINGS)
    create(
        db,
        "temp.hourly",
        input="r",
        frequency="hh",
        value="'sum(? * 2)'",
        track_changes=True,
        export_sql_procedure="sent",
    )
    run(db)
    db.execute("UPDATE r SET v = 5 WHERE v = 0")
    run(db)
    assert rows(db, "hourly") == [("2024-01-01 00:00:00", 10), *finished[2][1:]]
