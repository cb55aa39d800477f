"""Each way out that an error or a warning of a report offers does lead out."""

import sqlite3

import pytest

TABLES = """
    CREATE TABLE s(g, t, x, fe);
    INSERT INTO s VALUES ('a', '2023-03-05', 1, 6), ('a', '2024-03-05', 2, 6);
    CREATE TABLE m(t, x);
    INSERT INTO m VALUES ('2024-02', 29), ('2024-03', 31);
    CREATE TABLE books(fy, fp, opens, closes);
    INSERT INTO books VALUES (2023, 1, '2020-01-01', '2023-12-31'), (2024, 1, '2024-01-01', '2024-12-31');
"""
BOOKS = "calendar=(table=books, year=fy, period=fp, from=opens, to=closes)"
WEEKS = "calendar=(weeks='4-4-5', year_end='last saturday of 12')"
MONTHS_AS_PLAN = "input=(table=m, plan=true), start=2024-02, end=2024-03"
SWING = "(SELECT t, {} AS x FROM (SELECT t, iif(x = 1, -9e18, 9e18) AS x FROM s))"


def report(options):
    return f"timeseries(time=t, summary=x, {options})"


def sales(options):
    return report(f"input=s, {options}")


def timed(value, options):
    return report(f"input=(SELECT {value} AS t, 1 AS x), {options}")


def custom(fields):
    return sales(f"custom_period_types=({fields})")


def wide(options):
    return sales(f"period_types=({', '.join(f'R{n}' for n in range(2, 70))}), {options}")


# A definition with a gap, what its error says, what fills the gap at first, and each filling that the error asks for.
CASES = [
    ("timeseries(input=s, summary=x{})", "add time=...", "", [", time=t"]),
    ("timeseries(input=s, time=t{})", "add summary=..., dimcounts=...", "", [", summary=x", ", dimcounts=x"]),
    (sales("period_types={}"), "from 2 to 100000, or PERIOD", "R1", ["R2", "R100000", "PERIOD"]),
    (sales("period_types={}"), "use PERIOD or SPLY, or a finer unit", "WTD", ["PERIOD", "SPLY", "WTD, unit=day"]),
    (sales("period_types={}"), "give it once", "(YTD, YTD)", ["YTD"]),
    (sales("period_types=(YTD, LYTD), compare={}"), "write compare=((YTD, LYTD))", "YTD", ["((YTD, LYTD))"]),
    (sales("compare=((YTD, LYTD)), period_types={}"), "add it to period_types", "YTD", ["(YTD, LYTD)"]),
    (
        report(f"input={SWING.format('CAST(x AS {})')}, period_types=(YTD, LYTD), compare=((YTD, LYTD))"),
        "cast the column to REAL",
        "INTEGER",
        ["REAL"],
    ),
    (wide("keep_blank_rows={}"), "use true or false", "selected", ["true", "false"]),
    (
        sales("fiscal_end=6, {}"),
        "use FYTD, FLYTD or FLY, fiscal=true in a custom type, or unit=fiscal_period",
        "period_types=YTD",
        [
            "period_types=(YTD, FYTD)",
            "period_types=FLYTD",
            "period_types=FLY",
            "custom_period_types=(type=ytd, name=A, fiscal=true)",
            "period_types=YTD, unit=fiscal_period",
        ],
    ),
    (
        sales("fiscal_end_column=fe, {}"),
        "use FYTD, FLYTD or FLY, or fiscal=true in a custom type",
        "period_types=YTD",
        ["period_types=FYTD", "custom_period_types=(type=ytd, name=A, fiscal=true)"],
    ),
    (
        sales("period_types=FYTD, {}"),
        "use fiscal_end, or another unit",
        "unit=fiscal_period, fiscal_end_column=fe",
        ["unit=fiscal_period, fiscal_end=6", "unit=month, fiscal_end_column=fe"],
    ),
    (
        custom("name=A, start_offset=0, type={}"),
        "remove it, or use type=ytd or type=year",
        "month_range, fiscal=true",
        ["month_range", "ytd, fiscal=true", "year, fiscal=true"],
    ),
    (custom("name=A, type=ytd, fiscal_end=6{}"), "remove it", ", fiscal=false", [""]),
    (custom("type=ytd, names={}"), "give one", "()", ["A"]),
    (custom("type=ytd, names=(A, B, C), delta={}"), "use a smaller delta", "60000", ["12"]),
    (sales("{}"), "swap them", "start=2024-03, end=2023-03", ["start=2023-03, end=2024-03"]),
    (sales("start={}"), "such as last-11", "last-a", ["last-11"]),
    (sales("end={}"), "write one of those, as in 2024-03-05", "soon", ["2024-03-05", "first", "last"]),
    (sales("end={}"), "write it as 2024-03 or as a date", "2024-03+1", ["2024-03", "2024-03-05"]),
    (sales("as_of={}"), "write one of those, as in 2024-03-05", "2024", ["2024-03-05", "last", "today"]),
    (sales("end='05/03/2024'{}"), "date_order=dmy", "", [", date_order=dmy"]),
    (
        sales("end=2024-12, {}"),
        "set start and end closer together, or use a longer unit",
        "start=1700, unit=day",
        ["start=2023, unit=day", "start=1700, unit=week"],
    ),
    (sales("input_covers=(last=2024-03-05, first={})"), "such as 2024-03-05", "soon", ["2024-03-05"]),
    (sales("input_covers=({})"), "swap them", "first=2024-03-05, last=2024-03-01", ["first=2024-03-01, last=2024-03-05"]),
    (sales("input={}"), "input=(table=..., as=...)", "s", ["(table=s, as=again)"]),
    (
        sales("dimensions=g, input={}"),
        "add subtotals=rollup, or that column",
        "m",
        ["m, subtotals=rollup", "(SELECT *, 'a' AS g FROM m)"],
    ),
    (report("input=(table=m, plan=true){}"), "give periods as start and end", "", [", start=2024-02, end=2024-03"]),
    (
        report(f"input=(table=m, plan=true), unit=fiscal_period, {BOOKS}{{}}"),
        "give periods as start and end",
        "",
        [", start=2024-P01, end=2024-P01"],
    ),
    (report(f"{MONTHS_AS_PLAN}, measures=(y='{{}}')"), "use sum", "sum_once(x, t)", ["sum(x)"]),
    (
        report("{}"),
        "give days, report by month, or spread it over its days with input=(table=..., plan=true), and start and end",
        "input=m, unit=week",
        ["input=s, unit=week", "input=m, unit=month", f"{MONTHS_AS_PLAN}, unit=week"],
    ),
    (
        report("{}"),
        "leave out the period types that begin or end within one",
        f"input=m, period_types=(YTD, FYTD), {WEEKS}",
        ["input=m, period_types=YTD", f"{MONTHS_AS_PLAN}, period_types=(YTD, FYTD), {WEEKS}"],
    ),
    (timed("'2024-Q3'", "unit=year{}"), "say which with input_unit", "", [", input_unit=quarter"]),
    (
        timed("2024007", "unit=fiscal_period{}"),
        "set input_unit=fiscal_period if it names one, or time_pattern='%Y%j'",
        "",
        [", input_unit=fiscal_period", ", time_pattern='%Y%j'"],
    ),
    (timed("2460375.5", "unit=fiscal_period{}"), "julianday", "", [", time_format=julianday"]),
    (timed("45356", "input_unit=month{}"), "set time_format", "", [", time_format=excel"]),
    (
        report(f"input=(table=(SELECT {{}} AS t, 1 AS x), plan=true), unit=fiscal_period, end=2023-P01, {BOOKS}"),
        "give rows for shorter periods",
        "'2023-P01'",
        ["'2023-01'"],
    ),
    (
        report("input=(SELECT t, x, {} AS fe FROM s), fiscal_end_column=fe, period_types=FYTD"),
        "takes 1 to 12",
        "13",
        ["12"],
    ),
    (sales("{}"), "do without that, or leave out store", "where='t < date()', store=true", ["store=true", "where='t < date()'"]),
    ("squash(input=s, dimensions=g, {})", "give one of them", "adjacent=true, store=true", ["adjacent=true", "store=true"]),
]  # fmt: skip


