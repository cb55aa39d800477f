"""similar_labels against a comparison of every label with the first of its kind."""

import random

import pytest

DEFINITIONS = [
    "squash(input=t, dimensions=(a, b), warn_limit=1000)",
    "timeseries(input=t, dimensions=(a, b), time=day, summary=n, warn_limit=1000)",
    "squash(input=t, dimensions=(), dimcounts=(a, b), warn_limit=1000)",
    "squash(input=t, dimensions=n, dimcounts=(a, b), adjacent=true, warn_limit=1000)",
    "timeseries(input=t, time=day, dimcounts=a, measures=(fresh='count_new(b)'), warn_limit=1000)",
    "temporal_squash(input=t, from=day, dimcounts=(a, b), warn_limit=1000)",
    "episodes(input=t, time=day, dimcounts=(a, b), warn_limit=1000)",
]


def random_labels(rng):
    stem = rng.choice(["", "Id-", "x" * 70])
    letters = rng.choice(["ab", "AB", "aB", "aAz", "zZ", "@`[{", "\u00e9\u00c9", "\u0436\u0416", "a \t"])
    spaces = rng.choice([[""], [""], [""] * 8 + [" ", "\u00a0"]])
    return [
        rng.choice(spaces) + stem + "".join(rng.choices(letters, k=rng.randint(1, 3))) + "." + rng.choice(spaces)
        for _ in range(5)
    ]


def later_spellings(labels):
    first = {}
    return {label for label in labels if first.setdefault(" ".join(label.lower().split()), label) != label}


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_each_later_spelling_is_named(db, definition):
    rng = random.Random(1)
    db.executescript(f"CREATE TABLE t(a, b, day, n); CREATE VIRTUAL TABLE op USING {definition}")
    outcomes = set()
    for _ in range(60):
        columns = {"a": random_labels(rng), "b": random_labels(rng)}
        db.execute("DELETE FROM t")
        db.executemany("INSERT INTO t VALUES (?, ?, '2024-01-01', 1)", zip(*columns.values(), strict=True))
        db.execute("SELECT * FROM op").fetchall()
        expected = {(name, label) for name, labels in columns.items() for label in later_spellings(labels)}
        assert set(db.execute("SELECT column_name, value FROM almanac_warnings")) == expected, columns
        outcomes.add(frozenset(name for name, _ in expected))
    assert len(outcomes) == 4
