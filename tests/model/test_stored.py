"""A stored report gives what the same definition gives unstored, after every change that two connections make."""

import os
import random
import re
import sqlite3

import pytest

TABLES = {
    "declared": "CREATE TABLE sales(id INTEGER PRIMARY KEY, day, shop {}, customer, note, amount)",
    "undeclared": "CREATE TABLE sales(id, day, shop {}, customer, note, amount)",
    "unique": "CREATE TABLE sales(id UNIQUE, day, shop {}, customer NOT NULL DEFAULT 'ann', note, amount,"
    " UNIQUE (day, customer COLLATE NOCASE))",
    "keyed": "CREATE TABLE sales(id PRIMARY KEY, day, shop {}, customer, note, amount) WITHOUT ROWID",
}
OTHERS = """
    CREATE TABLE shops(name PRIMARY KEY, region);
    INSERT INTO shops VALUES ('north', 'east'), ('south', 'west'), ('North', 'west');
    CREATE TABLE tags(who, tag);
    INSERT INTO tags VALUES ('ann', 'old'), ('ann', 'big'), ('bo', 'big');
    CREATE VIEW named(day, shop, customer, note, amount) AS
      SELECT day, upper(shop), customer, note, amount FROM sales s WHERE s.customer IS NOT 'cy';
    CREATE VIRTUAL TABLE daily USING squash(input=sales, dimensions=(day, shop, customer, note), summary=amount,
      checks=lenient)"""
INPUTS = [
    "sales",
    "sales",
    "named",
    "(SELECT day, region AS shop, customer, note, amount FROM sales JOIN shops ON name = shop)",
    "(SELECT day, region AS shop, customer, note, amount FROM shops, sales WHERE name = shop AND region = 'west')",
    "(SELECT day, tag AS shop, customer, note, amount FROM sales LEFT JOIN tags ON who = customer)",
    "(WITH kept AS (SELECT * FROM sales WHERE shop IN (SELECT name FROM shops)) SELECT * FROM kept)",
    "(SELECT day, tag AS shop, customer, note, amount FROM tags LEFT JOIN sales ON who = customer)",
    "(SELECT * FROM sales WHERE id > (SELECT min(id) FROM sales))",
    "(SELECT day, shop, customer, note, amount FROM (SELECT *, rank() OVER (ORDER BY day) AS r FROM sales) WHERE r > 2)",
    "daily",
]
MONTHLY = "timeseries(time=day, dimensions=shop, "
DEFINITIONS = [
    "squash(dimensions=shop, summary=amount, average_columns=amount, std_dev_columns=amount, count_column=n",
    "squash(dimensions=(shop, customer), median_columns=amount, dimcounts=day, subtotals=cube",
    "squash(dimensions=shop, info=note, first_columns=customer, last_columns=amount, checks=lenient",
    "squash(dimensions=customer, info=note, last_columns=shop, order_by=day, checks=strict",
    "squash(dimensions=(), where='amount > 2', measures=(top='max(day)', who='max_by(customer, amount)',"
    " mid='percentile(amount, 30)', share='sum(amount) FILTER (WHERE note IS NULL) / sum(amount)')",
    MONTHLY + "summary=amount, dimcounts=customer, period_types=(MONTH, YTD, R3), subtotals=rollup",
    MONTHLY + "summary=amount, info=note, period_types=(MTD, PMTD, LYTD), as_of=last, checks=lenient",
    MONTHLY + "unit=week, start=2024-01-01, end=2024-03-31, median_columns=amount, period_types=(R4, YTD)",
    MONTHLY + "period_types=(MONTH, QTD), measures=(fresh='count_new(customer)', held='closing(amount, customer)',"
    " latest='last(customer)', once='sum_once(length(customer), customer)')",
]
STEPS = 600 if os.environ.get("ALMANAC_STRESS") == "long" else 50


