#!/usr/bin/python3
"""Times almanac beside plain SQLite and DuckDB, and measures how its cost grows.

Name groups (jobs, workloads, scaling, memory, locality, stored) or single measurements; --list shows them. The default
is the jobs and the workloads. The status is 1 after an error or a wrong answer. A missed target is shown in the table.
"""

import argparse
import os
import shutil
import sys
from fnmatch import fnmatch
from functools import partial
from operator import attrgetter
from pathlib import Path

import hosts
import interrupt_probes
import key_probes
import probes
import report
import report_probes
import sensor_probes
import stored
from comparison import ENGINES, WITHOUT_ANSWER, WORKLOADS, Comparison, Workload, compare, prepare_data, run_once
from engines import BenchError, DuckDb, Sample, Sqlite
from jobs import JOBS, SIZES, STATES, JobRunner, Outcome
from probes import Bench, Finding

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/performance.md"
PROBES = probes.PROBES + report_probes.PROBES + key_probes.PROBES + sensor_probes.PROBES
PROBES += interrupt_probes.PROBES + stored.PROBES
NAMES = [f"jobs/{job.name}" for job in JOBS]
NAMES += [f"workloads/{workload.name}" for workload in WORKLOADS] + [f"{probe.group}/{probe.name}" for probe in PROBES]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a group, a workload, group/name, a pattern, or all")
    parser.add_argument("--list", action="store_true", help="list the measurements")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each, of which the median counts (default 3)")
    parser.add_argument("--engines", default=",".join(ENGINES), help="default: %(default)s")
    parser.add_argument("--rows", default=",".join(map(str, SIZES)), help="of the jobs; default: %(default)s")
    parser.add_argument("--states", default=",".join(STATES), help="of the jobs' tables; default: %(default)s")
    parser.add_argument("--hosts", default="shell,Python,Node", help="of the jobs; default: %(default)s")
    parser.add_argument(
        "--cpu", action="store_true", help="report the workloads' CPU time, which is steadier on a busy machine"
    )
    parser.add_argument("--publish", action="store_true", help="write the named groups (default: all) into the manual")
    arguments = parser.parse_args()
    arguments.engines = arguments.engines.split(",")
    if arguments.repeats < 1 or not set(arguments.engines) <= set(ENGINES):
        parser.error(f"--repeats is at least 1, and the engines are {', '.join(ENGINES)}")
    if arguments.publish and (arguments.cpu or not set(arguments.names) <= {"all", *map(os.path.dirname, NAMES)}):
        parser.error("--publish takes whole groups, in elapsed time")
    arguments.chosen = set()
    for name in arguments.names or (["all"] if arguments.publish else ["jobs", "workloads"]):
        patterns = ["*"] if name == "all" else [name, f"{name}/*", f"jobs/{name}", f"workloads/{name}"]
        matches = {it for it in NAMES if any(fnmatch(it, pattern) for pattern in patterns)}
        if not matches:
            parser.error(f"nothing is named {name}; --list shows the names")
        arguments.chosen |= matches
    return arguments


def progress(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


class Session:
    """One run of the benchmark. A measurement that fails is reported, and the others go on."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        extension = Path(os.environ.get("ALMANAC_EXTENSION", ROOT / "build/almanac")).absolute()
        self.sqlite = Sqlite(os.environ.get("ALMANAC_SHELL", "sqlite3"), extension)
        duckdb = shutil.which(os.environ.get("ALMANAC_DUCKDB", "duckdb"))
        self.duckdb = DuckDb(duckdb) if duckdb else None
        self.engines = [engine for engine in ENGINES if engine in arguments.engines and (duckdb or engine != "duckdb")]
        self.repeats: int = arguments.repeats
        self.chosen: set[str] = arguments.chosen
        self.clock: report.Clock = attrgetter("cpu_seconds" if arguments.cpu else "seconds")
        self.cache = ROOT / "build-bench"
        self.cache.mkdir(exist_ok=True)
        self.sizes = [int(rows) for rows in arguments.rows.split(",")]
        chosen_hosts = {name: host for name, host in hosts.available().items() if name in arguments.hosts.split(",")}
        self.runner = JobRunner(
            self.sqlite, self.duckdb, chosen_hosts, arguments.states.split(","), self.cache, self.repeats
        )
        self.failed = False

    def conditions(self) -> str:
        duckdb = f"DuckDB {self.duckdb.version()}" if self.duckdb else "DuckDB not installed"
        return f"Median of {self.repeats} on {report.hardware()}; SQLite {self.sqlite.version()}, {duckdb}."

    def fail(self, error: BenchError) -> None:
        self.failed = True
        progress(f"FAILED: {error}")

    def outcomes(self) -> list[Outcome]:
        done = []
        for job in sorted((it for it in JOBS if f"jobs/{it.name}" in self.chosen), key=attrgetter("group")):
            for rows in self.sizes:
                progress(f"{job.name} on {rows:,} rows:", end=" ")
                try:
                    done.append(self.runner.run(job, rows))
                    progress(" ".join(f"{seconds:.4f}" for seconds in done[-1].seconds.values()))
                except BenchError as error:
                    self.fail(error)
        return done

    def turn(self, workload: Workload, engine: str) -> Sample:
        progress(engine, end=" ")
        sample = run_once(workload, engine, prepare_data(self.sqlite, self.cache), self.sqlite, self.duckdb)
        progress(f"{self.clock(sample):.2f}", end="  ")
        return sample

    def comparisons(self) -> list[Comparison]:
        done = []
        for workload in (it for it in WORKLOADS if f"workloads/{it.name}" in self.chosen):
            progress(f"{workload.name}:", end=" ")
            try:
                done.append(compare(workload, self.engines, self.repeats, partial(self.turn, workload)))
                progress("answers agree" if len(set(self.engines) - set(WITHOUT_ANSWER)) > 1 else "answer not compared")
            except BenchError as error:
                self.fail(error)
        return done

    def findings(self) -> dict[str, dict[str, Finding]]:
        groups: dict[str, dict[str, Finding]] = {}
        for probe in (it for it in PROBES if f"{it.group}/{it.name}" in self.chosen):
            progress(f"{probe.group}/{probe.name}:", end=" ")
            try:
                finding = probe.run(Bench(self.sqlite, self.cache, self.repeats))
                groups.setdefault(probe.group, {})[probe.name] = finding
                progress(f"{finding.figure:.1f} {finding.unit}")
            except BenchError as error:
                self.fail(error)
        return groups


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        print("\n".join(NAMES))
        return 0
    session = Session(arguments)
    conditions = session.conditions()
    outcomes = session.outcomes()
    comparisons = session.comparisons()
    findings = session.findings()

    def blocks(with_targets: bool) -> dict[str, str]:
        tables = {group: report.findings_table(it, with_targets=with_targets) for group, it in findings.items()}
        if outcomes:
            tables["jobs"] = report.job_tables(outcomes)
        if not comparisons:
            return tables
        return {"workloads": report.comparison_tables(comparisons, session.clock, with_targets=with_targets)} | tables

    print("", *blocks(True).values(), conditions, sep="\n\n")
    if arguments.publish and not session.failed:
        report.publish(PAGE, {group: f"{block}\n\n{conditions}" for group, block in blocks(False).items()})
        if comparisons:
            PAGE.with_suffix(".svg").write_text(report.chart(comparisons, session.clock))
    return int(session.failed)


if __name__ == "__main__":
    sys.exit(main())
