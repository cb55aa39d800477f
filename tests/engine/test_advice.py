"""An error that names an option is cured by that option."""

import sqlite3

import pytest

TABLES = """
    CREATE TABLE t(k, x, f, t, day);
    INSERT INTO t VALUES (1, '2', '2024-01-01', '2024-02-15', '2024-01-03'), (1, '3', '2024-03-01', NULL, '2024-03-03');
    CREATE TABLE u(k, n, since, day);
    INSERT INTO u VALUES (1, 5, 1704067200, '2024-01-02');
"""
SPAN = "input=t, from=f, to=t, bounds=closed"


def cell(value, options):
    return f"squash(input=(SELECT 1 AS k, {value} AS x), dimensions=k, summary=x{options})"


def time(value, options):
    return f"temporal_merge(input=(SELECT {value} AS f), from=f{options})"


# A definition with a gap, what its error says, and what that asks to be put in the gap.
CASES = [
    (cell("'1,234.5'", "{}"), "set decimal_mark='.'", ", decimal_mark='.'"),
    (cell("'1.234,5'", "{}"), "set decimal_mark=','", ", decimal_mark=','"),
    (cell("'$5'", "{}"), "set unit_marks=('$')", ", unit_marks=('$')"),
    (cell("'5 USD'", "{}"), "unit_marks=('USD')", ", unit_marks=('USD')"),
    (cell("'1 of 2'", "{}"), "list it in missing_values", ", missing_values='1 of 2'"),
    (cell("'#DIV/0!'", "{}"), "list it in missing_values", ", missing_values='#DIV/0!'"),
    (time("'03/04/2024'", "{}"), "date_order=mdy", ", date_order=mdy"),
    (time("'13/04/2024'", ", checks=strict{}"), "set date_order=dmy", ", date_order=dmy"),
    (time("'5 Jan 24'", "{}"), "first_year=1950", ", first_year=1950"),
    (time("'24|01|05'", ", time_pattern='%y|%m|%d'{}"), "set first_year=1950", ", first_year=1950"),
    (time("'2024|01|05'", "{}"), "time_pattern", ", time_pattern='%Y|%m|%d'"),
    (time("'2024-01-05 14:30 EST'", "{}"), "input_time_zone", ", input_time_zone='America/New_York'"),
    (time("'open'", "{}"), "list it in missing_values", ", missing_values=open"),
    (time("1704465000", "{}"), "set time_format to unixepoch", ", time_format=unixepoch"),
    ("temporal_merge(input=t, from=f, to=t{})", "add bounds=closed", ", bounds=closed"),
    ("temporal_merge(input=t{})", "from=..., to=... and bounds=...", ", from=f, to=t, bounds=half_open"),
    (f"temporal_split({SPAN}, unit=month{{}})", "until=...", ", until='2024-06'"),
    (f"temporal_squash({SPAN}, unit=month, summary=x{{}})", "until=...", ", until='2024-06'"),
    ("temporal_join(input=(table=t, key_date=day), input=(table=u, from=day{}))", "on=()", ", on=()"),
    ("temporal_join(input=(table=t, key_date=day), input=(table=u, from=day{}))", "on=id", ", on=k"),
    ("asof_join(input=(table=t, time=day){})", "input=(table=..., time=...)", ", input=(table=u, time=day, on=k)"),
    ("squash(input=t, dimensions=k, summary=x, where='x > :least'{})", "parameters=(least=", ", parameters=(least=1)"),
    ("squash(input=t, dimensions=k, summary=x, parameters=(K{}=1))", "give the parameter another name", "ey"),
    (f"temporal_squash({SPAN}, summary=x, parameters=(valid_on{{}}=1))", "give the parameter another name", "e"),
    ("squash(dimensions=k{})", "add input=...", ", input=t"),
    (
        "conditional_lookup(input=t, field=(name=n, lookup=(table=u, column=n, on=k, valid_on=day{})))",
        "from=..., to=... and bounds=...",
        ", from=day",
    ),
]


def rows_of(db, definition):
    db.executescript(f"DROP TABLE IF EXISTS op; CREATE VIRTUAL TABLE op USING {definition}")
    return db.execute("SELECT * FROM op").fetchall()


@pytest.mark.parametrize(("definition", "advice", "remedy"), CASES, ids=[f"{i} {c[1]}" for i, c in enumerate(CASES)])
def test_following_the_advice_cures_the_error(db, definition, advice, remedy):
    db.executescript(TABLES)
    with pytest.raises(sqlite3.OperationalError) as refusal:
        rows_of(db, definition.format(""))
    assert advice in str(refusal.value)
    assert rows_of(db, definition.format(remedy))
