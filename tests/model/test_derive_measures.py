"""The measures over time and the fills, against minute-by-minute arithmetic."""

import random
from itertools import pairwise
from statistics import fmean

import pytest
from derive_support import MINUTE, START, assert_same, create, rows, run, stamp


def random_readings(rng, count):
    """Pairs of a minute and a value, in order; the last is alone at a whole hour."""
    minute, readings = 0, []
    for _ in range(count):
        minute += rng.choice([0, 1, 10, 10, 20, 60, 200])
        readings.append((minute, rng.randint(0, 20)))
    return [*readings, (minute // 60 * 60 + 60, 3)]


def heights(readings, method, gap=10**9):
    """The curve's height in the middle of each minute that it covers."""
    return {
        minute: low + (method == "linear") * (high - low) * (minute + 0.5 - start) / (end - start)
        for (start, low), (end, high) in pairwise(readings)
        if end - start <= gap
        for minute in range(start, end)
    }


def steps(readings, dip):
    """What each reading adds to the meter."""
    high = readings[0][1]
    for minute, value in readings:
        dipped = high - dip <= value < high
        yield minute, 0 if dipped else value - high if value >= high else value
        high = high if dipped else value


def load(db, readings):
    db.execute("CREATE TABLE r(t, v)")
    db.executemany(
        "INSERT INTO r VALUES (?, ?)", [(stamp(START + minute * MINUTE), value) for minute, value in readings]
    )


def hour_ends(readings):
    return range(-(-readings[0][0] // 60) * 60, readings[-1][0] + 1, 60)


@pytest.mark.parametrize("seed", range(30))
def test_measures_reach_across_window_edges(db, seed):
    rng = random.Random(seed)
    readings = random_readings(rng, 150)
    method, gap, dip, length = (rng.choice(c) for c in (["previous", "linear"], [60, 999], [0, 5], [30, 60, 1500]))
    load(db, readings)
    value = f"""(mean='time_weighted_avg(?, ''{method}'')', area='integral(?, ''{method}'')',
                 growth='counter_delta(?, {dip})', opening='first(?)', closing='last(? + 0)')"""
    create(
        db,
        "d",
        input="r",
        frequency="hh",
        value=value,
        max_gap=f"'{gap} minutes'",
        start_date=f"'DATEADD(mi, -{length}, ?)'",
    )
    run(db, "d")
    curve, expected = heights(readings, method, gap), []
    for end in hour_ends(readings):
        held = [value for minute, value in readings if end - length < minute <= end]
        covered = [curve[minute] for minute in range(end - length, end) if minute in curve]
        weighted = (fmean(covered or held), 60.0 * sum(covered)) if covered or held else (None, None)
        growth = sum(step for minute, step in steps(readings, dip) if end - length < minute <= end)
        expected.append(
            (stamp(START + end * MINUTE), *weighted, *((growth, held[0], held[-1]) if held else [None] * 3))
        )
    assert_same(rows(db, "d"), expected)


@pytest.mark.parametrize("fill", ["previous", "linear", "-1.5"])
@pytest.mark.parametrize("seed", range(6))
def test_fills_come_from_the_neighbouring_windows(db, seed, fill):
    rng = random.Random(seed)
    readings, gap = random_readings(rng, 60), rng.choice([199, 200])
    load(db, readings)
    create(db, "d", input="r", frequency="hh", value="'max(?)'", fill=fill, max_gap=f"'{gap} minutes'")
    run(db, "d")
    ends = hour_ends(readings)
    known = {end: max(held) for end in ends if (held := [v for minute, v in readings if end - 60 < minute <= end])}

    def filled(end):
        if min(m for m, _ in readings if m > end) - max(m for m, _ in readings if m < end) > gap:
            return None
        before, after = max(e for e in known if e < end), min(e for e in known if e > end)
        line = known[before] + (known[after] - known[before]) * (end - before) / (after - before)
        return {"previous": known[before], "linear": line}.get(fill, -1.5)

    assert_same(rows(db, "d"), [(stamp(START + e * MINUTE), known[e] if e in known else filled(e)) for e in ends])


@pytest.mark.parametrize("seed", range(12))
def test_window_functions_see_just_their_frame(db, seed):
    rng = random.Random(seed)
    readings, reach = random_readings(rng, 120), rng.choice([0, 3, 70])
    if seed % 3 == 0:
        readings[40:60] = rng.sample(readings[40:60], 20)
    load(db, readings)
    found = db.execute(f"""
        SELECT time_weighted_avg(t, v) OVER w, integral(t, v, 'linear') OVER w, counter_delta(t, v, 5) OVER w,
               first_by_time(t, v) OVER w, last_by_time(t, v) OVER w
        FROM r WINDOW w AS (ORDER BY rowid ROWS {reach} PRECEDING) ORDER BY rowid""").fetchall()
    frames = [sorted(readings[max(0, i - reach) : i + 1], key=lambda r: r[0]) for i in range(len(readings))]
    expected = [
        (
            fmean(heights(frame, "previous").values() or [value for _, value in frame]),
            60.0 * sum(heights(frame, "linear").values()),
            sum(step for _, step in steps(frame, 5)),
            frame[0][1],
            frame[-1][1],
        )
        for frame in frames
    ]
    assert_same(found, expected)
