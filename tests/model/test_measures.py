"""Measures against SQLite's own evaluation of the same SQL on typed data, and against exact arithmetic."""

import itertools
import random
import statistics
from fractions import Fraction

import pytest


def quoted(sql):
    return "'" + sql.replace("'", "''") + "'"


def number_expression(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "t.a", '"b"', "NULL", "0x10", str(rng.randint(0, 5))])
    x, y, test = number_expression(rng, depth - 1), number_expression(rng, depth - 1), condition(rng, depth - 1)
    return rng.choice(
        [
            *(f"{x} {sign} {y}" for sign in ["+", "-", "*", "%", "&"]),
            f"({x})",
            f"- {x}",
            f"abs({x})",
            f"CAST({x} AS INTEGER)",
            f"max({x}, {y}, 1)",
            f"coalesce({x}, {y})",
            f"nullif({x}, ({y}) + 0)",  # = between two texts compares them as text
            f"iif({test}, {x}, {y})",
            f"CASE WHEN {test} THEN {x} END",
            f"CASE {x} WHEN 1 THEN {y} WHEN 2 THEN 7 ELSE 0 END",
            f"length(w || {rng.randint(0, 99)})",
            f"({test})",
            f"(SELECT max(value) FROM json_each('[1, 2, 3]') WHERE value > {rng.randint(0, 3)})",
        ]
    )


def condition(rng, depth):
    x, y, z = (f"({number_expression(rng, depth)}) + 0" for _ in range(3))
    simple = [
        *(f"{x} {sign} {y}" for sign in ["=", "<>", "<", "<=", ">", ">=", "IS", "IS NOT"]),
        f"{x} {rng.choice(['', 'NOT'])} BETWEEN {y} AND {z}",
        f"{x} {rng.choice(['', 'NOT'])} IN ({y}, {z}, 1)",
        f"{x} IS {rng.choice(['NULL', 'NOT NULL', 'TRUE', 'NOT FALSE'])}",
        *(f"w {test}" for test in ["= 'ab'", "> 'a'", "NOT LIKE 'a%'", "= 'AB' COLLATE NOCASE", "IN ()", "NOTNULL"]),
        "(w, 1) = ('ab', 1)",
    ]
    if depth == 0 or rng.random() < 0.6:
        return rng.choice(simple)
    return rng.choice(["NOT {}", "{} AND {}", "{} OR NOT {}"]).format(*(condition(rng, depth - 1) for _ in range(2)))


