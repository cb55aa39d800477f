"""The set-up of sql/gauge_pipeline.sql, fed with public sensor data as cron would meet it."""

import csv
from datetime import datetime

import pytest

from project import ROOT

SET_UP = (ROOT / "sql/gauge_pipeline.sql").read_text(encoding="utf-8").partition("-- Made-up readings")[0]


def records(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def pipeline(db, readings, batch):
    db.executescript(SET_UP)
    readings = sorted(readings, key=lambda reading: datetime.fromisoformat(reading[1]))
    for start in range(0, len(readings), batch):
        db.executemany("INSERT INTO raw VALUES (?, ?, ?)", readings[start : start + batch])
        db.execute("SELECT derive_series()")
    return db.execute("SELECT * FROM outgoing ORDER BY 1, 2").fetchall()


@pytest.mark.parametrize(("sample", "hours"), [("startDST", [24, 23]), ("endDST", [24, 25])])
def test_river_days_follow_the_clock_change(db, shared_data, sample, hours):
    rows = [row for row in records(shared_data / "usgs_gauges/readings.csv") if row["sample"] == sample]
    days = pipeline(db, [("river", row["time"], row["value"]) for row in rows], 7)
    assert [day[4] for day in days] == hours


def test_ice_is_no_flow(db, shared_data):
    rows = [row for row in records(shared_data / "usgs_gauges/readings.csv") if row["sample"] == "mult_flags"]
    flows = [float(row["value"]) for row in rows if float(row["value"]) >= 0]
    assert len(flows) < len(rows)
    pipeline(db, [(row["site"], row["time"], row["value"]) for row in rows], 7)
    least, greatest = db.execute("SELECT min(value), max(value) FROM hourly").fetchone()
    assert min(flows) <= least < greatest <= max(flows)


def test_many_runs_with_retention_give_what_one_run_gives(connect, shared_data):
    files = [shared_data / f"nab_sensors/{name}_6005.csv" for name in ("speed", "occupancy")]
    readings = [(file.stem, row["timestamp"], row["value"]) for file in files for row in records(file)]
    db = connect()
    days = pipeline(db, readings, 100)
    assert days == pipeline(connect(), readings, len(readings))
    assert len(days) > 30
    assert db.execute("SELECT count(*) FROM raw").fetchone()[0] < len(readings) / 2
