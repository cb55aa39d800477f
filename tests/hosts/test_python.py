"""The wheel, and an installation from the sources."""

import importlib
import os
import sqlite3
import sys
from pathlib import Path

import pytest

from job import ANSWER, JOB, QUESTION, SYSTEM_PYTHON, WHEEL, outside_libraries, package
from project import run

PROGRAM = f"""
import sqlite3, sys, sqlite_almanac
db = sqlite3.connect(":memory:")
sqlite_almanac.load(db)
db.executescript(sys.stdin.read())
print(db.execute({QUESTION!r}).fetchone()[0])
"""
PIP = (sys.executable, "-m", "pip")


@pytest.fixture
def almanac(installed_wheel):
    return importlib.import_module("sqlite_almanac")


@pytest.mark.parametrize("python", [SYSTEM_PYTHON, sys.executable], ids=["system", "tools"])
def test_the_wheel_runs_in_an_empty_environment(python, tmp_path):
    run(python, "-m", "venv", "--without-pip", tmp_path)
    run(*PIP, "--python", tmp_path / "bin/python", "install", "--no-index", package(WHEEL), PYTHONPATH="")
    assert run(tmp_path / "bin/python", "-I", "-c", PROGRAM, stdin=JOB).strip() == ANSWER


def test_the_wheel_is_self_contained_and_tagged_as_audited(almanac, installed_wheel):
    wheel = package(WHEEL)
    audit = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert f'consistent with the following platform tag: "{wheel.stem.split("-")[-1].split(".")[0]}"' in audit
    assert outside_libraries(Path(almanac.loadable_path()), installed_wheel) == []


def test_pip_installs_from_git(repository, tmp_path):
    site = tmp_path / "site"
    install = ("install", "--no-index", "--no-build-isolation", "--target", site, f"git+{repository.as_uri()}")
    compilers = {
        "CC": os.environ.get("CC", "cc"),
        "CXX": os.environ.get("CXX", "c++"),
    }  # not those Python was built with
    run(*PIP, *install, timeout=900, **compilers, TMPDIR=tmp_path, CCACHE_BASEDIR=tmp_path)
    assert run(sys.executable, "-c", PROGRAM, cwd=tmp_path, stdin=JOB, PYTHONPATH=site).strip() == ANSWER


def test_sql_cannot_load_libraries_afterwards(almanac):
    db = sqlite3.connect(":memory:")
    almanac.load(db)
    with pytest.raises(sqlite3.OperationalError, match="not authorized"):
        db.execute("SELECT load_extension(?)", (almanac.loadable_path(),))
    db.close()


def test_a_python_that_cannot_load_extensions_is_told_what_to_do(almanac):
    class ConnectionWithoutLoading:
        execute = None

    with pytest.raises(sqlite3.NotSupportedError, match="--enable-loadable-sqlite-extensions. Use the Python of"):
        almanac.load(ConnectionWithoutLoading())


def test_a_file_name_is_not_a_connection(almanac):
    with pytest.raises(TypeError, match="needs an open connection"):
        almanac.load("shop.db")
