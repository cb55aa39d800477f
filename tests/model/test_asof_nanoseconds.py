"""asof_join on times that differ by less than a microsecond, against a search of all rows."""

import random

import pytest


def stamp(nanoseconds):
    return f"2024-05-02 10:00:00.{nanoseconds:09}"


@pytest.mark.parametrize("seed", range(60))
def test_digits_count_to_the_nanosecond(db, seed):
    rng = random.Random(seed)
    direction, inclusive = rng.choice(["backward", "forward", "nearest"]), rng.random() < 0.5
    tolerance = rng.choice([None, 0, 1000, 2000])
    left, right = (
        [rng.randrange(0, 9000, step) for _ in range(rng.choice([3, 30]))] for step in rng.choices([1, 250, 1000], k=2)
    )
    for name, times in [("a", left), ("b", right)]:
        db.execute(f"CREATE TABLE {name}({name}_id, at)")
        db.executemany(f"INSERT INTO {name} VALUES (?, ?)", enumerate(map(stamp, times)))
    options = f"direction={direction}, inclusive={inclusive}"
    options += "" if tolerance is None else f", tolerance='{tolerance / 1e9:.6f} seconds'"
    db.execute(
        f"CREATE VIRTUAL TABLE op USING asof_join(input=(table=a, time=at), input=(table=b, time=at, on=()), {options})"
    )

    def nearest(time):
        allowed = [
            (abs(other - time), other, -number)
            for number, other in enumerate(right)
            if (inclusive if other == time else direction != ("forward" if other < time else "backward"))
            and (tolerance is None or abs(other - time) <= tolerance)
        ]
        return -min(allowed)[2] if allowed else None

    assert [found for (found,) in db.execute("SELECT b_id FROM op ORDER BY a_id")] == list(map(nearest, left))
