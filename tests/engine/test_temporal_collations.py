"""The temporal operators and lookups refuse to compare under an application's collation, and only then."""

import sqlite3

import pytest

SPAN = "from=since, to=until, bounds=closed"


def lookup(options):
    return f"conditional_lookup(input=plain, field=(name=found, lookup=(table={{input}}, {options})))"


@pytest.fixture(params=["folded", "(SELECT * FROM folded)"])
def rows_of(db, request):
    db.create_collation("fold", lambda a, b: (a.casefold() > b.casefold()) - (a.casefold() < b.casefold()))
    db.executescript("""
        CREATE TABLE folded(id, name TEXT COLLATE fold, since, until);
        INSERT INTO folded VALUES (1, 'É', '2024-01-01', '2024-01-31'), (1, 'é', '2024-01-01', '2024-01-31');
        CREATE TABLE plain(id, name TEXT, since, until);
        INSERT INTO plain VALUES (1, 'é', '2024-01-01', '2024-01-31');
    """)

    def read(definition):
        db.execute(f"CREATE VIRTUAL TABLE op USING {definition.format(input=request.param)}")
        return db.execute("SELECT * FROM op").fetchall()

    return read


@pytest.mark.parametrize(
    "definition",
    [
        f"temporal_join(input=(table={{input}}, {SPAN}), input=(table=plain, {SPAN}, on=name))",
        f"temporal_join(input=(table=plain, {SPAN}), input=(table={{input}}, {SPAN}, on=(name = plain.name)))",
        "asof_join(input=(table={input}, time=since), input=(table=plain, time=since, on=name))",
        "asof_join(input=(table=plain, time=since), input=(table={input}, time=since, on=id, order_by=name))",
        f"temporal_merge(input={{input}}, dimensions=name, {SPAN})",
        f"temporal_check(input={{input}}, dimensions=name, {SPAN})",
        f"temporal_squash(input={{input}}, dimensions=name, {SPAN})",
        f"temporal_squash(input={{input}}, dimcounts=name, {SPAN})",
        f"temporal_squash(input={{input}}, first_columns=id, order_by=name, {SPAN})",
        lookup("column=id, on=name"),
        lookup("column=id, on=(name < name)"),
        lookup("column=id, on=(name <> 'é')"),
        lookup("column=id, on=id, order_by=name"),
        lookup("column=name, on=id, operator=max"),
    ],
)
def test_a_comparison_is_refused(rows_of, definition):
    with pytest.raises(sqlite3.Error, match="name has the collation fold"):
        rows_of(definition)


@pytest.mark.parametrize(
    "definition",
    [
        # As in SQL, the left side's collation counts.
        f"temporal_join(input=(table=plain, {SPAN}), input=(table={{input}}, {SPAN}, on=name))",
        lookup("column=name, on=id"),
        f"temporal_squash(input={{input}}, first_columns=name, {SPAN})",
    ],
)
def test_a_column_that_is_not_compared_by_it_passes(rows_of, definition):
    assert len(rows_of(definition)) == 1
