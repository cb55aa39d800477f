"""The npm package, with better-sqlite3."""

import shutil
from pathlib import Path

import pytest

from job import ANSWER, JOB, QUESTION, VERSION, outside_libraries, package
from project import run

PROGRAM = f"""
import {{ readFileSync }} from "node:fs";
import Database from "better-sqlite3";
import {{ load }} from "sqlite-almanac";

const db = new Database(":memory:");
load(db);
db.exec(readFileSync(0, "utf8"));
console.log(db.prepare("{QUESTION}").pluck().get());
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    (folder / "package.json").write_text('{"private": true, "type": "module"}')
    others = ["better-sqlite3@12", "typescript@5", "@types/better-sqlite3@7", "@types/node@20"]
    run("npm", "install", "--ignore-scripts", package(f"sqlite-almanac-{VERSION}.tgz"), *others, cwd=folder)
    # Compiled here, against Node's own headers, so that nothing is fetched but npm packages. Unoptimised is quicker.
    build = {"npm_config_nodedir": Path(shutil.which("node")).resolve().parents[1], "CFLAGS": "-O0", "CXXFLAGS": "-O0"}
    run("npm", "run", "build-release", cwd=folder / "node_modules/better-sqlite3", timeout=900, JOBS="max", **build)
    return folder


def test_a_typed_module_runs_the_main_job(app):
    (app / "main.ts").write_text(PROGRAM)
    run(app / "node_modules/.bin/tsc", "--strict", "--module", "nodenext", "main.ts", cwd=app)
    assert run("node", "main.js", cwd=app, stdin=JOB).strip() == ANSWER


def test_the_package_is_self_contained(app):
    library = run("node", "--print", "require('sqlite-almanac').getLoadablePath()", cwd=app).strip()
    assert outside_libraries(library, app) == []


def test_a_file_name_is_not_a_database(app):
    attempt = "try { require('sqlite-almanac').load('shop.db') } catch (error) { error.message }"
    assert "needs an open database" in run("node", "--print", attempt, cwd=app)
