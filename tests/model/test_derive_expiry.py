"""What retention leaves of episodes and of a chain of series, against a twin that deletes nothing."""

import random

import pytest
from derive_support import INDEXES, MINUTE, START, create, quoted, rows, run, stamp

TABLE = "CREATE TABLE r(k TEXT, s INTEGER, t TEXT, v); CREATE VIEW seen AS SELECT k AS site, s, t, v FROM r;"


def batches(rng, count):
    """Readings in order of time, in lots that end between two times."""
    time, batch = START, []
    for _ in range(count):
        step = rng.choice([0, 10, 20, 30, 60, 200]) * MINUTE
        if step and rng.random() < 0.1:
            yield batch
            batch = []
        time += step
        batch.append([rng.choice("ab"), rng.randint(1, 2), stamp(time), rng.choice([None, 0, 1, 2, 3, 3, 4])])
    yield batch


def random_episodes(rng, keeps):
    shapes = ["input=r, dimensions=k", "input=seen, dimensions=site", "input=r, dimensions=(s, k)", "input=r"]
    shapes += ["input=r, where='k = ''a'''", "input=(SELECT t, v FROM r WHERE s = 1)"]
    rules = ["when='v > 2'", "when='v > 2', ends_when='v < 1'", "state=v", "max_gap='1 hour'"]
    limits = ["max_duration='2 hours'", "min_duration='30 minutes'"]
    options = [rng.choice(shapes), rng.choice(rules), *rng.sample(limits, rng.randint(0, 2))]
    return f"episodes({', '.join(options)}, time=t, measures=(n='count(*)', mean='avg(v)', closing='last(v)'), keep={keeps})"


def every(db, name):
    return sorted(db.execute(f"SELECT * FROM {name}"), key=repr)


@pytest.mark.parametrize("seed", range(30))
def test_episodes_outlive_their_readings_or_go_whole(connect, seed):
    rng = random.Random(seed)
    db, twin = connect(), connect()
    definitions = {f"e{i}": random_episodes(rng, keeps) for i, keeps in enumerate([True, seed % 2 == 0])}
    index = rng.choice(INDEXES)
    for each in (db, twin):
        each.executescript(TABLE + index)
        for name, definition in definitions.items():
            each.execute(f"CREATE VIRTUAL TABLE {name} USING {definition}")
    parts = rng.choice([{"dimensions": "k"}, {}, {"series_column": "s", "source_series_id": "(1, 2)"}])
    create(db, "d", input="r", frequency="hh", value="'sum(?)'", delete_input_data_after=rng.choice([0, 5]), **parts)
    for batch in batches(rng, 200):
        for each in (db, twin):
            each.executemany("INSERT INTO r VALUES (?, ?, ?, ?)", batch)
        run(db)
        for name, definition in definitions.items():
            found, expected = every(db, name), every(twin, name)
            if "keep=True" in definition:
                assert found == expected, definition
                assert not db.execute("SELECT * FROM almanac_warnings WHERE kind = 'late_reading'").fetchall()
                continue
            assert set(found) <= set(expected), definition
            under_way = f"{name} WHERE valid_to IS NULL"
            assert every(db, under_way) == every(twin, under_way), definition
    if seed % 2 == 0:
        assert db.execute("SELECT count(*) FROM r").fetchone()[0] < 100, definitions


@pytest.mark.parametrize("seed", range(12))
def test_rows_of_a_series_expire_once_the_next_has_counted_them(connect, seed):
    rng = random.Random(seed)
    db, twin = connect(), connect()
    value = rng.choice(["sum(?)", "time_weighted_avg(?)", "counter_delta(?)"])
    options = {"dimensions": "k", "label": rng.choice(["start", "end"]), "track_changes": rng.random() < 0.7}
    raw = rng.choice([None, "'6 hours'"])
    for each, kept in ((db, "'5 hours'"), (twin, None)):
        each.executescript(TABLE + rng.choice(INDEXES))
        create(
            each, "fine", input="r", frequency="hh", value="'sum(?)'", delete_input_data_after=kept and raw, **options
        )
        create(
            each,
            "coarse",
            input="fine",
            frequency="'3hh'",
            value=quoted(value),
            delete_input_data_after=kept,
            **options,
        )
        create(each, "slow", input="(SELECT * FROM fine)", frequency="'8hh'", value="'max(?)'", **options)
    for step, batch in enumerate(batches(rng, 200)):
        for each in (db, twin):
            each.executemany("INSERT INTO r VALUES (?, ?, ?, ?)", batch)
            run(each)
        if step % 5 == 4:
            assert [
                db.execute("SELECT derive_series_update(?)", [name]).fetchone()[0]
                for name in ("fine", "coarse", "slow")
            ] == [0] * 3
        assert (rows(db, "coarse"), rows(db, "slow")) == (rows(twin, "coarse"), rows(twin, "slow"))
        assert set(rows(db, "fine")) <= set(rows(twin, "fine"))
    assert 0 < len(rows(db, "fine")) < len(rows(twin, "fine")) / 3
