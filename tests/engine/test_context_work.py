"""What contexts and unused measures read, counted by a function in the input."""

from collections import Counter

import pytest

ROWS = 600
TIMES = "time=day, start=2024-01, end=2024-03, column_names=snake"
MEASURES = """measures=(revenue='sum(amount)', share='revenue / revenue AT (ALL shop)', typical='median(revenue PER customer)',
    once='sum_once(fee, customer)'{})"""


@pytest.fixture
def reads(db):
    """How often each column has been read through the view `watched`."""
    seen = Counter()
    db.create_function("watch", 2, lambda name, value: seen.update([name]) or value)
    db.execute("CREATE TABLE sales(day, region INTEGER, shop INTEGER, customer, amount)")
    rows = [(f"2024-0{1 + i // 200}-01", i % 2, i % 20, i % 7) for i in range(ROWS)]
    db.executemany("INSERT INTO sales VALUES (?, ?, ?, ?, 1)", rows)
    options = "input=watched, dimensions=(region, shop)"
    timed = MEASURES.format(", held='closing(fee, customer)', gain='sum(fee) - sum(fee) AT (PP)'")
    db.executescript(f"""
        CREATE INDEX by_shop ON sales(shop);
        CREATE INDEX by_region ON sales(region);
        CREATE TABLE shops AS SELECT DISTINCT region, shop FROM sales;
        CREATE TEMP VIEW watched AS SELECT day, region, shop, watch('customer', customer) AS customer,
            watch('amount', amount) AS amount, watch('fee', 5) AS fee FROM sales;
        CREATE VIRTUAL TABLE temp.totals USING squash({options}, {MEASURES.format("")});
        CREATE VIRTUAL TABLE temp.report USING timeseries({options}, {TIMES}, {timed});
    """)
    return seen


@pytest.mark.parametrize(("table", "prefix"), [("totals", ""), ("report", "month_")])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT {1}revenue FROM {0}", {"amount": ROWS}),
        ("SELECT {1}revenue FROM {0} WHERE shop = 3", {"amount": ROWS / 20}),
        ("SELECT {1}share FROM {0} WHERE shop = 3", {"amount": ROWS}),
        ("SELECT {1}share FROM {0} WHERE shop = 3 AND region = 1", {"amount": ROWS / 2}),
        ("SELECT {1}typical FROM {0} WHERE shop = 3", {"amount": ROWS / 20, "customer": ROWS / 20}),
    ],
)
def test_only_what_the_used_measures_need_is_read(db, reads, table, prefix, query, expected):
    assert db.execute(query.format(table, prefix)).fetchall()
    assert reads == expected


@pytest.mark.parametrize("table", ["totals", "report"])
def test_all_contexts_take_one_scan(db, reads, table):
    assert db.execute(f"SELECT * FROM {table}").fetchall()
    assert reads["amount"] == ROWS


def test_a_join_does_not_compute_a_total_for_each_key(db, reads):
    query = "SELECT round(sum(share), 6) FROM shops CROSS JOIN totals USING (region, shop)"
    assert db.execute(query).fetchall() == [(2.0,)]
    assert reads["amount"] <= 2 * ROWS


def test_an_unused_measure_is_computed_where_it_decides_a_row(db, reads):
    db.execute("UPDATE sales SET amount = NULL WHERE shop = 3")
    assert db.execute("SELECT count(*), count(month_revenue) FROM report").fetchall() == [(60, 57)]
    assert reads["fee"] > 0
