"""Meters, outages, filters, fills and local clocks, against arithmetic by hand; and in any number of runs."""

import random
import statistics
from collections import Counter
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from derive_support import HOUR, INDEXES, MINUTE, START, assert_same, create, quoted, rows, run, stamp

TABLE = "CREATE TABLE r(id INTEGER PRIMARY KEY, k TEXT, s INTEGER, t TEXT, v, hum, flag, zone);"
INSERT = "INSERT INTO r(k, s, t, v, hum, flag, zone) VALUES (?, ?, ?, ?, ?, ?, ?)"
ZONES = {"a": "Europe/Berlin", "b": "-5.5"}
POOLED = {"series_column": "s", "source_series_id": "(1, 2)"}


def random_rows(rng, count, start=START):
    """Two meters for each of two keys, which mostly rise."""
    time, levels = start, Counter()
    for _ in range(count):
        time += rng.choice([0, 5, 10, 10, 20, 20, 150]) * MINUTE
        meter = rng.choice("ab"), rng.randint(1, 2)
        levels[meter] = (levels[meter] + rng.randint(0, 9)) % 100
        value = rng.choices([levels[meter], levels[meter] - 2, 0, None, "down"], [20, 2, 3, 2, 2])[0]
        hum = rng.choice([str(rng.randint(0, 99)), rng.randint(0, 99), "", "-9999"])
        yield [*meter, stamp(time), value, hum, rng.choice(["ok"] * 5 + ["bad"]), ZONES[meter[0]]]


def random_options(rng):
    values = [
        "counter_delta(?)",
        "counter_delta(?, 'glitches=1')",
        "counter_delta(?, 'glitches=2, dip=2, wrap=100')",
        "delta(?)",
        "time_weighted_avg(?)",
        "integral(?, 'linear')",
        "median(?)",
        "percentile(d.hum, 25) FILTER (WHERE ? > 9)",
        "count(DISTINCT d.hum)",
        "max_by(d.datum_utc_dt, ?)",
        "ISNULL(STDEV(d.hum), -1)",
        "sum(? * (SELECT factor FROM calibration WHERE source = d.s))",
        "closing(?, d.s)",
    ]
    fills = ["null", "previous", "linear", 0]
    return rng.choice([{}, POOLED]) | {
        "dimensions": "k",
        "frequency": rng.choice(["hh", "'45mi'", "'8hh'"]),
        "value": f"(x={quoted(rng.choice(values))}, y={quoted(rng.choice(values))}, n='count(?)')",
        "fill": rng.choice([*fills, "none", f"(x={rng.choice(fills)}, y={rng.choice(fills)})"]),
        "where": rng.choice([None, quoted("flag = 'ok'"), quoted("? IS NULL OR ? <> 0")]),
        rng.choice(["outage_values", "missing_values"]): "(down, -9999)",
        "max_gap": rng.choice([None, None, "'4 hours'"]),
        "start_date": rng.choice([None, None, quoted("DATEADD(hh, -3, ?)")]),
        "label": rng.choice(["start", "end"]),
        "wall_clock": rng.random() < 0.5,
        "time_zone_column": rng.choice([None, "zone"]),
        "min_time": rng.choice([None, "'2024-03-29 06:00'"]),
    }


def set_up(db, options, index="", **more):
    db.executescript(
        TABLE + index + "; CREATE TABLE calibration(source, factor); INSERT INTO calibration VALUES (1, 2), (2, 3)"
    )
    create(db, "d", input="r", **options, **more)
    return db


