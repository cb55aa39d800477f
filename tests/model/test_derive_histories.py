"""However readings come, change and go, a tracked series equals one derived afresh; and retention changes no value."""

import random

import pytest
from derive_support import INDEXES, MINUTE, START, assert_same, create, misspelled, quoted, rows, run, stamp

VALUES = [
    "avg(?)",
    "count(*)",
    "sum(? * ?)",
    "last(?) - first(?)",
    "time_weighted_avg(?)",
    "time_weighted_avg(?, 'linear')",
    "integral(?, 'linear') / 3600",
    "counter_delta(?)",
    "counter_delta(?, 6)",
]
STARTS = [
    None,
    None,
    "DATEADD(hh, -5, ?)",
    "DATEADD(mi, -25, ?)",
    "DATEADD(dd, DATEDIFF(dd, 0, DATEADD(ss, -1, ?)), 0)",
]
KEYS = ["a", "b"]


def random_options(rng, frequencies, ids=True):
    start, source_ids = rng.choice(STARTS), rng.choice([None, None, "1", "(1, 2)"]) if ids else None
    return {
        "dimensions": "k",
        "frequency": rng.choice(frequencies),
        "value": quoted(rng.choice(VALUES)),
        "start_date": start and quoted(start),
        "label": rng.choice(["start", "end"]),
        "fill": rng.choice(["null", "none", "previous", "linear", 0]),
        "max_gap": rng.choice([None, "'3 hours'"]),
        "series_column": source_ids and "s",
        "source_series_id": source_ids,
    }


def random_chain(rng):
    """The last may pool the dimensions, so that rows which are appended upstream are late for it."""
    pooled = {"dimensions": None, "value": "'sum(?)'"} if rng.random() < 0.5 else {}
    return [
        random_options(rng, ["hh", "'90mi'"]),
        random_options(rng, ["'3hh'"], ids=False),
        random_options(rng, ["'6hh'"], ids=False) | pooled,
    ]


def create_chain(db, prefix, chain, **more):
    for level, options in enumerate(chain):
        create(db, f"{prefix}{level}", input=f"{prefix}{level - 1}" if level else "r", **options, **more)


def random_value(rng):
    return None if rng.random() < 0.15 else rng.randint(0, 20)


# Deleting the oldest readings would be retention. `settled` has each reading's time as of the last run.
NOT_OLDEST = """EXISTS (SELECT 1 FROM r AS older NATURAL JOIN settled
    WHERE older.k = r.k AND older.s = r.s AND almanac_time(older.t) < almanac_time(r.t))"""


def disturb(db, rng, now, spell):
    """One write of any kind, mostly near `now`."""
    time = spell(now - rng.choice([0, 0, 0, rng.randrange(10), rng.randrange(200)]) * 15 * MINUTE)
    reading = [rng.choice(KEYS), rng.randint(1, 2), time, random_value(rng)]
    ids = [row[0] for row in db.execute("SELECT id FROM r")] or [1]
    victim = rng.choice([rng.choice(ids), ids[0], ids[-1]])
    statement, parameters = rng.choices(
        [
            ("INSERT INTO r(k, s, t, v) VALUES (?, ?, ?, ?)", reading),
            ("REPLACE INTO r VALUES (?, ?, ?, ?, ?)", [victim, *reading]),
            ("UPDATE r SET v = ? WHERE id = ?", [reading[3], victim]),
            ("UPDATE r SET k = ?, s = ?, t = ? WHERE id = ?", [*reading[:3], victim]),
            (f"DELETE FROM r WHERE id = ? AND {NOT_OLDEST}", [victim]),
            (f"DELETE FROM r WHERE id >= ? AND k = ? AND s = ? AND {NOT_OLDEST}", [victim, *reading[:2]]),
        ],
        [30, 2, 3, 2, 4, 0.7],
    )[0]
    db.execute(statement, parameters)


def run_and_settle(db, name):
    run(db, name)
    if name in (None, "d0"):
        db.executescript("DELETE FROM settled; INSERT INTO settled SELECT id, k, s, t FROM r")


def create_readings(db, rng):
    db.executescript("CREATE TABLE r(id INTEGER PRIMARY KEY, k TEXT, s INTEGER, t TEXT, v);" + rng.choice(INDEXES))


@pytest.mark.parametrize("seed", range(30))
def test_a_tracked_chain_equals_a_fresh_one(connect, seed):
    rng = random.Random(seed)
    db = connect()
    create_readings(db, rng)
    chain = random_chain(rng)
    create_chain(db, "d", chain)
    db.execute("CREATE TABLE settled(id, k, s, t)")
    spell = (lambda time: misspelled(rng, time)) if rng.random() < 0.3 else stamp
    now = START
    for _ in range(4):
        for _ in range(50):
            now += rng.choice([0, 15, 15, 30, 30, 240]) * MINUTE
            disturb(db, rng, now, spell)
            if rng.random() < 0.2:
                run_and_settle(db, rng.choice([None, "d0", "d0", "d1", "d2"]))
        run_and_settle(db, None)
        fresh = connect()
        fresh.execute("CREATE TABLE r(id INTEGER PRIMARY KEY, k TEXT, s INTEGER, t TEXT, v)")
        fresh.executemany("INSERT INTO r VALUES (?, ?, ?, ?, ?)", db.execute("SELECT * FROM r"))
        create_chain(fresh, "d", chain)
        run(fresh)
        for level, options in enumerate(chain):
            assert_same(rows(db, f"d{level}"), rows(fresh, f"d{level}"), (level, options))


