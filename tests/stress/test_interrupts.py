"""The real shell can stop an operator that would run for ever, by Ctrl-C or by `.progress`, and carries on."""

import os
import pty
import re
import select
import signal
import subprocess

import pytest

from project import EXTENSION, SHELL

SETUP = """
CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n)
  SELECT i % 3 AS k, '2024-01-01' AS day, 1 AS x FROM n;
CREATE VIEW many AS SELECT value AS k, '2024-01-01' AS day, '2025-01-01' AS until FROM generate_series(1, 300);
"""
# Two have an endless input. The join reads little, and then computes for hours without giving a row.
JOBS = {
    "input": ("squash(input=endless, dimensions=k, summary=x)", "SELECT * FROM op"),
    "run": (
        "derive_series(input=endless, time_column=day, value_column=x, frequency=dd, value='sum(?)')",
        "SELECT derive_series('op')",
    ),
    "join": (
        "temporal_join(bounds=closed, input=(table=many, as=a, from=day, to=until), "
        + "".join(f"input=(table=many, as={name}, from=day, to=until, on=()), " for name in "bcd")
        + "input=(table=many, as=e, on=(), join=anti))",
        "SELECT * FROM op",
    ),
}


class Terminal:
    """An interactive shell on a terminal of its own."""

    def __init__(self, home):
        self.screen, inside = pty.openpty()
        command = [SHELL, "-interactive", "-list", "-init", os.devnull, "-cmd", f".load '{EXTENSION}'"]
        environment = os.environ | {"HOME": str(home), "SQLITE_HISTORY": os.devnull, "TERM": "dumb"}
        self.shell = subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside, env=environment)
        os.close(inside)
        self.unread = ""

    def type(self, text):
        os.write(self.screen, f"{text}\n".encode())

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.unread)):
            assert select.select([self.screen], [], [], 60)[0], f"no {pattern} in {self.unread[-500:]}"
            self.unread = self.unread[-2000:] + os.read(self.screen, 65536).decode(errors="replace")
        self.unread = self.unread[found.end() :]

    def expect_a_clean_connection(self):
        self.type(
            "DROP TABLE op; SELECT 'left: ' || group_concat(name) FROM sqlite_schema WHERE name IN ('op', 'many');"
        )
        self.wait_for(r"left: many\s")


@pytest.fixture(params=JOBS)
def job(request, tmp_path):
    definition, statement = JOBS[request.param]
    terminal = Terminal(tmp_path)
    try:
        terminal.type(f"{SETUP} CREATE VIRTUAL TABLE op USING {definition}; SELECT 'ready' || 1;")
        terminal.wait_for("ready1")
        yield terminal, statement
    finally:
        terminal.shell.kill()
        terminal.shell.wait()
        os.close(terminal.screen)


def test_ctrl_c_stops_it(job):
    terminal, statement = job
    terminal.type(f".progress 200\n{statement};")
    terminal.wait_for(r"Progress 200\s")
    terminal.shell.send_signal(signal.SIGINT)
    terminal.wait_for("interrupted")
    terminal.expect_a_clean_connection()


def test_a_progress_limit_stops_it(job):
    terminal, statement = job
    terminal.type(f".progress 200 --limit 200 --quiet --reset\n{statement};")
    terminal.wait_for("interrupted")
    terminal.expect_a_clean_connection()
