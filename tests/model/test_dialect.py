"""The same SQL gives the same result wherever it stands, and that is the result of a plain reading in Python."""

import operator
import random
from datetime import datetime, timedelta, timezone
from fractions import Fraction

import pytest
from derive_support import quoted

ORDERS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
START = datetime(2024, 1, 30)


def spelled(rng, time):
    forms = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %H:%M", "%d %b %Y %H:%M"]
    return time.strftime(rng.choice(forms + ["%Y-%m-%d", "%m/%d/%Y"] * (time.hour == 0)))


def some_time(rng):
    return START + timedelta(hours=6 * rng.randrange(16))


def number(rng, depth):
    """SQL, and what it means for a row."""
    kind = rng.randrange(6 if depth else 3)
    if kind == 0:
        constant = rng.randrange(1, 9)
        return str(constant), lambda row: Fraction(constant)
    if kind == 1:
        return "n", lambda row: row["n"]
    if kind == 2:
        return "CAST(trim(price) AS REAL)", lambda row: row["price"]
    (a, left), (b, right) = number(rng, depth - 1), number(rng, depth - 1)
    if kind == 3:
        return f"ISNULL({a} / 4, {b})", lambda row: right(row) if left(row) is None else left(row) / 4
    if kind == 4:
        test, holds = condition(rng, depth - 1)
        return f"CASE WHEN {test} THEN {a} ELSE {b} END", lambda row: left(row) if holds(row) else right(row)
    return f"({a} - {b})", lambda row: known(operator.sub, left(row), right(row))


def known(combine, *values):
    return None if None in values else combine(*values)


def time_condition(rng):
    column, symbol = rng.choice(["at", "due"]), rng.choice([*ORDERS, "BETWEEN", "IN"])
    times = sorted([some_time(rng), some_time(rng)])
    shifted = [time.replace(tzinfo=timezone.utc).astimezone(timezone(timedelta(hours=5))) for time in times]
    a, b = (
        quoted(rng.choice([time.isoformat(), other.isoformat(), str(time).removesuffix(" 00:00:00")]))
        for time, other in zip(times, shifted, strict=True)
    )
    if symbol == "BETWEEN":
        return f"{column} BETWEEN {a} AND {b}", lambda row: known(lambda t: times[0] <= t <= times[1], row[column])
    if symbol == "IN":
        return f"{column} IN ({a}, {b})", lambda row: known(times.__contains__, row[column])
    if rng.random() < 0.3:
        return f"due {symbol} at", lambda row: known(ORDERS[symbol], row["due"], row["at"])
    return f"{column} {symbol} {a}", lambda row: known(ORDERS[symbol], row[column], times[0])


def condition(rng, depth):
    kind = rng.randrange(6 if depth else 3)
    if kind == 0:
        return time_condition(rng)
    if kind == 1:
        (a, left), (b, right), symbol = number(rng, depth), number(rng, depth), rng.choice(list(ORDERS))
        return f"{a} {symbol} {b} + 0", lambda row: known(ORDERS[symbol], left(row), right(row))
    if kind == 2:
        return "id IN (SELECT id FROM ids WHERE id % 3 = 0)", lambda row: row["id"] % 3 == 0
    (a, left), (b, right) = condition(rng, depth - 1), condition(rng, depth - 1)
    if kind == 3:
        return f"NOT ({a})", lambda row: known(operator.not_, left(row))
    deciding = kind == 4

    def connective(row):
        both = (left(row), right(row))
        return deciding if deciding in both else known(lambda *_: not deciding, *both)

    return f"({a} {'OR' if deciding else 'AND'} {b})", connective


def load(db, rng):
    db.executescript("CREATE TABLE t(id INTEGER, at, due, n, price, weight); CREATE TABLE ids(id INTEGER)")
    rows = []
    for id in range(40):
        at, due = some_time(rng), rng.choice([some_time(rng)] * 5 + [None])
        n, cents = rng.choice([*range(9), None]), rng.randrange(0, 900, 25)
        cells = [
            spelled(rng, at),
            spelled(rng, due) if due else "",
            rng.choice([n, "", None] if n is None else [n, f"0{n}", f"{n}.0"]),
        ]
        db.execute("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", [id, *cells, f" {cents / 100} ", 1 << id])
        rows.append({"id": id, "at": at, "due": due, "n": known(Fraction, n), "price": Fraction(cents, 100)})
    db.executescript("INSERT INTO ids SELECT id FROM t; INSERT INTO t VALUES (-1, '2024-12-31', '', 0, 0, 0)")
    return rows


