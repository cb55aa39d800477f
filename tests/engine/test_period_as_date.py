"""A bound date that is compared with a period is an error on every run of a prepared statement, and only then."""

import sqlite3

import pytest


def test_a_statement_that_ran_before_is_checked_again(db):
    db.executescript("""CREATE TABLE sale(day, x);
        INSERT INTO sale VALUES ('2024-01-06', 1), ('2024-02-06', 10);
        CREATE VIRTUAL TABLE monthly USING timeseries(input=sale, time=day, summary=x)""")
    query = "SELECT period FROM monthly WHERE NOT period < ?"
    for _ in range(2):
        assert db.execute(query, ["2024-02"]).fetchall() == [("2024-02",)]
        with pytest.raises(sqlite3.OperationalError, match="period_start"):
            db.execute(query, ["2024-02-01"]).fetchall()
