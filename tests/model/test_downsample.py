"""downsample, against sorting each series and slicing it."""

import random
from datetime import datetime, timedelta

import pytest

# The time column's type, its options, and how it writes a minute.
SPELLINGS = [
    ("", "", lambda minute: str(datetime(2024, 1, 1) + timedelta(minutes=minute))),
    ("DATETIME", "", lambda minute: str(datetime(2024, 1, 1) + timedelta(minutes=minute))),
    ("INTEGER", ", time_format=unixepoch", lambda minute: 1_700_000_000 + 60 * minute),
    ("TEXT", ", time_format=unixepoch", lambda minute: 1_700_000_000 + 60 * minute),
    ("", ", time_format=number", lambda minute: minute - 20),
]


def thinned(rows, points):
    """The ids to keep of one series' (id, time, value)."""
    rows = sorted(rows, key=lambda row: (row[1], row[0]))
    if len(rows) <= points:
        return [row[0] for row in rows]
    inner, count = rows[1:-1], (points - 2) // 2
    kept = [rows[0], rows[-1]]
    for i in range(count):
        stretch = inner[i * len(inner) // count : (i + 1) * len(inner) // count]
        kept += [min(stretch, key=lambda row: row[2]), max(reversed(stretch), key=lambda row: row[2])]
    assert points - 1 <= len(set(kept)) <= points
    return [row[0] for row in rows if row in kept]


@pytest.mark.parametrize("seed", range(60))
def test_downsample(db, seed):
    rng = random.Random(seed)
    declared, options, spell = SPELLINGS[seed % len(SPELLINGS)]
    size, points = rng.choice([0, 12, 60, 900]), rng.choice([4, 5, 8, 21])
    values = rng.choice([[3], [None, 1, 2, 2.5], range(-500, 500)])
    rows = [(i, rng.choice([1, 2, None]), spell(rng.randrange(size)), rng.choice(values)) for i in range(size)]
    db.execute(f"CREATE TABLE r(id, k, t {declared}, x)")
    db.execute(rng.choice(["", "CREATE INDEX r_k ON r(k, t)", "CREATE INDEX r_t ON r(t DESC)"]))
    db.executemany("INSERT INTO r VALUES (?, ?, ?, ?)", rows)
    db.execute(
        "CREATE VIRTUAL TABLE op USING downsample(input=r, dimensions=k, time=t, value=x,"
        f" parameters=(n=4), points=:n{options})"
    )

    def expected(key, condition="1", bounds=()):
        wanted = f"SELECT id, t, x FROM r WHERE k IS {key or 'NULL'} AND x NOT NULL AND {condition}"
        return thinned(db.execute(wanted, bounds).fetchall(), points)

    def found(sql, bounds=()):
        return [row[0] for row in db.execute(sql.replace("@", f"op({points})"), bounds)]

    whole = db.execute(f"SELECT * FROM op({points})").fetchall()
    assert set(whole) <= set(db.execute("SELECT * FROM r"))
    for key in (1, 2, None):
        assert [row[0] for row in whole if row[1] == key] == expected(key)
    assert sorted(found("SELECT o.id FROM r CROSS JOIN @ o ON o.t = r.t AND +o.id = r.id")) == sorted(
        row[0] for row in whole
    )

    windows = [[spell(minute) for minute in sorted(rng.choices(range(size + 1), k=2))] for _ in range(4)]
    for bounds in windows:
        condition = rng.choice(["t BETWEEN ? AND ?", "t > ? AND t < ?", "t >= coalesce(?, 0) AND t < ?", "t IN (?, ?)"])
        both = expected(1, condition, bounds) + expected(2, condition, bounds)
        assert found(f"SELECT id, rowid FROM @ WHERE k = 1 AND {condition}", bounds) == expected(1, condition, bounds)
        assert found(f"SELECT id FROM (VALUES (1), (2)) CROSS JOIN @ ON k = column1 WHERE {condition}", bounds) == both

    db.execute(f"CREATE TABLE w(a {declared}, b {declared})")
    db.executemany("INSERT INTO w VALUES (?, ?)", windows)
    assert found("SELECT id FROM w CROSS JOIN @ ON t BETWEEN a AND b WHERE k = 2") == [
        row for bounds in windows for row in expected(2, "t BETWEEN ? AND ?", bounds)
    ]
