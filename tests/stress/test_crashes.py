"""Kills a process that is writing, again and again.

A job is an endless series of atomic steps. A twin in memory takes the same steps undisturbed. After each kill the
file must hold what the twin held after the last step that the victim reported, or after the next, and every result
that the victim reported must be the twin's. The next victim carries on from there.
"""

import itertools
import multiprocessing
import os
import random
import signal
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import pytest

import sqltest
from project import EXTENSION

FILES = 13 if os.environ.get("ALMANAC_STRESS") == "long" else 1
KILLS_PER_FILE = 10  # with seven jobs and two journals, 1,820 kills in the long form


def numbers(first, count):
    return f"(WITH RECURSIVE n(i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n LIMIT {count}) SELECT i FROM n)"


@dataclass
class Job:
    schema: str
    steps: Callable[[int], list[str]]  # of one round
    state: list[str]
    soundness: str  # gives 1

    def step(self, number):
        round_, position = divmod(number, len(self.steps(0)))
        return self.steps(round_)[position]

    def state_of(self, db):
        return [sorted(db.execute(query), key=repr) for query in self.state]


def key_steps(n):
    return [
        f"SELECT supernatural_key('s', 'one', {n})",
        f"INSERT INTO facts SELECT i, supernatural_key('s', 'bulk', i) FROM {numbers(n * 150, 200)}",
        f"""BEGIN; SAVEPOINT a; SELECT supernatural_key('s', 'undone', {n}); ROLLBACK TO a;
            SELECT supernatural_key_alias('s', supernatural_key('s', 'kept', {n}), 'alias', {n}); COMMIT""",
        f"""SELECT supernatural_key_load('s', '(SELECT ''whole'' AS a, i FROM {numbers(n * 150, 200)})', 'a', 'i')""",
        f"SELECT supernatural_key_merge('s', supernatural_key_lookup('s', 'whole', {n * 150}), 1)",
        f"SELECT supernatural_key_erase('s', supernatural_key_lookup('s', 'kept', {n}))",
    ]


def key_job(key_type):
    return Job(
        f"CREATE VIRTUAL TABLE s USING key_store(key_type={key_type}); CREATE TABLE facts(number, key)",
        key_steps,
        ["SELECT *, merged_into FROM s", "SELECT * FROM facts"],
        """SELECT (SELECT count(*) = count(DISTINCT key) FROM s WHERE business_key NOT LIKE '%alias%')
           AND NOT EXISTS (SELECT * FROM facts WHERE key IS NOT supernatural_key_lookup('s', 'bulk', number))""",
    )


def correction_steps(n):
    return [
        f"REPLACE INTO feed SELECT i, (i + {n}) / 7, (i * {n}) % 3, (i + {n}) * 37 % 50 FROM {numbers(1, 80)}",
        "SELECT history_load('h', 0)",
        f"INSERT OR REPLACE INTO h(id, city, valid_from, valid_to) SELECT i, -{n}, {n % 40}, {n % 40 + 5} FROM {numbers(n % 70, 9)}",
        f"INSERT OR REPLACE INTO h(id, city, valid_from) SELECT i, 'undone', 0 FROM {numbers(1, 40)}",
        "SELECT history_undo('h')",
        f"SELECT history_erase('h', {n % 80 + 1})",
    ]


def migration_steps(n):
    """Each round makes a history and a key store as format 1 has them, and writes what that format cannot hold."""
    dropped = [f"h{n}_{log}" for log in ("log:events", "log:loads", "undo:versions", "undo:events")] + [
        f"s{n}_merged:keys"
    ]
    return [
        f"""BEGIN;
            CREATE VIRTUAL TABLE h{n} USING history(input=staging, business_key=id, type2=city, time_format=number);
            CREATE VIRTUAL TABLE s{n} USING key_store();
            SELECT history_load('h{n}', 0), supernatural_key('s{n}', 'a');
            {"".join(f"DROP TABLE `{table}`;" for table in dropped)}
            UPDATE h{n}_meta SET value = 1; UPDATE s{n}_meta SET value = 1 WHERE name = 'format';
            UPDATE staging SET city = city + 1;
            COMMIT""",
        f"SELECT history_load('h{n}', 1)",
        f"SELECT supernatural_key_erase('s{n}', 1)",
        f"""BEGIN;
            INSERT INTO outcomes SELECT count(*), (SELECT count(business_key) FROM s{n}) FROM h{n};
            DROP TABLE h{n}; DROP TABLE s{n};
            COMMIT""",
    ]


