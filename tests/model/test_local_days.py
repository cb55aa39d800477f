"""temporal_split and temporal_squash under time_zone, against the local date of each hour from Python's zoneinfo."""

import itertools
import random
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

STEP = timedelta(minutes=30)
# Each is a week before a clock change: an ordinary one, one that skips midnight, one of half an hour, and a lost day.
WEEKS = [
    ("Europe/Berlin", "2024-03-25"),
    ("Europe/Berlin", "2024-10-22"),
    ("America/Sao_Paulo", "2018-10-28"),
    ("Australia/Lord_Howe", "2024-03-30"),
    ("Pacific/Apia", "2011-12-24"),
]


@pytest.fixture(params=WEEKS, ids=" ".join)
def stays(db, request):
    """The zone, and for each row the half hours that it holds."""
    zone, day = request.param
    rng = random.Random(day)
    spans = [(start := rng.randrange(400), start + rng.randint(1, 300)) for _ in range(20)]
    spans = [[datetime.fromisoformat(day) + i * STEP for i in range(*span)] for span in spans]
    db.execute("CREATE TABLE stay(id, f, t)")
    db.executemany(
        "INSERT INTO stay VALUES (?, ?, ?)", [(i, str(s[0]), str(s[-1] + STEP)) for i, s in enumerate(spans)]
    )
    return zone, spans


def local(time, zone, spelling):
    return time.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(zone)).strftime(spelling)


@pytest.mark.parametrize(("unit", "spelling"), [("day", "%Y-%m-%d"), ("month", "%Y-%m")])
def test_split_cuts_at_local_midnight(db, stays, unit, spelling):
    zone, spans = stays
    db.execute(
        f"CREATE VIRTUAL TABLE op USING temporal_split(input=stay, from=f, to=t, bounds=half_open, unit={unit}, time_zone='{zone}')"
    )
    expected = [
        (number, period, len(list(piece)) / len(span))
        for number, span in enumerate(spans)
        for period, piece in itertools.groupby(span, lambda time: local(time, zone, spelling))
    ]
    assert db.execute("SELECT id, period, share FROM op").fetchall() == expected
    # The pieces read back as the time that they were cut from.
    db.execute("CREATE VIRTUAL TABLE whole USING temporal_merge(input=op, dimensions=id)")
    db.execute(
        "CREATE VIRTUAL TABLE same USING temporal_join(bounds=half_open, input=(table=stay, from=f, to=t), input=(table=whole, on=id, join=anti))"
    )
    assert db.execute("SELECT (SELECT count(*) FROM whole), count(*) FROM same").fetchone() == (len(spans), 0)


def test_squash_counts_at_local_midnight(db, stays):
    zone, spans = stays
    db.execute(
        f"CREATE VIRTUAL TABLE op USING temporal_squash(input=stay, from=f, to=t, bounds=half_open, count_column=n, unit=day, time_zone='{zone}')"
    )
    first, last = min(span[0] for span in spans), max(span[-1] for span in spans)
    times = [first + i * STEP for i in range(-60, (last - first) // STEP + 1)]
    starts = {day: next(run) for day, run in itertools.groupby(times, lambda time: local(time, zone, "%F"))}
    expected = [
        (day, sum(start in span for span in spans)) for day, start in starts.items() if day >= local(first, zone, "%F")
    ]
    assert db.execute("SELECT period, n FROM op WHERE period <> '2011-12-30'").fetchall() == expected
