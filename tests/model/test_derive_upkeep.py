"""With no option, a series over any kind of input stays what a first run would derive, had no reading been purged."""

import random
import sqlite3

import pytest
from derive_support import HOUR, MINUTE, START, assert_same, create, quoted, rows, run, stamp

COLUMNS = "k TEXT NOT NULL DEFAULT 'a', t TEXT, v, serial"
TABLES = [
    f"CREATE TABLE r({COLUMNS}, UNIQUE (k, t))",
    f"CREATE TABLE r({COLUMNS}, PRIMARY KEY (k, t)) WITHOUT ROWID",
    f"CREATE TABLE r({COLUMNS} INTEGER PRIMARY KEY); CREATE UNIQUE INDEX by_time ON r(t, k)",
]
# The name of the definition, and its input.
INPUTS = [
    ("d", "r"),
    ("d", "r"),
    ("d", "(SELECT * FROM r WHERE v IS NOT -1)"),
    ("d", "(SELECT DISTINCT k, t, v FROM r)"),
    ("temp.d", "r"),
]
VALUES = ["sum(?)", "max(?) - min(?)", "counter_delta(?)", "time_weighted_avg(?, 'linear')"]
REBUILD = """
    BEGIN; CREATE TABLE copied AS SELECT * FROM r; DROP TABLE r; {table};
    INSERT INTO r SELECT * FROM copied; DROP TABLE copied; COMMIT"""
STEP = 20 * MINUTE


def random_options(rng):
    return {
        "dimensions": "k",
        "frequency": "hh",
        "label": rng.choice(["start", "end"]),
        "value": quoted(rng.choice(VALUES)),
        "start_date": rng.choice([None, None, quoted("DATEADD(hh, -2, ?)")]),
        "fill": rng.choice(["null", "none", "previous"]),
    }


class Readings:
    """Writes to a table, and to a copy from which nothing is purged. Each half day starts with readings that stay."""

    def __init__(self, rng, table, *databases):
        self.rng, self.databases, self.now, self.purged = rng, databases, START, START
        for db in databases:
            db.executescript(table)

    def write(self, sql, *parameters):
        for db in self.databases:
            db.execute(sql, parameters)

    def append(self):
        for step in range(36):
            for key in "ab":
                if step < 12 or step == 35 or self.rng.random() < 0.6:
                    self.write("REPLACE INTO r(k, t, v) VALUES (?, ?, ?)", key, stamp(self.now), self.rng.random())
            self.now += STEP

    def open_time(self):
        """One that no purge so far or next has frozen."""
        half_days = (self.now - self.purged) // (12 * HOUR)
        return stamp(self.purged + self.rng.randrange(half_days) * 12 * HOUR + self.rng.randrange(18, 35) * STEP)

    def disturb(self):
        key, time, value = self.rng.choice("ab"), self.open_time(), self.rng.random()
        self.write(
            *self.rng.choice(
                [
                    ("REPLACE INTO r(k, t, v) VALUES (?, ?, ?)", self.rng.choice([key, None]), time, value),
                    ("INSERT OR IGNORE INTO r(k, t, v) VALUES (?, ?, ?)", key, time, value),
                    ("UPDATE r SET v = ? WHERE k = ? AND t = ?", value, key, time),
                    ("UPDATE OR REPLACE r SET k = NULL, t = ? WHERE k = ? AND t = ?", self.open_time(), key, time),
                    ("DELETE FROM r WHERE k = ? AND t = ?", key, time),
                    ("DELETE FROM r WHERE k = ? AND t >= ?", key, stamp(self.now - STEP)),
                ]
            )
        )

    def purge(self):
        self.purged += 12 * HOUR
        before = self.purged + self.rng.randrange(3) * STEP
        self.databases[0].execute("DELETE FROM r WHERE t < ?", [stamp(before)])


def first_run(db, options):
    db.execute("DROP TABLE IF EXISTS fresh")
    create(db, "fresh", input="r", **options)
    run(db, "fresh")
    return rows(db, "fresh")


def kinds_of_warnings(db):
    return {kind for (kind,) in db.execute("SELECT kind FROM almanac_warnings WHERE kind <> 'suppressed'")}


@pytest.mark.parametrize("seed", range(30))
def test_changes_are_followed_and_purges_change_no_row(connect, seed):
    rng = random.Random(seed)
    db, whole = connect(), connect()
    table, (name, source), options = TABLES[seed % 3], INPUTS[seed % 5], random_options(rng)
    readings = Readings(rng, table, db, whole)
    db.execute(f"PRAGMA recursive_triggers = {rng.random() < 0.5}")
    create(db, name, input=source, **options)
    for _ in range(3):
        readings.append()
    run(db)
    for _ in range(6):
        if rng.random() < 0.5:
            readings.purge()
        for _ in range(rng.choice([0, 1, 8])):
            readings.disturb()
        readings.append()
        db.executescript(rng.choice(["", "", "", "VACUUM", REBUILD.format(table=table)]))
        run(db)
        assert kinds_of_warnings(db) <= {"deleted_reading"}
        assert_same(rows(db, "d"), first_run(whole, options), options)
    assert db.execute("SELECT derive_series_update('d')").fetchone() == (0,)


