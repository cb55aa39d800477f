"""Runs SQL in a new sqlite3 or duckdb shell, and measures it. Linux only: memory and reads come from /proc."""

import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

TIMER = re.compile(r"^Run Time.*real ([\d.]+) user ([\d.]+) sys ([\d.]+)", re.MULTILINE)
# The shell's child reports on the shell. The kernel's own total for a process would count the harness's memory too.
SNAPSHOT = ".shell grep -hE '^VmHWM' /proc/$PPID/status\n.shell grep -hE '^rchar' /proc/$PPID/io"
MOST_SECONDS = 600


class BenchError(Exception):
    """A statement failed, or gave a wrong answer."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    read_kb: float
    answer: tuple[float, ...]  # the numbers that the check gave


def median_of(samples: Sequence[Sample]) -> Sample:
    if len({sample.answer for sample in samples}) > 1:
        raise BenchError(f"the answer changes from run to run: {[sample.answer for sample in samples]}")
    figures = [(sample.seconds, sample.cpu_seconds, sample.peak_mb, sample.read_kb) for sample in samples]
    seconds, cpu_seconds, peak_mb, read_kb = (statistics.median(column) for column in zip(*figures))
    return Sample(seconds, cpu_seconds, peak_mb, read_kb, samples[0].answer)


def feed(command: Sequence[str | Path], script: str) -> str:
    options = ["-batch", "-bail", "-list", "-noheader", "-init", os.devnull]
    done = subprocess.run(
        [command[0], *options, *command[1:]], input=script, capture_output=True, text=True, timeout=MOST_SECONDS
    )
    if done.returncode != 0:
        raise BenchError(done.stderr.strip() or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


def measure(command: Sequence[str | Path], untimed: str, timed: str, check: str) -> Sample:
    output = feed(
        command, f"{untimed}\n.timer on\n{timed}\n.timer off\n{SNAPSHOT}\n.mode csv\n.print answer\n{check}\n"
    )
    times = [[float(figure) for figure in line] for line in TIMER.findall(output)]
    kernel = {name: int(figure) for name, figure in re.findall(r"^(VmHWM|rchar):\s*(\d+)", output, re.MULTILINE)}
    answer = output.rpartition("answer\n")[2].strip()
    if not re.fullmatch(r"[-+.e\d]+(,[-+.e\d]+)*", answer):
        raise BenchError(f"the check should give one row of numbers, not {answer!r}")
    return Sample(
        seconds=sum(real for real, _, _ in times),
        cpu_seconds=sum(user + system for _, user, system in times),
        peak_mb=kernel["VmHWM"] / 1024,
        read_kb=kernel["rchar"] / 1024,
        answer=tuple(float(number) for number in answer.split(",")),
    )


@dataclass(frozen=True)
class Sqlite:
    shell: str
    extension: Path

    def version(self) -> str:
        return feed([self.shell], "SELECT sqlite_version();").strip()

    def execute(self, database: Path, script: str) -> str:
        return feed([self.shell, database], script)

    def load(self) -> str:
        return f".load '{self.extension}'\n"

    def measure(self, database: Path, timed: str, check: str, *, load: bool = True, before: str = "") -> Sample:
        """Works on a fresh copy, which is on disk before the clock starts: a commit would otherwise pay for it."""
        with TemporaryDirectory(dir=database.parent) as folder:
            copy = shutil.copyfile(database, Path(folder, database.name))
            if before:
                self.execute(copy, self.load() + before)
            with copy.open("rb") as file:
                os.fsync(file.fileno())
            return measure([self.shell, copy], self.load() if load else "", timed, check)


@dataclass(frozen=True)
class DuckDb:
    shell: str

    def version(self) -> str:
        return feed([self.shell], "SELECT version();").strip().lstrip("v")

    def measure(self, tables: Sequence[Path], timed: str, check: str) -> Sample:
        """Loads the CSV files into DuckDB's own tables, in memory, before the clock starts.

        A table that the job makes outside `temp` goes to a file, as it does in SQLite.
        """
        loads = (f"CREATE TABLE {table.stem} AS FROM read_csv('{table}');" for table in tables)
        with TemporaryDirectory(dir=tables[0].parent) as folder:
            to_file = f"ATTACH '{folder}/file.duckdb' AS file; SET search_path = 'file.main,memory.main';"
            return measure([self.shell], "\n".join([*loads, to_file]), timed, check)
