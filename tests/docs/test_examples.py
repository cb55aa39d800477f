"""Runs the manual: every `sql` block of a page, in order, on one connection.

A `text` block right after it shows the last statement's result, or `Error: ` and a part of the message.
A block fenced `sql syntax` is not run. One fenced `csv NAME` is imported first, as the shell would import it.
"""

import re
import sqlite3

import pytest

import sqltest
from project import PAGES, ROOT

EXAMPLE = re.compile(r"^```sql\n(?P<sql>.*?)^```\n(?:\s*^```text\n(?P<shown>.*?)^```$)?", re.MULTILINE | re.DOTALL)
CSV = re.compile(r"^```csv (?P<table>\w+)\n(?P<rows>.*?)^```$", re.MULTILINE | re.DOTALL)


def spell(db, value):
    """A value as SQLite writes it, reals with 15 significant digits whatever the version."""
    if isinstance(value, float):
        return db.execute("SELECT printf('%!.15g', ?)", (value,)).fetchone()[0]
    return sqltest.spell(value)


def unboxed(shown):
    """The lines of a result in list mode, also where it is shown in box mode."""
    if not shown.startswith("┌"):
        return shown.splitlines()
    return ["|".join(map(str.strip, line.split("│")[1:-1])) for line in shown.splitlines() if line.startswith("│")]


def problem_with(db, sql, shown):
    try:
        names, rows = sqltest.run_sql(db, sql)
    except sqlite3.Error as error:
        kind, _, part = " ".join((shown or "").split()).partition(" ")
        return "" if kind == "Error:" and part and part in str(error) else f"Error: {error}"
    if shown is None:
        return ""
    lines = ["|".join(names), *("|".join(spell(db, value) for value in row) for row in rows)] if rows else []
    found = "\n".join(lines).splitlines()
    return sqltest.difference(map(str.rstrip, unboxed(shown)), map(str.rstrip, found))


def problems_in(db, text):
    for example in EXAMPLE.finditer(text):
        if problem := problem_with(db, example["sql"], example["shown"]):
            line = text.count("\n", 0, example.start()) + 1
            yield f"line {line}:\n{example['sql']}{problem}"


@pytest.mark.parametrize("page", PAGES, ids=[str(page.relative_to(ROOT)) for page in PAGES])
def test_examples_give_what_the_page_shows(page, db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    for block in CSV.finditer(text):
        file = tmp_path / f"{block['table']}.csv"
        file.write_text(block["rows"], encoding="utf-8")
        sqltest.import_csv(db, block["table"], file)
    if problems := list(problems_in(db, text)):
        pytest.fail("\n\n".join(problems), pytrace=False)


@pytest.mark.parametrize(
    ("sql", "shown", "right"),
    [
        ("SELECT 1 AS a, NULL AS b, 1.0 / 3 AS c;", "a|b|c\n1|NULL|0.333333333333333", True),
        ("SELECT 1 AS a;", "a\n2", False),
        ("SELECT 1 AS a;", "┌───┐\n│ a │\n├───┤\n│ 2 │\n└───┘", False),
        ("SELECT 1 AS a;", "Error: no such", False),
        ("SELECT a;", "Error: no such column", True),
        ("SELECT a;", "Error: no such table", False),
        ("SELECT a;", "a\n1", False),
    ],
)
def test_only_a_true_example_passes(sql, shown, right):
    page = f"```sql\n{sql}\n```\n\n```text\n{shown}\n```\n"
    assert (not list(problems_in(sqltest.connect([]), page))) == right
