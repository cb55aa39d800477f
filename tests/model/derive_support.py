"""What the models of derive_series share: random readings, their spellings, and the comparison of rows."""

from datetime import datetime, timedelta, timezone

import pytest

START = datetime(2023, 12, 30)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
INDEXES = [
    "",
    "CREATE INDEX by_time ON r(k, s, t)",
    "CREATE INDEX by_time ON r(s, k, t); CREATE INDEX by_key ON r(k, t)",
]


def stamp(time):
    return time.isoformat(" ")


def misspelled(rng, time):
    """The same instant, in a spelling that may sort anywhere."""
    local = time.replace(tzinfo=timezone.utc).astimezone(timezone(rng.choice([-11, -5, 2, 13]) * HOUR))
    unpadded = f"{time.year}-{time.month}-{time.day} {time.hour}:{time:%M:%S}"
    written = [time.strftime(form) for form in ("%Y/%m/%d %X", "%d.%m.%Y %X", "%d %b %Y %X", " %Y-%m-%dT%XZ")]
    return rng.choice([stamp(time), local.isoformat(), unpadded, *written])


def create(db, name, **options):
    listed = ", ".join(f"{option}={value}" for option, value in options.items() if value is not None)
    db.execute(f"CREATE VIRTUAL TABLE {name} USING derive_series(time_column=t, value_column=v, {listed})")


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def run(db, name=None):
    return db.execute("SELECT derive_series()" if name is None else f"SELECT derive_series('{name}')").fetchone()[0]


def rows(db, name):
    return db.execute(f"SELECT * FROM {name} ORDER BY 1, 2").fetchall()


def assert_same(found, expected, context=""):
    assert found == [pytest.approx(row, rel=1e-11, abs=1e-9) for row in expected], context
