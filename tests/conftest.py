"""Fixtures for every suite, and the collection of `.test` scripts."""

import math
import sqlite3
from collections import defaultdict

import pytest

import sqltest
from project import DATA, EXTENSION, SHELL

SCANS = {"pages": {"batch_rows": 3, "threads": 3}, "sql": {"batch_rows": 3, "threads": 1, "parallel_scan": False}}


def pytest_report_header():
    return f"extension {EXTENSION}, SQLite {sqlite3.sqlite_version}, shell {SHELL}"


def public_data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent; ALMANAC_DATA names their folder")
    return DATA


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets."""
    return public_data()


@pytest.fixture
def connect(request):
    """Opens autocommit connections with the extension, and closes them after the test."""
    opened = []
    scan = request.config.getoption("scan")

    def open_connection(path=":memory:", **options):
        if moved := scan == "pages" and path == ":memory:":
            path = request.getfixturevalue("tmp_path_factory").mktemp("pages") / "file.db"
        opened.append(db := sqltest.connect([EXTENSION], path, **{"check_same_thread": False, **options}))
        if moved:
            db.executescript("PRAGMA page_size = 512; PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
        for setting in SCANS.get(scan, {}).items():
            db.execute("SELECT almanac_config(?, ?)", setting)
        return db

    yield open_connection
    for connection in opened:
        connection.close()


@pytest.fixture
def db(connect):
    return connect()


class ScriptFile(pytest.File):
    def collect(self):
        yield ScriptItem.from_parent(self, name=self.path.stem)


class ScriptItem(pytest.Item):
    def runtest(self):
        records = sqltest.parse(self.path.read_text(encoding="utf-8"))
        data = public_data() if any(record.is_import for record in records) else self.path.parent
        failures = sqltest.run_script(records, [EXTENSION], data)
        if failures:
            reports = (f"{self.path}:{line}:\n{report}" for line, report in failures.items())
            pytest.fail("\n\n".join(reports), pytrace=False)

    def repr_failure(self, excinfo, style=None):
        return str(excinfo.value)

    def reportinfo(self):
        return self.path, 0, self.name


def pytest_collect_file(parent, file_path):
    return ScriptFile.from_parent(parent, path=file_path) if file_path.suffix == ".test" else None


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, metavar="N", help="of each model test, run only N cases, spread evenly")
    parser.addoption("--scan", choices=SCANS, help="read inputs in tiny batches: from a file's pages, or through SQL")


def pytest_collection_modifyitems(config, items):
    if not (most := config.getoption("cases")):
        return
    cases = defaultdict(list)
    for item in items:
        if item.path.parent.name == "model":
            cases[item.path, item.originalname].append(item)
    dropped = {item for all_ in cases.values() for item in set(all_) - set(all_[:: math.ceil(len(all_) / most)])}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]
