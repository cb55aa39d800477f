"""Stored reports on the two million sales: reading them beside DuckDB, refreshing them, and writing under them.

Each job runs on a new connection. Some take a millisecond, which the shell's timer cannot resolve, so Python times them.
"""

import os
import shutil
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from comparison import WORKLOADS, Workload, column_indexes, prepare_data
from engines import BenchError, DuckDb
from hosts import Request, in_python
from probes import Bench, Finding, Probe

DUCKDB = shutil.which(os.environ.get("ALMANAC_DUCKDB", "duckdb"))
APPEND = "INSERT INTO sales SELECT * FROM sales LIMIT {};"
TILE = Workload(
    "tile",
    0,
    {
        "almanac": """CREATE VIRTUAL TABLE op USING timeseries(input=sales, time=month, dimensions=region,
            summary=amount, period_types=YTD, start=last-11, end=last, column_names=snake);
            CREATE TEMP TABLE result AS SELECT * FROM op;""",
        "duckdb": """CREATE TEMP TABLE result AS
            SELECT region, month, sum(sum(amount)) OVER (PARTITION BY region ORDER BY month) AS ytd_amount
            FROM sales WHERE month >= '2024-01' GROUP BY region, month;""",
        "check": "SELECT count(*), round(sum(ytd_amount) / 1000) FROM result;",
    },
)
NAMED = {workload.name: workload for workload in WORKLOADS}

DASHBOARD = """timeseries(input=(SELECT tenant, day, amount, plan FROM events JOIN users ON users.id = user), time=day,
    dimensions=(tenant, plan), summary=amount, period_types=YTD, start=2024-01, end=2024-12, column_names=snake"""
# Of the 200 tenants, the first has a sixth of the events, and the last a thousandth.
TENANTS = f"""CREATE TABLE users(id INTEGER PRIMARY KEY, plan TEXT, seen);
    INSERT INTO users SELECT value, 'plan ' || (value % 10), NULL FROM generate_series(1, 20000);
    CREATE TABLE events(id INTEGER PRIMARY KEY, tenant INTEGER, user INTEGER, day TEXT, amount);
    INSERT INTO events SELECT value, (h % 1000) * (h % 1000) * (h % 1000) / 5000000, 1 + h / 1000 % 20000,
      date('2022-01-01', (value / 913) || ' days'), h % 97
    FROM (SELECT value, value * 48271 % 2147483647 AS h FROM generate_series(1, 1000000));
    CREATE INDEX by_tenant ON events(tenant, day);
    CREATE VIRTUAL TABLE kept USING {DASHBOARD}, store=true);
    CREATE VIRTUAL TABLE fresh USING {DASHBOARD});"""
SMALL_TENANT = "SELECT * FROM {} WHERE tenant = 199"
GROWTH = "INSERT INTO events SELECT NULL, tenant, user, day, amount FROM events WHERE id > 950000"
CORRECTIONS = "UPDATE events SET amount = amount + 1 WHERE id % 1000 = 7"


def statements(workload: Workload) -> tuple[str, str]:
    """The workload's CREATE, made to store, and its query."""
    create, _, query = workload.sql["almanac"].partition(");")
    return f"{create}, store=true);", query


def timed(bench: Bench, database: Path, sql: str, check: str = "SELECT 1") -> tuple[float, tuple[float, ...]]:
    timing = in_python(bench.sqlite, Request(database, "", sql, check))
    return timing.seconds, timing.answer


@contextmanager
def sales(bench: Bench) -> Iterator[Path]:
    """A file that holds only the sales, and is on disk."""
    source = prepare_data(bench.sqlite, bench.scratch) / "bench.db"
    with TemporaryDirectory(dir=bench.scratch) as folder:
        database = Path(folder, "sales.db")
        timed(bench, database, f"ATTACH '{source}' AS b; CREATE TABLE sales AS SELECT * FROM b.sales")
        yield database


