"""The dashboard recipe, grown to a million sales, through the real Datasette with its default time limit."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from project import EXTENSION, ROOT, run, run_shell

GROW = """INSERT INTO sales(day, shop, customer, amount)
    SELECT day, shop, customer + value, amount FROM sales, generate_series(1, 49);
    SELECT almanac_refresh();"""
BY_AGE = "day >= date('now', 'start of month', '{} months') AND day < date('now', 'start of month', '{} months')"
YEAR = f"FROM sales JOIN shops USING (shop) WHERE {BY_AGE.format(-11, 1)}"
TILES = {
    "headline": f"""SELECT sum(amount), (SELECT sum(amount) FROM sales WHERE {BY_AGE.format(-23, -11)}),
        count(DISTINCT customer) {YEAR}""",
    "trend": f"SELECT substr(day, 1, 7), sum(amount) {YEAR} GROUP BY 1",
    "regions": f"SELECT region, sum(amount), count(DISTINCT customer) {YEAR} GROUP BY 1 ORDER BY 2 DESC",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """With a change pending, made by a program that knows nothing of the extension."""
    folder = tmp_path_factory.mktemp("dashboard")
    recipe = (ROOT / "sql/dashboard.sql").read_text()
    run_shell(f".open shop.db\n.load '{EXTENSION}'\n{recipe}\n{GROW}", folder)
    with closing(sqlite3.connect(folder / "shop.db")) as db, db:
        db.execute("INSERT INTO sales(day, shop, customer, amount) VALUES (date('now'), 0, 9999, 5)")
    return folder / "shop.db"


def page(shop, name):
    command = [sys.executable, "-m", "datasette", shop, "--load-extension", EXTENSION]
    return json.loads(run(*command, "--get", f"/shop/{name}.json?_shape=array"))


@pytest.mark.parametrize("tile", TILES)
def test_a_tile_is_current(shop, tile):
    with closing(sqlite3.connect(shop)) as db:
        expected = [pytest.approx(row) for row in db.execute(TILES[tile])]
    assert [tuple(row.values()) for row in page(shop, tile)] == expected


def test_the_tiles_come_from_the_stored_states(shop, connect):
    assert connect(shop).execute("SELECT pending, afresh FROM almanac_stored").fetchall() == [(1, None)]
