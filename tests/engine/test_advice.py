"""An error that names an option is cured by that option, and the result is then right."""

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


def joined(fields):
    return f"temporal_join(input=(table=t, key_date=day), input=(table=u, from=day{fields}))"


OVERLAPPING = (
    "(SELECT 1 AS k, column1 AS n, '2024-01-01' AS f, column2 AS t FROM (VALUES (10, '2024-01-03'), (20, NULL)))"
)
WITH_TOTAL = (
    "input=(SELECT * FROM t WHERE t NOT NULL UNION ALL SELECT 'Total', 2, '', '', ''), from=f, to=t, bounds=closed"
)
FROM = "valid_from"

# A definition with a gap, what its error says, what that asks to be put in the gap, and then a column and its values.
CASES = [
    (cell("'1,234.5'", "{}"), "set decimal_mark='.'", ", decimal_mark='.'", "x", [1234.5]),
    (cell("'1.234,5'", "{}"), "set decimal_mark=','", ", decimal_mark=','", "x", [1234.5]),
    (cell("'$5'", "{}"), "set unit_marks=('$')", ", unit_marks=('$')", "x", [5]),
    (cell("'5 USD'", "{}"), "unit_marks=('USD')", ", unit_marks=('USD')", "x", [5]),
    (cell("'1 of 2'", "{}"), "list it in missing_values", ", missing_values='1 of 2'", "x", [None]),
    (cell("'#DIV/0!'", "{}"), "list it in missing_values", ", missing_values='#DIV/0!'", "x", [None]),
    (time("'03/04/2024'", "{}"), "date_order=mdy", ", date_order=mdy", FROM, ["2024-03-04"]),
    (time("'13/04/2024'", ", checks=strict{}"), "set date_order=dmy", ", date_order=dmy", FROM, ["2024-04-13"]),
    (time("'5 Jan 24'", "{}"), "first_year=1950", ", first_year=1950", FROM, ["2024-01-05"]),
    (time("'24|01|05'", ", time_pattern='%y|%m|%d'{}"), "first_year=1950", ", first_year=1950", FROM, ["2024-01-05"]),
    (time("'2024|01|05'", "{}"), "time_pattern", ", time_pattern='%Y|%m|%d'", FROM, ["2024-01-05"]),
    (
        time("'2024-01-05 14:30 EST'", "{}"),
        "input_time_zone",
        ", input_time_zone='America/New_York'",
        FROM,
        ["2024-01-05 19:30:00"],
    ),
    (time("'open'", "{}"), "list it in missing_values", ", missing_values=open", FROM, [None]),
    (time("1704465000", "{}"), "set time_format to unixepoch", ", time_format=unixepoch", FROM, [1704465000]),
    (
        "temporal_merge(input=t, from=f, to=t{})",
        "add bounds=closed",
        ", bounds=closed",
        "valid_to",
        ["2024-02-15", None],
    ),
    (
        "temporal_merge(input=t{})",
        "from=..., to=... and bounds=...",
        ", from=f, to=t, bounds=half_open",
        "valid_to",
        ["2024-02-15", None],
    ),
    (f"temporal_split({SPAN}, unit=quarter{{}})", "until=...", ", until='2024-06'", "share", [1, 31 / 122, 91 / 122]),
    (f"temporal_squash({SPAN}, unit=month, summary=x{{}})", "until=...", ", until='2024-04'", "x", [2, 2, 3, 3]),
    (
        f"temporal_squash({WITH_TOTAL}, unit=month, summary=x{{}})",
        "leave it out with `where`",
        ", where='length(f)'",
        "x",
        [2, 2],
    ),
    (joined("{}"), "on=()", ", on=()", "n", [5, 5]),
    (joined("{}"), "on=id", ", on=k", "n", [5, 5]),
    (
        f"temporal_join(input=(table=t, key_date=day), input=(table={OVERLAPPING}, from=f, to=t, on=k{{}}), bounds=closed)",
        "check the bounds",
        ", bounds=half_open",
        "n",
        [20, 20],
    ),
    (
        "asof_join(input=(table=t, time=day){})",
        "input=(table=..., time=...)",
        ", input=(table=u, time=day, on=k)",
        "n",
        [5, 5],
    ),
    (
        "squash(input=t, dimensions=k, summary=x, where='x > :least'{})",
        "parameters=(least=",
        ", parameters=(least=2)",
        "x",
        [3],
    ),
    ("squash(input=t, dimensions=k, summary=x, parameters=(K{}=1))", "give the parameter another name", "ey", "x", [5]),
    (
        f"temporal_squash({SPAN}, summary=x, parameters=(valid_on{{}}=1))",
        "give the parameter another name",
        "e",
        "x",
        [2, 3],
    ),
    ("squash(dimensions=k{})", "add input=...", ", input=t", "k", [1]),
    (
        "conditional_lookup(input=t, field=(name=n, lookup=(table=u, column=n, on=k, valid_on=day{})))",
        "from=..., to=... and bounds=...",
        ", from=day",
        "n",
        [5, 5],
    ),
]


def values_of(db, definition, column):
    db.executescript(f"DROP TABLE IF EXISTS op; CREATE VIRTUAL TABLE op USING {definition}")
    return [value for (value,) in db.execute(f"SELECT {column} FROM op")]


@pytest.mark.parametrize("case", CASES, ids=[f"{i} {c[1]}" for i, c in enumerate(CASES)])
def test_following_the_advice_gives_the_right_values(db, case):
    definition, advice, remedy, column, expected = case
    db.executescript(TABLES)
    with pytest.raises(sqlite3.OperationalError) as refusal:
        values_of(db, definition.format(""), column)
    assert advice in str(refusal.value)
    assert values_of(db, definition.format(remedy), column) == expected


@pytest.mark.parametrize(
    ("refused", "advice", "mended"),
    [
        ("x, n", "almanac_number(x, options) and set unit_marks=('$')", "almanac_number(x, 'unit_marks=''$'''), n"),
        ("n, day", "date_order=mdy, in a call of almanac_time", "n, almanac_time(day, 'date_order=mdy')"),
    ],
)
def test_a_sparkline_is_given_options_through_a_function(db, refused, advice, mended):
    db.execute(
        "CREATE TABLE t AS SELECT '$20' AS x, '03/04/2024' AS day, 2 AS n UNION ALL SELECT '$3', '02/05/2024', 1"
    )
    with pytest.raises(sqlite3.OperationalError) as refusal:
        db.execute(f"SELECT almanac_sparkline({refused}) FROM t")
    assert advice in str(refusal.value)
    assert db.execute(f"SELECT almanac_sparkline({mended}) FROM t").fetchall() == [("\u2581\u2588",)]