@pytest.mark.parametrize("by_row", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_row_expressions_on_imported_text_are_those_of_sql_on_numbers(db, seed, by_row):
    rng = random.Random(seed)
    cells = [None, *range(-3, 13)]
    rows = [(i, rng.choice(cells), rng.choice(cells), rng.choice([None, "ab", "AB", "b"])) for i in range(40)]
    db.execute("CREATE TABLE typed(id, a INTEGER, b INTEGER, w TEXT)")
    db.executemany("INSERT INTO typed VALUES (?, ?, ?, ?)", rows)
    db.execute("CREATE TABLE t(id, a TEXT, b TEXT, w TEXT)")
    db.execute("INSERT INTO t SELECT id, coalesce(a, ''), ' ' || b, w FROM typed")
    if by_row:  # unreadable cells, which `where` guards, keep whole columns from being computed at once
        db.execute("INSERT INTO t VALUES (-1, '1x1', '2x2', 'b')")
    calls = [f"sum({number_expression(rng, 2)}) FILTER (WHERE {condition(rng, 1)})" for _ in range(12)]
    where = f"id >= 0 AND ({condition(rng, 1)} OR id > 19)"
    measures = ", ".join(f"m{i}={quoted(call)}" for i, call in enumerate(calls))
    db.execute(
        f"CREATE VIRTUAL TABLE s USING squash(input=t, dimensions=id, where={quoted(where)}, measures=({measures}))"
    )
    expected = db.execute(f"SELECT id, {', '.join(calls)} FROM typed AS t WHERE {where} GROUP BY id").fetchall()
    assert db.execute("SELECT * FROM s").fetchall() == expected


def text_expression(rng, depth):
    if depth == 0:
        return rng.choice(["plain", "nocase", "rtrim", "'ab'", "'AB'", "'B '", "(SELECT 'Ab')"])
    x, y = (text_expression(rng, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [
            *(f"({x}) COLLATE {name}" for name in ["NOCASE", "RTRIM", "binary"]),
            *(f"{function}({x}, {y})" for function in ["coalesce", "nullif", "min", "max"]),
            f"CAST({x} AS TEXT)",
            f"CAST({x} AS varchar(9))",
            f"+({x})",
            f"({x} || '')",
            f"ltrim({x})",
            f"CASE WHEN id % 2 THEN {x} ELSE {y} END",
        ]
    )


def text_condition(rng):
    x, y, z = (text_expression(rng, rng.randrange(4)) for _ in range(3))
    return rng.choice(
        [
            *(f"{x} {sign} {y}" for sign in ["=", "<", ">=", "IS NOT"]),
            f"{x} BETWEEN {y} AND {z}",
            f"{x} IN ({y}, {z})",
            f"CASE {x} WHEN {y} THEN 1 WHEN {z} THEN 2 END",
            f"{x} IN (SELECT 'Ab')",
            f"(SELECT {x} = 'aB')",
        ]
    )


@pytest.mark.parametrize("seed", range(30))
def test_text_is_compared_in_the_collation_that_sql_takes(db, seed):
    rng = random.Random(seed)
    db.execute("CREATE TABLE t(id, plain TEXT, nocase TEXT COLLATE NOCASE, rtrim TEXT COLLATE RTRIM)")
    rows = [(i, *rng.choices(["ab", "AB", "ab ", "b", "B", "B ", None], k=3)) for i in range(40)]
    db.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    conditions = [text_condition(rng) for _ in range(15)]
    for dimensions, measures in [
        ("id", [f"sum({test})" for test in conditions]),
        ("id, plain, nocase, rtrim", conditions),
        ("", [f"count(DISTINCT {text_expression(rng, 3)})" for _ in range(15)]),
    ]:
        for measure in measures:
            options = f"dimensions=({dimensions}), measures=(m={quoted(measure)})"
            db.execute(f"CREATE VIRTUAL TABLE s USING squash(input=t, {options})")
            expected = db.execute(f"SELECT {measure} FROM t {'GROUP BY id' if dimensions else ''}").fetchall()
            assert db.execute("SELECT m FROM s").fetchall() == expected, measure
            db.execute("DROP TABLE s")


def percentile(numbers, percent):
    place = Fraction(percent, 100) * (len(numbers) - 1)
    low, high = sorted(numbers)[int(place)], sorted(numbers)[min(int(place) + 1, len(numbers) - 1)]
    return low + (high - low) * (place - int(place))


def once(rows):
    firsts = {}
    for row in rows:
        firsts.setdefault(row["ord"], row["x"])
    return sum(firsts.values())


def of_numbers(work):
    def aggregate(rows):
        filled = [row for row in rows if row["x"] is not None]
        return work(filled, [row["x"] for row in filled]) if filled else None

    return aggregate


EXACT = {
    "sum(x)": of_numbers(lambda _, xs: sum(xs)),
    "sum(x * ord)": of_numbers(lambda rows, _: sum(row["x"] * row["ord"] for row in rows)),
    "sum(x * x - 0.01)": of_numbers(lambda _, xs: sum(x * x - Fraction(1, 100) for x in xs)),
    "avg(x)": of_numbers(lambda _, xs: sum(xs) / len(xs)),
    "sum(x) / count(*)": lambda rows: of_numbers(lambda _, xs: sum(xs) / len(rows))(rows),
    "min(x)": of_numbers(lambda _, xs: min(xs)),
    "max(x)": of_numbers(lambda _, xs: max(xs)),
    "first(x + 0)": of_numbers(lambda _, xs: xs[0]),
    "last(x + 0)": of_numbers(lambda _, xs: xs[-1]),
    "count(x)": lambda rows: sum(row["x"] is not None for row in rows),
    "count(DISTINCT ord)": lambda rows: len({row["ord"] for row in rows}),
    "min_by(id, x)": of_numbers(lambda rows, _: min(rows, key=lambda row: row["x"])["id"]),
    "max_by(id, x)": of_numbers(lambda rows, _: max(rows, key=lambda row: row["x"])["id"]),
    "max_by(id, day)": lambda rows: max(rows, key=lambda row: row["day"])["id"],
    "sum_once(x, ord)": of_numbers(lambda rows, _: once(rows)),
    "count(*) FILTER (WHERE x > 0)": lambda rows: sum((row["x"] or 0) > 0 for row in rows),
}
ROUNDED = {
    "median(x)": of_numbers(lambda _, xs: statistics.median(xs)),
    "std_dev(x)": of_numbers(lambda _, xs: statistics.stdev(xs) if len(xs) > 1 else None),
    **{f"percentile(x, {p})": of_numbers(lambda _, xs, p=p: percentile(xs, p)) for p in (0, 10, 75, 100)},
}


@pytest.mark.parametrize("seed", range(12))
def test_every_aggregate_in_every_subtotal(db, seed):
    rng = random.Random(seed)
    amounts = [None, *(Fraction(rng.randint(-99999, 99999), 100) for _ in range(rng.randint(1, 30)))]
    rows = [
        {"id": i, "j": rng.choice("ab"), "k": rng.randint(1, 3), "x": rng.choice(amounts)}
        | {"ord": rng.randint(1, 20), "day": (rng.randint(1, 2), rng.randint(1, 28))}
        for i in range(rng.randint(1, 200))
    ]
    db.execute("CREATE TABLE t(id, j, k, x, ord, day)")
    for row in rows:
        x = "" if row["x"] is None else rng.choice([float(row["x"]), f"{float(row['x']):.2f}"])
        day = f"{row['day'][1]} {['Jan', 'Feb'][row['day'][0] - 1]} 2024"
        db.execute("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", (row["id"], row["j"], row["k"], x, row["ord"], day))
    measures = ", ".join(f"m{i}={quoted(sql)}" for i, sql in enumerate(EXACT | ROUNDED))
    db.execute(
        f"CREATE VIRTUAL TABLE s USING squash(input=t, dimensions=(j, k), subtotals=cube, measures=({measures}),"
        " checks=lenient)"  # so that sum_once takes the first of a key's values
    )

    found = {row[:2]: row[2:-1] for row in db.execute("SELECT * FROM s")}
    expected = {}
    for j, k in itertools.product(["a", "b", None], [1, 2, 3, None]):
        if members := [row for row in rows if j in (None, row["j"]) and k in (None, row["k"])]:
            exact = [x if (x := work(members)) is None else float(x) for work in EXACT.values()]
            rounded = [x if (x := work(members)) is None else pytest.approx(x, abs=1e-11) for work in ROUNDED.values()]
            expected[j, k] = (*exact, *rounded)
    assert found == expected


def test_a_function_that_a_view_may_not_call_is_refused_when_read(connect, tmp_path):
    db = connect(tmp_path / "file.db")
    db.create_function("mine", 1, lambda x: x * 2)
    db.execute(
        "CREATE VIRTUAL TABLE s USING squash(input=(SELECT 2 AS x), dimensions=(), measures=(a='mine(sum(mine(x)))'))"
    )
    assert db.execute("SELECT * FROM s").fetchall() == [(8,)]
    db.execute("PRAGMA trusted_schema=OFF")
    with pytest.raises(db.Error, match="unsafe use of mine"):
        db.execute("SELECT * FROM s").fetchall()
    with pytest.raises(db.Error, match="no function mine"):
        connect(tmp_path / "file.db").execute("SELECT * FROM s").fetchall()