@contextmanager
def tenants(bench: Bench) -> Iterator[Path]:
    with TemporaryDirectory(dir=bench.scratch) as folder:
        database = Path(folder, "tenants.db")
        bench.sqlite.execute(database, bench.sqlite.load() + TENANTS)
        yield database


def reading(workload: Workload, times_as_fast: float, pending: int = 0) -> Callable[[Bench], Finding]:
    def run(bench: Bench) -> Finding:
        create, query = statements(workload)
        check = workload.sql["check"]
        with sales(bench) as database:
            before = database.stat().st_size
            timed(bench, database, create)
            stored = database.stat().st_size - before
            timed(bench, database, APPEND.format(pending))
            if timed(bench, database, "", "SELECT pending FROM almanac_stored WHERE afresh IS NULL")[1] != (pending,):
                raise BenchError("the report is not read from its stored states")
            ours = [timed(bench, database, query, check) for _ in range(bench.repeats)]
            table = prepare_data(bench.sqlite, bench.scratch) / "sales.csv"
            if pending:
                lines = table.read_text().splitlines(keepends=True)
                table = database.with_name(table.name)
                table.write_text("".join(lines + lines[1 : pending + 1]))
            theirs = [DuckDb(str(DUCKDB)).measure([table], workload.sql["duckdb"], check) for _ in range(bench.repeats)]
        if ours[0][1] != theirs[0].answer:
            raise BenchError(f"the answers differ: {ours[0][1]} and {theirs[0].answer}")
        our_time = statistics.median(seconds for seconds, _ in ours)
        their_time = statistics.median(sample.seconds for sample in theirs)
        detail = f"{our_time * 1000:.1f} ms, DuckDB {their_time * 1000:.0f} ms; {stored / 2**20:.1f} MB stored"
        return Finding(detail, 100 * our_time / their_time, 100 / times_as_fast, "% of DuckDB's time")

    return run


def refreshing(workload: Workload) -> Callable[[Bench], Finding]:
    def run(bench: Bench) -> Finding:
        refreshes = []
        with sales(bench) as database:
            creating, _ = timed(bench, database, statements(workload)[0])
            for _ in range(bench.repeats):
                timed(bench, database, APPEND.format(1000))
                seconds, (folded,) = timed(
                    bench, database, "CREATE TEMP TABLE done AS SELECT almanac_refresh('op')", "SELECT * FROM done"
                )
                if folded != 1000:
                    raise BenchError(f"the refresh folded {folded} changes")
                refreshes.append(seconds)
        refresh = statistics.median(refreshes)
        detail = f"1,000 appended rows in {refresh * 1000:.0f} ms, CREATE in {creating * 1000:.0f} ms"
        return Finding(detail, 100 * refresh / creating, 2, "% of CREATE")

    return run


def appending(bench: Bench) -> Finding:
    source = prepare_data(bench.sqlite, bench.scratch) / "bench.db"
    append = f"ATTACH '{source}' AS b; INSERT INTO main.sales SELECT * FROM b.sales LIMIT 100000"
    with sales(bench) as bare, sales(bench) as watched:
        timed(bench, watched, statements(TILE)[0])
        rounds = [[timed(bench, database, append)[0] for database in (bare, watched)] for _ in range(bench.repeats)]
    without, under = map(statistics.median, zip(*rounds, strict=True))
    return Finding(f"100,000 rows in {under * 1000:.0f} ms, {without * 1000:.0f} ms without", under / without, 2.5, "×")


