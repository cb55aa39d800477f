"""Every aggregate of timeseries, in every window and subtotal, against brute force over the rows in Python."""

import itertools
import random
import statistics
from collections import defaultdict, namedtuple
from datetime import date
from fractions import Fraction

import pytest
from slow_calendar import days
from slow_windows import PLAIN, TO_DATE, cut, output_periods, parts, types_for, window

Sale = namedtuple("Sale", "number g h t x y word account")
FIRST, LAST = date(2023, 11, 1), date(2025, 2, 28)


def load_sales(db, rng, rows):
    """Few days and few keys, so that ties are common. Numbers have cents, and half are imported as text."""
    some_days = rng.sample(days(FIRST, LAST), 50)
    sales = []
    db.execute("CREATE TABLE sales(g TEXT, h INTEGER, t TEXT, x, y, word, account, fee)")
    for number in range(rows):
        time = f"{rng.choice(some_days)} 08:00:00.00000000{rng.randint(1, 3)}"
        x = rng.choice([None, *[Fraction(rng.randint(-500, 2000), 100)] * 4])
        word, account = rng.choice([None, "ant", "bee", "cat", "dog"]), rng.randint(1, 9)
        sale = Sale(
            number, rng.choice(["a", "a", "b", None]), rng.randint(1, 2), time, x, rng.randint(1, 6), word, account
        )
        written = rng.choice(["", None]) if x is None else rng.choice([float(x), f"{float(x):.2f}"])
        db.execute("INSERT INTO sales VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*sale[1:4], written, *sale[5:], account * 10))
        sales.append(sale)
    return sorted(sales, key=lambda sale: sale.t)


def column(rows, name):
    return [value for row in rows if (value := getattr(row, name)) is not None]


def of(function, values, fewest=1):
    return function(values) if len(values) >= fewest else None


def percentile(values, p):
    values = sorted(values)
    below, share = divmod((len(values) - 1) * Fraction(p, 100), 1)
    return values[below] + (share and share * (values[below + 1] - values[below]))


def balance(rows, pick, key):
    by_key = defaultdict(list)
    for row in rows:
        if row.x is not None:
            by_key[key(row)].append(row)
    return of(sum, [row.x for own in by_key.values() for row in own if row.t == pick(column(own, "t"))])


def ratio(a, b):
    return None if a is None or not b else Fraction(a) / b


# Each takes the window's rows in order of time and then of input, and those of the group before the window.
MEASURES = {
    "sum(x * y)": lambda rows, _: of(sum, [row.x * row.y for row in rows if row.x is not None]),
    "sum(x) FILTER (WHERE y > 3)": lambda rows, _: of(sum, column([row for row in rows if row.y > 3], "x")),
    "avg(x)": lambda rows, _: of(statistics.mean, column(rows, "x")),
    "count(*)": lambda rows, _: len(rows),
    "count(x)": lambda rows, _: len(column(rows, "x")),
    "count(DISTINCT word)": lambda rows, _: len(set(column(rows, "word"))),
    "min(x)": lambda rows, _: of(min, column(rows, "x")),
    "max(word)": lambda rows, _: of(max, column(rows, "word")),
    "median(x)": lambda rows, _: of(statistics.median, column(rows, "x")),
    "percentile(x, 90)": lambda rows, _: of(lambda values: percentile(values, 90), column(rows, "x")),
    "std_dev(y)": lambda rows, _: of(statistics.stdev, column(rows, "y"), 2),
    "first(word)": lambda rows, _: of(lambda words: words[0], column(rows, "word")),
    "last(word)": lambda rows, _: of(lambda words: words[-1], column(rows, "word")),
    "min_by(account, y)": lambda rows, _: min(rows, key=lambda row: row.y).account,
    "max_by(account, y)": lambda rows, _: max(rows, key=lambda row: row.y).account,
    "sum_once(fee, account)": lambda rows, _: 10 * sum(set(column(rows, "account"))),
    "opening(x)": lambda rows, _: balance(rows, min, lambda row: (row.g, row.h)),
    "closing(x, account)": lambda rows, _: balance(rows, max, lambda row: (row.g, row.h, row.account)),
    "count_new(account)": lambda rows, before: len(set(column(rows, "account")) - set(column(before, "account"))),
    "sum(x) / count(x)": lambda rows, _: ratio(of(sum, column(rows, "x")), len(column(rows, "x"))),
}
OPTIONS = {
    "count_column=n": MEASURES["count(*)"],
    "median_columns=x": MEASURES["median(x)"],
    "std_dev_columns=y": MEASURES["std_dev(y)"],
    "first_columns=word": MEASURES["first(word)"],
    "last_columns=word": MEASURES["last(word)"],
    "closing_columns=x": lambda rows, _: balance(rows, max, lambda row: (row.g, row.h)),
}
OPTION_COLUMNS = ["n", "Median x", "Std Dev y", "First word", "Last word", "Closing x"]


def expected(value):
    return pytest.approx(float(value), rel=1e-12, abs=1e-12) if isinstance(value, Fraction | float) else value


def in_group(row, g, h, mask):
    return (mask & 2 or row.g == g) and (mask & 1 or row.h == h)


@pytest.mark.parametrize(
    ("grain", "start", "as_of"),
    [
        ("month", date(2024, 6, 1), None),
        ("month", date(2024, 11, 1), date(2025, 1, 17)),
        ("quarter", FIRST, None),
        ("week", date(2025, 1, 20), None),
        ("day", date(2025, 2, 25), date(2025, 2, 27)),
    ],
    ids=str,
)
def test_every_aggregate_in_every_window_and_subtotal(db, grain, start, as_of):
    sales = load_sales(db, random.Random(f"{grain} {as_of}"), 160)
    sales = [sale for sale in sales if sale.t[:10] <= str(as_of or LAST)]
    names = types_for(grain)
    measures = ", ".join(f"m{i}='{sql}'" for i, sql in enumerate(MEASURES))
    db.execute(
        f"""CREATE VIRTUAL TABLE r USING timeseries(input=sales, time=t, dimensions=(g, h), subtotals=cube, unit={grain},
            start={start}, end={LAST}, {f"as_of={as_of}," if as_of else ""} period_types=({", ".join(names)}),
            keep_blank_rows=true, {", ".join(OPTIONS)}, measures=({measures}))"""
    )
    outputs = {PLAIN.name(grain, period.first): period for period in output_periods(PLAIN, grain, start, LAST)}
    labels = [*OPTION_COLUMNS, *(f"m{i}" for i in range(len(MEASURES)))]
    slow = [*OPTIONS.items(), *MEASURES.items()]
    known = {}
    selected = ", ".join(f"`{name} {label}`" for name in names for label in labels)
    found = db.execute(f"SELECT g, h, grouping, period, {selected} FROM r").fetchall()
    assert len(found) == 12 * len(outputs)
    for g, h, mask, period, *values in found:
        for position, name in enumerate(names):
            stretch = window(PLAIN, grain, name, outputs[period])
            first, last = map(str, cut(PLAIN, grain, name, stretch, as_of) if as_of else stretch)
            if (key := (g, h, mask, first, last)) not in known:
                own = [sale for sale in sales if in_group(sale, g, h, mask)]
                rows = [sale for sale in own if first <= sale.t[:10] <= last]
                before = [sale for sale in own if sale.t[:10] < first]
                known[key] = {sql: expected(measure(rows, before)) if rows else None for sql, measure in slow}
            assert dict(zip(known[key], values[position * len(slow) :], strict=False)) == known[key], (key, name)


@pytest.mark.parametrize("store", ["false", "true"])
@pytest.mark.parametrize(("grain", "as_of"), [("month", None), ("month", date(2025, 1, 17)), ("week", None)], ids=str)
def test_balances_in_snapshots_under_a_slicer(db, grain, as_of, store):
    sales = load_sales(db, random.Random(f"{grain} {as_of}"), 400)
    sales = [sale for sale in sales if sale.t[:10] <= str(as_of or LAST)]
    names, start = types_for(grain), date(2024, 11, 1)
    db.execute(
        f"""CREATE VIRTUAL TABLE r USING timeseries(input=sales, time=t, dimensions=(g, h), subtotals=cube, unit={grain},
            start={start}, end={LAST}, {f"as_of={as_of}," if as_of else ""} period_types=({", ".join(names)}),
            keep_blank_rows=true, snapshots=true, opening_columns=x, measures=(held='closing(x, account)'),
            parameters=(least=3), where='y >= :least', store={store})"""
    )
    outputs = {PLAIN.name(grain, period.first): period for period in output_periods(PLAIN, grain, start, LAST)}
    selected = ", ".join(f"`{name} Opening x`, `{name} held`" for name in names)
    found = db.execute(f"SELECT g, h, grouping, period, {selected} FROM r").fetchall()
    assert any(row[-1] is not None for row in found)
    edges, at_time = {}, defaultdict(list)
    for sale in sales:
        at_time[sale.t].append(sale)
    for name, period in itertools.product(names, outputs):
        stretch = window(PLAIN, grain, name, outputs[period])
        first, last = map(str, cut(PLAIN, grain, name, stretch, as_of) if as_of else stretch)
        times = [time for time in at_time if first <= time[:10] <= last]
        edges[name, period] = min(times, default=None), max(times, default=None)
    for g, h, mask, period, *values in found:
        snapshots = [at_time.get(time, []) for name in names for time in edges[name, period]]
        own = [[sale for sale in rows if in_group(sale, g, h, mask) and sale.y >= 3] for rows in snapshots]
        assert values == [expected(of(sum, column(rows, "x"))) for rows in own], (g, h, mask, period)


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("store", ["false", "true"])
def test_a_slicer_gives_what_a_dimension_gives(db, store, indexed):
    load_sales(db, random.Random(store), 60)
    db.execute(f"CREATE INDEX some_index ON sales({'t' if indexed else 'fee'})")
    shared = f"""input=sales, time=t, unit=week, as_of=last, start=first+2, partial_windows=null, summary=x,
        period_types=(YTD, LYTD, R9), measures=(fresh='count_new(word)'), store={store}"""
    db.executescript(f"""
        CREATE VIRTUAL TABLE grouped USING timeseries({shared}, dimensions=account, where='y > 1');
        CREATE VIRTUAL TABLE sliced USING timeseries({shared}, parameters=(who=1), where='account = :who AND y > 1')""")
    for account in range(1, 10):
        rows = db.execute("SELECT * FROM grouped WHERE account = ?", [account]).fetchall()
        assert db.execute("SELECT * FROM sliced(?)", [account]).fetchall() == [row[1:] for row in rows]


def test_a_query_of_one_measure_sees_the_rows_of_the_whole_table(db):
    load_sales(db, random.Random(1), 25)
    db.execute(
        """CREATE VIRTUAL TABLE r USING timeseries(input=sales, time=t, dimensions=(g, h), period_types=(MONTH, PP),
           measures=(big='sum(x) FILTER (WHERE y > 4)', half='big / 2', rare='max(word) FILTER (WHERE y = 1)'),
           compare=((MONTH, PP)), blank_as_zero=true)"""
    )
    whole = db.execute("SELECT * FROM r")
    names, rows = [description[0] for description in whole.description], whole.fetchall()
    assert rows
    assert all(any(value is not None for value in row[3:]) for row in rows)
    for position, name in enumerate(names):
        assert db.execute(f"SELECT `{name}` FROM r").fetchall() == [(row[position],) for row in rows], name
    now, base = "coalesce(`MONTH half`, 0)", "coalesce(`PP half`, 0)"
    change = f"iif(coalesce(`MONTH half`, `PP half`) NOT NULL, {now} - {base}, NULL)"
    for found, slow in db.execute(f"SELECT `MONTH vs PP half`, {change} FROM r"):
        assert found == expected(slow)


Target = namedtuple("Target", "g stretch amount")


def load_plan(db, rng, units):
    plan = []
    db.execute("CREATE TABLE budget(g TEXT, due TEXT, amount)")
    for _ in range(30):
        unit, day = rng.choice(units), rng.choice(days(FIRST, date(2025, 6, 30)))
        plan.append(Target(rng.choice(["a", "c", None]), PLAIN.holding(unit, day), rng.randint(1, 9999)))
        db.execute("INSERT INTO budget VALUES (?, ?, ?)", (plan[-1].g, PLAIN.name(unit, day), plan[-1].amount))
    return plan


def share(target, stretch):
    held = (min(target.stretch.last, stretch.last) - max(target.stretch.first, stretch.first)).days + 1
    return Fraction(max(held, 0), (target.stretch.last - target.stretch.first).days + 1)


@pytest.mark.parametrize("as_of", [None, "last", date(2024, 11, 12)], ids=str)
@pytest.mark.parametrize("units", [["month"], ["day", "week", "month", "quarter", "year"]], ids=["months", "mixed"])
@pytest.mark.parametrize("grain", ["week", "month", "quarter"])
def test_actuals_against_a_plan(db, grain, units, as_of):
    rng = random.Random(f"{grain} {units} {as_of}")
    sales, plan = load_sales(db, rng, 40), load_plan(db, rng, units)
    names = types_for(grain)
    start, end = date(2024, 10, 20), date(2025, 4, 10)
    db.execute(
        f"""CREATE VIRTUAL TABLE r USING timeseries(input=(table=sales, time=t),
            input=(table=budget, time=due, as=b, plan=true), dimensions=(g, h), subtotals=cube, unit={grain},
            start={start}, end={end}, {f"as_of={as_of}," if as_of else ""} period_types=({", ".join(names)}),
            measures=(sold='sum(sales.x)', target='sum(b.amount)', lines='count(b.*)', most='max(b.amount)',
                      reached='sold / target'))"""
    )
    today = date.fromisoformat(sales[-1].t[:10]) if as_of == "last" else as_of
    selected = ", ".join(
        f"`{name} {label}`" for name in names for label in ("sold", "target", "lines", "most", "reached")
    )
    found = {row[:4]: list(row[4:]) for row in db.execute(f"SELECT g, h, grouping, period, {selected} FROM r")}
    groups = {
        (None if mask & 2 else g, None if mask & 1 else h, mask)
        for g, h, mask in itertools.product(["a", "b", "c", None], [1, 2], range(4))
    }
    for (g, h, mask), period in itertools.product(groups, output_periods(PLAIN, grain, start, end)):
        values = []
        for name in names:
            whole = actual = planned = window(PLAIN, grain, name, period)
            if today:
                actual = cut(PLAIN, grain, name, whole, today)
                to_date = parts(name)[0] in [*TO_DATE, "ITD", "PWTD", "PMTD", "PQTD", "R1D", "R28D", "PR28D"]
                planned = actual if to_date and period.first <= today <= period.last else whole
            rows = [
                row
                for row in sales
                if in_group(row, g, h, mask) and str(actual.first) <= row.t[:10] <= str(actual.last)
            ]
            met = [row for row in plan if mask & 1 and (mask & 2 or row.g == g) and share(row, planned)]
            sold, target = of(sum, column(rows, "x")), of(sum, [row.amount * share(row, planned) for row in met])
            values += [sold, target, len(met) or None, of(max, column(met, "amount")), ratio(sold, target)]
        row = found.pop((g, h, mask, PLAIN.name(grain, period.first)), [None] * len(values))
        assert row == [expected(value) for value in values], (g, h, mask, period)
    assert not found


def test_a_whole_period_of_a_plan_is_exact(db):
    db.execute("CREATE TABLE sales AS SELECT '2024-03-09' AS t, 1 AS x")
    db.execute("CREATE TABLE budget(due, amount)")
    months = output_periods(PLAIN, "month", date(2024, 1, 1), date(2024, 12, 31))
    db.executemany("INSERT INTO budget VALUES (?, 100.1)", [(str(month.first)[:7],) for month in months])
    found = db.execute(
        """SELECT value FROM timeseries('sales', 'time=t, input=(table=budget, time=due, plan=true), as_of=last,
           start=2024-04, end=2024-12, period_types=YTD, measures=(target="sum(budget.amount)")')"""
    )
    assert [value for (value,) in found] == [float(Fraction("100.1") * n) for n in range(4, 13)]
