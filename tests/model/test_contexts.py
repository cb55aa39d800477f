"""FILTER, AT, PER and top: random measures against brute force over the rows in Python."""

import itertools
import operator
import random
import statistics
from collections import namedtuple
from datetime import date, timedelta
from fractions import Fraction

import pytest

Sale = namedtuple("Sale", "day g h customer channel x")
DIMENSIONS = ("g", "h")
REST = "rest"
# Months count from the year 0, and `cut` is the last day that counts.
Window = namedtuple("Window", "type month cut")
# `group` has the values that each dimension which is not lifted may have.
Context = namedtuple("Context", "group window keys channels")
Formula = namedtuple("Formula", "sql value windows")

FIRST, LAST = 2023 * 12 + 10, 2025 * 12 + 2
# The months of a type, and how many years back it lies.
TYPES = {
    "MONTH": (lambda m: (m, m), 0),
    "YTD": (lambda m: (m - m % 12, m), 0),
    "QTD": (lambda m: (m - m % 3, m), 0),
    "R3": (lambda m: (m - 2, m), 0),
    "ITD": (lambda m: (0, m), 0),
    "LYTD": (lambda m: (m - m % 12 - 12, m - 12), 1),
    "Ago2": (lambda m: (m - 2, m - 2), 0),
}
CUSTOM = "custom_period_types=((type=month_range, name=Ago2, start_offset=-2, end_offset=-2))"


def month_of(day):
    return day.year * 12 + day.month - 1


def years_before(day, years):
    return day.replace(year=day.year - years)


def moved(window, name):
    if name == "PP":
        return window._replace(month=window.month - 1)
    if name == "SPLY":
        return Window(window.type, window.month - 12, years_before(window.cut, 1))
    months, years = TYPES[window.type]
    return Window(name, months(window.month)[1], years_before(window.cut, years))


def holds(window, day):
    if window is None:
        return True
    months, years = TYPES[window.type]
    first, last = months(window.month)
    return first <= month_of(day) <= last and day <= years_before(window.cut, years)


def in_group(sales, context):
    return [
        sale
        for sale in sales
        if all(getattr(sale, name) in values for name, values in context.group.items())
        and all(getattr(sale, name) == key for name, key in context.keys)
    ]


def in_windows(sales, windows):
    return [sale for sale in sales if any(holds(window, sale.day) for window in windows)]


def passing(sales, context):
    return [sale for sale in sales if sale.channel not in context.channels]


def of_values(function):
    return lambda values: function(values) if values else None


OF_VALUES = {
    "sum({})": of_values(sum),
    "avg({})": of_values(lambda values: Fraction(sum(values)) / len(values)),
    "median({})": of_values(lambda values: statistics.median(map(Fraction, values))),
    "max({})": of_values(max),
    "count({})": len,
}


def closing(sales):
    latest = {(sale.g, sale.h, sale.customer): sale.day for sale in sorted(sales, key=lambda sale: sale.day)}
    return sum(sale.x for sale in sales if latest[sale.g, sale.h, sale.customer] == sale.day) if sales else None


def with_x(sales):
    return [sale for sale in sales if sale.x is not None]


def aggregate(rng, timed):
    choices = {
        "count(*)": len,
        "count(DISTINCT customer)": lambda sales: len({sale.customer for sale in sales} - {None}),
        "sum_once(10 * h, h)": of_values(lambda sales: sum({10 * sale.h for sale in sales})),
    }
    for sql, function in OF_VALUES.items():
        choices[sql.format("x")] = lambda sales, function=function: function([sale.x for sale in with_x(sales)])
    if timed:
        choices["closing(x, customer)"] = lambda sales: closing(with_x(sales))
    sql, function = rng.choice(sorted(choices.items()))

    def value(sales, context):
        rows = in_windows(in_group(sales, context), [context.window])
        return function(passing(rows, context)) if rows else None

    return Formula(sql, value, lambda window: {window})


def under(inner, suffix, change, move=lambda window: window):
    return Formula(
        f"({inner.sql}) {suffix}",
        lambda sales, context: inner.value(sales, change(context)),
        lambda window: inner.windows(move(window)),
    )


def lifted(rng, inner):
    names = rng.choice([(), ("g",), ("h",), ("h", "g")])

    def change(context):
        return context._replace(group={name: v for name, v in context.group.items() if names and name not in names})

    return under(inner, f"AT (ALL {', '.join(names)})", change)


def filtered(rng, inner):
    channel = rng.choice(["web", "shop"])
    suffix = f"FILTER (WHERE channel <> '{channel}')"
    return under(inner, suffix, lambda context: context._replace(channels=context.channels | {channel}))


def in_time(rng, inner):
    name = rng.choice(["PP", "PP", "SPLY", "SPLY", *TYPES])

    def change(context):
        return context._replace(window=moved(context.window, name))

    return under(inner, f"AT ({name})", change, lambda window: moved(window, name))


