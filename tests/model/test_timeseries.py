"""timeseries against plain SQL: each cell is one aggregate over the rows between two days."""

import functools
import random
import re
from datetime import date

import pytest
from slow_calendar import CALENDARS, DAY, Stretch, by_months, create_books, days, month_start
from slow_windows import GRAINS, NOTHING, PLAIN, TYPES, cut, output_periods, types_for, window

MEASURES = (
    "summary=x, average_columns=x, min_columns=x, max_columns=x, opening_columns=x, closing_columns=x, dimcounts=c"
)
PLAIN_SQL = """
WITH inside AS (SELECT * FROM sales WHERE t >= ?1 AND substr(t, 1, 10) <= ?2 AND {})
SELECT sum(x), avg(x), min(x), max(x),
       sum(x) FILTER (WHERE t = (SELECT min(t) FROM inside WHERE x NOT NULL)),
       sum(x) FILTER (WHERE t = (SELECT max(t) FROM inside WHERE x NOT NULL)),
       iif(count(*), count(DISTINCT c), NULL)
FROM inside"""
MEASURE_NAMES = ["x", "Average x", "Min x", "Max x", "Opening x", "Closing x", "c Count"]


def load_sales(db, seed, rows=250):
    """Group a is dense around the ends of years and of February; the others have long gaps."""
    rng = random.Random(seed)
    every_day = days(date(2018, 11, 20), date(2025, 3, 10))
    edges = [day for day in every_day if min(abs(day.timetuple().tm_yday - n) for n in (1, 33, 60, 365)) < 4]
    create_books(db)
    db.execute("CREATE TABLE sales(g TEXT, h INTEGER, t TEXT, x, c)")
    db.execute("CREATE INDEX by_time ON sales(t)")
    for _ in range(rows):
        group = rng.choices(["a", "b", None], [20, 2, 1])[0]
        time = f"{rng.choice(rng.choice([edges, every_day]))}{rng.choice(['', '', ' 23:59:59'])}"
        # Quarters add up exactly in any order.
        value = rng.choice([None, rng.randint(-50, 99), rng.randint(-50, 99), rng.randint(-200, 400) / 4])
        row = group, rng.randint(1, 2), time, value, rng.choice([None, *range(12), "p", "q"])
        db.execute("INSERT INTO sales VALUES (?, ?, ?, ?, ?)", row)


def check(db, options, names, outputs, window_of):
    """`outputs` has each period's days by its name; window_of(type, period, group) gives the days to aggregate."""
    db.execute(f"CREATE VIRTUAL TABLE r USING timeseries(input=sales, time=t, dimensions=g, {MEASURES}, {options})")
    columns = ", ".join(f"`{name} {measure}`" for name in names for measure in MEASURE_NAMES)
    found = {row[:2]: row[2:] for row in db.execute(f"SELECT g, period, {columns} FROM r")}
    db.execute("DROP TABLE r")

    @functools.cache
    def cell(group, stretch):
        return db.execute(PLAIN_SQL.format("g IS ?3"), [*map(str, stretch), group]).fetchone()

    for group in ("a", "b", None):
        for label, period in outputs.items():
            cells = [cell(group, window_of(name, period, group)) for name in names]
            row = found.pop((group, label), None)
            assert (row is not None) == any(values[-1] is not None for values in cells), (group, label)
            for i, name in enumerate(names if row else []):
                assert row[7 * i : 7 * i + 7] == cells[i], (group, label, name, window_of(name, period, group))
    assert not found


def check_types(db, calendar, grain, first, last, as_of=None):
    """A type that counts days would have all the others summarised by the day, so those are a report of their own."""
    by_days = [name for name in TYPES if re.search(r"\dD", name)]
    for names in (by_days, [name for name in types_for(grain) if name not in by_days]):
        check_named(db, names, calendar, grain, (first, last), as_of)


