"""The main job, and the packages that must run it."""

import os
import platform
import re
from pathlib import Path

from project import ROOT, run, run_shell

JOB_FILE = Path(__file__).with_name("main_job.sql")
JOB = JOB_FILE.read_text()
QUESTION = "SELECT answer FROM answer"
ANSWER = "Bern 26, YTD 30, March 25 from 2024-02-29 23:00:00, key 101"
VERSION = re.search(r"almanac VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
TARBALL = f"sqlite-almanac-{VERSION}-linux-{platform.machine()}.tar.gz"
WHEEL = f"sqlite_almanac-{VERSION}-py3-none-manylinux*{platform.machine()}.whl"
SYSTEM_PYTHON = os.environ.get("ALMANAC_SYSTEM_PYTHON", "/usr/bin/python3")


def package(pattern):
    found = list((ROOT / "dist").glob(pattern))
    assert len(found) == 1, f"dist/ should hold one {pattern}; run `make dist`"
    return found[0]


def answer_in_shell(library, folder):
    return run_shell(f"{JOB}\n{QUESTION};", folder, library).splitlines()[-1]


def outside_libraries(library, home):
    """What `library` loads from outside `home`, beyond the C and C++ runtimes."""
    runtimes = ("libc.", "libm.", "libgcc_s.", "libstdc++.", "libpthread.", "libdl.")
    needed = re.findall(r"(\S+) => (\S+)", run("ldd", library))
    return [name for name, path in needed if not name.startswith(runtimes) and not Path(path).is_relative_to(home)]
