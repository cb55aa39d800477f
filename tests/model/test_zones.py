"""Every zone, from fat and from slim files, against Python's zoneinfo on the same files."""

import shutil
import sqlite3
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

SYSTEM = Path("/usr/share/zoneinfo")
ZIC = shutil.which("zic") or "/usr/sbin/zic"
DAY = timedelta(1)
SECOND = timedelta(seconds=1)


def compile_zones(source, folder, form):
    subprocess.run([ZIC, "-b", form, "-d", folder, source], check=True)


def changes(zone, year):
    """The first instant of each new offset, to the second."""
    marks = [datetime(year + month // 12, month % 12 + 1, 1, tzinfo=timezone.utc) for month in range(0, 13, 2)]
    for low, high in zip(marks, marks[1:]):
        before = low.astimezone(zone).utcoffset()
        if before != high.astimezone(zone).utcoffset():
            while high - low > SECOND:
                middle = low + (high - low) // SECOND // 2 * SECOND
                low, high = (middle, high) if middle.astimezone(zone).utcoffset() == before else (low, middle)
            yield high


def day_start(time, zone):
    day = datetime(time.year, time.month, time.day, tzinfo=zone)
    return max(start for days in range(-2, 2) if (start := (day + days * DAY).astimezone(timezone.utc)) <= time)


def stamp(time):
    return time.strftime("%Y-%m-%d %H:%M:%S")


def bucket(db, time, zone):
    return db.execute("SELECT time_bucket('dd', ?, ?)", [time, zone]).fetchone()[0]


@pytest.mark.skipif(not (SYSTEM / "tzdata.zi").exists(), reason="this system lacks the source of its zones")
@pytest.mark.parametrize("form", ["fat", "slim", "carried"])
def test_every_zone_around_its_changes(db, tmp_path, monkeypatch, form):
    compile_zones(SYSTEM / "tzdata.zi", tmp_path, "slim" if form == "slim" else "fat")
    monkeypatch.setenv("TZDIR", str(tmp_path / "absent" if form == "carried" else tmp_path))
    paths = [path for path in sorted(tmp_path.rglob("*")) if path.is_file() and path.name != "Factory"]
    assert len(paths) > 400
    for path in paths:
        with path.open("rb") as file:
            zone = ZoneInfo.from_file(file)
        name = str(path.relative_to(tmp_path))
        for year in (1942, 1996, 2024, 2038, 2500):
            times = [datetime(year, 1, 15, tzinfo=timezone.utc)]
            times += [change + step for change in changes(zone, year) for step in (-SECOND, DAY)]
            assert [bucket(db, stamp(t), name) for t in times] == [stamp(day_start(t, zone)) for t in times], name


@pytest.fixture
def own_zones(tmp_path, monkeypatch):
    (tmp_path / "tzdata.zi").write_text("# version 2099z\nZone Moon/Base 5:45 - MBT\n")
    compile_zones(tmp_path / "tzdata.zi", tmp_path, "slim")
    monkeypatch.setenv("TZDIR", str(tmp_path))
    return tmp_path


def test_tzdir_replaces_the_systems_folder(db, own_zones):
    assert bucket(db, "2024-01-01 12:00", "moon/base") == "2023-12-31 18:15:00"
    with pytest.raises(sqlite3.Error, match="unknown time zone 'Europe/Berlin'"):
        bucket(db, "2024-01-01", "Europe/Berlin")


def test_a_file_that_is_no_sound_zone_is_refused(db, own_zones):
    (own_zones / "SECURITY").write_text("How to report a fault\n")
    (own_zones / "Cut").write_bytes((SYSTEM / "Europe/Berlin").read_bytes()[:100])
    for name, message in [("SECURITY", "unknown time zone"), ("Cut", "is damaged")]:
        with pytest.raises(sqlite3.Error, match=message):
            bucket(db, "2024-01-01", name)


def test_a_machine_without_zones_uses_those_of_the_library(db, tmp_path, monkeypatch):
    [(systems,)] = db.execute("SELECT almanac_version('tzdata')")
    monkeypatch.setenv("TZDIR", str(tmp_path / "absent"))
    assert bucket(db, "2024-07-01 12:00", "europe/berlin") == "2024-06-30 22:00:00"
    assert db.execute("SELECT almanac_version('tzdata')").fetchall() == [(systems,)]
    with pytest.raises(sqlite3.Error, match="did you mean 'Europe/Berlin'"):
        bucket(db, "2024-01-01", "Berlin")


@pytest.mark.parametrize("name", ["localtime", "posixrules", "zonenow.tab", "tzdata.zi", "right/UTC", "Europe", ""])
def test_what_is_no_zone_is_refused(db, name):
    with pytest.raises(sqlite3.Error, match="unknown time zone"):
        bucket(db, "2024-01-01", name)
