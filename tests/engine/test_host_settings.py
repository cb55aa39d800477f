"""An application's collations and pragmas change no result unnoticed."""

import sqlite3

import pytest

SPAN = "from=since, to=until, bounds=closed"
# Each compares the column `name` of {t}.
COMPARING = [
    "squash(input={t}, dimensions=name)",
    "squash(input={t}, dimensions=name, adjacent=true, autosort=true)",
    "squash(input={t}, dimensions=k, dimcounts=name)",
    "squash(input={t}, dimensions=k, other_columns=name)",
    "squash(input={t}, dimensions=k, first_columns=x, order_by=name)",
    "timeseries(input={t}, input_period_column=since, dimensions=name, summary=x)",
    "timeseries(input={t}, input_period_column=since, dimcounts=name)",
    f"temporal_squash(input={{t}}, dimensions=k, {SPAN}, dimcounts=name)",
    f"temporal_squash(input={{t}}, dimensions=name, {SPAN}, summary=x)",
    f"temporal_merge(input={{t}}, dimensions=name, {SPAN})",
    f"temporal_check(input={{t}}, dimensions=name, {SPAN})",
    f"temporal_join(input=(table={{t}}, as=a, {SPAN}), input=(table={{t}}, as=b, {SPAN}, on=name))",
    "asof_join(input=(table={t}, as=a, time=since), input=(table={t}, as=b, time=since, on=name))",
    "conditional_lookup(input={t}, field=(name=f, lookup=(table={t}, column=x, on=name)))",
    "conditional_lookup(input={t}, field=(name=f, lookup=(table={t}, column=x, on=(name < name))))",
    "conditional_lookup(input={t}, field=(name=f, lookup=(table={t}, column=x, on=k, order_by=name)))",
    "conditional_lookup(input={t}, field=(name=f, lookup=(table={t}, column=name, on=k, operator=max)))",
    "history(input={t}, business_key=name, type2=(k, x, since, until))",
    "derive_series(input={t}, time_column=since, value_column=x, dimensions=name, frequency=dd, value='sum(?)')",
]
OTHERS = "k, x, since, until"
INPUTS = [
    "people",
    "shown",
    f"(SELECT name COLLATE folded AS name, {OTHERS} FROM plain)",
    "(SELECT * FROM people UNION ALL SELECT * FROM people WHERE 0)",
]


def folded(a, b):
    return (a.casefold() > b.casefold()) - (a.casefold() < b.casefold())


def make_people(db):
    db.create_collation("folded", folded)
    db.executescript(f"""
        CREATE TABLE people(name TEXT COLLATE folded, {OTHERS});
        INSERT INTO people VALUES ('Émile', 1, 1, '2024-01-01', '2024-01-05'), ('émile', 1, 2, '2024-01-02', '2024-01-09');
        CREATE VIEW shown AS SELECT * FROM people;
        CREATE TABLE plain AS SELECT * FROM people""")


def make_and_read(db, definition):
    run = {"history": "SELECT history_load('op')", "derive_series": "SELECT derive_series('op')"}
    db.executescript(f"CREATE VIRTUAL TABLE op USING {definition}; {run.get(definition.partition('(')[0], '')}")
    return db.execute("SELECT * FROM op").fetchall()


@pytest.mark.parametrize("source", INPUTS)
@pytest.mark.parametrize("definition", COMPARING)
def test_an_applications_collation_is_refused(db, definition, source):
    make_people(db)
    with pytest.raises(sqlite3.OperationalError, match="name has the collation folded"):
        make_and_read(db, definition.format(t=source))


@pytest.mark.parametrize("definition", COMPARING)
def test_the_advice_works(db, definition):
    make_people(db)
    make_and_read(db, definition.format(t=f"(SELECT name COLLATE BINARY AS name, {OTHERS} FROM people)"))


@pytest.mark.parametrize("source", INPUTS)
def test_a_function_refuses_it(db, source):
    make_people(db)
    with pytest.raises(sqlite3.OperationalError, match="name has the collation folded"):
        db.execute("SELECT * FROM timeseries(?, 'input_period_column=since, dimcounts=name')", [source]).fetchall()


def test_built_in_collations_are_told_apart_beside_it(db):
    make_people(db)
    source = (
        "(SELECT column1 COLLATE NOCASE AS a, column1 COLLATE RTRIM AS b FROM (VALUES ('x'), ('X'), ('x '), ('x  ')))"
    )
    assert make_and_read(db, f"squash(input={source}, dimensions=(), dimcounts=(a, b))") == [(3, 2)]


def test_a_column_that_passes_through_keeps_it(connect, tmp_path):
    db = connect(tmp_path / "people.db")
    make_people(db)
    make_and_read(db, "conditional_lookup(input=people, field=(name=f, lookup=(table=plain, column=k, on=x)))")
    assert db.execute("SELECT count(*) FROM op WHERE name = 'ÉMILE'").fetchall() == [(2,)]
    with pytest.raises(sqlite3.OperationalError, match="name has the collation folded"):
        db.executescript("CREATE VIRTUAL TABLE over USING squash(input=op, dimensions=name); SELECT * FROM over")
    db.close()
    connect(tmp_path / "people.db").execute("DROP TABLE op")


@pytest.mark.parametrize(("source", "short"), [("plain", "ON"), ("(SELECT * FROM plain)", "ON"), ("plain", "OFF")])
@pytest.mark.parametrize("definition", COMPARING)
def test_full_column_names(connect, definition, source, short):
    usual, full = connect(), connect()
    for db in (usual, full):
        make_people(db)
    full.executescript(f"PRAGMA full_column_names = ON; PRAGMA short_column_names = {short}")
    rows = [make_and_read(db, definition.format(t=source)) for db in (usual, full)]
    # A load is timed by the clock.
    assert rows[0] == rows[1] or (definition.startswith("history") and len(rows[0]) == len(rows[1]))
    call = "SELECT value FROM timeseries(?, 'input_period_column=since, summary=x')"
    assert full.execute(call, [source]).fetchall() == [(3,)]


@pytest.mark.parametrize("parameter", [":least", "?", "?1", "@least", "$least"])
@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM timeseries('(SELECT * FROM plain WHERE x > {})', 'input_period_column=since, summary=x')",
        "CREATE VIRTUAL TABLE op USING squash(input=(SELECT * FROM plain WHERE x > {}), dimensions=k)",
        "CREATE VIRTUAL TABLE op USING temporal_join(input=(table=plain, where='x > (SELECT {})'))",
        "CREATE VIRTUAL TABLE op USING conditional_lookup(input=plain,"
        " field=(name=f, lookup=(table=plain, column=x, on=k, when='x > (SELECT {})')))",
    ],
)
def test_a_parameter_in_a_string_is_an_error(db, statement, parameter):
    make_people(db)
    with pytest.raises(sqlite3.OperationalError, match="parameter"):
        db.execute(statement.format(parameter)).fetchall()
