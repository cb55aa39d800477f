"""Time zones, against Python's zoneinfo."""

from collections import Counter
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo, available_timezones, reset_tzpath

import pytest
from derive_support import HOUR, MINUTE, create, rows, run, stamp

# The database that the extension reads. Some Pythons bring their own, of another year.
reset_tzpath(["/usr/share/zoneinfo"])

YEARS = [
    ("Europe/Berlin", 2024),
    ("Europe/Berlin", 2037),
    ("Europe/Berlin", 2038),
    ("America/New_York", 2400),
    ("America/Sao_Paulo", 2018),  # skips midnight
    ("America/Havana", 2041),  # skips it, and repeats it
    ("America/Santiago", 2050),
    ("Australia/Lord_Howe", 2040),  # changes by half an hour
    ("Asia/Kathmandu", 1985),
    ("Pacific/Apia", 2011),  # skips a day
    ("America/Nuuk", 2040),  # changes at -1 o'clock
    ("Europe/Dublin", 2040),  # saves daylight in winter
    ("Asia/Jerusalem", 2040),  # changes at 26 o'clock
    ("Africa/Casablanca", 2030),
]


def in_utc(local, zone):
    """With fold=0, a skipped or repeated time has the offset from before the change."""
    return local.replace(tzinfo=ZoneInfo(zone)).astimezone(timezone.utc).replace(tzinfo=None)


def day_start(time, zone):
    day = datetime(time.year, time.month, time.day)
    return max(start for days in range(-2, 2) if (start := in_utc(day + timedelta(days), zone)) <= time)


def load_year(db, year, step):
    times = [datetime(year, 1, 1) + i * step for i in range(timedelta(370) // step)]
    db.execute("CREATE TABLE r(t, v)")
    db.executemany("INSERT INTO r VALUES (?, 1)", [(stamp(time),) for time in times])
    return times


@pytest.mark.parametrize(("zone", "year"), YEARS)
def test_days_follow_local_midnight(db, zone, year):
    starts = [stamp(day_start(time, zone)) for time in load_year(db, year, 150 * MINUTE)]
    assert [row[0] for row in db.execute("SELECT time_bucket('1 day', t, ?) FROM r", [zone])] == starts
    create(
        db,
        "days",
        input="r",
        frequency="dd",
        time_zone=f"'{zone}'",
        label="start",
        value="'count(?)'",
        max_future="none",
    )
    run(db, "days")
    assert rows(db, "days") == sorted(Counter(starts).items())[:-1]


@pytest.mark.parametrize(("zone", "year"), YEARS)
def test_local_times_are_read_as_zoneinfo_reads_them(db, zone, year):
    expected = Counter(stamp(in_utc(time, zone)) for time in load_year(db, year, HOUR))
    options = {"input_time_zone": f"'{zone}'", "fill": "none", "wait_for": "end", "max_future": "none"}
    create(db, "instants", input="r", frequency="ss", value="'count(?)'", **options)
    run(db, "instants")
    assert rows(db, "instants") == sorted(expected.items())


def test_every_zone_in_every_season(db):
    times = [datetime(year, month, 28, 23, 30) for year in (1975, 2024, 2090) for month in (1, 3, 7, 10)]
    for zone in sorted(name for name in available_timezones() if "/" in name):
        found = [db.execute("SELECT time_bucket('dd', ?, ?)", [stamp(time), zone]).fetchone()[0] for time in times]
        assert found == [stamp(day_start(time, zone)) for time in times], zone
