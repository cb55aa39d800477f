"""Rows that another thread computes ahead come as they would on one: with the same warnings, and errors in their place."""

import sqlite3

import pytest

SPAN = "from=since, to=until"
DEFINITIONS = [
    f"temporal_join(time_format=number, bounds=closed, input=(table=t, {SPAN}), input=(table=t, as=u, {SPAN}, on=k))",
    f"temporal_join(time_format=number, bounds=closed, checks=lenient, input=(table=t, key_date=until), input=(table=t, as=u, {SPAN}, on=k))",
    "temporal_join(time_format=number, bounds=closed, input=(table=t, key_date=until), input=(table=t, as=u, from=since, to=since, on=k, join=left))",
    "conditional_lookup(input=t, field=(name=f, lookup=(table=t, column=name, on=(k = k, since < since))))",
    "conditional_lookup(input=t, field=(name=f, type=integer, lookup=(table=t, column=name, on=(k = k))))",
    # The sum overflows from about the middle on.
    "conditional_lookup(input=t, field=(name=f, lookup=(table=t, column=big, operator=sum, on=(since < since))))",
]


def outcome(db, threads, most):
    db.execute("SELECT almanac_config('threads', ?), almanac_config('batch_rows', 4)", (threads,))
    rows = []
    db.create_function("seen", -1, lambda *row: rows.append(row))
    columns = ", ".join(f'"{name}"' for _, name, *_ in db.execute("PRAGMA table_info(op)"))
    try:
        db.execute(f"SELECT seen({columns}) FROM op LIMIT {most}").fetchall()
    except sqlite3.OperationalError as error:
        rows.append(str(error))
    return rows, db.execute("SELECT * FROM almanac_warnings").fetchall()


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_two_threads_give_what_one_gives(db, definition):
    db.executescript(f"""
        CREATE TABLE t AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
          SELECT i % 10 AS k, iif(i % 3, 'name', i) AS name, i AS since, i + 30 AS until, {2**63 // 101} AS big FROM n;
        CREATE VIRTUAL TABLE op USING {definition}""")
    for most in (-1, 50):
        alone = outcome(db, 1, most)
        assert len(alone[0]) >= 50
        assert outcome(db, 2, most) == alone
