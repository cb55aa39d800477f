"""The temporal operators with one input, against the state of each half day."""

import itertools
import json
import random
import statistics
from collections import Counter

import pytest
from half_days import ALWAYS, CELL, END, ORIGIN, cell_at, cells_of, random_interval, runs

KEYS = [1, 2, None, ""]
MEASURES = (
    "summary=x, average_columns=x, min_columns=x, max_columns=x, std_dev_columns=x, count_column=n, median_columns=x,"
    " first_columns=x, last_columns=x, dimcounts=x, order_by=rank"
)


class Table:
    """A random history, with an operator `op` over it."""

    def __init__(self, db, seed):
        self.db, self.rng = db, random.Random(seed)
        self.bounds = self.rng.choice(["closed", "half_open"])
        db.execute("CREATE TABLE h(id, k, x, rank, f, t)")
        if self.rng.random() < 0.5:
            db.execute("CREATE INDEX h_k ON h(k, x DESC)")
        self.rows = []
        for number in range(self.rng.choice([0, 3, 10, 40])):
            x = self.rng.choice([None, 1e16, 0.25, self.rng.randint(-5, 5), self.rng.randint(-5, 5)])
            row = {"id": number, "k": self.rng.choice(KEYS), "x": x, "rank": self.rng.randrange(3)}
            row["f"], row["t"], row["cells"] = random_interval(self.rng, self.bounds)
            db.execute("INSERT INTO h VALUES (:id, :k, :x, :rank, :f, :t)", row)
            self.rows.append(row)

    def create(self, module, options, source="h"):
        given = f"input={source}, dimensions=k, from=f, to=t, bounds={self.bounds}"
        self.db.execute(f"CREATE VIRTUAL TABLE op USING {module}({given}{', ' * bool(options)}{options})")

    def histories(self):
        return [(key, [row for row in self.rows if row["k"] == key and row["cells"]]) for key in KEYS]

    def check(self, columns, expected, table="op"):
        """`expected` holds the key, the cells and the values of `columns`. Tries a scan, a filter and two joins."""
        expected = [(key, tuple(sorted(cells)), *rest) for key, cells, *rest in expected]
        for source, times in [
            (table, lambda key: 1),
            (f"{table} WHERE k = 2", [2].count),
            (f"(VALUES (1), (2), (1)) v CROSS JOIN {table} ON k = v.column1", [1, 2, 1].count),
            (f"(VALUES (1), (2)) CROSS JOIN {table}", lambda key: 2),
        ]:
            found = self.db.execute(f"SELECT k, valid_from, valid_to, {columns} FROM {source}")
            found = [(key, cells_of(since, until, self.bounds), *rest) for key, since, until, *rest in found]
            assert Counter(map(rounded, found)) == Counter(
                rounded(row) for row in expected for _ in range(times(row[0]))
            )


def rounded(row):
    return tuple(float(f"{x:.11g}") if isinstance(x, float) else x for x in row)


@pytest.fixture(params=range(40))
def table(db, request):
    return Table(db, request.param)


def covered(rows):
    return frozenset().union(*(row["cells"] for row in rows))


def inner_gaps(rows):
    return [gap for gap in runs(ALWAYS - covered(rows)) if not gap & {-1, END}]


def measures(rows):
    xs = [row["x"] for row in sorted(rows, key=lambda row: row["rank"]) if row["x"] is not None]
    if not xs:
        return *[None] * 5, len(rows), None, None, None, 0
    mean, spread = float(statistics.mean(xs)), float(statistics.stdev(xs)) if len(xs) > 1 else None
    return sum(xs), mean, min(xs), max(xs), spread, len(rows), float(statistics.median(xs)), xs[0], xs[-1], len(set(xs))


MEASURED = 'x, "Average x", "Min x", "Max x", "Std Dev x", n, "Median x", "First x", "Last x", "x Count"'


