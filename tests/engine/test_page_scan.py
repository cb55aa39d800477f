"""Reading a table's pages gives what SQL gives, and happens only where it provably can."""

import ctypes
import random
import sqlite3
import threading
from pathlib import Path

import pytest

# It hands on every column of its input, in input order.
COPY = "conditional_lookup(input=t, field=(name=one, lookup=(table=(SELECT 1 AS one), column=one, on=())))"
TOTAL = "squash(input=t, dimensions=(), summary=x, count_column=n)"
ROWS = 20_000


def configure(db, **settings):
    for setting in settings.items():
        db.execute("SELECT almanac_config(?, ?)", setting)


def exactly(rows):
    return list(map(repr, rows))


def fill(db, rows=ROWS):
    db.executescript(f"""
        CREATE TABLE t(k TEXT, x INTEGER);
        WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) INSERT INTO t SELECT 'k' || i % 7, 1 FROM n;
        CREATE VIRTUAL TABLE op USING {TOTAL}""")


def total(db, sql="SELECT x FROM op"):
    """The result, and whether it came from pages: SQL takes several instructions for each row."""
    ticks = []
    db.set_progress_handler(lambda: ticks.append(1), 1000)
    rows = db.execute(sql).fetchall()
    db.set_progress_handler(None, 0)
    return (rows[0][0] if rows else None), len(ticks) * 1000 < ROWS


def total_through(db, meddle):
    """The sum of meddle(x), which is called while the scan is under way."""
    db.create_function("meddle", 1, meddle)
    db.execute("CREATE VIRTUAL TABLE temp.slow USING squash(input=t, dimensions=(), measures=(x='sum(meddle(x))'))")
    return db.execute("SELECT x FROM slow").fetchall()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.db"