REPORT = "input=t, time=at, unit=year"
SERIES = "input=t, time_column=at, value_column=weight, frequency=mm, label=start"
CONDITIONS = {
    "squash(input=t, dimensions=(), measures=(x='sum(weight)'), where={sql}": "x",
    f"timeseries({REPORT}, measures=(x='sum(weight)'), where={{sql}}": '"PERIOD x"',
    f"timeseries({REPORT}, measures=(x='sum(weight)'), where={{sql}}, store=true": '"PERIOD x"',
    f"timeseries({REPORT}, measures=(x={{filtered}})": '"PERIOD x"',
    "episodes(input=t, time=at, max_gap='1 hour', measures=(x='sum(weight)'), where={sql}": "x",
    "temporal_join(input=(table=t, key_date=at, where={sql}), input=(table=ids, on=id)": "weight",
    f"derive_series({SERIES}, value='sum(?)', where={{sql}}": "weight",
    f"derive_series({SERIES}, value={{filtered}}": "weight",
}


def total(db, definition, column):
    db.execute(f"CREATE VIRTUAL TABLE op USING {definition}, date_order=mdy)")
    db.execute("SELECT derive_series(), almanac_refresh()").fetchall()
    (found,) = db.execute(f"SELECT total({column}) FROM op").fetchone()
    db.execute("DROP TABLE op")
    return found


@pytest.mark.parametrize("seed", range(4))
def test_a_condition_picks_the_same_rows_everywhere(db, seed):
    rng = random.Random(seed)
    rows = load(db, rng)
    for _ in range(8):
        sql, holds = condition(rng, 2)
        expected = sum(1 << row["id"] for row in rows if holds(row))
        texts = {"sql": quoted(sql), "filtered": quoted(f"sum(weight) FILTER (WHERE {sql})")}
        for definition, column in CONDITIONS.items():
            if "due" in sql and " at" in sql and definition.startswith("squash"):
                continue  # it has no time column to make a time of the other one
            assert total(db, definition.format(**texts), column) == expected, (definition, sql)


@pytest.mark.parametrize("seed", range(4))
def test_a_measure_has_the_same_value_everywhere(db, seed):
    rng = random.Random(seed)
    load(db, rng)
    db.execute("UPDATE t SET at = '2024-02-03' WHERE id >= 0 AND at NOT LIKE '2024-02%'")
    aggregates = ["sum", "avg", "total", "count", "min", "max", "median", "stdev", "VARP", "squash_sum"]
    for _ in range(10):
        (a, _), (b, _) = number(rng, 2), number(rng, 2)
        sql = quoted(f"{rng.choice(aggregates)}({a}) / 8 + round({rng.choice(aggregates)}({b}), 1)")
        report = total(db, f"timeseries({REPORT}, where='id >= 0', measures=(x={sql})", '"PERIOD x"')
        assert total(db, f"derive_series({SERIES}, where='id >= 0', value={sql}", "weight") == pytest.approx(report), (
            sql
        )
        if " at" not in sql:
            assert total(
                db, f"squash(input=t, dimensions=(), where='id >= 0', measures=(x={sql})", "x"
            ) == pytest.approx(report), sql


def test_a_subquery_on_each_reading_reads_its_own_table_once(db):
    db.executescript("""CREATE TABLE r(datum_utc_dt, datum_value); CREATE TABLE allowed(x);
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199)
        INSERT INTO r SELECT datetime(1704067200 + i * 60, 'unixepoch'), i FROM n;
        INSERT INTO allowed SELECT datum_value FROM r""")
    seen = []
    db.create_function("noted", 1, lambda x: seen.append(x) or x, deterministic=True)
    db.execute("""CREATE VIRTUAL TABLE d USING derive_series(input=r, frequency=hh, value='count(*)',
        where='? IN (SELECT noted(x) FROM allowed)')""")
    db.execute("SELECT derive_series()")
    assert db.execute("SELECT sum(datum_value) FROM d").fetchone() == (181,)
    assert len(seen) < 1000


def test_an_applications_function_may_be_registered_after_the_series_is_opened(connect, tmp_path):
    class Product:
        value = 1

        def step(self, factor):
            self.value *= factor

        def finalize(self):
            return self.value

    def register(db):
        db.create_aggregate("product", 1, Product)
        db.create_function("twice", 1, lambda x: 2 * x)

    first = connect(tmp_path / "file.db")
    register(first)
    first.executescript("""CREATE TABLE r(datum_utc_dt, datum_value, k);
        INSERT INTO r VALUES ('2024-01-01 00:30', 3, 5), ('2024-01-01 01:00', 4, 5);
        CREATE VIRTUAL TABLE d USING derive_series(input=r, frequency=hh, value='twice(product(?)) + twice(k) + twice(sum(?))')""")
    second = connect(tmp_path / "file.db")
    assert second.execute("SELECT * FROM d").fetchall() == []
    register(second)
    second.execute("SELECT derive_series()")
    assert second.execute("SELECT datum_value FROM d").fetchall() == [(48,)]
