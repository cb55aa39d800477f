"""The npm package, with better-sqlite3."""

from job import ANSWER, JOB, QUESTION, outside_libraries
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


def test_a_typed_module_runs_the_main_job(node_app):
    (node_app / "main.ts").write_text(PROGRAM)
    run(node_app / "node_modules/.bin/tsc", "--strict", "--module", "nodenext", "main.ts", cwd=node_app)
    assert run("node", "main.js", cwd=node_app, stdin=JOB).strip() == ANSWER


def test_the_package_is_self_contained(node_app):
    library = run("node", "--print", "require('sqlite-almanac').getLoadablePath()", cwd=node_app).strip()
    assert outside_libraries(library, node_app) == []


def test_a_file_name_is_not_a_database(node_app):
    attempt = "try { require('sqlite-almanac').load('shop.db') } catch (error) { error.message }"
    assert "needs an open database" in run("node", "--print", attempt, cwd=node_app)
