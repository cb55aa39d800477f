"""The SQL scripts and the recipes, in each platform's shell."""

import functools
from contextlib import closing

import pytest

import sqltest
from project import ROOT
from recipes.test_recipes import RECIPES, content
from shells import NATIVE, PLATFORMS, Connection

ALL_SCRIPTS = {
    path: sqltest.parse(path.read_text(encoding="utf-8")) for path in sorted(ROOT.glob("tests/sql/**/*.test"))
}
SCRIPTS = {
    f"{path.parent.name}/{path.stem}": records
    for path, records in ALL_SCRIPTS.items()
    if not any(record.is_import for record in records)
}

pytestmark = pytest.mark.parametrize("platform", PLATFORMS)


@functools.cache
def outcome(host, script):
    """What went wrong, and the last statement and the rows of each query."""
    problems, answers = [], []
    with closing(Connection(host)) as db:
        for record in SCRIPTS[script]:
            if problem := sqltest.check(db, record, ROOT):
                problems.append(f"line {record.line}:\n{record.sql}\n{problem}")
            elif record.directive == ("query",):
                answers.append(db.answers[-1])
    return problems, answers


@pytest.mark.parametrize("script", SCRIPTS)
def test_script(platform, script):
    problems, _ = outcome(PLATFORMS[platform], script)
    assert not problems, "\n\n".join(problems)


@pytest.mark.parametrize("script", SCRIPTS)
def test_every_digit_is_as_here(platform, script):
    for there, here in zip(outcome(PLATFORMS[platform], script)[1], outcome(NATIVE, script)[1], strict=True):
        assert there == here


@pytest.mark.parametrize("recipe", RECIPES, ids=[recipe.stem for recipe in RECIPES])
def test_recipe(platform, recipe, tmp_path):
    output = PLATFORMS[platform].run(recipe.read_text(encoding="utf-8"), tmp_path)
    assert content(output) == content((ROOT / f"tests/recipes/{recipe.stem}.out").read_text(encoding="utf-8"))