def per_key(rng, inner):
    key, (sql, function) = rng.choice(["customer", "customer", "channel", "g"]), rng.choice(sorted(OF_VALUES.items()))

    def value(sales, context):
        rows = in_windows(in_group(sales, context), inner.windows(context.window))
        keys = {getattr(sale, key) for sale in passing(rows, context)} - {None}
        values = [inner.value(sales, context._replace(keys=(*context.keys, (key, each)))) for each in keys]
        return function([value for value in values if value is not None]) if rows else None

    return Formula(sql.format(f"{inner.sql} PER {key}"), value, inner.windows)


def combined(rng, left, right):
    symbol, function = rng.choice([("+", operator.add), ("-", operator.sub)])

    def value(sales, context):
        a, b = left.value(sales, context), right.value(sales, context)
        return None if a is None else function(a, 1 if b is None else b)

    sql = f"{left.sql} {symbol} coalesce({right.sql}, 1)"
    return Formula(sql, value, lambda window: left.windows(window) | right.windows(window))


def formula(rng, timed, depth, earlier):
    if depth == 0:
        return rng.choice(earlier) if earlier and rng.random() < 0.2 else aggregate(rng, timed)
    inner = formula(rng, timed, depth - 1, earlier)
    if rng.random() < 0.25:
        return combined(rng, inner, formula(rng, timed, rng.randrange(depth), earlier))
    return rng.choice([lifted, filtered, per_key] + [in_time] * timed)(rng, inner)


def load_sales(db, rng):
    def sale():
        year, month = divmod(rng.randint(FIRST, LAST), 12)
        day = date(year, month + 1, rng.choice([3, 14, 25]))
        g, customer = rng.choice(["a", "a", "b", "c", None]), rng.choice([None, "ada", "bo", "cy", "di", 5])
        x = rng.choice([None, *rng.choices(range(-3, 9), k=4)])
        return Sale(day, g, rng.randint(1, 3), customer, rng.choice(["web", "shop", "fair"]), x)

    sales = [sale() for _ in range(rng.choice([8, 30, 90]))]
    db.execute("CREATE TABLE sales(day TEXT, g TEXT, h INTEGER, customer, channel TEXT, x)")
    db.executemany("INSERT INTO sales VALUES (?, ?, ?, ?, ?, ?)", [(str(sale.day), *sale[1:]) for sale in sales])
    return sales


class Report:
    def __init__(self, db, seed, timed):
        rng = random.Random(seed)
        self.sales = load_sales(db, rng)
        self.measures, names = [], []
        for number in range(3):
            self.measures.append(formula(rng, timed, rng.randint(0, 3), names))
            names.append(self.measures[-1]._replace(sql=f"m{number}"))
        quoted = [measure.sql.replace("'", "''") for measure in self.measures]
        options = f"input=sales, dimensions=(g, h), subtotals=cube, store={seed % 2 == 0}, measures=("
        options += ", ".join(f"m{number}='{sql}'" for number, sql in enumerate(quoted)) + ")"
        self.top = rng.random() < 0.4 and (rng.choice(DIMENSIONS), rng.randint(1, 2), rng.random() < 0.7)
        if self.top:
            others = f", others={REST}" * self.top[2]
            options += f", top=(dimension={self.top[0]}, n={self.top[1]}, by=m1{others})"
        self.types, self.months, self.cut = [None], [None], date(9999, 1, 1)
        if timed:
            self.types, self.months = [rng.choice(sorted(TYPES.keys() - {"Ago2"})), "Ago2"], range(LAST - 3, LAST + 1)
            options += f", time=day, start=2024-12, end=2025-03, period_types={self.types[0]}, {CUSTOM}"
            if rng.random() < 0.5:
                self.cut = date(2025, 2, 14)
                options += f", as_of={self.cut}"
        self.columns = [f'"{kind} m{n}"' if kind else f"m{n}" for n in range(3) for kind in self.types]
        self.key = "g, h, grouping, " + ("period" if timed else "NULL")
        db.execute(f"CREATE VIRTUAL TABLE report USING {'timeseries' if timed else 'squash'}({options})")

    def values(self, group, month):
        """None where the group has no row."""
        values, stays = [], month is None
        for measure, kind in itertools.product(self.measures, self.types):
            context = Context(group, kind and Window(kind, month, self.cut), (), frozenset())
            values.append(measure.value(self.sales, context))
            own = in_windows(in_group(self.sales, context), measure.windows(context.window) | {context.window})
            stays |= values[-1] is not None and bool(own)
        return values if stays else None

    def lines(self, names, month):
        groups = {tuple(getattr(sale, name) for name in names) for sale in self.sales}
        lines = {each: self.values({name: {v} for name, v in zip(names, each, strict=True)}, month) for each in groups}
        lines = {group: values for group, values in lines.items() if values}
        if not self.top or self.top[0] not in names:
            return lines
        ranked, count, has_others = self.top
        at = names.index(ranked)

        def rank(group):
            by = lines[group][len(self.types)]
            return by is None, -(by or 0), group[at] is not None, group[at]

        kept = {}
        for rest in {(*group[:at], REST, *group[at + 1 :]) for group in lines}:
            rivals = sorted((group for group in lines if (*group[:at], REST, *group[at + 1 :]) == rest), key=rank)
            kept |= {group: lines[group] for group in rivals[:count]}
            group = {name: {value} for name, value in zip(names, rest, strict=True)}
            group[ranked] = {getattr(sale, ranked) for sale in self.sales} - {each[at] for each in rivals[:count]}
            if has_others and rivals[count:] and (values := self.values(group, month)):
                kept[rest] = values
        return kept

    def expected(self):
        rows = {}
        for (mask, names), month in itertools.product(enumerate([("g", "h"), ("g",), ("h",), ()]), self.months):
            for group, values in self.lines(names, month).items():
                dimensions = dict(zip(names, group, strict=True))
                period = month and f"{month // 12}-{month % 12 + 1:02}"
                rows[dimensions.get("g"), dimensions.get("h"), mask, period] = values
        return rows

    def read(self, db, columns, where="true"):
        sql = f"SELECT {', '.join([self.key, *(self.columns[i] for i in columns)])} FROM report WHERE {where}"
        rows = db.execute(sql).fetchall()
        assert len({row[:4] for row in rows}) == len(rows)
        return {row[:4]: list(row[4:]) for row in rows}