def random_cell(rng, longest):
    size = rng.choice([0, 1, 8, 16, 24, 32, 48, 63])
    return rng.choice(
        [
            None,
            rng.randrange(2),
            rng.randint(-(2**size), 2**size - 1),
            rng.choice([0.0, -0.0, 3.0, 1e300, float("inf"), rng.random()]),
            "é\0x"[: rng.randrange(4)] * rng.randrange(8),
            rng.randbytes(rng.randrange(70)),
            "long" * rng.randrange(longest // 4),
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_give_the_rows_of_sql(connect, path, seed):
    rng = random.Random(seed)
    db = connect(path)
    page_size = [512, 1024, 4096, 65536][seed % 4]
    db.executescript(f"PRAGMA page_size = {page_size}; PRAGMA synchronous = OFF")
    columns = [
        f"c{i} {rng.choice(['', 'INTEGER', 'REAL', 'TEXT', 'NUMERIC', 'BLOB'])}" for i in range(rng.choice([2, 9, 140]))
    ]
    stored = ", g REAL AS (length(c0)) STORED, last" if seed % 2 else ""
    db.execute(f"CREATE TABLE t(c_id INTEGER {'PRIMARY KEY' * (seed % 3 > 0)}, {', '.join(columns)} {stored})")
    names = [column.split()[0] for column in columns]
    for added in ["a1", "a2 DEFAULT 'new'", "a3 REAL DEFAULT 2", None][3 * (seed < 6) :]:
        db.execute("BEGIN")
        for _ in range(3000 // len(columns)):
            longest = 3 * page_size if rng.random() < 0.01 else 40
            db.execute(
                f"INSERT OR REPLACE INTO t(rowid, {', '.join(names)}) VALUES (?{', ?' * len(names)})",
                [
                    rng.randint(-(size := 2 ** rng.choice([7, 20, 62])), size),
                    *(random_cell(rng, longest) for _ in names),
                ],
            )
        db.executescript("DELETE FROM t WHERE rowid % 5 = 0; " + (f"ALTER TABLE t ADD {added}" if added else ""))
        names += added.split()[:1] if added else []
    db.execute(f"CREATE VIRTUAL TABLE op USING {COPY}")
    everything = [row[1] for row in db.execute("PRAGMA table_xinfo(t)")]
    for chosen in (everything, everything[:2], rng.sample(everything, 2)):
        expected = exactly(db.execute(f"SELECT {', '.join(chosen)} FROM t ORDER BY rowid"))
        for threads, batch_rows in ((1, 2048), (4, 5)):
            configure(db, threads=threads, batch_rows=batch_rows)
            assert exactly(db.execute(f"SELECT {', '.join(chosen)} FROM op")) == expected


@pytest.mark.parametrize("checks", ["lenient", "normal", "strict"])
def test_rows_warnings_and_errors_do_not_depend_on_the_way(connect, path, checks):
    rng = random.Random(checks)
    db = connect(path)
    cell = lambda usual, *rare: rng.choice(rare) if rng.random() < 0.002 else usual  # noqa: E731
    rows = [
        (
            rng.choice("aAbc"),
            cell(f"2024-{rng.randint(1, 12):02}", "", "soon"),
            cell(rng.random() * 1e9, "n/a", "1 of 2"),
            cell(1, 2),
        )
        for _ in range(ROWS)
    ]
    db.executescript("CREATE TABLE t(k TEXT COLLATE NOCASE, month, x, other); BEGIN")
    db.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    shared = f"input=t, dimensions=k, summary=x, std_dev_columns=x, other_columns=other, warn_limit=5, checks={checks}"
    db.executescript(f"""
        CREATE VIRTUAL TABLE groups USING squash({shared});
        CREATE VIRTUAL TABLE report USING timeseries({shared}, time=month, period_types=(YTD, R3))""")

    def outcome(operator, **settings):
        configure(db, batch_rows=100, **settings)
        try:
            return exactly(db.execute(f"SELECT * FROM {operator}")), db.execute(
                "SELECT * FROM almanac_warnings"
            ).fetchall()
        except sqlite3.OperationalError as error:
            return str(error)

    for operator in ("groups", "report"):
        expected = outcome(operator, parallel_scan=False, threads=1)
        assert isinstance(expected, str) == (checks != "lenient")
        assert [outcome(operator, parallel_scan=True, threads=threads) for threads in (1, 2, 8)] == [expected] * 3


def test_it_can_be_switched_off(connect, path):
    fill(db := connect(path))
    assert total(db) == (ROWS, True)
    configure(db, parallel_scan="off")
    assert total(db) == (ROWS, False)


@pytest.mark.parametrize("mode", ["DELETE", "TRUNCATE", "PERSIST", "MEMORY", "OFF", "WAL"])
def test_uncommitted_changes_are_seen(connect, path, mode):
    fill(db := connect(path))
    db.executescript(f"PRAGMA journal_mode = {mode}; BEGIN IMMEDIATE")
    assert total(db) == (ROWS, mode in ("DELETE", "TRUNCATE", "PERSIST"))
    db.execute("UPDATE t SET x = 6 WHERE rowid = 9000")
    assert total(db) == (ROWS + 5, False)


def test_a_statement_that_writes_reads_pages_before_its_first_change(connect, path):
    fill(db := connect(path))
    assert total(db, "INSERT INTO t SELECT 'all', x FROM op RETURNING x") == (ROWS, True)
    assert total(db) == (2 * ROWS, True)


def test_frames_in_the_log_are_seen(connect, path):
    fill(db := connect(path))
    db.execute("PRAGMA journal_mode = WAL")
    assert total(db) == (ROWS, True)
    connect(path).execute("UPDATE t SET x = 6 WHERE rowid = 9000")
    assert total(db) == (ROWS + 5, False)
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert total(db) == (ROWS + 5, True)


def test_a_rival_that_writes_and_checkpoints_during_the_scan_changes_nothing(connect, path):
    fill(db := connect(path))
    db.execute("PRAGMA journal_mode = WAL")
    rival = connect(path, timeout=0)
    turns = []

    def meddle(x):
        if len(turns) % 5000 == 0:
            rival.executescript("UPDATE t SET x = x + 1; PRAGMA wal_checkpoint(TRUNCATE)")
        turns.append(x)
        return x

    assert total_through(db, meddle) == [(ROWS,)]
    assert rival.execute("SELECT sum(x) FROM t").fetchone() == (5 * ROWS,)


def test_the_lock_is_held_throughout(connect, path):
    fill(db := connect(path))
    rival = connect(path, timeout=0)
    refusals = []

    def meddle(x):
        if not refusals:
            with pytest.raises(sqlite3.OperationalError, match="locked") as refusal:
                rival.execute("DELETE FROM t")
            refusals.append(refusal)
        return x

    assert total_through(db, meddle) == [(ROWS,)]
    assert refusals


@pytest.mark.parametrize("setting", ["encoding = 'UTF-16le'", "auto_vacuum = FULL", "auto_vacuum = INCREMENTAL"])
def test_other_kinds_of_file_are_read_through_sql(connect, path, setting):
    (db := connect(path)).execute(f"PRAGMA {setting}")
    fill(db)
    assert total(db) == (ROWS, False)


@pytest.mark.parametrize("uri", ["file::memory:", "file:", "file:/shared?vfs=memdb", "file:{}?vfs=unix-none"])
def test_other_file_layers_are_read_through_sql(connect, path, uri):
    fill(db := connect(uri.format(path), uri=True))
    assert total(db) == (ROWS, False)


def test_a_shared_cache_is_read_through_sql(connect, path):
    db, other = (connect(f"file:{path}?cache=shared", uri=True) for _ in range(2))
    fill(db)
    db.execute("PRAGMA read_uncommitted = ON")
    other.executescript("BEGIN; UPDATE t SET x = 6 WHERE rowid = 9000")
    assert total(db) == (ROWS + 5, False)


def test_an_attached_or_read_only_file_is_read_by_pages(connect, path):
    fill(connect(path))
    db = connect("file::memory:", uri=True)
    db.executescript(f"CREATE TABLE t(k, x); ATTACH 'file:{path}?mode=ro' AS other")
    assert total(db, "SELECT x FROM other.op") == (ROWS, True)


def test_a_virtual_column_is_computed_by_sqlite(connect, path):
    fill(db := connect(path))
    db.executescript(
        "ALTER TABLE t ADD y AS (x * 3); CREATE VIRTUAL TABLE op3 USING squash(input=t, dimensions=(), summary=y)"
    )
    assert total(db, "SELECT y FROM op3") == (3 * ROWS, False)


def test_the_authorizer_is_obeyed(connect, path):
    fill(db := connect(path))
    verdict = sqlite3.SQLITE_IGNORE
    db.set_authorizer(lambda action, table, column, *_: verdict if (table, column) == ("t", "x") else sqlite3.SQLITE_OK)
    assert total(db) == (None, False)
    verdict = sqlite3.SQLITE_DENY
    with pytest.raises(sqlite3.DatabaseError, match="prohibited"):
        db.execute("SELECT x, n FROM op")


@pytest.mark.parametrize(
    ("offset", "damage"),
    [(0, b"\x0a"), (3, b"\xff\xff"), (3, b"\0\0"), (8, b"\xff\xff"), (8, b"\0\1"), (4086, b"\x7f" * 10)],
)
def test_a_damaged_page_is_corrupt(connect, path, offset, damage):
    fill(db := connect(path))
    db.close()
    with path.open("r+b") as file:
        file.seek(30 * 4096 + offset)
        file.write(damage)
    for threads in (1, 3):
        configure(db := connect(path), threads=threads, batch_rows=50)
        with pytest.raises(sqlite3.DatabaseError, match="malformed") as refusal:
            db.execute("SELECT * FROM op")
        assert refusal.value.sqlite_errorname == "SQLITE_CORRUPT"


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="it counts threads in /proc")
@pytest.mark.parametrize(("rows", "threads", "started"), [(100, 4, 0), (100_000, 1, 0), (100_000, 4, 3)])
def test_threads_start_for_large_tables_only_and_end_with_the_scan(connect, path, rows, threads, started):
    def running():
        # A thread that has been joined may be listed a moment longer, but has no memory any more.
        return sum((task / "exe").exists() for task in Path("/proc/self/task").iterdir())

    fill(db := connect(path), rows)
    configure(db, threads=threads)
    seen, callers = [], set()
    db.set_progress_handler(lambda: (seen.append(running()), callers.add(threading.get_ident()))[1], 10)
    before = running()
    assert db.execute("SELECT x FROM op").fetchall() == [(rows,)]
    assert (max(seen) - before, callers) == (started, {threading.get_ident()})


@pytest.fixture
def no_room_for_threads():
    """New threads ask for a stack that no address space has room for."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "pthread_setattr_default_np"):
        pytest.skip("it needs glibc")
    usual, huge = ctypes.create_string_buffer(256), ctypes.create_string_buffer(256)
    libc.pthread_getattr_default_np(usual)
    libc.pthread_attr_init(huge)
    libc.pthread_attr_setstacksize(huge, ctypes.c_size_t(1 << 60))
    libc.pthread_setattr_default_np(huge)
    yield
    libc.pthread_setattr_default_np(usual)


@pytest.mark.usefixtures("no_room_for_threads")
def test_the_calling_thread_does_it_all_where_no_other_can_start(connect, path):
    with pytest.raises(RuntimeError, match="can't start new thread"):
        threading.Thread().start()
    fill(db := connect(path))
    configure(db, threads=3, batch_rows=100)
    assert total(db) == (ROWS, True)
    db.execute(f"CREATE VIRTUAL TABLE copy USING {COPY}")
    assert db.execute("SELECT k, x FROM copy").fetchall() == db.execute("SELECT k, x FROM t").fetchall()


def test_an_interrupt_stops_it(connect, path):
    fill(db := connect(path), 100_000)
    configure(db, threads=3)
    calls = []
    db.create_function("stop", 1, lambda x: calls.append(len(calls) == 5000 and db.interrupt()) or x)
    db.execute("CREATE VIRTUAL TABLE temp.slow USING squash(input=t, dimensions=(), measures=(x='sum(stop(x))'))")
    with pytest.raises(sqlite3.OperationalError, match="interrupted"):
        db.execute("SELECT x FROM slow")
    assert len(calls) < 20_000
    assert db.execute("SELECT x FROM op").fetchall() == [(100_000,)]
