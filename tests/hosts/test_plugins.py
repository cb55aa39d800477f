"""The wheel as a plug-in of the real Datasette and sqlite-utils."""

import json
import os
import re
import subprocess
import sys

import pytest

import sqltest
from job import ANSWER, JOB, QUESTION
from project import run

SQLITE_UTILS = (sys.executable, "-m", "sqlite_utils")
DATASETTE = (sys.executable, "-m", "datasette")


@pytest.fixture(scope="module")
def shop(installed_wheel, tmp_path_factory):
    """The main job's database, made by sqlite-utils."""
    path = tmp_path_factory.mktemp("plugins") / "shop.db"
    run(*SQLITE_UTILS, "create-database", path)
    for statement in sqltest.statements(JOB):
        run(*SQLITE_UTILS, "query", path, "--", statement)
    return path


@pytest.fixture
def site(shop):
    """The address of Datasette, serving the database on a free port of this machine."""
    command = [*DATASETTE, "serve", shop, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            server.terminate()


def test_sqlite_utils_runs_the_main_job(shop):
    assert json.loads(run(*SQLITE_UTILS, "query", shop, QUESTION)) == [{"answer": ANSWER}]


@pytest.mark.parametrize("opening", [(), ("--immutable",)], ids=["read-only", "immutable"])
def test_datasette_serves_the_main_job(shop, opening):
    page = run(*DATASETTE, *opening, shop, "--get", "/shop/answer.json?_shape=array")
    assert json.loads(page) == [{"answer": ANSWER}]


def test_datasette_pages_through_a_report(shop):
    rows, token = [], ""
    while token is not None:
        page = json.loads(run(*DATASETTE, shop, "--get", f"/shop/report.json?_size=2&_shape=objects&_next={token}"))
        rows += [(row["customer"], row["period"], row["YTD amount"]) for row in page["rows"]]
        token = page["next"]
    ada = [("ada", f"2024-0{month}", total) for month, total in enumerate([10, 10, 30, 30], 1)]
    assert sorted(rows) == [*ada, ("bo", "2024-03", 5), ("bo", "2024-04", 6)]


def test_a_browser_shows_a_filtered_report(site, tmp_path):
    quiet = ["no-first-run", "disable-gpu", "disable-quic", "disable-sync", "disable-background-networking"]
    quiet += ["disable-component-update", f"user-data-dir={tmp_path}", *["no-sandbox"] * (os.geteuid() == 0)]
    browser = [os.environ.get("ALMANAC_BROWSER", "chromium"), "--headless", *(f"--{flag}" for flag in quiet)]
    page = run(*browser, "--dump-dom", f"{site}/shop/report?customer=ada&_sort=period")
    assert re.findall(r'<td class="col-YTD-amount[^>]*>(\d+)<', page) == ["10", "10", "30", "30"]
