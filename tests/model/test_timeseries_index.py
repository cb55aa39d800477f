"""An index on the time changes how much of the input a report reads, and never what it gives."""

import random
import sqlite3
from datetime import UTC, datetime, timedelta

import pytest

SPELLINGS = {
    "dates": ("", ["%Y-%m-%d"]),
    "months": ("", ["%Y-%m"]),
    "timestamps": ("", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M+09:00"]),
    "mixed": (
        "date_order=dmy,",
        ["%Y-%m-%d"] * 30 + ["%Y-%m-%-d", "%d/%m/%Y", " %Y-%m-%d", "%Y-%m-%d 24:00", "%Y%m%d", ""],
    ),
    "east": ("time_zone='Pacific/Kiritimati',", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M-11:00", "%Y-%m-%d"]),
    "west": ("time_zone='Pacific/Pago_Pago',", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M+14:00"]),
    "unix": ("time_format=unixepoch,", [lambda time: int(time.timestamp())] * 9 + ["%Y-%m-%d"]),
    "julian": ("time_format=julianday,", [lambda time: time.timestamp() / 86400 + 2440587.5]),
}
RANGES = [
    "end=2024-03",
    "end=last, period_types=(MONTH, PP)",
    "start=first, end=first+1, period_types=R2",
    "start=last-1, as_of=last, period_types=(MTD, PMTD, SMLY)",
    "end=last, as_of=2023-02-28, period_types=QTD, partial_windows=null",
    "period_types=YTD",
    "period_types=MONTH",
    "end=2024-03, keep_blank_rows=true",
    "end=2024-03, subtotals=rollup, where='x > 3'",
    "start=last-1, as_of=last, period_types=(MTD, PMTD), where='x > 90'",
    "period_types=R2, partial_windows=null, where='g < 3'",
    "end=last, where='x < 4 AND g < 20'",
    "end=2024-03, measures=(fresh='count_new(x)')",
]
CONDITIONS = ["1", "g = 7", "period = '2024-03'", "period IN ('2021-01', '2024-12') AND g < 20", "period > '2024-10'"]
seen = []


def load(db, spellings, rows):
    """Most rows lie near the ends of months, where a wrong bound would lose them."""
    rng = random.Random(rows)
    db.create_function("seen", 1, lambda x: seen.append(x) or x, deterministic=True)
    db.execute("CREATE TABLE sales(g, t, x)")
    for _ in range(rows):
        time = datetime(rng.randint(2021, 2024), rng.randint(1, 12), 1, tzinfo=UTC)
        time += timedelta(minutes=rng.choice([rng.randint(-3000, 3000), rng.randint(0, 40000)]))
        spelling = rng.choice(spellings)
        written = spelling(time) if callable(spelling) else time.strftime(spelling)
        db.execute(
            "INSERT INTO sales VALUES (?, ?, ?)",
            (rng.randint(1, 40), written or rng.choice(["", None]), rng.randint(1, 99)),
        )


def index(db):
    db.execute("CREATE INDEX by_time ON sales(t)")
    db.execute("CREATE INDEX by_group ON sales(g)")


@pytest.mark.parametrize("name", SPELLINGS)
def test_an_index_changes_no_row(db, name):
    reading, spellings = SPELLINGS[name]
    load(db, spellings, 700)
    for number, options in enumerate(RANGES):
        db.execute(
            f"""CREATE VIRTUAL TABLE r{number} USING timeseries(input=sales, time=t, dimensions=g, summary=x,
                last_columns=x, {reading} {options})"""
        )
    queries = [
        f"SELECT * FROM r{number} WHERE {condition}" for number in range(len(RANGES)) for condition in CONDITIONS
    ]
    scanned = [sorted(map(repr, db.execute(query))) for query in queries]
    assert all(scanned[:: len(CONDITIONS)])
    index(db)
    for query, expected in zip(queries, scanned, strict=True):
        assert sorted(map(repr, db.execute(query))) == expected, query


@pytest.mark.parametrize("name", ["dates", "months", "timestamps", "east", "unix"])
@pytest.mark.parametrize(
    ("options", "condition"),
    [
        ("end=2024-03", "1"),
        ("end=last", "1"),
        ("end=last, where='g > 10'", "1"),
        ("period_types=YTD", "g = 7"),
        ("period_types=YTD, where='g > 5'", "g = 7"),
        ("period_types=R2", "period = '2024-03'"),
    ],
)
def test_few_rows_are_read(db, name, options, condition):
    reading, spellings = SPELLINGS[name]
    load(db, spellings, 1000)
    index(db)
    db.execute(
        f"""CREATE VIRTUAL TABLE temp.r USING timeseries(input=(SELECT g, t, seen(x) AS x FROM sales), time=t, dimensions=g,
            summary=x, {reading} {options})"""
    )
    seen.clear()
    assert db.execute(f"SELECT * FROM r WHERE {condition}").fetchall()
    assert 0 < len(seen) < 100


@pytest.mark.parametrize(("row", "options"), [("'soon', 1", ""), ("'2021-05-05', '1,5'", "checks=strict")])
def test_what_an_index_cannot_vouch_for_is_still_an_error(db, row, options):
    load(db, ["%Y-%m-%d"], 300)
    index(db)
    db.execute(f"INSERT INTO sales VALUES (1, {row})")
    with pytest.raises(sqlite3.OperationalError, match="cannot be read"):
        db.execute(f"SELECT * FROM timeseries('sales', 'time=t, summary=x, end=2024-03, {options}')").fetchall()


def test_a_look_for_the_last_day_raises_no_warning_twice(db):
    load(db, ["%Y-%m-%d"], 300)
    index(db)
    db.execute("INSERT INTO sales VALUES (1, '2025-06-01', 'n/a'), (1, '2025-06-01', 5)")
    db.execute("CREATE VIRTUAL TABLE r USING timeseries(input=sales, time=t, summary=g, end=last, where='x > 0')")
    assert db.execute("SELECT * FROM r").fetchall() == [("2025-06", 1)]
    assert db.execute("SELECT kind, occurrences FROM almanac_warnings").fetchall() == [("non_numeric", 1)]
