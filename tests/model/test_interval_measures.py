"""Every aggregate of `measures` in temporal_squash and episodes, against brute force on the rows that count."""

import random
import statistics
from fractions import Fraction

import pytest


def exact(values):
    return float(sum(Fraction(str(value)) for value in values)) if values else None


def percentile(xs, p):
    xs, place = sorted(xs), (len(xs) - 1) * p / 100
    return xs[int(place)] + (place % 1) * (xs[min(int(place) + 1, len(xs) - 1)] - xs[int(place)])


def column(rows, name):
    return [row[name] for row in rows if row[name] is not None]


def of(name, function):
    return lambda rows: function(column(rows, name)) if column(rows, name) else None


def by_rank(choose):
    def chosen(rows):
        ranked = [row for row in rows if row["rank"] is not None]
        return choose(ranked, key=lambda row: row["rank"])["id"] if ranked else None

    return chosen


FILTERED_SUM = "sum(q) FILTER (WHERE x > :least)"
# Each takes the rows in the order that first and last go by.
MEASURES = {
    "sum(x)": of("x", exact),
    "sum(x * q)": lambda rows: exact([Fraction(str(row["x"])) * row["q"] for row in rows if row["x"] is not None]),
    "avg(x)": of("x", statistics.fmean),
    "count(*)": len,
    "count(x)": lambda rows: len(column(rows, "x")),
    "count(DISTINCT word)": lambda rows: len(set(column(rows, "word"))),
    "min(x)": of("x", min),
    "max(word)": of("word", max),
    "median(x)": of("x", statistics.median),
    "percentile(x, 90)": of("x", lambda xs: percentile(xs, 90)),
    "std_dev(x)": of("x", lambda xs: statistics.stdev(xs) if len(xs) > 1 else None),
    "first(word)": of("word", lambda words: words[0]),
    "last(x)": of("x", lambda xs: xs[-1]),
    "min_by(id, rank)": by_rank(min),
    "max_by(id, rank)": by_rank(max),
    "sum_once(q * 10, q)": of("q", lambda qs: 10 * sum(set(qs))),
    FILTERED_SUM: lambda rows: exact([row["q"] for row in rows if (row["x"] or 0) > 1]),
    "sum(q) / count(x) + k": lambda rows: of("x", lambda xs: sum(column(rows, "q")) / len(xs) + rows[0]["k"])(rows),
}
OPTIONS = "input=h, dimensions=k, time_format=number, where='id % 7 <> 0', parameters=(least=1), measures=({})".format(
    ", ".join(f"m{i}='{sql}'" for i, sql in enumerate(MEASURES))
)
COLUMNS = ", ".join(f"m{i}" for i in range(len(MEASURES)))


@pytest.fixture(params=range(30))
def rows(db, request):
    """Those that meet `where`."""
    rng = random.Random(request.param)
    made = []
    for number in range(rng.choice([4, 30, 150])):
        start = rng.randrange(60)
        made.append(
            {
                "id": number,
                "k": rng.randrange(2),
                "f": start,
                "t": start + rng.choice([1, 2, 5, 40]),
                "x": rng.choice([None, 0.1, 0.2, -0.3, rng.randrange(5)]),
                "q": rng.randrange(1, 5),
                "word": rng.choice([None, "ant", "bee", "cow"]),
                "rank": rng.choice([None, 1, 2, 10]),
            }
        )
    db.execute("CREATE TABLE h(id, k, f, t, x, q, word, rank)")
    db.executemany("INSERT INTO h VALUES (:id, :k, :f, :t, :x, :q, :word, :rank)", made)
    return [row for row in made if row["id"] % 7]


def check(db, members, sum_of_no_row=None):
    """`members` gives the rows that count in the result's row for a key and an interval. Returns how many there were."""
    found = db.execute(f"SELECT k, valid_from, valid_to, {COLUMNS} FROM op").fetchall()
    for k, since, until, *values in found:
        expected = {sql: function(members(k, since, until)) for sql, function in MEASURES.items()}
        if expected[FILTERED_SUM] is None:
            expected[FILTERED_SUM] = sum_of_no_row
        assert dict(zip(MEASURES, values)) == pytest.approx(expected, rel=1e-12, abs=1e-15)
        assert values[0] == expected["sum(x)"]
    return len(found)


def test_temporal_squash(db, rows):
    db.execute(f"CREATE VIRTUAL TABLE op USING temporal_squash(from=f, to=t, bounds=half_open, {OPTIONS})")

    def valid(k, time, _=None):
        return [row for row in rows if row["k"] == k and row["f"] <= time < row["t"]]

    changes = {(row["k"], row[bound]) for row in rows for bound in "ft"}
    assert check(db, valid, sum_of_no_row=0) == sum(bool(valid(*change)) for change in changes)


def test_episodes(db, rows):
    db.execute(f"CREATE VIRTUAL TABLE op USING episodes(time=f, max_gap=2, {OPTIONS})")
    rows.sort(key=lambda row: row["f"])
    check(db, lambda k, since, until: [row for row in rows if row["k"] == k and since <= row["f"] < until])
    assert db.execute("SELECT sum(m3) FROM op").fetchone() == (len(rows),)
