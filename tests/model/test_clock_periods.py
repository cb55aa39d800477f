"""The period functions, temporal_split and temporal_squash by units under a day."""

import random
from datetime import timedelta

import pytest
from slow_clock import CHANGES, UNITS, clock_of

pytestmark = [pytest.mark.parametrize("unit", UNITS), pytest.mark.parametrize("change", CHANGES, ids=str)]


@pytest.fixture
def clock(change, unit):
    return clock_of(change[0], unit, change[1])


@pytest.fixture
def stays(db, clock):
    rng = random.Random(clock.options)
    spans = [sorted({clock.random_time(rng) for _ in range(3)})[:2] for _ in range(12)]
    db.execute("CREATE TABLE stay(id, f, t)")
    db.executemany("INSERT INTO stay VALUES (?, ?, ?)", [(i, str(f), str(t)) for i, (f, t) in enumerate(spans)])
    return spans


def test_functions(db, clock, unit):
    rng = random.Random(unit)
    options = f"time_zone='{clock.zone}'" if clock.zone else ""
    query = "SELECT period_of(?1, ?2, ?3), period_start(?1, ?2, ?3), period_end(?1, ?2, ?3)"
    for time in (clock.random_time(rng, 18) for _ in range(200)):
        start, end = clock.starts[clock.number(time) :][:2]
        expected = clock.name(start), clock.name(start), clock.name(end - timedelta(seconds=1))
        for value in (str(time), expected[0], expected[2]):
            assert db.execute(query, (value, unit.strip("'"), options)).fetchone() == expected


def test_split(db, clock, stays):
    db.execute(
        f"CREATE VIRTUAL TABLE op USING temporal_split(input=stay, from=f, to=t, bounds=half_open, {clock.options})"
    )
    expected = [
        (i, clock.name(start), str(max(f, start)), str(min(t, end)), (min(t, end) - max(f, start)) / (t - f))
        for i, (f, t) in enumerate(stays)
        for start, end in zip(clock.starts, clock.starts[1:], strict=False)
        if start < t and f < end
    ]
    assert db.execute("SELECT id, period, valid_from, valid_to, share FROM op").fetchall() == expected


@pytest.mark.parametrize("day", ["first", "last"])
def test_squash(db, clock, stays, day):
    db.execute(
        "CREATE VIRTUAL TABLE op USING temporal_squash("
        f"input=stay, from=f, to=t, bounds=half_open, count_column=n, day={day}, {clock.options})"
    )
    first, last = min(f for f, _ in stays), max(t for _, t in stays)
    expected = [
        (
            clock.name(start),
            str(start),
            str(end),
            sum(f <= start < t if day == "first" else f < end <= t for f, t in stays),
        )
        for start, end in zip(clock.starts, clock.starts[1:], strict=False)
        if start < last and first < end
    ]
    assert db.execute("SELECT period, valid_from, valid_to, n FROM op").fetchall() == expected
