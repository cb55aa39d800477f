"""Rows also change through foreign keys, triggers, conflict clauses and generated columns. Every reader hears of it."""

import random
import sqlite3

import pytest

SCHEMA = """
    PRAGMA foreign_keys = ON;
    CREATE TABLE owners(id INTEGER PRIMARY KEY);
    CREATE TABLE sites(id INTEGER PRIMARY KEY, code UNIQUE ON CONFLICT REPLACE, land, town, other,
      place AS (land || town) {kept});
    CREATE TABLE r({key}, site INTEGER REFERENCES sites ON DELETE SET NULL ON UPDATE CASCADE,
      owner REFERENCES owners ON DELETE CASCADE, day, hour NOT NULL ON CONFLICT REPLACE DEFAULT 7, v,
      t AS ('2024-01-' || day || printf(' %02d:00', hour)) {kept}, UNIQUE (site, day, hour) ON CONFLICT REPLACE) {rest};
    INSERT INTO owners VALUES (1), (2), (3);
    INSERT INTO sites VALUES (1, 'a', 'x', NULL, 0), (2, 'b', NULL, 'p', 0), (3, 'c', 'x', 'p', 0), (9, 'z', 'z', 'z', 0);
    INSERT INTO r VALUES (100, 9, NULL, 10, 0, 1), (101, 9, NULL, 20, 0, 1);
    CREATE TRIGGER guard BEFORE DELETE ON r WHEN OLD.v = 5 BEGIN SELECT RAISE(IGNORE); END;"""
# Made after almanac's own, and so run before them.
LATER_TRIGGERS = """
    CREATE TRIGGER echo BEFORE INSERT ON r WHEN NEW.v = 3 BEGIN UPDATE r SET v = v + 10 WHERE day = NEW.day; END;
    CREATE TRIGGER stop AFTER UPDATE ON r WHEN NEW.v = 4 BEGIN SELECT RAISE(FAIL, 'four'); END;"""
KEYS = [("id INTEGER PRIMARY KEY", ""), ("id", ""), ("id PRIMARY KEY ON CONFLICT REPLACE", "WITHOUT ROWID")]
JOINED = "(SELECT place, t, v FROM r JOIN sites ON sites.id = site)"
REPORTS = ["squash(input=r, dimensions=(site, t), summary=v", f"squash(input={JOINED}, dimensions=place, summary=v"]
SERIES = "derive_series(time_column=t, value_column=v, frequency=dd, label=start, value='sum(?)', fill=none, input={})"
SOURCES = ["r", "(SELECT t, v * length(place) AS v FROM r JOIN sites ON sites.id = site)"]


def change(rng):
    number, site, day = rng.randint(1, 12), rng.randint(1, 4), rng.randint(11, 15)
    hour, word = rng.choice([6, 7, "NULL"]), rng.choice(["'x'", "'y'", "NULL"])
    row = f"({number}, {site}, {rng.randint(1, 3)}, {day}, {hour}, {rng.randint(1, 6)})"
    return rng.choice(
        [
            *[f"INSERT INTO r VALUES {row}"] * 6,
            f"INSERT INTO r VALUES {row} ON CONFLICT DO UPDATE SET v = v + 1, hour = excluded.hour",
            f"UPDATE r SET hour = {hour} WHERE id = {number}",
            f"UPDATE r SET day = {day} WHERE site = {site}",
            f"UPDATE r SET v = v + 1 WHERE day = {day}",
            f"DELETE FROM r WHERE day = {day}",
            f"DELETE FROM owners WHERE id = {site}; INSERT INTO owners VALUES ({site})",
            "DROP TABLE owners; CREATE TABLE owners(id INTEGER PRIMARY KEY); INSERT INTO owners VALUES (1), (2), (3)",
            f"UPDATE sites SET land = {word} WHERE id = {site}",
            f"UPDATE sites SET town = {word} WHERE id = {site}",
            f"UPDATE sites SET id = {rng.randint(1, 4)}, other = other + 1 WHERE id = {site}",
            f"INSERT INTO sites VALUES ({site}, '{rng.choice('abc')}', {word}, 'q', 0)",
            f"DELETE FROM sites WHERE id = {site}",
            "VACUUM",
        ]
    )


def content(db, name):
    return sorted(db.execute(f"SELECT * FROM {name}"), key=repr)


@pytest.mark.parametrize("seed", range(12))
def test_readers_agree_with_a_twin_that_keeps_nothing(connect, seed):
    rng = random.Random(seed)
    db, twin = connect(), connect()
    (key, rest), kept = KEYS[seed % 3], rng.choice(["VIRTUAL", "STORED"])
    for each in (db, twin):
        each.executescript(f"PRAGMA recursive_triggers = {seed % 2}; {SCHEMA.format(key=key, rest=rest, kept=kept)}")
    readers = [f"report{i}" for i in range(len(REPORTS))]
    for name, report in zip(readers, REPORTS, strict=True):
        db.execute(f"CREATE VIRTUAL TABLE {name} USING {report}, store=true)")
        twin.execute(f"CREATE VIRTUAL TABLE {name} USING {report})")
    series = SERIES.format(SOURCES[seed % 4 // 3])
    db.executescript(f"CREATE VIRTUAL TABLE d USING {series}; SELECT derive_series()")
    if rng.random() < 0.5:
        db.execute("CREATE VIRTUAL TABLE packed USING column_index(input=r)")
    for each in (db, twin):
        each.executescript(LATER_TRIGGERS)
    done = []
    for _ in range(100):
        done.append(sql := change(rng))
        for each in (db, twin):
            try:
                each.executescript(sql)
            except sqlite3.IntegrityError:
                continue
        for name in readers:
            assert content(db, name) == content(twin, name), done
        if rng.random() < 0.3:
            db.execute("SELECT almanac_refresh(?)", [rng.choice(readers)])
        if rng.random() < 0.3:
            db.execute("SELECT derive_series()")
            twin.executescript(f"DROP TABLE IF EXISTS d; CREATE VIRTUAL TABLE d USING {series}; SELECT derive_series()")
            assert content(db, "d") == content(twin, "d"), done


@pytest.mark.parametrize("kept", ["VIRTUAL", "STORED"])
def test_a_generated_column_of_a_dimension_table_gains_a_value(db, kept):
    db.executescript(f"""{SCHEMA.format(key="id", rest="", kept=kept)}; INSERT INTO r VALUES (1, 1, 1, 11, 0, 5);
        CREATE VIRTUAL TABLE report USING {REPORTS[1]}, store=true);
        UPDATE sites SET town = 'y' WHERE id = 1""")
    assert content(db, "report") == [("xy", 5), ("zz", 2)]
