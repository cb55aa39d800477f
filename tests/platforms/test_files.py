"""Database files: one that goes from platform to platform, and one that is large enough for threads and for limits."""

import functools
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import sqltest
from project import EXTENSION
from shells import NATIVE, PLATFORMS, Connection

STORED, ROUND = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("stored.sql", "round.sql"))
QUESTIONS = [
    *(
        f"SELECT * FROM {table}"
        for table in ("counted", "shops", "once", "months", "versions", "daily", "pruning", "retained")
    ),
    "SELECT customer, counted, hashed, digests FROM given",
    "SELECT count(DISTINCT customer), count(DISTINCT guid), count(DISTINCT customer || guid) FROM given",
    "SELECT name, pending, afresh, cells FROM almanac_stored",
    "PRAGMA integrity_check",
]
ROWS = 100_000
LARGE = f"""
    CREATE TABLE t AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {ROWS})
      SELECT 'a rather long key, number ' || i AS k, i % 5 AS few, 1000.0 / i - 1 AS x FROM n;
    CREATE VIRTUAL TABLE hungry USING squash(input=t, dimensions=k, count_column=n);
    CREATE VIRTUAL TABLE modest USING squash(input=t, dimensions=few, summary=x, measures=(spread='std_dev(x)'));"""

pytestmark = pytest.mark.parametrize("platform", PLATFORMS)


def carried_on(hosts):
    """The first host makes the database. Each adds a round, and then answers the questions."""
    answers = []
    with tempfile.TemporaryDirectory() as folder:
        for turn, host in enumerate(hosts):
            with closing(Connection(host, f"{folder}/shop.db")) as db:
                sqltest.run_sql(db, ROUND if turn else STORED + ROUND)
                answers.append({question: db.execute(question) for question in QUESTIONS})
    return answers


@functools.cache
def carried_on_here():
    answers = carried_on([NATIVE] * len(PLATFORMS))
    assert all(all(turn.values()) for turn in answers)
    assert {row[1:3] for turn in answers for row in turn[QUESTIONS[-2]]} == {(1, None)}, "what is stored must be used"
    return answers


def assert_carried_on_as_here(hosts):
    for host, there, here in zip(hosts, carried_on(hosts), carried_on_here()):
        for question in QUESTIONS:
            assert there[question] == here[question], f"{question}, on {host.command}"


def test_a_database_is_carried_on_by_the_others(platform):
    hosts, first = list(PLATFORMS.values()), list(PLATFORMS).index(platform)
    assert_carried_on_as_here(hosts[first:] + hosts[:first])


def test_a_database_goes_there_and_back(platform):
    """It needs only this platform's build."""
    assert_carried_on_as_here([PLATFORMS[platform], NATIVE, PLATFORMS[platform], NATIVE])


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.db"
    with closing(sqltest.connect([EXTENSION], path)) as db:
        db.executescript(LARGE)
    return path


def test_threads_give_the_digits_that_they_give_here(platform, large):
    question = "SELECT almanac_config('threads', 3); SELECT * FROM modest"
    with closing(Connection(PLATFORMS[platform], large)) as there, closing(sqltest.connect([EXTENSION], large)) as here:
        assert sqltest.run_sql(there, question)[1] == sqltest.run_sql(here, question)[1]


def test_memory_limit_counts_what_is_taken_and_what_is_freed(platform, large):
    with closing(Connection(PLATFORMS[platform], large)) as db:
        db.execute("SELECT almanac_config('memory_limit', 2 << 20)")
        with pytest.raises(sqlite3.Error, match="memory_limit"):
            db.execute("SELECT sum(n) FROM hungry")
        db.execute("SELECT almanac_config('memory_limit', 40 << 20)")
        # One statement, whose parts would not fit together.
        parts = "SELECT (SELECT squash_count_distinct(k || column1) FROM t) FROM (VALUES (1), (2), (3), (4), (5), (6), (7), (8))"
        assert db.execute(parts) == [(ROWS,)] * 8
