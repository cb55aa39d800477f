"""Past each limit, the real shell gives an error that names it, under a cap of 1 GB of memory.

The cap on CPU time is only there to end a runaway. `python3 tests/stress/test_limits.py` prints how long each takes.
"""

import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent))
from project import EXTENSION, SHELL

TABLE = f"""
CREATE TABLE t(k, since, until, x, {", ".join(f"d{i}" for i in range(63))});
INSERT INTO t(k, since, until, x) VALUES (1, '0001-01-01', '9000-01-01', 1), (1, '2020-01-01', '9000-01-01', 1);
"""


def read(definition):
    return f"CREATE VIRTUAL TABLE op USING {definition};\nSELECT count(*) FROM op;"


def report(options):
    return read(f"timeseries(input=t, input_period_column=since, summary=x, {options})")


def totals(dimensions, kind):
    return read(f"squash(input=t, dimensions=({', '.join(f'd{i}' for i in range(dimensions))}), subtotals={kind})")


def stack(height, definition):
    steps = [f"CREATE VIRTUAL TABLE s{i + 1} USING {definition.format(f's{i}')};" for i in range(height)]
    return f"CREATE VIEW s0 AS SELECT k FROM t LIMIT 1; {chr(10).join(steps)}\nSELECT k FROM s{height};"


SPAN = "from=since, to=until, bounds=closed"
LIMITS = {
    "output periods": (report("period_unit=day, period_types=PERIOD"), "100,000"),
    "output periods, given": (report("start=0001-01, end=9999-12"), "100,000"),
    "rolling length": (report("period_types=R100001"), "100,000"),
    "offset": (report("custom_period_types=(type=month_range, name=a, start_offset=-100001)"), "100,000"),
    "pieces": (read(f"temporal_split(input=t, {SPAN}, unit=day)"), "100,000"),
    "periods of a head count": (
        read(f"temporal_squash(input=t, dimensions=k, {SPAN}, count_column=n, unit=day)"),
        "100,000",
    ),
    "empty windows": (
        "UPDATE t SET since = '2019-06-01' WHERE rowid = 1;\n"
        + read("derive_series(input=t, time_column=since, value_column=x, frequency=ss, value='sum(?)')")
        + "\nSELECT derive_series('op');",
        "5 million|5,000,000",
    ),
    "inputs to a join": (
        read(f"temporal_join(input=(table=t){''.join(f', input=(table=t, as=a{i}, on=k)' for i in range(64))})"),
        "64",
    ),
    "cube": (totals(13, "cube"), "12"),
    "rollup": (totals(63, "rollup"), "62"),
    "nesting": (read(f"squash(input=t, dimensions={'(' * 17}k{')' * 17})"), "16"),
    "stack": (stack(33, "squash(input={}, dimensions=k)"), "32"),
    "expansion": (stack(20, "squash(input=(SELECT k FROM {0} UNION ALL SELECT k FROM {0}), dimensions=k)"), "10,000"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
    # AddressSanitizer reserves terabytes of addresses, and macOS refuses such a limit.
    if sys.platform == "linux" and "asan" not in os.environ.get("LD_PRELOAD", ""):
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def attempt(sql):
    command = [SHELL, "-batch", "-bail", "-init", os.devnull, "-cmd", f".load '{EXTENSION}'"]
    return subprocess.run(command, input=TABLE + sql, preexec_fn=cap, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_refused_by_name(name):
    sql, limit = LIMITS[name]
    done = attempt(sql)
    assert done.returncode == 1
    assert "limit" in done.stderr
    assert re.search(limit.replace(",", ",?"), done.stderr)


def test_a_stack_at_the_limit_works():
    done = attempt(stack(32, "squash(input={}, dimensions=k)"))
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_warnings_and_traces_stop_at_ten_thousand_rows_but_go_on_counting(db):
    db.executescript("""
        CREATE VIRTUAL TABLE op USING squash(dimensions=(), summary=x, warn_limit=1000000, trace_before=1000000,
          input=(WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12000) SELECT 'none' AS x FROM c));
        SELECT * FROM op;
    """)
    assert db.execute("SELECT count(*), max(occurrences) FROM almanac_warnings").fetchall() == [(10_000, 12_000)]
    assert db.execute("SELECT count(*) FROM almanac_trace").fetchall() == [(10_000,)]


if __name__ == "__main__":
    for name, (sql, _) in LIMITS.items():
        start = time.perf_counter()
        message = attempt(sql).stderr.strip()
        print(f"{time.perf_counter() - start:5.2f} s  {name}: ...{message[-110:]}")
