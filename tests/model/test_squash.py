"""squash and its functions against exact arithmetic on fractions."""

import csv
import itertools
import math
import random
import statistics
from fractions import Fraction

import pytest

MEASURES = (
    "summary=x, average_columns=x, min_columns=x, max_columns=x, std_dev_columns=x, count_column=n, median_columns=x,"
    " first_columns=x, last_columns=x, dimcounts=x, order_by=at desc"
)
KEYS = [None, "", "a", "A", "b", "1", 1, 1.0, 2, 2.5, b"a"]


def random_cell(rng):
    number = rng.choice(
        [rng.randint(-9, 9), rng.randint(-(10**15), 10**15), rng.uniform(-1, 1) * 10 ** rng.randint(-3, 9)]
    )
    return rng.choice([number, number, number, f" {number!r}", None, ""])


def number_of(cell):
    if not isinstance(cell, str):
        return cell
    return None if not cell else int(cell) if cell.strip(" -").isdigit() else float(cell)


def deviation(numbers, lost_degrees):
    if len(numbers) <= lost_degrees:
        return None
    mean = sum(map(Fraction, numbers)) / len(numbers)
    return math.sqrt(sum((Fraction(x) - mean) ** 2 for x in numbers) / (len(numbers) - lost_degrees))


def summary(cells):
    """The sum, mean, least, greatest and sample deviation."""
    numbers = [x for x in map(number_of, cells) if x is not None]
    if not numbers:
        return [None] * 5
    total = sum(map(Fraction, numbers))
    whole = all(isinstance(x, int) for x in numbers)
    return [
        int(total) if whole else float(total),
        float(total / len(numbers)),
        min(numbers),
        max(numbers),
        deviation(numbers, 1),
    ]


def measures(rows):
    cells = [x for *_, x in rows]
    numbers = [float(x) for x in map(number_of, cells) if x is not None]
    filled = [x for *_, x in sorted(rows, key=lambda row: -row[2]) if x not in (None, "")] or [None]
    median = statistics.median(numbers) if numbers else None
    return [*summary(cells), len(rows), median, filled[0], filled[-1], len(set(filled) - {None})]


def group_key(row):
    return (row[0].lower() if isinstance(row[0], str) else row[0], row[1])


def grouped(rows, masks):
    result = []
    for mask in masks:
        kept = [not mask & 2, not mask & 1]
        groups = {}
        for row in rows:
            groups.setdefault(tuple(itertools.compress(group_key(row), kept)), []).append(row)
        for members in groups.values():
            shown = [value if keep else None for value, keep in zip(members[0], kept, strict=False)]
            result.append([*shown, *measures(members), *([mask] if len(masks) > 1 else [])])
    return result


def runs(rows):
    every = [list(members) for _, members in itertools.groupby(rows, group_key)]
    return [[*members[0][:2], *measures(members)] for members in every]


def assert_same(found, expected):
    assert len(found) == len(expected)
    for found_row, expected_row in zip(found, expected, strict=True):
        assert [type(value) for value in found_row] == [type(value) for value in expected_row]
        assert list(found_row) == [
            pytest.approx(x, rel=1e-14, abs=0) if isinstance(x, float) else x for x in expected_row
        ]


MODES = {
    "": lambda rows: grouped(rows, [0]),
    ", adjacent=true, autosort=true": lambda rows: grouped(rows, [0]),
    ", subtotals=rollup": lambda rows: grouped(rows, [0, 1, 3]),
    ", subtotals=cube": lambda rows: grouped(rows, [0, 1, 2, 3]),
    ", adjacent=true": runs,
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", range(12))
def test_squash(db, seed, mode):
    rng = random.Random(seed)
    keys = rng.sample(KEYS, rng.randint(1, len(KEYS)))
    rows = [
        (rng.choice(keys), rng.choice(keys[:2]), rng.randint(1, 9), random_cell(rng))
        for _ in range(rng.randint(0, 300))
    ]
    db.execute("CREATE TABLE t(j COLLATE NOCASE, k, at, x)")
    db.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    if seed % 2:
        db.execute("CREATE INDEX by_key ON t(j, x DESC, k, at)")
    source = "(SELECT * FROM t ORDER BY rowid)" if seed % 3 == 0 else "t"
    db.execute(f"CREATE VIRTUAL TABLE s USING squash(input={source}, dimensions=(j, k), {MEASURES}{mode})")

    def in_order(result):
        return result if MODES[mode] is runs else sorted(result, key=lambda row: repr([*row[:2], *row[12:]]))

    expected = MODES[mode](rows)
    assert_same(in_order(db.execute("SELECT * FROM s").fetchall()), in_order(expected))
    found = db.execute("SELECT * FROM s WHERE j = 'A'").fetchall()
    assert_same(in_order(found), in_order([row for row in expected if row[0] in ("a", "A")]))


@pytest.mark.parametrize("seed", range(12))
def test_window_functions(db, seed):
    rng = random.Random(seed)
    cells = [random_cell(rng) for _ in range(120)]
    before, after = rng.choice([0, 1, 5, 200]), rng.randint(0, 3)
    db.execute("CREATE TABLE t(x)")
    db.executemany("INSERT INTO t VALUES (?)", [(x,) for x in cells])
    names = ["sum", "avg", "min", "max", "std_dev", "std_dev_pop", "count_distinct", "other"]
    found = db.execute(
        f"SELECT {', '.join(f'squash_{name}(x) OVER w' for name in names)} FROM t"
        f" WINDOW w AS (ORDER BY rowid ROWS BETWEEN {before} PRECEDING AND {after} FOLLOWING)"
    ).fetchall()
    expected = []
    for i in range(len(cells)):
        frame = cells[max(i - before, 0) : i + after + 1]
        numbers = [x for x in map(number_of, frame) if x is not None]
        expected.append([*summary(frame), deviation(numbers, 0), len(set(frame) - {None, ""}), frame[0]])
    assert_same(found, expected)


def test_deviation_of_the_nist_data_sets_is_that_of_their_doubles(db, shared_data):
    with (shared_data / "nist_strd/values.csv").open() as file:
        rows = [(row["dataset"], row["y"]) for row in csv.DictReader(file)]
    db.execute("CREATE TABLE t(dataset, value)")
    db.executemany("INSERT INTO t VALUES (?, ?)", rows)
    found = dict(db.execute("SELECT dataset, squash_std_dev(value) FROM t GROUP BY 1"))
    expected = {name: deviation([float(x) for each, x in rows if each == name], 1) for name, _ in dict(rows).items()}
    assert found == pytest.approx(expected, rel=1e-15, abs=0)
