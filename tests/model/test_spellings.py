"""Random times and numbers, written by Python as other programs write them, read back as what they were."""

import random
import re
import sqlite3
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

ZONES = ["UTC", "America/New_York", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "America/St_Johns"]


def instants(seed, count=300):
    rng = random.Random(seed)
    start = datetime(1987, 1, 1, tzinfo=timezone.utc)
    for _ in range(count):
        yield (start + timedelta(seconds=rng.randrange(60 * 365 * 86400))).astimezone(ZoneInfo(rng.choice(ZONES)))


def in_utc(time):
    return time.astimezone(timezone.utc).strftime("%F %T")


def read_time(db, cell, options=""):
    return db.execute("SELECT almanac_time(?, ?)", (cell, options)).fetchone()[0]


WITH_OFFSETS = {
    "Go": lambda time: time.strftime("%F %T %z %Z"),
    "Go with its monotonic clock": lambda time: time.strftime("%F %T %z %Z m=+0.000012"),
    "Java's ZonedDateTime": lambda time: f"{time.isoformat()}[{time.tzinfo}]",
    "Java's Date": lambda time: time.astimezone(timezone.utc).strftime("%a %b %d %T UTC %Y"),
    "JavaScript": lambda time: time.strftime("%a %b %d %Y %T GMT%z (Some Standard Time)"),
    "HTTP": lambda time: time.astimezone(timezone.utc).strftime("%a, %d %b %Y %T GMT"),
    "ISO basic": lambda time: time.strftime("%Y%m%dT%H%M%S%z"),
    "ISO week": lambda time: time.strftime("%G-W%V-%uT%T%z"),
    "ISO basic week": lambda time: time.strftime("%GW%V%uT%H%M%S%z"),
    "ISO ordinal": lambda time: time.strftime("%Y-%jT%T%z"),
    "ISO basic ordinal": lambda time: time.strftime("%Y%jT%H%M%S%z"),
}


@pytest.mark.parametrize("writer", WITH_OFFSETS)
def test_times_as_programs_print_them(db, writer):
    for time in instants(writer):
        assert read_time(db, WITH_OFFSETS[writer](time)) == in_utc(time)


@pytest.mark.parametrize(
    "pattern", ["%d-%b-%y %I.%M.%S %p", "%Y%m%d%H%M%S", "%d/%b/%Y:%H:%M:%S %z", "%j of %Y, %Hh%Mm%Ss", "%y%m%d %T"]
)
def test_a_pattern_reads_what_strftime_writes(db, pattern):
    for time in instants(pattern):
        cell = (time if "%z" in pattern else time.astimezone(timezone.utc)).strftime(pattern)
        assert read_time(db, cell, f"time_pattern='{pattern}', first_year=1950") == in_utc(time)


@pytest.mark.parametrize("first_year", [1900, 1950, 1999, 2000])
def test_two_digits_are_the_year_among_the_hundred(db, first_year):
    for year in range(first_year, first_year + 100):
        options = f"first_year={first_year}, date_order=mdy"
        assert read_time(db, f"12/1/{year % 100:02}", options) == f"{year}-12-01"
        assert read_time(db, f"Jan-{year % 100:02}", options) == f"{year}-01-01"


@pytest.mark.parametrize("unit", ["nanoseconds", "microseconds", "milliseconds", "seconds", "minutes", "hours", "days"])
def test_counts_since_any_epoch(db, unit):
    epoch = datetime(2001, 1, 1, tzinfo=timezone.utc)
    for time in instants(unit):
        micros = (time - epoch) // timedelta(microseconds=1)
        size = 0 if unit == "nanoseconds" else timedelta(**{unit: 1}) // timedelta(microseconds=1)
        count = micros * 1000 if size == 0 else micros // size if micros % size == 0 else micros / size
        assert read_time(db, count, f"time_format='{unit} since 2001-01-01'") in (in_utc(time), in_utc(time)[:10])


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Berlin", "America/St_Johns"])
def test_an_abbreviation_settles_the_repeated_hour(db, zone):
    for hour in range(24 * 14 * 2):
        time = (datetime(2024, 10, 24, tzinfo=timezone.utc) + timedelta(minutes=30 * hour)).astimezone(ZoneInfo(zone))
        assert read_time(db, time.strftime("%F %H:%M %Z"), f"input_time_zone='{zone}'") == in_utc(time)


def test_time_zone_writes_the_offset(db):
    for time in instants("local"):
        assert read_time(db, in_utc(time), f"time_zone='{time.tzinfo}'") == time.isoformat(" ")
        day = db.execute("SELECT period_of(?, 'day', ?)", (in_utc(time), f"time_zone='{time.tzinfo}'")).fetchone()[0]
        assert day == time.strftime("%F")


def in_lakhs(whole):
    return re.sub(r"(\d)(?=(\d\d)*\d{3}$)", r"\1,", str(whole))


AMOUNTS = {
    "accounts": ("decimal_mark='.'", lambda cents: f"({-cents / 100:,.2f})" if cents < 0 else f"{cents / 100:,.2f}"),
    "trailing sign": ("", lambda cents: f"{abs(cents) / 100:.2f}{'-' * (cents < 0)}"),
    "lakhs": (
        "decimal_mark='.'",
        lambda cents: f"{'-' * (cents < 0)}{in_lakhs(abs(cents) // 100)}.{abs(cents) % 100:02}",
    ),
    "dollars": (
        "decimal_mark='.', unit_marks=('$', USD)",
        lambda cents: f"{'-' * (cents < 0)}${abs(cents) / 100:,.2f}",
    ),
    "code": ("unit_marks=('$', USD)", lambda cents: f"{cents / 100:.2f} usd"),
    "euros": (
        "decimal_mark=',', unit_marks='€'",
        lambda cents: f"{cents / 100:_.2f} €".replace(".", ",").replace("_", "."),
    ),
}


@pytest.mark.parametrize("style", AMOUNTS)
def test_amounts_as_people_write_them(db, style):
    options, write = AMOUNTS[style]
    rng = random.Random(style)
    for _ in range(300):
        cents = rng.randrange(-(limit := 10 ** rng.randint(1, 13)), limit)
        assert db.execute("SELECT almanac_number(?, ?)", (write(cents), options)).fetchone()[0] == cents / 100


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2016-12-31 23:59:60", "2016-12-31 23:59:59.999999"),
        ("2024-01-05 24:00", "2024-01-06 00:00:00"),
        ("0000-00-00", None),
        ("0000-00-00 00:00:00", None),
        ("infinity", None),
    ],
)
def test_edges(db, cell, expected):
    assert read_time(db, cell) == expected


@pytest.mark.parametrize(
    ("function", "cell", "expected"),
    [
        ("almanac_time", "03/04/2024", "2024-04-03"),
        ("almanac_time", "12/1/10", "2010-01-12"),
        ("almanac_time", "Jan-55", "1955-01-01"),
        ("almanac_number", "1,234.5", 1234.5),
        ("almanac_number", "$1,100.00", 1100.0),
        ("almanac_number", "25 USD", 25),
        ("almanac_number", "(€ 1.100,50)", -1100.5),
    ],
)
def test_the_advice_works_when_it_is_copied(db, function, cell, expected):
    with pytest.raises(sqlite3.OperationalError) as refusal:
        db.execute(f"SELECT {function}(?)", (cell,))
    steps = str(refusal.value).partition("; set ")[2].split(", and ")
    options = ", ".join(re.match(r"\w+=(\(.*\)|\S+)", step)[0] for step in steps)
    assert db.execute(f"SELECT {function}(?, ?)", (cell, options)).fetchone()[0] == expected
