"""A program may page through an operator by rowid, and come back to a row by it."""

import random

import pytest
from sample import OPERATORS, STORES, define, fill

CASES = [(definition, "") for definition in OPERATORS] + STORES
PAGE = 3


def pages(db, column, descending, condition):
    """Yields rows as Datasette fetches them: it breaks ties by rowid only from the second page on."""
    order = f"{column} {'DESC' if descending else 'ASC'}"
    select = f"SELECT rowid, {column}, * FROM op WHERE {condition}"
    page = db.execute(f"{select} ORDER BY {order} LIMIT {PAGE}").fetchall()
    while page:
        yield from page
        rowid, value = page[-1][:2]
        if value is None:
            beyond = "0" if descending else f"{column} IS NOT NULL"
        else:
            beyond = f"{column} < :value OR {column} IS NULL" if descending else f"{column} > :value"
        rest = f"{select} AND ({beyond} OR {column} IS :value AND rowid > :rowid) ORDER BY {order}, rowid LIMIT {PAGE}"
        page = db.execute(rest, {"value": value, "rowid": rowid}).fetchall()


@pytest.mark.parametrize("case", range(len(CASES)), ids=lambda case: f"{CASES[case][0].split('(')[0]}{case}")
def test_paging_gives_each_row_once_and_its_rowid_leads_back_to_it(connect, case):
    paged = 0
    for seed in range(3):
        rng = random.Random(f"{case} {seed}")
        db = connect()
        db.execute("PRAGMA automatic_index = OFF")
        fill(db, rng)
        definition = define(db, rng, *CASES[case])
        whole = {row[0]: row[1:] for row in db.execute("SELECT rowid, * FROM op")}
        assert len(whole) == db.execute("SELECT count(*) FROM op").fetchone()[0]
        columns = [f"`{name}`" for (name,) in db.execute("SELECT name FROM pragma_table_info('op')")]
        for condition in ["1", f"{columns[0]} >= 1", f"{rng.choice(columns)} >= 'a'"]:
            column = rng.choice(columns)
            rows = list(pages(db, column, rng.random() < 0.5, condition))
            (count,) = db.execute(f"SELECT count(*) FROM op WHERE {condition}").fetchone()
            assert len({row[0] for row in rows}) == len(rows) == count, definition
            assert all(whole[row[0]] == row[2:] for row in rows), definition
            for row in rows[:2]:
                assert db.execute(f"SELECT {column} FROM op WHERE rowid = ?", [str(row[0])]).fetchall() == [row[1:2]]
            paged += len(rows)
    assert paged > 0


@pytest.fixture
def reads(db):
    """The amounts that `totals` has read, from a view whose index gives its rows in another order."""
    seen = []
    db.create_function("watch", 1, lambda x: seen.append(x) or x)
    db.executescript("""
        CREATE TABLE sales(shop INTEGER, item INTEGER, amount INTEGER);
        CREATE INDEX by_shop ON sales(shop, item);
        INSERT INTO sales VALUES (2, 9, 1), (1, 8, 2), (2, 7, 3), (1, 6, 4);
        CREATE TEMP VIEW watched AS SELECT shop, item, watch(amount) AS amount FROM sales;
        CREATE VIRTUAL TABLE temp.totals USING squash(input=watched, dimensions=(shop, item), summary=amount);
    """)
    return seen


@pytest.mark.parametrize("name", ["rowid", "OID", '"_rowid_"'])
def test_a_rowid_is_a_position_in_the_whole_result(db, reads, name):
    assert db.execute(f"SELECT {name}, item FROM totals WHERE shop = 1").fetchall() == [(2, 8), (4, 6)]
    assert db.execute(f"SELECT {name}, item FROM totals WHERE shop = 1 AND item = 6").fetchall() == [(4, 6)]


def test_the_rowid_of_another_table_keeps_no_filter_from_the_index(db, reads):
    query = "SELECT s.rowid, t.amount FROM sales s JOIN totals t USING (shop, item) WHERE s.rowid = 3"
    assert db.execute(query).fetchall() == [(3, 3)]
    assert reads == [3]