def appending_under_many(bench: Bench) -> Finding:
    source = prepare_data(bench.sqlite, bench.scratch) / "bench.db"
    append = f"ATTACH '{source}' AS b; INSERT INTO main.sales SELECT * FROM b.sales LIMIT 100000"
    report = statements(TILE)[0]
    with sales(bench) as one, sales(bench) as many:
        timed(bench, one, report)
        timed(bench, many, column_indexes(["sales"]) + "".join(report.replace(" op ", f" op{i} ") for i in range(3)))
        rounds = [[timed(bench, database, append)[0] for database in (one, many)] for _ in range(bench.repeats)]
    under_one, under_all = map(statistics.median, zip(*rounds, strict=True))
    detail = f"under an index and three reports {under_all * 1000:.0f} ms, under one report {under_one * 1000:.0f} ms"
    return Finding(detail, under_all / under_one, 1.1, "×")


def with_tenants(change: str, query: str) -> Callable[[Bench], Finding]:
    """A stored read may take 2 ms or a fifth more than the unstored one."""

    def run(bench: Bench) -> Finding:
        with tenants(bench) as database:
            timed(bench, database, change)
            reads = [f"CREATE TEMP TABLE result AS {query.format(name)}" for name in ("kept", "fresh")]
            check = "SELECT count(*), sum(ytd_amount) FROM result"
            rounds = [[timed(bench, database, read, check) for read in reads] for _ in range(3 * bench.repeats)]
        if rounds[0][0][1] != rounds[0][1][1]:
            raise BenchError(f"the answers differ: {rounds[0][0][1]} and {rounds[0][1][1]}")
        kept, fresh = (1000 * statistics.median(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True))
        return Finding(f"{fresh:.1f} ms unstored", kept, max(fresh + 2, fresh * 1.2), "ms")

    return run


def signing_up(bench: Bench) -> Finding:
    with tenants(bench) as database:
        building, _ = timed(bench, database, "SELECT almanac_refresh('kept', 'rebuild')")
        timed(bench, database, "INSERT INTO users(plan) VALUES ('new'); UPDATE users SET seen = 1 WHERE id < 1000")
        refresh, _ = timed(bench, database, "SELECT almanac_refresh()")
    detail = f"a new user and 1,000 logins in {refresh * 1000:.0f} ms, building in {building * 1000:.0f} ms"
    return Finding(detail, 100 * refresh / building, 2, "% of building")


def indexing(bench: Bench) -> tuple[float, float, float]:
    """Seconds to build a column index, its share of the table's size, and seconds to fold in 1,000 appended rows."""
    with sales(bench) as database:
        before = database.stat().st_size
        building, _ = timed(bench, database, column_indexes(["sales"]))
        share = database.stat().st_size / before - 1
        timed(bench, database, APPEND.format(1000))
        return building, share, timed(bench, database, "SELECT almanac_refresh()")[0]


def index_building(bench: Bench) -> Finding:
    building, share, refresh = (statistics.median(it) for it in zip(*(indexing(bench) for _ in range(bench.repeats))))
    detail = f"{100 * share:.0f}% of the table's size; a refresh after 1,000 appended rows in {refresh * 1000:.0f} ms"
    return Finding(detail, building, 2, "s to build")


BESIDE_DUCKDB = {
    "tile": reading(TILE, 10),
    "tile-pending": reading(TILE, 3, pending=1000),
    "timeseries": reading(NAMED["timeseries"], 2),
    "dimcounts": reading(NAMED["dimcounts"], 2),
}
ALONE = {
    "refresh-tile": refreshing(TILE),
    "refresh-timeseries": refreshing(NAMED["timeseries"]),
    "refresh-sign-up": signing_up,
    "small-tenant": with_tenants("", SMALL_TENANT),
    "small-tenant-appended": with_tenants(GROWTH, SMALL_TENANT),
    "small-tenant-corrected": with_tenants(CORRECTIONS, SMALL_TENANT),
    "all-tenants-corrected": with_tenants(CORRECTIONS, "SELECT * FROM {}"),
    "append": appending,
    "append-under-many": appending_under_many,
    "column-index": index_building,
}
PROBES = [Probe("stored", name, run) for name, run in ((BESIDE_DUCKDB if DUCKDB else {}) | ALONE).items()]