@pytest.mark.parametrize("seed", range(20))
def test_retention_counts_each_value_that_it_deletes(connect, seed):
    """The definition that deletes and another, tracked or not, end up with every correction."""
    rng = random.Random(seed)
    db, whole = connect(), connect()
    readings = Readings(rng, TABLES[seed % 3], db, whole)
    own, other = random_options(rng), random_options(rng)
    create(db, "own", input="r", delete_input_data_after="'23 hours'", track_changes=rng.random() < 0.5, **own)
    create(db, "other", input=INPUTS[seed % 4][1], track_changes=rng.random() < 0.5, **other)
    for half_day in range(9):
        readings.append()
        readings.purged = max(START, readings.now - 36 * HOUR)
        for _ in range(6 if half_day < 6 else 0):
            readings.disturb()
        run(db, rng.choice([None, "own"]))
        assert not kinds_of_warnings(db)
    run(db), run(db)
    assert db.execute("SELECT min(t) FROM r").fetchone()[0] > stamp(START + 72 * HOUR)
    assert_same(rows(db, "own"), first_run(whole, own), own)
    assert_same(rows(db, "other"), first_run(whole, other), other)


def test_the_documented_rebuild_hides_no_change_though_it_restores_the_triggers(db):
    db.executescript("CREATE TABLE r(t, v); INSERT INTO r VALUES ('2024-01-01 00:30', 1), ('2024-01-01 01:00', 2)")
    create(db, "d", input="r", frequency="hh", value="'sum(?)'")
    run(db)
    triggers = [sql for (sql,) in db.execute("SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'r'")]
    assert triggers
    db.executescript(
        """CREATE TABLE anew(t, v); INSERT INTO anew SELECT t, v * 10 FROM r;
        DROP TABLE r; ALTER TABLE anew RENAME TO r;"""
        + ";".join(triggers)
    )
    run(db)
    assert rows(db, "d") == [("2024-01-01 01:00:00", 30)]


def test_a_series_in_temp_sees_what_another_connection_writes(connect, tmp_path):
    db = connect(tmp_path / "a.db")
    db.executescript("CREATE TABLE r(t, v); INSERT INTO r VALUES ('2024-01-01 00:30', 1), ('2024-01-01 01:00', 2)")
    create(db, "temp.d", input="r", frequency="hh", value="'sum(?)'")
    run(db)
    other = sqlite3.connect(tmp_path / "a.db", isolation_level=None)
    other.execute("UPDATE r SET v = 10 WHERE v = 2")
    other.close()
    run(db)
    assert rows(db, "d") == [("2024-01-01 01:00:00", 11)]


@pytest.fixture
def instructions(db):
    """Those of SQLite's that a statement takes, over 40,000 indexed readings."""
    db.executescript("""
        CREATE TABLE r(k INTEGER, t, v); CREATE INDEX by_time ON r(k, t);
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 39999)
        INSERT INTO r SELECT i % 4, 1577836800 + i / 4 * 1800, i FROM n""")

    def count(sql):
        ticks = []
        db.set_progress_handler(lambda: ticks.append(1), 100)
        db.execute(sql).fetchall()
        db.set_progress_handler(None, 0)
        return 100 * len(ticks)

    return count


EPOCH = {"dimensions": "k", "time_format": "unixepoch", "value": "'sum(?)'"}


def test_a_correction_behind_a_plain_view_is_not_paid_for_with_a_scan(db, instructions):
    create(db, "d", input="(SELECT * FROM r WHERE v >= 0)", frequency="dd", **EPOCH)
    first = instructions("SELECT derive_series()")
    db.execute("UPDATE r SET v = 1e9 WHERE rowid = 20000")
    assert instructions("SELECT derive_series()") < first / 10
    assert db.execute("SELECT count(*) FROM d WHERE v > 1e9").fetchone() == (1,)


@pytest.mark.parametrize("every", [397, 97, 3])
def test_many_corrections_are_all_followed(db, instructions, every):
    create(db, "d", input="r", frequency="dd", **EPOCH)
    run(db)
    db.execute(f"UPDATE r SET v = v + 1 WHERE rowid % {every} = 0")
    run(db)
    assert db.execute("SELECT derive_series_update('d')").fetchone() == (0,)


def test_a_filter_on_a_numeric_time_reaches_the_index(db, instructions):
    create(db, "d", input="r", frequency="hh", **EPOCH)
    run(db)
    query = "SELECT count(*) FROM d WHERE k = 1 AND t > 1577836800 AND t <= 1577836800 + 86400"
    assert db.execute(query).fetchone() == (24,)
    assert instructions(query) < 2000


@pytest.mark.parametrize("erases", [False, True])
def test_updates_that_are_too_many_to_note_are_followed_all_the_same(db, instructions, erases):
    for name in ("d", "laggard"):
        create(db, name, input="r", frequency="dd", label="start", **EPOCH)
    run(db)
    db.execute("UPDATE r SET v = v + 1 WHERE k = 3")
    db.execute("UPDATE r SET v = v + 1 WHERE k < 3")
    assert db.execute("SELECT count(*) FROM almanac_log_1").fetchone() == (10_001,)
    db.execute("UPDATE r SET t = t + 86400 WHERE k = 0 AND t < 1577836800 + 86400")
    db.execute("DELETE FROM r WHERE k = 1 AND t < 1577836800 + 3600")
    if erases:
        db.execute("SELECT derive_series_erase('d', 3)")
    frozen = db.execute("SELECT * FROM d WHERE k = 1 AND t = 1577836800").fetchone()
    run(db, "d")
    assert kinds_of_warnings(db) == {"late_reading"}
    create(db, "fresh", input="r", frequency="dd", label="start", **EPOCH)
    run(db)
    expected = [frozen if row[:2] == frozen[:2] else row for row in rows(db, "fresh")]
    assert rows(db, "d") == expected
    if not erases:  # which takes the laggard's place in the log
        assert rows(db, "laggard") == expected


def test_a_large_purge_and_a_few_updates_raise_nothing(db, instructions):
    create(db, "d", input="r", frequency="dd", **EPOCH)
    run(db)
    db.executescript("DELETE FROM r WHERE rowid <= 30000; UPDATE r SET v = 0 WHERE rowid > 39000")
    run(db)
    assert not kinds_of_warnings(db)