@pytest.mark.parametrize("seed", range(60))
def test_runs_in_steps_equal_one_run(connect, seed):
    rng = random.Random(seed)
    options = random_options(rng)
    upkeep = {"track_changes": rng.random() < 0.5, "delete_input_data_after": rng.choice([None, 0, 3])}
    steps, once = set_up(connect(), options, rng.choice(INDEXES), **upkeep), set_up(connect(), options)
    readings = list(random_rows(rng, 250, datetime(2024, 3, 29)))
    for row, following in zip(readings, readings[1:], strict=False):
        steps.execute(INSERT, row)
        if following[2] != row[2] and rng.random() < 0.2:
            run(steps)
    steps.execute(INSERT, readings[-1])
    once.executemany(INSERT, readings)
    run(steps), run(once)
    assert rows(once, "d")
    assert_same(rows(steps, "d"), rows(once, "d"), options | upkeep)
    assert steps.execute("SELECT derive_series_update('d')").fetchone() == (0,), options | upkeep


@pytest.mark.parametrize("seed", range(40))
def test_a_tracked_series_equals_a_fresh_one(connect, seed):
    rng = random.Random(seed)
    options = random_options(rng)
    db = set_up(connect(), options, rng.choice(INDEXES), track_changes=True)
    changes = [
        "UPDATE r SET v = 0 WHERE id = ?",
        "UPDATE r SET flag = iif(flag = 'ok', 'bad', 'ok'), hum = 7 WHERE id = ?",
        "UPDATE r SET v = 'down' WHERE id = ?",
        # To delete a source's oldest reading is retention.
        """DELETE FROM r WHERE id = ?
           AND t > (SELECT min(t) FROM r AS own WHERE (k, s) = (r.k, r.s) AND t >= '2024-03-29 06:00')""",
        "UPDATE calibration SET factor = ? WHERE source = 1",
    ]
    for count, row in enumerate(random_rows(rng, 200, datetime(2024, 3, 29)), 1):
        db.execute(INSERT, row)
        if rng.random() < 0.15:
            db.execute(rng.choice(changes), [rng.choice([rng.randint(1, count), count - rng.randrange(5)])])
        if rng.random() < 0.15:
            run(db)
        if count % 50 == 0:
            fresh = set_up(connect(), options)
            fresh.executemany(f"INSERT INTO r VALUES ({', '.join('?' * 8)})", db.execute("SELECT * FROM r"))
            fresh.execute(
                "UPDATE calibration SET factor = ? WHERE source = 1",
                db.execute("SELECT factor FROM calibration").fetchone(),
            )
            run(db), run(fresh)
            assert_same(rows(db, "d"), rows(fresh, "d"), options)


@pytest.mark.parametrize("seed", range(20))
def test_retention_counts_late_readings_before_it_deletes_them(connect, seed):
    rng = random.Random(seed)
    db, whole = connect(), connect()
    shared = {
        "input": "r",
        "dimensions": "k",
        "label": "start",
        "value": "'sum(?)'",
        "fill": rng.choice(["null", "none"]),
    }
    for each, kept in ((db, rng.choice([4, "'5 hours'"])), (whole, None)):
        each.executescript(TABLE + rng.choice(INDEXES))
        create(each, "hourly", frequency="hh", delete_input_data_after=kept, **shared)
        create(each, "other", frequency="'30mi'", **shared)
    time = START
    for step in range(200):
        time += rng.choice([5, 20, 40]) * MINUTE if step < 199 else 20 * HOUR
        for key in "ab" if step == 199 else rng.choice("ab"):
            late = rng.choice([0, 0, rng.randrange(200)]) * MINUTE * (20 < step < 199)
            for each in (db, whole):
                each.execute(INSERT, [key, 1, stamp(time - late), step, None, None, None])
        if rng.random() < 0.3:
            run(db, rng.choice(["hourly", "other"]))
    run(db), run(db), run(db), run(whole)
    assert db.execute("SELECT count(*) FROM r").fetchone()[0] < 30
    marks = dict(db.execute("SELECT series ->> 'k', deleted_before FROM almanac_retention"))
    for name in ("hourly", "other"):
        found, expected = ([row for row in rows(each, name) if row[1] < marks[row[0]]] for each in (db, whole))
        assert found == expected