def rows_of(db, definition):
    db.executescript(f"DROP TABLE IF EXISTS op; CREATE VIRTUAL TABLE op USING {definition}")
    return db.execute("SELECT * FROM op").fetchall()


def refusal_of(work, *arguments):
    with pytest.raises(sqlite3.OperationalError) as refusal:
        work(*arguments)
    return str(refusal.value)


@pytest.mark.parametrize(
    ("definition", "advice", "fault", "remedies"), CASES, ids=[f"{i} {case[1][:30]}" for i, case in enumerate(CASES)]
)
def test_following_the_advice_cures_the_error(db, definition, advice, fault, remedies):
    db.executescript(TABLES)
    assert advice in refusal_of(rows_of, db, definition.format(fault))
    for remedy in remedies:
        assert rows_of(db, definition.format(remedy)), remedy


@pytest.mark.parametrize(
    ("statement", "advice", "remedy"),
    [
        ("SELECT almanac_refresh('plain')", "with store=true", "SELECT almanac_refresh('op')"),
        ("SELECT almanac_refresh('op', 'all')", "write 'rebuild'", "SELECT almanac_refresh('op', 'rebuild')"),
        ("SELECT almanac_refresh(NULL)", "or no argument", "SELECT almanac_refresh()"),
        ("DELETE FROM op", "change its input instead", "DELETE FROM s RETURNING x"),
        (
            "SELECT * FROM timeseries('s', 1)",
            "'time=day, summary=amount'",
            "SELECT * FROM timeseries('(SELECT t AS day, x AS amount FROM s)', 'time=day, summary=amount')",
        ),
    ],
)
def test_the_statement_that_is_advised_works(db, statement, advice, remedy):
    db.executescript(f"{TABLES}; CREATE VIRTUAL TABLE plain USING {sales('store=false')}")
    rows_of(db, sales("store=true"))
    assert advice in refusal_of(db.execute, statement)
    assert db.execute(remedy).fetchall()


def warnings_of(db):
    return " ".join(message for (message,) in db.execute("SELECT message FROM almanac_warnings"))


def test_a_plan_cures_a_partial_period(db):
    db.executescript(TABLES)
    assert rows_of(db, report("input=m, period_types=MTD, as_of=2024-03-10")) == [("2024-02", 29), ("2024-03", 31)]
    assert "input=(table=..., plan=true), and start and end" in warnings_of(db)
    assert rows_of(db, report(f"{MONTHS_AS_PLAN}, period_types=MTD, as_of=2024-03-10"))[1] == ("2024-03", 10)
    assert not warnings_of(db)


@pytest.mark.parametrize("condition", ["period >= '2024-03'", "period_start >= '2024-03-01'"])
def test_a_name_or_a_bound_cures_a_period_as_a_date(db, condition):
    db.executescript(TABLES)
    rows_of(db, sales("period_bounds=true"))
    assert not db.execute("SELECT period FROM op WHERE period >= '2024-03-01'").fetchall()
    assert "a period's name, or with period_start under period_bounds=true" in warnings_of(db)
    assert db.execute(f"SELECT period FROM op WHERE {condition}").fetchall() == [("2024-03",)]
    assert not warnings_of(db)