def check_named(db, names, calendar, grain, ends, as_of):
    first, last = ends
    outputs = {calendar.name(grain, period.first): period for period in output_periods(calendar, grain, first, last)}
    options = f"{calendar.options}, unit={grain}, start={first}, end={last}"

    def window_of(name, period, _group):
        stretch = window(calendar, grain, name, period)
        return cut(calendar, grain, name, stretch, as_of) if as_of else stretch

    options += f", as_of={as_of}" if as_of else ""
    if "FYTD" not in names:  # a calendar that nothing follows is an error
        names = [*names, "FYTD"]
    check(db, f"{options}, period_types=({', '.join(names)})", names, outputs, window_of)


@pytest.mark.parametrize("name", CALENDARS)
@pytest.mark.parametrize("grain", GRAINS)
def test_every_type(db, name, grain):
    """The ranges hold 29 February, the 53rd weeks, and the same stretches of the years after."""
    load_sales(db, f"{name} {grain}")
    if grain == "day":
        ranges = [(date(year, 1, 28), date(year, 3, 2)) for year in (2024, 2025)]
    elif grain.endswith("week"):
        ranges = [
            (date(2020, 12, 1), date(2021, 1, 20)),
            (date(2023, 9, 1), date(2024, 3, 10)),
            (date(2024, 12, 1), date(2025, 3, 10)),
        ]
    else:
        ranges = [(date(2021, 1, 1), date(2025, 6, 1))]
    for first, last in ranges:
        check_types(db, CALENDARS[name], grain, first, last)


@pytest.mark.parametrize("name", ["june", "454", "table"])
@pytest.mark.parametrize("grain", GRAINS)
@pytest.mark.parametrize("as_of", [date(2024, 2, 29), date(2024, 2, 1), date(2020, 12, 30)], ids=str)
def test_as_of(db, name, grain, as_of):
    load_sales(db, f"{name} {grain} {as_of}", rows=600)
    around = (4 if grain == "day" else 35) * DAY
    check_types(db, CALENDARS[name], grain, as_of - around, as_of + around, as_of)


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("grain", ["day", "week"])
def test_blank_stretches_are_skipped_for_each_type_alone(db, name, grain):
    load_sales(db, name, rows=40)
    db.execute("UPDATE sales SET g = rowid % 9")
    options = f"time=t, dimensions=g, summary=x, unit={grain}, period_types={name}"
    for table, keep in (("dropped", "false"), ("kept", "true")):
        db.execute(f"CREATE VIRTUAL TABLE {table} USING timeseries(input=sales, {options}, keep_blank_rows={keep})")
    expected = db.execute(f"SELECT * FROM kept WHERE `{name} x` NOT NULL ORDER BY 1, 2").fetchall()
    assert expected
    assert db.execute("SELECT * FROM dropped ORDER BY 1, 2").fetchall() == expected


MONTHS = {
    PLAIN.name("month", month.first): month
    for month in output_periods(PLAIN, "month", date(2021, 1, 1), date(2025, 6, 1))
}


@pytest.mark.parametrize("seed", range(6))
def test_custom_types(db, seed):
    load_sales(db, seed)
    rng = random.Random(seed)
    own_ends = {"a": rng.randint(1, 12), "b": rng.randint(1, 12), None: 12}
    db.execute("ALTER TABLE sales ADD COLUMN fe")
    db.execute("UPDATE sales SET fe = CASE g WHEN 'a' THEN :a WHEN 'b' THEN :b END", own_ends)
    records, rules = [], {}
    for n, (kind, year) in enumerate(
        [
            ("month_range", ""),
            *(
                (kind, year)
                for kind in ("ytd", "year")
                for year in ("", "fiscal=true", "fiscal_end=3", "fiscal_end_column=fe")
            ),
        ]
    ):
        start, end, delta = rng.randint(-14, 3), rng.randint(-6, 3), rng.choice([1, 5, 12, -2])
        fields = f"type={kind}, names=(T{n}a, T{n}b), start_offset={start}, end_offset={end}, delta={delta}, {year}"
        records.append(f"({fields.rstrip(', ')})")
        rules |= {f"T{n}a": (kind, year, start, end), f"T{n}b": (kind, year, start - delta, end - delta)}

    def window_of(name, period, group):
        kind, year, start, end = rules[name]
        fiscal_end = {"": 12, "fiscal=true": 9, "fiscal_end=3": 3}.get(year) or own_ends[group]
        month = period.first.month
        opening = month - (month - fiscal_end - 1) % 12
        first, last = {"month_range": (month, month), "ytd": (opening, month), "year": (opening, opening + 11)}[kind]
        return Stretch(
            month_start(period.first.year, first + start), month_start(period.first.year, last + end + 1) - DAY
        )

    options = f"start=2021-01, end=2025-06, fiscal_end=9, custom_period_types=({', '.join(records)})"
    check(db, options, list(rules), MONTHS, window_of)


