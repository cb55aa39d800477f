"""timeseries by units under a day, and by zones that a parameter or a column gives."""

import random
from collections import Counter
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from slow_clock import CHANGES, UNITS, clock_of

ZONES = ["Asia/Tokyo", "America/New_York", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Europe/Berlin"]


def create(db, name, options):
    db.execute(f"CREATE VIRTUAL TABLE {name} USING timeseries(input=hit, time=at, summary=n, {options})")


def total(numbers):
    numbers = list(numbers)
    return sum(numbers) if numbers else None


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_windows_under_a_day(db, change, unit):
    clock = clock_of(change[0], unit, change[1])
    rng = random.Random(clock.options)
    rows = [(rng.randrange(2), clock.random_time(rng), rng.randint(1, 99)) for _ in range(80)]
    db.execute("CREATE TABLE hit(g, at, n)")
    db.executemany("INSERT INTO hit VALUES (?, ?, ?)", [(g, str(at), n) for g, at, n in rows])
    numbered = [(g, clock.number(at), n) for g, at, n in rows]
    months = [clock.local(start).month for start in clock.starts]
    windows = {
        "PERIOD": lambda now, then: then == now,
        "PP": lambda now, then: then == now - 1,
        "R5": lambda now, then: now - 5 < then <= now,
        "PR3": lambda now, then: now - 6 < then <= now - 3,
        "ITD": lambda now, then: then <= now,
        "MTD": lambda now, then: then <= now and months[then] == months[now],
        "MONTH": lambda now, then: months[then] == months[now],
    }
    periods = range(min(row[1] for row in numbered), max(row[1] for row in numbered) + 1)
    expected = [
        (group, clock.name(clock.starts[now]), *sums)
        for group in range(2)
        for now in periods
        if any(
            sums := [
                total(n for g, then, n in numbered if g == group and holds(now, then)) for holds in windows.values()
            ]
        )
    ]
    for name, store in (("live", "false"), ("kept", "true")):
        create(db, name, f"dimensions=g, {clock.options}, period_types=({', '.join(windows)}), store={store}")
        assert db.execute(f"SELECT * FROM {name} ORDER BY g, unixepoch(period)").fetchall() == expected
        chosen = rng.choice(expected)[1]
        found = db.execute(f"SELECT * FROM {name} WHERE period = ? ORDER BY g", [chosen]).fetchall()
        assert found == [row for row in expected if row[1] == chosen]


@pytest.fixture
def hits(db):
    rng = random.Random(7)
    rows = [
        (
            rng.choice([*ZONES, None, "", -9.5, "3"]),
            datetime(2024, 1, 1) + timedelta(minutes=rng.randrange(150 * 1440)),
            n,
        )
        for n in range(1, 1500)
    ]
    db.executescript("CREATE TABLE hit(zone, at, n); CREATE INDEX by_time ON hit(at)")
    db.executemany("INSERT INTO hit VALUES (?, ?, ?)", [(zone, str(at), n) for zone, at, n in rows])
    return rows


def local_day(at, zone):
    clock = ZoneInfo(zone) if "/" in str(zone) else timezone(timedelta(hours=float(zone)))
    return str(at.replace(tzinfo=timezone.utc).astimezone(clock).date())


# Options, the length of a period's name, and the first and last day that count.
SHAPES = [
    ("unit=day", 10, "2000", "2100"),
    ("unit=month", 7, "2000", "2100"),
    ("unit=day, start=2024-03-08, end=2024-03-12", 10, "2024-03-08", "2024-03-12"),
    ("unit=month, as_of=2024-03-10", 7, "2000", "2024-03-10"),
    ("unit=month, where='at >= ''2024-02-10'' AND at < ''2024-04-02'''", 7, "2024-02-10", "2024-04-01"),
]


def sums(days_and_numbers, length, first, last):
    found = Counter()
    for day, n in days_and_numbers:
        if first <= day <= last:
            found[day[:length]] += n
    return sorted(found.items())


@pytest.mark.parametrize("store", ["false", "true"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_zone_column(db, hits, shape, store):
    create(db, "r", f"{shape[0]}, time_zone_column=zone, time_zone='Asia/Kolkata', store={store}")
    days = [(local_day(at, zone or "Asia/Kolkata"), n) for zone, at, n in hits]
    assert db.execute("SELECT * FROM r ORDER BY 1").fetchall() == sums(days, *shape[1:])
    db.execute("UPDATE hit SET zone = 'America/Lima' WHERE n % 9 = 0")
    days = [(local_day(at, "America/Lima" if n % 9 == 0 else zone or "Asia/Kolkata"), n) for zone, at, n in hits]
    assert db.execute("SELECT * FROM r ORDER BY 1").fetchall() == sums(days, *shape[1:])


@pytest.mark.parametrize("store", ["false", "true"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_zone_parameter(db, hits, shape, store):
    create(db, "r", f"{shape[0]}, parameters=(tz='Asia/Tokyo'), time_zone=:tz, store={store}")
    for zone in [*ZONES, ""]:
        days = [(local_day(at, zone or 0), n) for _, at, n in hits]
        assert db.execute("SELECT * FROM r(?) ORDER BY 1", [zone]).fetchall() == sums(days, *shape[1:])