@pytest.mark.parametrize("seed", range(16))
def test_retention_changes_no_derived_value(connect, seed):
    rng = random.Random(seed)
    pruned, whole = connect(), connect()
    definitions = [random_options(rng, ["hh", "'4hh'"]) | {"track_changes": rng.random() < 0.5} for _ in range(2)]
    create_readings(pruned, rng)
    create_readings(whole, rng)
    for number, options in enumerate(definitions):
        create(pruned, f"d{number}", input="r", delete_input_data_after=rng.choice([0, 2, "'1 hour'"]), **options)
        create(whole, f"d{number}", input="r", **options)
    now = START
    for _ in range(200):
        now += rng.choice([5, 15, 30, 30, 240]) * MINUTE
        reading = [rng.choice(KEYS), rng.randint(1, 2), stamp(now), random_value(rng)]
        for db in (pruned, whole):
            db.execute("INSERT INTO r(k, s, t, v) VALUES (?, ?, ?, ?)", reading)
        if rng.random() < 0.2:
            run(pruned, rng.choice(["d0", "d1"]))
    run(pruned), run(pruned), run(whole)
    assert pruned.execute("SELECT count(*) FROM r").fetchone()[0] < 170
    for number, options in enumerate(definitions):
        assert pruned.execute(f"SELECT derive_series_update('d{number}')").fetchone() == (0,), options
        assert_same(rows(pruned, f"d{number}"), rows(whole, f"d{number}"), options)


@pytest.mark.parametrize("seed", range(15))
def test_complete_live_rows_are_what_a_run_stores(db, seed):
    rng = random.Random(seed)
    create_readings(db, rng)
    create(db, "d", input="r", live=True, **random_options(rng, ["hh", "'4hh'"]))
    now = START
    for _ in range(5):
        for _ in range(20):
            now += rng.choice([5, 15, 30, 240]) * MINUTE
            reading = [rng.choice(KEYS), rng.randint(1, 2), stamp(now), random_value(rng)]
            db.execute("INSERT INTO r(k, s, t, v) VALUES (?, ?, ?, ?)", reading)
        shown = rows(db, "d")
        run(db, "d")
        assert_same(rows(db, "d_data"), [row[:-1] for row in shown if row[-1]])
        assert_same(rows(db, "d"), shown)


@pytest.mark.parametrize("seed", range(24))
def test_retention_deletes_no_reading_that_some_definition_has_missed(db, seed):
    """Each window lists its readings. A late one ends up in the windows of every definition, or else it is kept."""
    rng = random.Random(seed)
    create_readings(db, rng)
    start = stamp(START)
    db.executemany("INSERT INTO r(k, s, t, v) VALUES (?, ?, ?, 0)", [(k, s, start) for k in KEYS for s in (1, 2)])
    definitions = {}
    for name in ("d0", "d1"):
        definitions[name] = ids, gaps, hours = (
            rng.choice([None, None, (1,), (1, 2)]),
            rng.random() < 0.2,
            rng.choice([1, 4]),
        )
        create(
            db,
            name,
            input="r",
            dimensions=rng.choice(["k", "k", None]),
            series_column=ids and "s",
            source_series_id=ids and f"({', '.join(map(str, ids))})",
            frequency=f"'{hours}hh'",
            start_date=quoted("DATEADD(mi, -30, ?)") if gaps else rng.choice([None, quoted("DATEADD(hh, -4, ?)")]),
            value="'group_concat(d.id)'",
            track_changes=rng.random() < 0.5,
            delete_input_data_after=rng.choice([0, "'90 minutes'", "'5 hours'", *[None] * (name == "d1")]),
        )
    run(db)
    now, written = START, {}
    for step in range(130):
        now += rng.choice([5, 15, 30]) * MINUTE
        time = max(START + MINUTE, now - rng.choice([0, 0, 0, rng.randrange(400)]) * MINUTE)
        reading = [rng.choice(KEYS), rng.randint(1, 2), stamp(time), step]
        written[db.execute("INSERT INTO r VALUES (?, ?, ?, ?, ?)", [100 + step, *reading]).lastrowid] = reading[1], time
        if rng.random() < 0.3:
            run(db, rng.choice(list(definitions)))
    end = stamp(now + 1440 * MINUTE)
    db.executemany("INSERT INTO r(k, s, t, v) VALUES (?, ?, ?, 0)", [(k, s, end) for k in KEYS for s in (1, 2)])
    run(db), run(db), run(db)
    deleted = written.keys() - {number for (number,) in db.execute("SELECT id FROM r")}
    assert len(deleted) > 10
    assert db.execute("SELECT max(deleted_before) FROM almanac_retention").fetchone()[0] > stamp(now)
    for name, (ids, gaps, hours) in definitions.items():
        counted = {int(n) for (held,) in db.execute(f"SELECT v FROM {name} WHERE v NOT NULL") for n in held.split(",")}
        for number in deleted - counted:
            source, time = written[number]
            in_gap = gaps and (START - time) % (hours * 60 * MINUTE) >= 30 * MINUTE
            assert in_gap or source not in (ids or (1, 2)), (name, time)