class Changes:
    """Random statements that write the tables."""

    def __init__(self, rng, has_rowid):
        self.rng, self.has_rowid = rng, has_rowid

    def value(self, column):
        rng = self.rng
        usual, odd = {
            "id": ([rng.randint(-2, 40)], [10**12]),
            "day": ([f"'{rng.choice([2023, 2024, 2024])}-0{rng.randint(1, 3)}-{rng.choice([10, 20])}'"], ["''", "'2024-02'", "'5 Mar 2024'", "'2024-02-10 08:00'", "'31.31.31'"]),
            "shop": (["'north'", "'south'", "'North'"], ["NULL", 1, 1.0]),
            "customer": (["'ann'", "'bo'", "'cy'"], ["NULL", "'Ann'", "''"]),
            "note": (["NULL"], ["'x'", "''"]),
            "amount": ([rng.randint(1, 9), rng.randint(1, 999) / 100], ["NULL", "'n/a'", "'7'", "'1,5x'"]),
        }[column]  # fmt: skip
        return str(rng.choice(odd if rng.random() < 0.04 else usual))

    def insert(self):
        rng = self.rng
        columns = ["day", "shop", "customer", "note", "amount"] + ["id"] * (not self.has_rowid or rng.random() < 0.4)
        names = [rng.choice(["id", "rowid"]) if name == "id" and self.has_rowid else name for name in columns]
        rows = ", ".join(f"({', '.join(map(self.value, columns))})" for _ in range(rng.randint(1, 4)))
        verb, rest = rng.choice(
            [
                ("INSERT", ""),
                ("REPLACE", ""),
                ("INSERT OR IGNORE", ""),
                ("INSERT OR FAIL", ""),
                ("INSERT", "ON CONFLICT DO UPDATE SET amount = excluded.amount, shop = excluded.shop"),
            ]
        )
        return f"{verb} INTO sales({', '.join(names)}) VALUES {rows} {rest}"

    def some_rows(self):
        key = "rowid" if self.has_rowid else "id"
        return self.rng.choice(
            [
                f"{key} % 7 = {self.rng.randrange(7)}",
                f"{key} = (SELECT max({key}) FROM sales)",
                f"{key} = (SELECT min({key}) FROM sales)",
                "amount IN ('n/a', '1,5x') OR day IN ('31.31.31', '2024-02') OR note NOTNULL OR shop = 1",
            ]
        )

    def update(self):
        column = self.rng.choice(["id", "day", "shop", "customer", "note", "amount"])
        name = self.rng.choice(["id", "rowid"]) if column == "id" and self.has_rowid else column
        return f"UPDATE OR REPLACE sales SET {name} = {self.value(column)} WHERE {self.some_rows()}"

    def rare(self):
        return self.rng.choice(
            [
                "DELETE FROM sales",
                "VACUUM",
                "VACUUM",
                "ANALYZE",
                f"REPLACE INTO shops VALUES ({self.value('shop')}, '{self.rng.choice(['east', 'west'])}')",
                f"UPDATE tags SET who = {self.value('customer')} WHERE tag = 'old'",
                "CREATE UNIQUE INDEX odd ON sales(day || shop || amount)",
                "DROP INDEX odd",
                "CREATE INDEX by_shop ON sales(shop, day DESC)",
                "DROP INDEX by_shop",
                f"DROP TRIGGER kept_on{self.rng.choice(['insert', 'update', 'delete'])}1",
            ]
        )

    def statement(self):
        kind = self.rng.choices(["insert", "update", "delete", "transaction", "rare"], [8, 4, 4, 3, 1.5])[0]
        if kind == "delete":
            return f"DELETE FROM sales WHERE {self.some_rows()}"
        if kind == "transaction":
            return self.rng.choice(["SAVEPOINT s", "SAVEPOINT s", "ROLLBACK TO s", "ROLLBACK", "COMMIT"])
        return getattr(self, kind)()


def outcome(db, table, ordered):
    """The rows, with their types and with reals cut to 10 digits, or the error."""
    try:
        rows = db.execute(f"SELECT * FROM {table}").fetchall()
    except sqlite3.OperationalError as error:
        return str(error).replace(table, "")
    rows = [[f"{value:.10}" if isinstance(value, float) else repr(value) for value in row] for row in rows]
    return rows if ordered else sorted(rows)


@pytest.mark.parametrize("seed", range(len(DEFINITIONS) * len(INPUTS)))
def test_stored_equals_unstored(connect, tmp_path, seed):
    rng = random.Random(seed)
    definition, source = DEFINITIONS[seed % len(DEFINITIONS)], INPUTS[seed % len(INPUTS)]
    kind = rng.choices(list(TABLES), [3, 3, 3, 1])[0]
    path = tmp_path / "shop.db"
    ours, reader = connect(path), connect(path)
    plain = sqlite3.connect(path, isolation_level=None)
    ours.executescript(
        f"PRAGMA journal_mode = wal; {TABLES[kind].format(rng.choice(['', '', 'COLLATE NOCASE']))}; {OTHERS}"
    )
    reader.execute("PRAGMA query_only = ON")
    for db in ours, plain:
        db.execute("PRAGMA synchronous = OFF")
    changes = Changes(rng, kind != "keyed")
    ours.execute(
        "INSERT INTO sales VALUES (1, '2024-01-10', 'north', 'ann', NULL, 1), (2, '2024-02-10', 'south', 'bo', NULL, 2), (3, '2024-03-10', 'south', 'bo', NULL, 3), (4, '2024-03-20', 'north', 'bo', NULL, 4)"
    )
    ours.execute(f"CREATE VIRTUAL TABLE kept USING {definition}, input={source}, store=true)")
    ours.execute(f"CREATE VIRTUAL TABLE fresh USING {definition}, input={source})")

    ours.execute("INSERT INTO sales VALUES (5, '2024-03-11', 'south', 'ann', NULL, 5)")
    assert outcome(ours, "kept", False) == outcome(ours, "fresh", False)
    if source == "sales" and kind != "keyed":
        assert ours.execute("SELECT pending, afresh FROM almanac_stored").fetchone() == (1, None)

    done = []
    for _ in range(STEPS):
        writer = next((db for db in (ours, plain) if db.in_transaction), None) or rng.choice([ours, plain])
        refreshes = writer is ours and rng.random() < 0.45
        done.append("SELECT almanac_refresh()" if refreshes else changes.statement())
        try:
            writer.execute(done[-1]).fetchall()
        except sqlite3.Error:
            assert not refreshes, done
        db = rng.choice([ours, reader])
        # Without ORDER BY, the order of a view's groups is SQLite's choice.
        assert outcome(db, "kept", source == "sales") == outcome(db, "fresh", source == "sales"), ";\n".join(done)
        pending, afresh = db.execute("SELECT pending, afresh FROM almanac_stored").fetchone()
        if refreshes and db is ours:
            assert pending == 0
            # Only data that cannot be read leaves a refresh without states.
            assert afresh is None or re.search("holds|conflict|differ", afresh), afresh
    plain.close()