def growth(values, dip, glitches, wrap):
    """What each reading adds."""
    high = values[0]
    for position, value in enumerate(values):
        passed_over = value < high and max(values[position : position + glitches + 1]) >= high - dip
        yield 0 if passed_over else value - high if value >= high else value + (wrap - high if wrap else 0)
        high = high if passed_over else value


@pytest.mark.parametrize("seed", range(20))
def test_pooled_meters_are_counted_one_by_one(db, seed):
    rng = random.Random(seed)
    dip, glitches, wrap = rng.choice([0, 2]), rng.choice([0, 1, 3]), rng.choice([0, 100])
    setting = f"dip={dip}, glitches={glitches}" + (f", wrap={wrap}" if wrap else "")
    readings = [row for row in random_rows(rng, 400) if row[0] == "a" and isinstance(row[3], int)]
    value = f"(x={quoted(f'counter_delta(?, {quoted(setting)})')}, y='delta(?)')"
    set_up(db, POOLED | {"frequency": "hh", "label": "start", "fill": "none", "value": value})
    db.executemany(INSERT, readings)
    run(db)
    grown, moved = Counter(), Counter()
    for source in (1, 2):
        own = [row for row in readings if row[1] == source]
        values = [row[3] for row in own]
        for row, step, before in zip(own, growth(values, dip, glitches, wrap), [values[0], *values], strict=False):
            grown[row[2][:13]] += step
            moved[row[2][:13]] += row[3] - before
        for reach in (4, 999):
            found = db.execute(
                f"SELECT counter_delta(t, v, ?) OVER w, delta(t, v) OVER w FROM r WHERE s = ? WINDOW w AS (ORDER BY id ROWS {reach} PRECEDING)",
                [setting, source],
            )
            frames = [values[max(0, i - reach) : i + 1] for i in range(len(values))]
            assert found.fetchall() == [(sum(growth(f, dip, glitches, wrap)), f[-1] - f[0]) for f in frames]
    assert len(rows(db, "d")) > 40
    assert rows(db, "d") == [(t, grown[t[:13]], moved[t[:13]]) for t, _, _ in rows(db, "d")]


@pytest.mark.parametrize("seed", range(8))
def test_measures_of_any_column_under_a_filter(db, seed):
    rng = random.Random(seed)
    readings, hours = list(random_rows(rng, 300)), rng.choice([2, 30])
    measures = {
        "avg(d.hum)": statistics.fmean,
        "median(d.hum)": statistics.median,
        "max(d.hum)": max,
        "first(d.hum)": lambda held: held[0],
        "count(DISTINCT d.hum + 0) + 0 * sum(d.hum)": lambda held: len(set(held)),
        "VARP(d.hum)": statistics.pvariance,
        "STDEVP(abs(d.hum))": statistics.pstdev,
        "VAR(d.hum)": lambda held: statistics.variance(held) if len(held) > 1 else None,
        "sum(d.hum / 2) FILTER (WHERE d.hum >= 0)": lambda held: sum(value / 2 for value in held),
    }
    value = ", ".join(f"m{i}={quoted(sql)}" for i, sql in enumerate(measures))
    options = {"frequency": "hh", "where": quoted("flag = 'ok'"), "missing_values": "(-9999, down)"}
    set_up(db, options | {"value": f"({value})", "start_date": quoted(f"DATEADD(hh, -{hours}, ?)")})
    db.executemany(INSERT, readings)
    run(db)
    expected = []
    for end, *_ in rows(db, "d"):
        start = stamp(datetime.fromisoformat(end) - hours * HOUR)
        held = [int(r[4]) for r in readings if start < r[2] <= end and r[5] == "ok" and r[4] not in ("", "-9999")]
        expected.append((end, *(measure(held) if held else None for measure in measures.values())))
    assert len(expected) > 100
    assert_same(rows(db, "d"), expected)