def test_each_group_follows_its_own_fiscal_end(db):
    load_sales(db, 1)
    db.execute("ALTER TABLE sales ADD COLUMN fe")
    db.execute("UPDATE sales SET fe = iif(rowid % 3, CASE g WHEN 'a' THEN '4' WHEN 'b' THEN 11 END, '')")
    calendars = {"a": by_months("", 4), "b": by_months("", 11), None: PLAIN}
    names = ["FYTD", "FLYTD", "FLY", "FQTD", "FQTDLY"]
    options = f"start=2021-01, end=2025-06, fiscal_end_column=fe, period_types=({', '.join(names)})"
    check(db, options, names, MONTHS, lambda name, period, group: window(calendars[group], "month", name, period))


@pytest.mark.parametrize("grain", GRAINS)
def test_as_of_last_is_the_latest_day(db, grain):
    load_sales(db, grain)
    latest = db.execute("SELECT date(max(t)) FROM sales").fetchone()[0]
    options = f"time=t, dimensions=g, {MEASURES}, {CALENDARS['454'].options}, unit={grain}"
    options += f", start=2025-01-01, period_types=({', '.join(types_for(grain))}), as_of="
    last, given = (
        db.execute("SELECT * FROM timeseries('sales', ?)", [options + day]).fetchall() for day in ("last", latest)
    )
    assert given
    assert last == given


def test_partial_windows(db):
    load_sales(db, 2)
    db.execute("DELETE FROM sales WHERE t < '2021-03-15'")
    opening = date.fromisoformat(db.execute("SELECT substr(min(t), 1, 8) || '01' FROM sales").fetchone()[0])
    names = types_for("month")

    def window_of(name, period, _group):
        stretch = window(PLAIN, "month", name, period)
        return stretch if stretch.first >= opening or name.startswith("ITD") else NOTHING

    check(
        db,
        f"start=2021-01, end=2025-06, partial_windows=null, period_types=({', '.join(names)})",
        names,
        MONTHS,
        window_of,
    )


def test_cube(db):
    load_sales(db, 3)
    db.execute(
        f"""CREATE VIRTUAL TABLE r USING timeseries(input=sales, time=t, dimensions=(g, h), {MEASURES},
            period_types=R7, subtotals=cube, start=2021-01, end=2025-06, keep_blank_rows=true)"""
    )
    rows = db.execute("SELECT * FROM r").fetchall()
    assert len({(g, h, period, mask) for g, h, period, *_, mask in rows}) == len(rows) == (6 + 3 + 2 + 1) * len(MONTHS)
    sql = PLAIN_SQL.format("(?5 & 2 OR g IS ?3) AND (?5 & 1 OR h IS ?4)")
    # Each group has its own first and last time.
    sql = sql.replace("FROM inside WHERE", "FROM inside own WHERE (own.g, own.h) IS (inside.g, inside.h) AND")
    for g, h, period, *values, mask in rows:
        stretch = window(PLAIN, "month", "R7", MONTHS[period])
        assert tuple(values) == db.execute(sql, [*map(str, stretch), g, h, mask]).fetchone(), (g, h, period, mask)


