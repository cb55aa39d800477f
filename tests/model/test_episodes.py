"""episodes, against a state machine that takes one row at a time."""

import random
import statistics
from datetime import datetime, timedelta

import pytest

ORIGIN = datetime(1969, 12, 31, 23, 30)
MEASURES = "measures=(n='count(*)', total='sum(x * 2)', middle='median(x)', one='first(x)', other='last(x)', kinds='count(DISTINCT x)', highs='count(*) FILTER (WHERE x > 7)')"


def stamp(minute):
    return None if minute is None else str(ORIGIN + timedelta(minutes=minute))


def measures(rows):
    xs = [x for _, x in rows if x is not None]
    if not xs:
        return len(rows), None, None, None, None, 0, 0
    return len(rows), 2 * sum(xs), statistics.median(xs), xs[0], xs[-1], len(set(xs)), sum(x > 7 for x in xs)


BLANK = "the state of rows that have no episode to carry on"

# Each gives the state that follows a row's x, from the one before it; None is "no episode".
KINDS = {
    "": lambda state, x: True,
    "when='x > 4',": lambda state, x: state if x is None else x > 4 or None,
    "when='x > 6', ends_when='x < 3',": lambda state, x: state if x is None or 3 <= x <= 6 else x > 6 or None,
    "ends_when='x = 0',": lambda state, x: x != 0 or None,
    "state=x,": lambda state, x: (state or BLANK) if x is None else x,
}


def episodes(rows, follow, gap, most):
    """State, rows, end, and the end that min_duration goes by."""
    state, members = None, []

    def end_in_silence():
        ends = [
            start + length for start, length in [(members[-1][0], gap), (members[0][0], most)] if length is not None
        ]
        return min(ends, default=None)

    for time, x in sorted(rows, key=lambda row: row[0]):
        if members and gap is not None and time - members[-1][0] > gap:
            yield state, members, end_in_silence(), members[-1][0]
            state, members = None, []
        if members and most is not None and time >= members[0][0] + most:
            yield state, members, members[0][0] + most, members[0][0] + most
            state, members = None, []
        after = follow(state, x)
        if members and after != state:
            yield state, members, time, time
            members = []
        state = after
        members += [(time, x)] * (state is not None)
    if members:
        yield state, members, end_in_silence(), members[-1][0]


@pytest.mark.parametrize("seed", range(150))
def test_episodes(db, seed):
    rng = random.Random(seed)
    kind = list(KINDS)[seed % len(KINDS)]
    gap, least = rng.choice([None, None, 0, 2, 5]), rng.choice([None, None, 0, 3])
    most = rng.choice([None, None, 1, 4, 9])
    size = rng.choice([0, 5, 60, 60, 3000])
    values = [None, 0, 1, 5, 7, 8, 9] if "state" not in kind else [None, 1, 1, 1, 8]
    rows = [(rng.choice([1, 2, None]), rng.randrange(size), rng.choice(values)) for _ in range(size)]
    if rng.random() < 0.3:
        rows.sort(key=lambda row: row[1])
    db.execute("CREATE TABLE r(k, t, x)")
    if rng.random() < 0.5:
        db.execute("CREATE INDEX r_k ON r(k, x DESC, t)")
    db.executemany("INSERT INTO r VALUES (?, ?, ?)", [(k, stamp(time), x) for k, time, x in rows])
    options = (
        kind
        + f"max_gap='{gap} minutes'," * (gap is not None)
        + f"min_duration='{least} minutes'," * (least is not None)
        + f"max_duration='{most} minutes'," * (most is not None)
    )
    source = rng.choice(["r", "(SELECT * FROM r NOT INDEXED)"])
    db.execute(f"CREATE VIRTUAL TABLE op USING episodes(input={source}, dimensions=k, time=t, {options} {MEASURES})")

    def expected(key):
        return [
            (
                key,
                *[None if state == BLANK else state] * ("state" in kind),
                stamp(own[0][0]),
                stamp(end),
                stamp(own[-1][0]),
                *measures(own),
            )
            for state, own, end, known in episodes([row[1:] for row in rows if row[0] == key], KINDS[kind], gap, most)
            if end != own[0][0] and known - own[0][0] >= (least or 0)
        ]

    found = db.execute("SELECT * FROM op").fetchall()
    for key in (1, 2, None):
        assert [row for row in found if row[0] == key] == expected(key)
    assert db.execute("SELECT * FROM op WHERE k = 2").fetchall() == expected(2)
    twice = db.execute("SELECT op.* FROM (VALUES (1), (2)) CROSS JOIN op").fetchall()
    assert twice == found * 2