def near(value):
    return None if value is None else pytest.approx(float(value), abs=1e-9)


def some_of(expected, columns, keeps=lambda _: True):
    return {key: [near(values[i]) for i in columns] for key, values in expected.items() if keeps(key)}


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_random_measures_agree_with_brute_force(db, seed, timed):
    report = Report(db, seed, timed)
    expected = report.expected()
    everything = range(len(report.columns))
    assert report.read(db, everything) == some_of(expected, everything)
    # Neither a condition nor the choice of columns changes a value, or which rows there are.
    for columns in [[], *([column] for column in everything[:: len(report.types)])]:
        assert report.read(db, columns) == some_of(expected, columns)
        assert report.read(db, columns, "g = 'a'") == some_of(expected, columns, lambda key: key[0] == "a")
        assert report.read(db, columns, "h = 2") == some_of(expected, columns, lambda key: key[1] == 2)
    if timed:
        last = some_of(expected, everything, lambda key: key[3] == "2025-02")
        assert report.read(db, everything, "period = '2025-02'") == last


CALENDARS = [
    ("unit=day", "YTD", "LYTD"),
    ("unit=day", "MTD", "MTDLY"),
    ("unit=week", "YTD", "LYTD"),
    ("unit=week", "R4", "R4LY"),
    ("unit=month", "QTD", "QTDLY"),
    ("unit=quarter", "PERIOD", "SPLY"),
    ("unit=month, fiscal_end=6", "FYTD", "FLYTD"),
    ("unit=month, fiscal_end_column=ends", "FYTD", "FLYTD"),
    ("unit=fiscal_quarter, fiscal_end=3", "FYTD", "FLYTD"),
]


@pytest.mark.parametrize("as_of", ["", "as_of=2021-02-28,", "as_of=2021-01-02,"])
@pytest.mark.parametrize(("unit", "now", "before"), CALENDARS)
def test_contexts_agree_with_the_period_types(db, unit, now, before, as_of):
    rng = random.Random(unit)
    db.execute("CREATE TABLE sales(day, ends, x)")
    days = [date(2018, 12, 1) + timedelta(n) for n in range(900)]
    db.executemany(
        "INSERT INTO sales VALUES (?, ?, ?)", [(str(d), rng.choice([3, 9]), rng.randint(1, 99)) for d in days]
    )
    db.execute("CREATE TABLE budget AS SELECT substr(day, 1, 7) AS day, ends, sum(x) AS y FROM sales GROUP BY 1, 2")
    measures = [
        f"{name}='sum({x})', {name}_back='{name} AT (SPLY)', {name}_now='{name} AT ({now})', "
        f"{name}_then='{name} AT ({before})', {name}_pp='{name} AT (PP)'"
        for name, x in [("a", "x"), ("b", "y")]
    ]
    types = ", ".join(sorted({now, before, "PERIOD", "PP"}))
    db.execute(f"""CREATE VIRTUAL TABLE report USING timeseries(input=sales, input=(table=budget, plan=true), time=day,
        dimensions=ends, {unit}, {as_of} start=2020-01-01, end=2021-04-01, period_types=({types}),
        measures=({", ".join(measures)}))""")
    pairs = [(f"{now} {{}}_back", before), ("PERIOD {}_now", now), ("PERIOD {}_then", before), ("PERIOD {}_pp", "PP")]
    cursor = db.execute("SELECT * FROM report")
    columns = dict(zip([column[0] for column in cursor.description], zip(*cursor, strict=True), strict=True))
    for name, (moved_column, own_type) in itertools.product("ab", pairs):
        assert any(columns[f"{own_type} {name}"])
        assert columns[moved_column.format(name)] == columns[f"{own_type} {name}"], moved_column