REPORT = f"time=t, dimensions=(g, h), {MEASURES}, period_types=(MONTH, YTD, LYTD), compare=((YTD, LYTD))"
QUERIES = [
    "SELECT * FROM {} WHERE g = 'b'",
    "SELECT * FROM {} WHERE g IS NULL AND h = '2'",
    "SELECT g, period FROM {} WHERE g IN ('b', 'z') AND period >= '2023-07'",
    "SELECT `YTD vs LYTD x %` FROM {} WHERE g > 'a' OR h = 1",
    "SELECT count(*) FROM {} WHERE `YTD c Count` = '3'",
    "SELECT * FROM (VALUES ('a'), ('b'), ('a'), ('z')) k LEFT JOIN {} r ON r.g = k.column1 AND r.period = '2024-02'",
    "SELECT (SELECT sum(`MONTH x`) FROM {} r WHERE r.g = s.g AND r.h = s.h) FROM sales s WHERE rowid < 30",
    "SELECT a.period, b.`YTD x` FROM {0} a JOIN {0} b ON a.g = b.g AND a.period = b.period AND a.h < b.h",
]


@pytest.mark.parametrize("indexed", [False, True], ids=["scan", "index"])
@pytest.mark.parametrize(
    "options",
    [
        "start=2022-01, end=2024-12",
        "start=first",
        "end=2024-02, as_of=last",
        "start=2019-01, end=2024-12, partial_windows=null",
        "end=2024-02, subtotals=rollup",
    ],
)
def test_queries_see_what_a_copy_holds(db, options, indexed):
    load_sales(db, 4)
    if indexed:
        db.execute("CREATE INDEX by_group ON sales(g, h)")
    db.execute(f"CREATE VIRTUAL TABLE r USING timeseries(input=sales, {REPORT}, {options})")
    db.execute("CREATE TABLE copy AS SELECT * FROM r")
    for query in QUERIES:
        found, expected = (sorted(map(repr, db.execute(query.format(table)))) for table in ("r", "copy"))
        assert found == expected, query


def test_comparisons(db):
    load_sales(db, 5)
    db.execute(f"CREATE VIRTUAL TABLE r USING timeseries(input=sales, {REPORT})")
    for measure in MEASURE_NAMES:
        now, base, change = (f"`{name} {measure}`" for name in ("YTD", "LYTD", "YTD vs LYTD"))
        found = db.execute(f"SELECT {change}, `YTD vs LYTD {measure} %` FROM r").fetchall()
        expected = db.execute(f"SELECT {now} - {base}, 100.0 * ({now} - {base}) / abs({base}) FROM r").fetchall()
        assert found == [pytest.approx(row) for row in expected]


def test_the_function_gives_the_cells_of_the_table(db):
    load_sales(db, 6)
    db.execute(f"CREATE VIRTUAL TABLE r USING timeseries(input=sales, {REPORT})")
    wide = db.execute("SELECT * FROM r")
    names = [column[0] for column in wide.description]
    expected = [(*row[:3], names[i], row[i]) for row in wide for i in range(3, len(row)) if row[i] is not None]
    found = db.execute(
        "SELECT dimensions ->> 'g', dimensions ->> 'h', period, period_type || ' ' || measure, value FROM timeseries('sales', ?)",
        [REPORT],
    )
    assert found.fetchall() == expected


def test_an_input_of_many_batches(db):
    db.execute(
        """CREATE TABLE wide AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)
           SELECT printf('%01000d', i % 7 + i / 2000) AS g, 'note ' || (i % 7 + i / 2000) AS note, 2022 + i % 3 AS t, i AS x,
                  printf('%01000d', i * i % 997) AS c
           FROM n"""
    )
    db.execute(
        """CREATE VIRTUAL TABLE r USING timeseries(input=wide, time=t, dimensions=g, other_columns=note,
           summary=x, dimcounts=c, unit=year, period_types=R2, end=2024, checks=strict)"""
    )
    expected = db.execute(
        "SELECT g, note, '2024', sum(x), count(DISTINCT c) FROM wide WHERE t > 2022 GROUP BY g ORDER BY g"
    )
    assert db.execute("SELECT * FROM r ORDER BY g").fetchall() == expected.fetchall()


def test_imported_text_gives_the_same_numbers(db):
    load_sales(db, 7)
    db.execute(
        "CREATE TABLE imported AS SELECT g, h, t, coalesce(' ' || x, '') AS x, coalesce('' || c, '') AS c FROM sales ORDER BY random()"
    )
    typed, text = (
        sorted(db.execute("SELECT * FROM timeseries(?, ?)", [table, REPORT])) for table in ("sales", "imported")
    )
    assert text == typed
