"""Several writers on one file, and transactions that are undone at random."""

import json
import multiprocessing
import os
import random
import sqlite3
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

import sqltest
from project import EXTENSION

SCALE = 25 if os.environ.get("ALMANAC_STRESS") == "long" else 1
RIVALS = 4
POOLS = {
    "processes": partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("fork")),
    "threads": ThreadPoolExecutor,
}


def opened(path):
    db = sqltest.connect([EXTENSION], path, timeout=120)
    db.execute("PRAGMA synchronous = OFF")
    return closing(db)


def race(pool, path, journal, schema, work):
    with opened(path) as db:
        db.executescript(f"PRAGMA journal_mode = {journal}; {schema}")
    with POOLS[pool](RIVALS) as rivals:
        return list(rivals.map(partial(work, path), range(RIVALS), timeout=1800))


def keys_of(db, numbers, function="supernatural_key"):
    return db.execute(f"SELECT value, {function}('s', value) FROM json_each(?)", (json.dumps(numbers),)).fetchall()


def make_keys(path, seed):
    """Returns each (business key, key) that this writer was told is committed."""
    rng, committed = random.Random(seed), set()

    def some(most):
        return [rng.randrange(4000 * SCALE) for _ in range(rng.randint(1, most))]

    def transaction(db):
        db.execute(rng.choice(["BEGIN", "BEGIN IMMEDIATE"]))
        given = keys_of(db, some(60))
        db.execute("SAVEPOINT doubt")
        doubtful = keys_of(db, some(60))
        if rng.random() < 0.5:
            db.execute("ROLLBACK TO doubt")
            doubtful = []
        given += doubtful + keys_of(db, some(5))
        ending = rng.choice(["COMMIT", "COMMIT", "ROLLBACK"])
        db.execute(ending)
        return given if ending == "COMMIT" else []

    with opened(path) as db:
        for _ in range(60 * SCALE):
            committed.update(db.execute("SELECT ?1, supernatural_key('s', ?1)", some(1)))
            committed.update(pair for pair in keys_of(db, some(30), "supernatural_key_lookup") if pair[1] is not None)
            try:
                committed.update(transaction(db))
            except sqlite3.OperationalError as error:  # SQLite lets no reader wait to become a writer.
                assert "database is locked" in str(error)
                db.rollback()
    return committed


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("key_type", ["auto_increment", "database_unique", "guid"])
def test_rivals_agree_on_every_key(tmp_path, pool, journal, key_type):
    path = tmp_path / "keys.db"
    told = race(pool, path, journal, f"CREATE VIRTUAL TABLE s USING key_store(key_type={key_type})", make_keys)
    with opened(path) as db:
        stored = db.execute("SELECT business_key ->> 0, key FROM s").fetchall()
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert set(stored) == set().union(*told)
    assert len(stored) == len({number for number, _ in stored}) == len({key for _, key in stored}) > 500


def load_history(path, seed):
    changed = 0
    with opened(path) as db:
        for step in range(20 * SCALE):
            db.execute("REPLACE INTO staging VALUES (?, ?)", (step % 5, f"{seed} {step}"))
            changed += db.execute("SELECT history_load('h')").fetchall()[0][0]
    return changed


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_rival_loads_leave_unbroken_histories(tmp_path, pool, journal):
    schema = """CREATE TABLE staging(id INTEGER PRIMARY KEY, city);
                CREATE VIRTUAL TABLE h USING history(input=staging, business_key=id, type2=city)"""
    changed = sum(race(pool, tmp_path / "h.db", journal, schema, load_history))
    with opened(tmp_path / "h.db") as db:
        joins = db.execute("SELECT valid_to IS lead(valid_from) OVER (PARTITION BY id ORDER BY valid_from) FROM h")
        assert joins.fetchall() == [(1,)] * changed
        assert set(db.execute("SELECT id, city FROM h WHERE is_current")) == set(db.execute("SELECT * FROM staging"))


def derive_hours(path, _seed):
    added = 0
    with opened(path) as db:
        for _ in range(20 * SCALE):
            db.execute("INSERT INTO readings SELECT datetime(max(at), '+1 hour'), 1 FROM readings")
            added += db.execute("SELECT derive_series('d')").fetchall()[0][0]
    return added


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_rival_runs_derive_each_window_once(tmp_path, pool, journal):
    schema = """CREATE TABLE readings(at, reading); INSERT INTO readings VALUES ('2020-01-01 00:00:00', 1);
                CREATE VIRTUAL TABLE d USING derive_series(
                  input=readings, time_column=at, value_column=reading, frequency=hh, value='sum(?)')"""
    added = sum(race(pool, tmp_path / "d.db", journal, schema, derive_hours))
    with opened(tmp_path / "d.db") as db:
        derived = db.execute("SELECT * FROM d ORDER BY at").fetchall()
        assert derived == db.execute("SELECT * FROM readings ORDER BY at").fetchall()
    assert added == len(derived)