def test_merge(table):
    longest = table.rng.choice([0, 0, 1, 4])
    table.create("temporal_merge", f"max_gap='{12 * longest} hours'" if longest else "")
    expected = []
    for key, rows in table.histories():
        bridged = covered(rows).union(*(gap for gap in inner_gaps(rows) if len(gap) <= longest))
        expected += [(key, run, 0) for run in runs(bridged)]
    table.check("0", expected)


def test_check(table):
    table.create("temporal_check", "")
    expected = []
    for key, rows in table.histories():
        for a, b in itertools.combinations(sorted(rows, key=lambda row: min(row["cells"])), 2):
            if shared := a["cells"] & b["cells"]:
                expected.append((key, shared, "duplicate" if a["cells"] == b["cells"] else "overlap", a["id"], b["id"]))
        for gap in inner_gaps(rows):
            before = min((min(row["cells"]), row["id"]) for row in rows if min(gap) - 1 in row["cells"])[1]
            expected.append((key, gap, "gap", before, min(row["id"] for row in rows if max(gap) + 1 in row["cells"])))
    for row in table.rows:
        if not row["cells"]:
            is_empty = table.bounds == "half_open" and row["f"].removesuffix(" 00:00:00") == row["t"].removesuffix(
                " 00:00:00"
            )
            expected.append((row["k"], (), "empty" if is_empty else "inverted", row["id"], None))
    table.check("problem, row ->> 'id', other_row ->> 'id'", expected)
    for (shown,) in table.db.execute("SELECT row FROM op"):
        assert json.loads(shown).items() <= table.rows[json.loads(shown)["id"]].items()


def test_squash(table):
    table.create("temporal_squash", MEASURES)
    expected = []
    for key, rows in table.histories():
        states = [(cell, [row for row in rows if cell in row["cells"]]) for cell in sorted(ALWAYS)]
        for valid, run in itertools.groupby(states, key=lambda state: state[1]):
            expected += [(key, [cell for cell, _ in run], *measures(valid))] if valid else []
    table.check(MEASURED, expected)


@pytest.mark.parametrize(("day", "half"), [("first", 0), ("last", 1)])
def test_squash_per_day(table, day, half):
    table.create("temporal_squash", MEASURES + f", unit=day, day={day}, until=1970-01-05")
    expected = []
    for key, rows in table.histories():
        named = [max(row["cells"]) if -1 in row["cells"] else min(row["cells"]) for row in rows]
        first = min(named + [20] * (-1 in covered(rows)), default=END) // 2 * 2
        for cell in range(first, 21, 2):
            valid = [row for row in rows if cell + half in row["cells"]]
            total, *others = measures(valid)
            expected.append((key, [cell, cell + 1], str((ORIGIN + cell * CELL).date()), total if valid else 0, *others))
    table.check("period, " + MEASURED, expected)


def test_split(table):
    unit, spelling = table.rng.choice([("day", "%Y-%m-%d"), ("week", "%G-W%V"), ("month", "%Y-%m"), ("year", "%Y")])
    table.create("temporal_split", f"unit={unit}, until=1970-01-05", "(SELECT * FROM h WHERE f <> '')")
    end = cell_at(ORIGIN.replace(1970, 1, 6 if table.bounds == "closed" else 5))
    expected = []
    for row in table.rows:
        cells = [cell for cell in sorted(row["cells"]) if row["f"] and (END not in row["cells"] or cell < end)]
        for period, run in itertools.groupby(cells, key=lambda cell: (ORIGIN + cell * CELL).strftime(spelling)):
            piece = list(run)
            expected.append((row["k"], piece, row["id"], period, len(piece) / len(cells)))
    table.check("id, period, share", expected)


def test_operators_compose(table):
    table.create("temporal_squash", "count_column=n")
    table.db.executescript("""
        CREATE VIRTUAL TABLE merged USING temporal_merge(input=op, dimensions=k);
        CREATE VIRTUAL TABLE faults USING temporal_check(input=merged, dimensions=k);
    """)
    expected = [(key, gap, "gap") for key, rows in table.histories() for gap in inner_gaps(rows)]
    table.check("problem", expected, "faults")