@pytest.mark.parametrize(("zone", "day"), [("Europe/Berlin", 27), ("Africa/Cairo", 31), ("Australia/Lord_Howe", 0)])
@pytest.mark.parametrize("index", INDEXES[:2])
@pytest.mark.parametrize("minutes", [10, 30])
def test_a_logger_on_local_time_passes_the_repeated_hour(db, zone, day, index, minutes):
    start = datetime(2024, 10, day) - 9 * HOUR if day else datetime(2024, 4, 6)
    times = [start + i * minutes * MINUTE for i in range(2400 // minutes)]
    options = {"frequency": f"'{minutes}mi'", "wait_for": "end", "input_time_zone": quoted(zone), "value": "'sum(?)'"}
    set_up(db, POOLED | options | {"dimensions": "k"}, index, track_changes=True, delete_input_data_after=1)
    for count, time in enumerate(times):
        local = time.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(zone)).replace(tzinfo=None)
        db.executemany(INSERT, [["a", source, stamp(local), count, None, None, None] for source in (1, 2)])
        run(db)
        assert rows(db, "d") == [("a", stamp(time), 2 * i) for i, time in enumerate(times[: count + 1])]


@pytest.mark.parametrize("start", [datetime(2024, 3, 30), datetime(2024, 10, 26)])
@pytest.mark.parametrize("minutes", [20, 90, 480])
def test_wall_clock_windows_start_on_the_local_clock(db, start, minutes):
    zone, times = ZoneInfo("Europe/Berlin"), [start + i * 10 * MINUTE for i in range(400)]
    options = {"frequency": f"'{minutes}mi'", "label": "start", "time_zone": "'Europe/Berlin'"}
    set_up(db, options, wall_clock=True, value="'count(*)'")
    db.executemany(INSERT, [[None, None, stamp(time), 1, None, None, None] for time in times])
    run(db)
    counts, latest = Counter(), datetime.min
    for time in times:
        local = time.replace(tzinfo=timezone.utc).astimezone(zone).replace(tzinfo=None)
        latest = max(latest, local - (local - datetime(2000, 1, 1)) % timedelta(minutes=minutes))
        counts[latest] += 1
    assert [count for _, count in rows(db, "d")] == list(counts.values())[:-1]
    assert db.execute("SELECT derive_series_update('d')").fetchone() == (0,)


def test_a_tracked_run_after_appended_readings_reads_only_those(db):
    """Counted in SQLite's instructions; a day of these readings takes over 50,000."""
    for name, value in (
        ("a", "avg(?)"),
        ("b", "time_weighted_avg(?, 'linear')"),
        ("c", "counter_delta(?, 'glitches=2')"),
    ):
        db.executescript(f"""
            CREATE TABLE {name}(t TEXT, v); CREATE INDEX {name}_time ON {name}(t);
            WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 10805)
            INSERT INTO {name} SELECT datetime(1577836800 + i * 8, 'unixepoch'), i FROM n""")
        create(db, f"of_{name}", input=name, frequency="hh", value=quoted(value), track_changes=True)
        run(db, f"of_{name}")
        db.execute(f"INSERT INTO {name} VALUES ('2020-01-02 00:05:00', 20000)")
        ticks = []
        db.set_progress_handler(lambda ticks=ticks: ticks.append(1), 10)
        run(db, f"of_{name}")
        db.set_progress_handler(None, 0)
        assert len(ticks) < 500


def test_an_applications_collation_is_honoured_or_refused(db):
    db.create_collation("backwards", lambda a, b: (a < b) - (a > b))
    db.executescript("""CREATE TABLE r(t, v, name COLLATE backwards);
        INSERT INTO r VALUES ('2024-01-01 00:10', 1, 'a'), ('2024-01-01 01:00', 2, 'z')""")
    create(db, "d", input="r", frequency="hh", value=quoted("sum((SELECT d.name > 'm') AND ? = 1)"))
    run(db)
    assert rows(db, "d") == [("2024-01-01 01:00:00", 1)]
    with pytest.raises(Exception, match="name has the collation backwards"):
        create(db, "e", input="r", frequency="hh", value=quoted("max(d.name)"))
