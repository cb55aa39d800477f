"""How long an aggregate can run past an interrupt: the longest it works without calling the progress handler."""

import sqlite3
import time
from contextlib import closing
from itertools import pairwise

from probes import Bench, Finding, Probe

ROWS = 1_000_000
SALES = f"""CREATE TABLE sales AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {ROWS})
SELECT date('2023-01-01', (i * 730 / {ROWS}) || ' days') AS day, i * 7919 % 100003 AS account,
       i * 104729 % 99991 / 100.0 AS amount FROM n;"""


def longest_silence(name: str, measure: str) -> Probe:
    def run(bench: Bench) -> Finding:
        with closing(sqlite3.connect(":memory:")) as db:
            db.enable_load_extension(True)
            db.load_extension(str(bench.sqlite.extension))
            options = f"input=sales, time=day, period_types=R12, measures=(m='{measure}')"
            db.executescript(f"{SALES} CREATE VIRTUAL TABLE op USING timeseries({options});")
            calls = [time.thread_time()]
            db.set_progress_handler(lambda: calls.append(time.thread_time()), 1)
            periods = len(db.execute("SELECT * FROM op").fetchall())
            calls.append(time.thread_time())
        longest = max(later - earlier for earlier, later in pairwise(calls))
        return Finding(f"R12 in {periods} months of {ROWS:,} rows", 1000 * longest, 50, "ms")

    return Probe("locality", f"interrupt-{name}", run)


PROBES = [
    longest_silence("median", "median(amount)"),
    longest_silence("closing", "closing(amount, account)"),
    longest_silence("sum-once", "sum_once(account % 50, account)"),
]
