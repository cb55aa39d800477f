"""Everyday questions, asked of a file on a new connection, beside DuckDB on its own typed tables in memory.

A file of jobs/ starts with `-- group: title`. Its sections are `-- define`, which makes the operators; `-- before`, run
untimed on each connection; the queries `-- almanac` and `-- duckdb`; and `-- check`, whose numbers must agree.
"""

import hashlib
import math
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from comparison import column_indexes, sections_of
from engines import BenchError, DuckDb, Sqlite, feed, measure
from hosts import Request, Timing

HERE = Path(__file__).resolve().parent
TABLES = {re.split(r"\W+", sql)[2]: sql for sql in (HERE / "tables.sql").read_text().split("\n\n")[1:]}
# Three numbers for each row that look random.
DRAWS = r"""(SELECT i, h * h % 1000000007 AS a, h * 48271 % 2147483647 * h % 998244353 AS b, h * 69621 % 2147483647 * h % 1000000009 AS c
FROM (SELECT value AS i, value * 2654435761 % 2147483647 AS h FROM generate_series(1, \1)))"""
SIZES = (10_000, 2_000_000)
# How the tables are kept: as they are; with column indexes; and with changes that those have yet to fold in.
STATES = ("plain", "indexed", "pending")
Host = Callable[[Sqlite, Request], Timing]


@dataclass(frozen=True)
class Job:
    name: str
    group: str
    title: str
    sql: dict[str, str]

    def tables(self) -> list[str]:
        """The largest comes first."""
        return [table for table in TABLES if re.search(rf"(FROM|JOIN) {table}\b", self.sql["duckdb"])]


@dataclass(frozen=True)
class Outcome:
    job: Job
    rows: int
    duckdb: float | None
    seconds: dict[tuple[str, str], float]  # by state and host


def read_job(path: Path) -> Job:
    head, sql = sections_of(path)
    group, _, title = head.partition(": ")
    return Job(path.stem, group, title, sql)


JOBS = [read_job(path) for path in sorted(HERE.glob("jobs/*.sql"), key=lambda path: path.stem)]


def table_file(sqlite: Sqlite, cache: Path, table: str, rows: int) -> Path:
    """A database with just that table, made once for each version of its SQL."""
    sql = re.sub(r"draws\((.*)\)", DRAWS, TABLES[table].format(rows=rows))
    path = cache / f"{table}-{hashlib.sha256(sql.encode()).hexdigest()[:12]}.db"
    if not path.exists():
        sqlite.execute(draft := path.with_suffix(".draft"), f"DROP TABLE IF EXISTS {table};\n{sql}")
        draft.rename(path)
    return path


def duckdb_file(sqlite: Sqlite, duckdb: DuckDb, source: Path, table: str) -> Path:
    path = source.with_suffix(".duckdb")
    if not path.exists():
        csv = source.with_suffix(".csv")
        sqlite.execute(source, f".mode csv\n.headers on\n.once '{csv}'\nSELECT * FROM {table};")
        draft = source.with_suffix(".draft")
        feed(
            [duckdb.shell, draft],
            f"CREATE OR REPLACE TABLE {table} AS FROM read_csv('{csv}', quote='\"', escape='\"');",
        )
        draft.rename(path)
        csv.unlink()
    return path


@contextmanager
def database_of(sqlite: Sqlite, cache: Path, tables: Sequence[str], rows: int) -> Iterator[Path]:
    with TemporaryDirectory(dir=cache) as folder:
        copies = (
            f"{TABLES[table].partition(';')[0]};\nATTACH '{table_file(sqlite, cache, table, rows)}' AS source;\n"
            f"INSERT INTO main.{table} SELECT * FROM source.{table};\nDETACH source;\n"
            for table in tables
        )
        sqlite.execute(database := Path(folder, "job.db"), "".join(copies))
        yield database


def unfolded_changes(sqlite: Sqlite, database: Path, table: str) -> str:
    """Appends the last 1% of the rows, and updates 1,000 (of a small table, 1%), in ways that change no answer."""
    count = int(sqlite.execute(database, f"SELECT count(*) FROM {table};"))
    column = sqlite.execute(
        database, f"SELECT name FROM pragma_table_info('{table}') ORDER BY cid DESC LIMIT 1;"
    ).strip()
    key = "sensor, taken" if "WITHOUT ROWID" in TABLES[table] else "rowid"
    last = f"SELECT {key} FROM {table} ORDER BY {key} LIMIT -1 OFFSET {count - count // 100}"
    numbered = f"SELECT {key}, row_number() OVER () AS n FROM {table}"
    return f"""CREATE TEMP TABLE late AS SELECT * FROM {table} WHERE ({key}) IN ({last}) ORDER BY {key};
        DELETE FROM {table} WHERE ({key}) IN ({last});
        SELECT almanac_refresh();
        INSERT INTO {table} SELECT * FROM late;
        UPDATE {table} SET {column} = {column} WHERE ({key}) IN
          (SELECT {key} FROM ({numbered}) WHERE n * 2654435761 % {count} < {min(1000, count // 100)});"""


@dataclass(frozen=True)
class JobRunner:
    sqlite: Sqlite
    duckdb: DuckDb | None
    hosts: dict[str, Host]
    states: Sequence[str]
    cache: Path
    repeats: int

    def in_duckdb(self, duckdb: DuckDb, job: Job, rows: int, times: int) -> Timing:
        files = {it: duckdb_file(self.sqlite, duckdb, table_file(self.sqlite, self.cache, it, rows), it) for it in job.tables()}  # fmt: skip
        loads = "".join(
            f"ATTACH '{file}' AS source (READ_ONLY);\nCREATE TABLE {table} AS FROM source.{table};\nDETACH source;\n"
            for table, file in files.items()
        )
        query = f"CREATE OR REPLACE TEMP TABLE result AS {job.sql['duckdb']};\n"
        sample = measure([duckdb.shell], loads + query, query * times, f"{job.sql['check']};")
        return Timing(sample.seconds / times, sample.answer)

    def run(self, job: Job, rows: int) -> Outcome:
        times = 20 if rows < 100_000 else 1
        answers: list[tuple[float, ...]] = []

        def median(turn: Callable[[], Timing]) -> float:
            timings = [turn() for _ in range(self.repeats)]
            answers.extend(timing.answer for timing in timings)
            return statistics.median(timing.seconds for timing in timings)

        seconds = {}
        duckdb = self.duckdb
        theirs = median(lambda: self.in_duckdb(duckdb, job, rows, times)) if duckdb else None
        with database_of(self.sqlite, self.cache, job.tables(), rows) as database:
            query = f"CREATE TEMP TABLE result AS {job.sql['almanac']}"
            request = Request(database, job.sql.get("before", ""), query, job.sql["check"], times)
            steps = [job.sql["define"], column_indexes(job.tables()), unfolded_changes(self.sqlite, database, job.tables()[0])]  # fmt: skip
            for state, step in zip(STATES[: 1 + max(map(STATES.index, self.states))], steps):
                self.sqlite.execute(database, self.sqlite.load() + step)
                for name, host in self.hosts.items() if state in self.states else ():
                    seconds[state, name] = median(partial(host, self.sqlite, request))
        # DuckDB's sums of reals are not exact.
        if not all(
            math.isclose(a, b, rel_tol=1e-9) for answer in answers for a, b in zip(answer, answers[0], strict=True)
        ):
            raise BenchError(f"the answers differ: {set(answers)}")
        return Outcome(job, rows, theirs, seconds)
