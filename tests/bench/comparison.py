"""The same job for almanac, plain SQLite and DuckDB, and the floor under it.

A file of workloads/ has sections, each opened by a comment: `-- almanac`, `-- plain`, `-- duckdb` (one section may
serve several), `-- floor`, which only scans the same columns and writes as many rows, and `-- check`, whose
numbers must agree. `-- target N` is the least ratio of plain SQLite's time to almanac's.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from engines import BenchError, DuckDb, Sample, Sqlite, median_of

HERE = Path(__file__).resolve().parent
ENGINES = ("almanac", "indexed", "floor", "writing", "plain", "duckdb")
WITHOUT_ANSWER = ("floor", "writing")


@dataclass(frozen=True)
class Workload:
    name: str
    target: float
    sql: dict[str, str]


@dataclass(frozen=True)
class Comparison:
    workload: Workload
    samples: dict[str, Sample]


def sections_of(path: Path) -> tuple[str, dict[str, str]]:
    """The first line's comment, and the SQL under each word of the later ones."""
    _, first, _, *sections = re.split(r"^-- (.*)\n", path.read_text(), flags=re.MULTILINE)
    return first, {name: body for head, body in zip(sections[::2], sections[1::2]) for name in head.split()}


def read_workload(path: Path) -> Workload:
    target, sql = sections_of(path)
    sql["indexed"] = sql["almanac"]
    sql["writing"] = sql["floor"][sql["floor"].index("CREATE") :]
    return Workload(path.stem, float(target.removeprefix("target")), sql)


WORKLOADS = [read_workload(path) for path in sorted(HERE.glob("workloads/*.sql"))]


def prepare_data(sqlite: Sqlite, cache: Path) -> Path:
    """A folder with bench.db and each table as CSV, made once for each version of data.sql."""
    script = (HERE / "data.sql").read_text()
    folder = cache / hashlib.sha256(script.encode()).hexdigest()[:12]
    if not folder.exists():
        draft = Path(mkdtemp(dir=cache))
        tables = re.findall(r"CREATE TABLE (\w+)", script)
        exports = "".join(f".once '{draft / table}.csv'\nSELECT * FROM {table};\n" for table in tables)
        sqlite.execute(draft / "bench.db", f"{script}\n.mode csv\n.headers on\n{exports}")
        draft.rename(folder)
    return folder


def column_indexes(tables: Sequence[str]) -> str:
    return "".join(f"CREATE VIRTUAL TABLE {table}_columns USING column_index(input={table});\n" for table in tables)


def run_once(workload: Workload, engine: str, data: Path, sqlite: Sqlite, duckdb: DuckDb | None) -> Sample:
    sql = workload.sql[engine]
    check = "SELECT count(*) FROM result;" if engine in WITHOUT_ANSWER else workload.sql["check"]
    tables = [csv for csv in data.glob("*.csv") if re.search(rf"\b{csv.stem}\b", sql)]
    if engine == "duckdb" and duckdb:
        return duckdb.measure(tables, sql, check)
    before = column_indexes([csv.stem for csv in tables]) if engine == "indexed" else ""
    return sqlite.measure(data / "bench.db", sql, check, load=engine in ("almanac", "indexed"), before=before)


def require_agreement(samples: dict[str, Sample]) -> None:
    """Every check starts with the number of rows, which is all that the floors share."""
    answers = {engine: sample.answer for engine, sample in samples.items()}
    whole = {answer for engine, answer in answers.items() if engine not in WITHOUT_ANSWER}
    if len(whole) > 1 or len({answer[0] for answer in answers.values()}) > 1:
        raise BenchError(f"the answers differ: {answers}")


def compare(workload: Workload, engines: Sequence[str], repeats: int, run: Callable[[str], Sample]) -> Comparison:
    """The engines take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [{engine: run(engine) for engine in engines} for _ in range(repeats)]
    samples = {engine: median_of([turns[engine] for turns in rounds]) for engine in engines}
    require_agreement(samples)
    return Comparison(workload, samples)
