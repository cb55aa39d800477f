"""timeseries refuses to compare under an application's collation, and only then."""

import sqlite3

import pytest


@pytest.fixture(params=["folded", "(SELECT * FROM folded)"])
def values_of(db, request):
    db.create_collation("fold", lambda a, b: (a.casefold() > b.casefold()) - (a.casefold() < b.casefold()))
    db.executescript("""
        CREATE TABLE folded(day TEXT COLLATE fold, name TEXT COLLATE fold, x);
        CREATE INDEX by_day ON folded(day);
        INSERT INTO folded VALUES ('2024-01-01', 'É', 1), ('2024-01-02', 'é', 2);
    """)
    query = "SELECT value FROM timeseries(?, ?)"
    return lambda options: db.execute(query, (request.param, f"time=day, {options}")).fetchall()


@pytest.mark.parametrize(
    "options",
    [
        "dimcounts=name",
        "dimensions=name, summary=x",
        "first_columns=x, order_by=name",
        "summary=x, where='name = day'",
        "measures=(m='count(DISTINCT name)')",
        "measures=(m='count_new(name)')",
        "measures=(m='closing(x, name)')",
        "measures=(m='sum_once(x, name)')",
        "measures=(m='max(name)')",
        "measures=(m='max_by(x, name)')",
    ],
)
def test_a_comparison_is_refused(values_of, options):
    with pytest.raises(sqlite3.Error, match="name has the collation fold"):
        values_of(options)


def test_a_column_that_is_not_compared_by_it_passes(values_of):
    assert values_of("last_columns=name, measures=(m='count(name)')") == [("é",), (2,)]
