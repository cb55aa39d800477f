"""The sqlite3 shell of each platform that can run here, with that platform's library."""

import atexit
import functools
import os
import re
import sqlite3
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from project import EXTENSION, ROOT, SHELL, run

BUILDS = ROOT / "build-platforms"
HOSTS = BUILDS / "hosts"  # scripts/hosts fills it
END = "-- end of the answer --"
# A value in the shell's quote mode, and what follows it.
VALUE = re.compile(r"(X?'(?:[^']|'')*'|[^,\n]+)([,\n])")


@dataclass(frozen=True)
class Host:
    command: tuple[str | Path, ...]
    library: str
    env: dict[str, str] = field(default_factory=dict, hash=False)

    def shell(self, *arguments):
        return [*self.command, "-batch", "-cmd", f".load '{self.library}'", *arguments]

    def run(self, script, folder):
        return run(*self.shell("-bail"), cwd=folder, stdin=script, timeout=600, **self.env)


class WineHost(Host):
    def shell(self, *arguments):
        start_services(self)
        return super().shell(*arguments)


@functools.cache
def start_services(host):
    """Wine's services write to the standard error of the program that starts them, where their messages would pass for
    its own. So an idle shell starts them, and keeps them running until the tests end."""
    idle = subprocess.Popen(
        [*host.command, "-batch"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | host.env,
        encoding="utf-8",
    )
    atexit.register(idle.communicate)
    print(".print started", file=idle.stdin, flush=True)
    assert idle.stdout.readline() == "started\n", "Wine did not start"


WINE = {"WINEPREFIX": str(HOSTS / "wine"), "WINEDEBUG": "-all"}
NO_ZONES = {"TZDIR": os.devnull}
NATIVE = Host((SHELL,), str(EXTENSION))
PLATFORMS = {
    "linux-x86_64": Host((SHELL,), f"{BUILDS}/linux-x86_64/almanac"),
    "linux-aarch64": Host(
        ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", HOSTS / "linux-aarch64"), f"{BUILDS}/linux-aarch64/almanac"
    ),
    "linux-musl-x86_64": Host((HOSTS / "linux-musl-x86_64",), f"{BUILDS}/linux-musl-x86_64/almanac", NO_ZONES),
    "windows-x86_64": WineHost(
        ("wine", HOSTS / "windows-x86_64/Library/bin/sqlite3.exe"), f"Z:{BUILDS}/windows-x86_64/almanac", WINE
    ),
    "wasm": Host(("node", ROOT / "playground/tests/shell.js"), "built in"),
}


def value_of(text):
    if text == "NULL":
        return None
    if text[0] == "X":
        return bytes.fromhex(text[2:-1])
    if text[0] == "'":
        return text[1:-1].replace("''", "'")
    return int(text) if text.lstrip("-").isdigit() else float(text)


class Rows(list):
    description = None

    def fetchall(self):
        return self


class Connection:
    """A running shell, with as much of sqlite3.Connection as the scripts' runner uses. It keeps every answer."""

    def __init__(self, host, path=":memory:"):
        self.answers = []
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.errors_read = 0
        self.process = subprocess.Popen(
            host.shell(path),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env=os.environ | host.env,
            encoding="utf-8",
        )
        # Newer shells are stricter than the library's defaults, and escape control characters.
        self.ask(".dbconfig defensive off\n.dbconfig trusted_schema on\n.dbconfig dqs_ddl on\n.dbconfig dqs_dml on")
        is_newer = self.ask("SELECT sqlite_version() >= '3.50';") == "1\n"
        self.ask(".mode quote --escape off" if is_newer else ".mode quote")

    def ask(self, lines):
        self.process.stdin.write(f"{lines}\n.print {END}\n")
        self.process.stdin.flush()
        output = []
        while (line := self.process.stdout.readline()) and line != f"{END}\n":
            output.append(line)
        error = os.pread(self.errors.fileno(), 1 << 20, self.errors_read)
        self.errors_read += len(error)
        assert line, f"the shell ended with {self.process.wait()} at\n{lines}\n{error}"
        if error:
            raise sqlite3.Error(error.decode(errors="replace").replace("\r\n", "\n"))
        return "".join(output)

    def execute(self, statement):
        rows, row = Rows(), []
        for text, after in VALUE.findall(self.ask(f"{statement}\n;")):
            row.append(value_of(text))
            if after == "\n":
                rows.append(tuple(row))
                row = []
        self.answers.append((statement, rows))
        return rows

    def close(self):
        self.process.communicate()
        self.errors.close()
        assert self.process.returncode == 0 or self.errors_read, "the shell failed as it closed"