@pytest.mark.parametrize("seed", range(6 * SCALE))
def test_keys_roll_back_with_their_savepoints(db, seed):
    """The stored table is the judge here: SQLite rolls it back, and the cache must never contradict it."""
    rng = random.Random(seed)
    db.executescript("CREATE VIRTUAL TABLE s USING key_store(); CREATE TABLE facts(key CHECK (key > 0))")

    def stored():
        return dict(db.execute("SELECT business_key ->> 0, key FROM s_keys"))

    at_savepoint = []
    for step in range(250):
        numbers = [rng.randrange(40 + 10 * step) for _ in range(rng.choice([1, 4, 120]))]
        before, depth = stored(), rng.randrange(len(at_savepoint) or 1)
        match rng.choice(["make", "make", "bulk", "find", "find", "fail", "save", "save", "undo", "release", "other"]):
            case "make":
                assert set(keys_of(db, numbers)) <= stored().items()
            case "bulk":
                db.execute("INSERT INTO s(business_key) SELECT json_array(value) FROM json_each(?)", (str(numbers),))
                assert set(numbers) <= stored().keys()
            case "find":
                assert keys_of(db, numbers, "supernatural_key_lookup") == [(n, before.get(n)) for n in numbers]
            case "fail":
                with pytest.raises(sqlite3.IntegrityError):
                    db.execute(
                        f"INSERT INTO facts SELECT supernatural_key('s', value) * (value >= 0) FROM json_each('{[*numbers, -step - 1]}')"
                    )
            case "save":
                db.execute(f"SAVEPOINT p{len(at_savepoint)}")
                at_savepoint.append(before)
            case "undo" if at_savepoint:
                db.execute(f"ROLLBACK TO p{depth}")
                del at_savepoint[depth + 1 :]
                before = at_savepoint[depth]
                assert stored() == before
            case "release" if at_savepoint:
                db.execute(f"RELEASE p{depth}")
                del at_savepoint[depth:]
            case "other" if at_savepoint and rng.random() < 0.4:
                db.execute("ROLLBACK")
                before, at_savepoint = at_savepoint[0], []
                assert stored() == before
            case "other":  # SQLite connects the store anew, in the middle of the transaction.
                db.execute(f"ALTER TABLE facts ADD COLUMN c{step}")
                db.execute(f"ALTER TABLE facts DROP COLUMN c{step}")
        after = stored()
        assert before.items() <= after.items()
        assert sorted(after.values()) == list(range(1, len(after) + 1))
    assert db.execute("SELECT count(*) FROM s").fetchall() == [(len(after),)]
    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_store_that_a_rival_has_replaced_is_used_as_it_now_is(connect, tmp_path):
    db, rival = connect(tmp_path / "keys.db"), connect(tmp_path / "keys.db")
    db.executescript("CREATE VIRTUAL TABLE s USING key_store(); SELECT supernatural_key('s', 'A')")
    rival.executescript("""DROP TABLE s; CREATE VIRTUAL TABLE s USING key_store(first=70, ignore_case=true);
                           SELECT supernatural_key('s', 'a')""")
    assert db.execute("SELECT supernatural_key_lookup('s', 'A'), supernatural_key('s', 'b')").fetchall() == [(70, 71)]
    rival.execute("DROP TABLE s")
    with pytest.raises(sqlite3.OperationalError, match="no key_store named s"):
        db.execute("SELECT supernatural_key('s', 'a')")


def test_a_key_that_could_not_be_committed_is_not_returned(connect, tmp_path):
    db, reader = connect(tmp_path / "keys.db", timeout=0), connect(tmp_path / "keys.db")
    db.execute("CREATE VIRTUAL TABLE s USING key_store()")
    reader.executescript("BEGIN; SELECT * FROM s")
    for _ in range(2):
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            db.execute("SELECT supernatural_key('s', 'mine')")
    sqltest.run_sql(reader, "SELECT supernatural_key('s', 'theirs'); COMMIT")
    assert db.execute("SELECT supernatural_key('s', 'mine'), supernatural_key('s', 'theirs')").fetchall() == [(2, 1)]
