"""Runs each script of sql/ in the real shell, and compares its output with the `.out` file of its name here.

With ALMANAC_ACCEPT=1 the output is saved as the expected one; review the change before you commit it.
"""

import os
import re
from pathlib import Path

import pytest

from project import ROOT, run_shell

RECIPES = sorted(ROOT.glob("sql/*.sql"))


def content(output):
    """What the output says. Shells differ in a table's corners, rules and alignment, and in a real's last digits."""
    output = re.sub(r"\d+\.\d{12,}", lambda real: repr(float(format(float(real[0]), ".11e"))), output)
    lines = (line for line in output.splitlines() if not re.fullmatch(r"[-+=\s\u2500-\u257f]*", line))
    return [" ".join(re.sub(r"[|│]", " | ", line).split()) for line in lines]


@pytest.mark.parametrize("recipe", RECIPES, ids=[recipe.stem for recipe in RECIPES])
def test_recipe(recipe, tmp_path):
    output = run_shell(recipe.read_text(encoding="utf-8"), cwd=tmp_path)
    expected = Path(__file__).with_name(f"{recipe.stem}.out")
    if os.environ.get("ALMANAC_ACCEPT"):
        expected.write_text(output, encoding="utf-8")
    assert content(output) == content(expected.read_text(encoding="utf-8"))
