"""Each way out that an error or a warning of a report offers does lead out, and to the right number."""

import sqlite3

import pytest

TABLES = """
    CREATE TABLE s(g, t, x, fe);
    INSERT INTO s VALUES ('a', '2023-03-05', 1, 6), ('a', '2023-09-05', 4, 6), ('a', '2024-03-05', 2, 6);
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


def planned(times, options):
    """A plan with 366 for each of the times, which the gap says more of."""
    rows = ", ".join(f"('{time}')" for time in times)
    return report(f"input=(table=(SELECT column1 AS t, 366 AS x FROM (VALUES {rows})), plan=true{{}}), {options}")


def booked(rows, fields=""):
    """Fiscal periods that hold the sales of September and March, between them."""
    table = f"(SELECT column1 AS fy, column2 AS fp, column3 AS opens, column4 AS closes, * FROM (VALUES {rows}))"
    calendar = f"calendar=(table={table}, year=fy, period=fp, from=opens, to=closes{fields})"
    return sales(f"where='x > 1', unit=fiscal_period, period_types=(PERIOD, FYTD), {calendar}")


def second_period(row):
    return booked(f"(2024, 1, '2023-07-01', '2023-12-31'), {row}")


def squashed(options):
    return f"squash(input=s, {options})"


def custom(fields):
    return sales(f"custom_period_types=({fields})")


def wide(options):
    return sales(f"period_types=({', '.join(f'R{n}' for n in range(2, 70))}), {options}")


SECOND = "(2024, 2, '2024-01-01', '2024-06-30')"
BOOKED = {SECOND: (2, 6)}
# A definition with a gap, what its error says, what fills the gap at first, and each filling that the error asks for,
# with the last values of the last row that it then gives.
CASES = [
    ("timeseries(input=s, summary=x{})", "add time=...", "", {", time=t": (2,)}),
    ("timeseries(input=s, time=t{})", "add summary=..., dimcounts=...", "", {", summary=x": (2,), ", dimcounts=x": (1,)}),
    (sales("period_types={}"), "from 2 to 100000, or PERIOD", "R1", {"R2": (2,), "R100000": (7,), "PERIOD": (2,)}),
    (sales("period_types={}"), "use PERIOD or SPLY, or a finer unit", "WTD", {"PERIOD": (2,), "SPLY": (1,), "WTD, unit=day": (2,)}),
    (sales("period_types={}"), "give it once", "(YTD, YTD)", {"YTD": (2,)}),
    (sales("period_types=(YTD, LYTD), compare={}"), "write compare=((YTD, LYTD))", "YTD", {"((YTD, LYTD))": (2, 1, 1, 100)}),
    (sales("compare=((YTD, LYTD)), period_types={}"), "add it to period_types", "YTD", {"(YTD, LYTD)": (2, 1, 1, 100)}),
    (
        report(f"input={SWING.format('CAST(x AS {})')}, period_types=(YTD, LYTD), compare=((YTD, LYTD))"),
        "cast the column to REAL",
        "INTEGER",
        {"REAL": (1.8e19, 200)},
    ),
    (wide("keep_blank_rows={}"), "use true or false", "selected", {"true": (7,), "false": (7,)}),
    (
        sales("fiscal_end=6, {}"),
        "use FYTD, FLYTD or FLY, or fiscal=true in a custom type",
        "period_types=YTD",
        {
            "period_types=(YTD, FYTD)": (2, 6),
            "period_types=FLYTD": (1,),
            "period_types=FLY": (1,),
            "custom_period_types=(type=ytd, name=A, fiscal=true)": (6,),
        },
    ),
    (sales("fiscal_end=6, {}"), "use FYTD, FLYTD or FLY, or unit=fiscal_year", "unit=year", {"unit=fiscal_year": ("2024", 6), "period_types=FYTD": (6,)}),
    (sales(WEEKS + "{}"), "or unit=fiscal_period", "", {", unit=fiscal_period": ("2024-P03", 2)}),
    (
        sales("fiscal_end_column=fe, {}"),
        "use FYTD, FLYTD or FLY, or fiscal=true in a custom type",
        "period_types=YTD",
        {"period_types=FYTD": (6,), "custom_period_types=(type=ytd, name=A, fiscal=true)": (6,)},
    ),
    (
        sales("period_types=FYTD, {}"),
        "use fiscal_end, or another unit",
        "unit=fiscal_period, fiscal_end_column=fe",
        {"unit=fiscal_period, fiscal_end=6": (6,), "unit=month, fiscal_end_column=fe": (6,)},
    ),
    (
        sales("period_types=FYTD, {}"),
        "use fiscal_end, or give the input by month",
        "input_unit=fiscal_period, fiscal_end_column=fe",
        {"input_unit=fiscal_period, fiscal_end=6": (6,), "input_unit=month, fiscal_end_column=fe": (6,)},
    ),
    (
        custom("name=A, start_offset=0, type={}"),
        "remove it, or use type=ytd or type=year",
        "month_range, fiscal=true",
        {"month_range": (2,), "ytd, fiscal_end=6": (6,), "year, fiscal_end=6": (6,)},
    ),
    (custom("name=A, type=ytd, fiscal_end=6{}"), "remove it", ", fiscal=false", {"": (6,)}),
    (custom("type=ytd, names={}"), "give one", "()", {"A": (2,)}),
    (custom("type=ytd, names=(A, B, C), delta={}"), "use a smaller delta", "60000", {"12": (2, 1, None)}),
    (sales("{}"), "swap them", "start=2024-03, end=2023-03", {"start=2023-03, end=2024-03": (2,)}),
    (sales("start={}"), "such as last-11", "last-a", {"last-11": (2,)}),
    (sales("end={}"), "write one of those, as in 2024-03-05", "soon", {"2024-03-05": (2,), "first": (1,), "last": (2,)}),
    (sales("end={}"), "write it as 2024-03 or as a date", "2024-03+1", {"2024-03": (2,), "2024-03-05": (2,)}),
    (sales("as_of={}"), "write one of those, as in 2024-03-05", "2024", {"2024-03-05": (2,), "last": (2,), "today": (2,)}),
    (sales("end='05/03/2024'{}"), "date_order=dmy", "", {", date_order=dmy": ("2024-03", 2)}),
    (
        sales("end=2024-12, {}"),
        "set start and end closer together, or use a longer unit",
        "start=1700, unit=day",
        {"start=2023, unit=day": ("2024-03-05", 2), "start=1700, unit=week": ("2024-W10", 2)},
    ),
    (sales("input_covers=(last=2024-03-05, first={})"), "such as 2024-03-05", "soon", {"2024-03-05": (2,)}),
    (sales("input_covers=({})"), "swap them", "first=2024-03-05, last=2024-03-01", {"first=2024-03-01, last=2024-03-05": (2,)}),
    (sales("input={}"), "input=(table=..., as=...)", "s", {"(table=s, as=again)": (2,)}),
    (
        sales("dimensions=g, measures=(y='sum(m.x)'), input=(as=m, table={}"),
        "add subtotals=rollup, or that column",
        "m)",
        {"m), subtotals=rollup": (2, 31, 1), "(SELECT *, 'a' AS g FROM m))": (2, 31)},
    ),
    (report("input=(table=m, plan=true){}"), "give periods as start and end", "", {", start=2024-02, end=2024-03": (31,)}),
    (
        report(f"input=(table=m, plan=true), unit=fiscal_period, {BOOKS}{{}}"),
        "give periods as start and end",
        "",
        {", start=2024-P01, end=2024-P01": (60,)},
    ),
    (report(f"{MONTHS_AS_PLAN}, measures=(y='{{}}')"), "use sum", "sum_once(x, t)", {"sum(x)": (31,)}),
    (
        report("{}"),
        "give days, report by month, or spread it over its days with input=(table=..., plan=true), and start and end",
        "input=m, unit=week",
        {"input=s, unit=week": (2,), "input=m, unit=month": (31,), f"{MONTHS_AS_PLAN}, unit=week": (7,)},
    ),
    (
        report("{}"),
        "leave out the period types that begin or end within one",
        f"input=m, period_types=(YTD, FYTD), {WEEKS}",
        {"input=m, period_types=YTD": (60,), f"{MONTHS_AS_PLAN}, period_types=(YTD, FYTD), {WEEKS}": (60, 60)},
    ),
    (
        report("period_types=MTD, {}"),
        "give the last day of a period as as_of, or spread the rows over their days with input=(table=..., plan=true)",
        "input=m, as_of=2024-03-10",
        {"input=m, as_of=2024-02-29": ("2024-02", 29), f"{MONTHS_AS_PLAN}, as_of=2024-03-10": ("2024-03", 10)},
    ),
    (
        planned(["2024"], "fiscal_end=3, period_types=FYTD, end=2024-03"),
        "input_unit=year or input_unit=fiscal_year",
        "",
        {", input_unit=year": (91,), ", input_unit=fiscal_year": (366,)},
    ),
    (
        planned(["2024-Q1"], "fiscal_end=3, period_types=(YTD, FYTD), end=2024-03"),
        "input_unit=quarter or input_unit=fiscal_quarter",
        "",
        {", input_unit=quarter": (366, 366), ", input_unit=fiscal_quarter": (None, 366)},
    ),
    (
        planned(["2024-03-01", "2024-04-01"], "period_types=MTD, end=2024-04, as_of=2024-04-10"),
        "input_unit=month, or the longer unit that a row covers, or input_unit=day",
        "",
        {", input_unit=month": (122,), ", input_unit=day": (366,)},
    ),
    (
        planned(["2024-01-01", "2024-04-01"], "unit=day, end=2024-04-01, store=true"),
        "or the longer unit that a row covers",
        "",
        {", input_unit=quarter": (366 / 91,)},
    ),
    (timed("'2024-Q3'", "unit=year{}"), "say which with input_unit", "", {", input_unit=quarter": ("2024", 1)}),
    (
        timed("'2018/19'", "unit=fiscal_year{}"),
        "set input_unit=fiscal_year, and the year's last month as fiscal_end",
        "",
        {", input_unit=fiscal_year, fiscal_end=6": ("2019", 1)},
    ),
    (
        report("input=(SELECT '2004-05' AS t, 1 AS x UNION ALL SELECT '2004-06', 2), unit=fiscal_year, fiscal_end=6{}"),
        "if all are months, leave out input_unit",
        ", input_unit=fiscal_year",
        {"": ("2004", 3)},
    ),
    (
        timed("2024007", "unit=fiscal_period{}"),
        "set input_unit=fiscal_period if it names one, or time_pattern='%Y%j'",
        "",
        {", input_unit=fiscal_period": ("2024-P07", 1), ", time_pattern='%Y%j'": ("2024-P01", 1)},
    ),
    (timed("2460375.5", "unit=fiscal_period{}"), "julianday", "", {", time_format=julianday": ("2024-P03", 1)}),
    (timed("45356", "input_unit=month{}"), "set time_format", "", {", time_format=excel": ("2024-03", 1)}),
    (timed("45356", "time_format={}"), "use dates or another format", "number", {"excel": ("2024-03", 1)}),
    (
        report(f"input=(table=(SELECT {{}} AS t, 1 AS x), plan=true), unit=fiscal_period, end=2023-P01, {BOOKS}"),
        "give rows for shorter periods",
        "'2023-P01'",
        {"'2023-01'": (1,)},
    ),
    (report("input=(SELECT t, x, {} AS fe FROM s), fiscal_end_column=fe, period_types=FYTD"), "takes 1 to 12", "13", {"6": (6,)}),
    (
        report("input=(SELECT t, x, iif(x = 4, 12, 6) AS fe FROM s), fiscal_end_column=fe, period_types=FYTD, end=last{}"),
        "correct the input, or group by it too",
        "",
        {", dimensions=fe": (6, "2024-03", 2)},
    ),
    (sales("snapshots=true{}"), "add one of them", "", {", closing_columns=x": (2, 2), ", measures=(y='opening(x)')": (2, 2)}),
    (sales("{}"), "do without that, or leave out store", "where='t < date()', store=true", {"store=true": (2,), "where='t < date()'": (2,)}),
    (sales("unit=week, week_start={}"), "write one such as sunday, or 1 for Monday to 7", "soon", {"sunday": ("2024-W10", 2), "1": ("2024-W10", 2)}),
    (
        sales("unit=fiscal_year, calendar=(weeks='4-4-5', year_end={})"),
        "write 'saturday nearest 01-31' or 'last saturday of 01'",
        "january",
        {"'saturday nearest 01-31'": ("2025", 2), "'last saturday of 01'": ("2025", 2)},
    ),
    (second_period("{}"), "give each period once, with its own last day", "(2024, 2, '2023-12-31', '2024-06-30')", BOOKED),
    (second_period("{}"), "give every day a period", "(2024, 2, '2024-01-02', '2024-06-30')", BOOKED),
    (second_period("{}"), "number years and periods in order of time", "(2024, 1, '2024-01-01', '2024-06-30')", BOOKED),
    (second_period("{}"), "correct its days", "(2024, 2, '2024-06-30', '2024-01-01')", BOOKED),
    (second_period("{}"), "give each period its first and last day", "(2024, 2, '2024-01-01', NULL)", BOOKED),
    (second_period("{}"), "correct it", "(2024, 0, '2024-01-01', '2024-06-30')", BOOKED),
    (second_period("{}"), "add the periods that are missing", "(2024, 2, '2024-01-01', '2024-02-29')", BOOKED),
    (
        booked("(2024, 1, '2023-07-01', '2023-12-31', 2), (2024, 2, '2024-01-01', '2024-06-30', {})", ", quarter=column5"),
        "number the quarters in order of time",
        "1",
        {"3": (2, 6)},
    ),
    (booked("(2024, 1, '01/07/2023', '30/06/2024')", "{}"), "date_order=dmy", "", {", date_order=dmy": (6, 6)}),
    (
        squashed("dimensions=g, summary=x, {}"),
        "give one of them",
        "adjacent=true, store=true",
        {"adjacent=true": (7,), "store=true": (7,)},
    ),
    (squashed("dimensions=g, summary=x, info={}"), "list it once", "(fe, fe)", {"fe": (6, 7)}),
    (squashed("dimensions=g, order_by=(t desc), summary=x{}"), "add one of them", "", {", first_columns=x": (7, 2)}),
    (
        squashed("dimensions=g, measures=(y='sum_once(x, {})')"),
        "give a key that tells them apart",
        "g",
        {"g || t": (7,)},
    ),
    (f"squash(input={SWING.format('CAST(abs(x) AS {})')}, dimensions=(), summary=x)", "cast the column to REAL", "INTEGER", {"REAL": (2.7e19,)}),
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
    for remedy, values in remedies.items():
        assert rows_of(db, definition.format(remedy))[-1][-len(values) :] == values, remedy


OWN_YEAR = "SELECT period_of('2023-09-05', 'fiscal_year', '{}')"


@pytest.mark.parametrize(
    ("statement", "advice", "remedy", "value"),
    [
        ("SELECT almanac_refresh('plain')", "with store=true", "SELECT almanac_refresh('op')", 0),
        ("SELECT almanac_refresh('op', 'all')", "write 'rebuild'", "SELECT almanac_refresh('op', 'rebuild')", 0),
        ("SELECT almanac_refresh(NULL)", "or no argument", "SELECT almanac_refresh()", 0),
        ("DELETE FROM op", "change its input instead", "DELETE FROM s WHERE x = 2 RETURNING x", 2),
        (
            "SELECT * FROM timeseries('s', 1)",
            "'time=day, summary=amount'",
            "SELECT sum(value) FROM timeseries('(SELECT t AS day, x AS amount FROM s)', 'time=day, summary=amount')",
            7,
        ),
        ("SELECT * FROM op WHERE period >= '2024-03-01'", "compare with a period's name", "SELECT `MONTH x` FROM op WHERE period >= '2024-03'", 2),
        (
            "SELECT * FROM op WHERE period >= '2024-03-01'",
            "with period_start under period_bounds=true",
            "SELECT `MONTH x` FROM op WHERE period_start >= '2024-03-01'",
            2,
        ),
        (
            "SELECT * FROM almanac_calendar('2024-01-01')",
            "call almanac_calendar('2024-01-01', '2024-12-31')",
            "SELECT count(*) FROM almanac_calendar('2024-01-01', '2024-12-31')",
            366,
        ),
        (
            "SELECT * FROM almanac_calendar('2024-07-01', '2024-07-01', 6)",
            "write them as 'fiscal_end=6'",
            "SELECT fiscal_year FROM almanac_calendar('2024-07-01', '2024-07-01', 'fiscal_end=6')",
            2025,
        ),
        ("SELECT period_end('Q1', 'quarter')", "write it as 2024-Q3", "SELECT period_end('2024-Q3', 'quarter')", "2024-09-30"),
        ("SELECT period_of('03/04/2024', 'month')", "date_order=dmy", "SELECT period_of('03/04/2024', 'month', 'date_order=dmy')", "2024-04"),
        (OWN_YEAR.format(BOOKS.replace("books", "(SELECT * FROM books)")), "make the query a view", OWN_YEAR.format(BOOKS), "2023"),
    ],
)  # fmt: skip
def test_the_statement_that_is_advised_works(db, statement, advice, remedy, value):
    db.executescript(f"{TABLES}; CREATE VIRTUAL TABLE plain USING {sales('store=false')}")
    rows_of(db, sales("store=true, period_bounds=true"))
    assert advice in refusal_of(lambda: db.execute(statement).fetchall())
    assert db.execute(remedy).fetchall() == [(value,)]


def warnings_of(db):
    return " ".join(message for (message,) in db.execute("SELECT message FROM almanac_warnings"))


@pytest.mark.parametrize(
    ("definition", "advice", "fault", "remedy", "rows"),
    [
        (squashed("summary=x, {}"), "group by it too", "dimensions=g, info=t", "dimensions=(g, t), where='x = 4'", [("a", "2023-09-05", 4)]),
        (
            "squash(input=(SELECT x FROM s UNION ALL SELECT 'n/a'), dimensions=(), summary=x{})",
            "list it in missing_values",
            "",
            ", missing_values='n/a'",
            [(7,)],
        ),
        (report("input=(SELECT * FROM m UNION ALL SELECT {}, 9), end=last"), "give it one", "NULL", "'2024-03'", [("2024-03", 40)]),
    ],
)  # fmt: skip
def test_following_the_advice_cures_the_warning(db, definition, advice, fault, remedy, rows):
    db.executescript(TABLES)
    rows_of(db, definition.format(fault))
    assert advice in warnings_of(db)
    assert rows_of(db, definition.format(remedy)) == rows
    assert not warnings_of(db)
