"""Times one query in each program through which users call almanac, on a new connection each time."""

import json
import os
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from engines import BenchError, Sqlite, measure

NODE = shutil.which(os.environ.get("ALMANAC_NODE", "node"))
NODE_PROGRAM = """
const { DatabaseSync } = require("node:sqlite");
const { database, extension, before, query, check, times } = JSON.parse(process.argv[1]);
let seconds = 0, answer;
for (let i = 0; i < times; i++) {
  const db = new DatabaseSync(database, { allowExtension: true });
  db.loadExtension(extension);
  db.exec(before);
  const start = performance.now();
  db.exec(query);
  seconds += (performance.now() - start) / 1000;
  answer = Object.values(db.prepare(check).get());
  db.close();
}
console.log(JSON.stringify([seconds / times, answer]));
"""


@dataclass(frozen=True)
class Request:
    database: Path
    before: str  # not timed
    query: str
    check: str
    times: int = 1  # the mean counts, since a shell's timer cannot resolve a millisecond


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: tuple[float, ...]


def in_shell(sqlite: Sqlite, request: Request) -> Timing:
    opening = f".open '{request.database}'\n{sqlite.load()}{request.before}\n"
    timed = f".timer off\n{opening}.timer on\n".join([f"{request.query};\n"] * request.times)
    sample = measure([sqlite.shell], opening, timed, f"{request.check};")
    return Timing(sample.seconds / request.times, sample.answer)


def in_python(sqlite: Sqlite, request: Request) -> Timing:
    seconds = 0.0
    for _ in range(request.times):
        with closing(sqlite3.connect(request.database, isolation_level=None)) as db:
            db.enable_load_extension(True)
            db.load_extension(str(sqlite.extension))
            db.executescript(request.before)
            start = time.perf_counter()
            db.executescript(request.query)
            seconds += time.perf_counter() - start
            answer = db.execute(request.check).fetchone()
    return Timing(seconds / request.times, answer)


def in_node(sqlite: Sqlite, request: Request) -> Timing:
    order = json.dumps(vars(request) | {"extension": sqlite.extension}, default=str)
    done = subprocess.run([str(NODE), "--no-warnings", "--eval", NODE_PROGRAM, order], capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(done.stderr.strip())
    seconds, answer = json.loads(done.stdout)
    return Timing(seconds, tuple(answer))


def available() -> dict[str, Callable[[Sqlite, Request], Timing]]:
    """Node has had a SQLite of its own that loads extensions since version 22.13."""
    has_sqlite = (
        NODE and subprocess.run([NODE, "--eval", "require('node:sqlite')"], capture_output=True).returncode == 0
    )
    return {"shell": in_shell, "Python": in_python} | ({"Node": in_node} if has_sqlite else {})