JOBS = {
    "keys": key_job("auto_increment"),
    "shared_keys": key_job("database_unique"),
    "history": Job(
        """CREATE TABLE staging(id INTEGER PRIMARY KEY, name, city);
           CREATE VIRTUAL TABLE h USING history(
             input=(SELECT * FROM staging WHERE city > 0), business_key=id, type1=name, type2=city,
             deletes=close, time_format=number)""",
        lambda n: [
            f"REPLACE INTO staging SELECT i, (i + {n}) / 7, (i + {n}) / 2 % 5 FROM {numbers(1, 120)}",
            f"SELECT history_load('h', {n})",
        ],
        ["SELECT * FROM h", "SELECT * FROM staging"],
        "SELECT count(*) = count(DISTINCT id) FROM h WHERE is_current",
    ),
    "corrections": Job(
        """CREATE TABLE feed(id INTEGER PRIMARY KEY, name, city, at);
           CREATE VIRTUAL TABLE h USING history(
             input=feed, business_key=id, type1=name, type2=city, updated_at=at, time_format=number, keep_loads=5)""",
        correction_steps,
        [
            "SELECT * FROM feed",
            "SELECT * FROM h",
            "SELECT * FROM `h_log:events`",
            "SELECT load, changed FROM almanac_loads",
        ],
        "SELECT count(*) = count(DISTINCT id) FROM h WHERE is_current",
    ),
    "migration": Job(
        f"CREATE TABLE outcomes(versions, names); CREATE TABLE staging AS SELECT i AS id, 0 AS city FROM {numbers(1, 200)}",
        migration_steps,
        ["SELECT name FROM sqlite_schema", "SELECT * FROM outcomes", "SELECT name, load, changed FROM almanac_loads"],
        "SELECT count(*) = 0 FROM outcomes WHERE (versions, names) <> (400, 0)",
    ),
    "derive": Job(
        """CREATE TABLE readings(at, reading); CREATE TABLE exported(first_time, last_time);
           CREATE VIRTUAL TABLE d USING derive_series(
             input=readings, time_column=at, value_column=reading, frequency=hh, value='sum(?)',
             delete_input_data_after=3, export_sql='INSERT INTO exported VALUES (NEW.first_time, NEW.last_time)')""",
        lambda n: [
            f"INSERT INTO readings SELECT datetime(1e9 + i * 1200, 'unixepoch'), i FROM {numbers(n * 150, 150)}",
            "SELECT derive_series('d')",
        ],
        ["SELECT * FROM d", "SELECT * FROM readings", "SELECT * FROM exported"],
        """SELECT count(*) = count(DISTINCT at)
           AND count(*) = coalesce((unixepoch(max(at)) - unixepoch(min(at))) / 3600 + 1, 0) FROM d""",
    ),
    "stored": Job(
        """CREATE TABLE sales(id INTEGER PRIMARY KEY, shop, amount);
           CREATE VIRTUAL TABLE kept USING squash(input=sales, dimensions=shop, summary=amount, dimcounts=id, store=true)""",
        lambda n: [
            f"REPLACE INTO sales SELECT i, i / 20, i + {n} FROM {numbers(n * 150, 200)}",
            "SELECT almanac_refresh('kept')" if n % 3 else "SELECT almanac_refresh('kept', 'rebuild')",
        ],
        ["SELECT * FROM kept", "SELECT * FROM sales", "SELECT * FROM almanac_stored"],
        """SELECT (SELECT afresh IS NULL FROM almanac_stored)
           AND NOT EXISTS (SELECT shop, sum(amount), count(*) FROM sales GROUP BY 1 EXCEPT SELECT * FROM kept)""",
    ),
}


def work_until_killed(path, job, first_step, reports):
    db = sqltest.connect([EXTENSION], path)
    db.execute("PRAGMA cache_size = 5")  # so that unfinished work reaches the file
    db.execute("PRAGMA max_page_count = 20000")
    reports.send("ready")
    for number in itertools.count(first_step):
        reports.send(sqltest.run_sql(db, job.step(number))[1])


def reports_of_a_victim(path, job, first_step, rng):
    """The victim is forked, so no connection to `path` may be open."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    victim = context.Process(target=work_until_killed, args=(path, job, first_step, sender))
    victim.start()
    sender.close()
    reports = []
    try:
        for _ in range(rng.randint(1, 4)):
            assert receiver.poll(60)
            reports.append(receiver.recv())
        time.sleep(rng.uniform(0, 0.01))
    finally:
        victim.kill()
        victim.join()
    assert victim.exitcode == -signal.SIGKILL
    with receiver, pytest.raises(EOFError):
        while True:
            reports.append(receiver.recv())
    return reports[1:]


@pytest.mark.parametrize("seed", range(FILES))
@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("name", JOBS)
def test_a_kill_loses_only_the_step_under_way(db, tmp_path, name, journal, seed):
    job, twin, path, rng = JOBS[name], db, tmp_path / "victim.db", random.Random(seed)
    twin.executescript(job.schema)
    with closing(sqltest.connect([EXTENSION], path)) as survivor:
        survivor.executescript(f"PRAGMA journal_mode = {journal}; {job.schema}")
    done = 0
    for _ in range(KILLS_PER_FILE):
        for reported in reports_of_a_victim(path, job, done, rng):
            assert reported == sqltest.run_sql(twin, job.step(done))[1]
            done += 1
        with closing(sqltest.connect([EXTENSION], path)) as survivor:
            found = job.state_of(survivor)
            if found != job.state_of(twin):
                sqltest.run_sql(twin, job.step(done))
                done += 1
                assert found == job.state_of(twin)
            assert survivor.execute(job.soundness).fetchall() == [(1,)]
            assert survivor.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert found[0]
