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
    CREATE TABLE budget(day, shop, amount);
    INSERT INTO budget VALUES ('2024-02', 'north', 290), ('2024-Q1', 'south', 91);
    CREATE TABLE books(fy, fp, opens, closes);
    INSERT INTO books VALUES (2023, 1, '2023-01-01', '2023-02-14'), (2023, 2, '2023-02-15', '2023-12-31'),
      (2024, 1, '2024-01-01', '2024-02-14'), (2024, 2, '2024-02-15', '2024-12-31');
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
    MONTHLY + "summary=amount, period_types=(MTD, PMTD, YTD), parameters=(p=NULL), as_of=:p, start=:p-2, end=:p,"
    " partial_windows=null, keep_blank_rows=true",
    MONTHLY + "input=(table={source}, as=actual), input=(table=budget, plan=true), period_types=(MTD, YTD),"
    " parameters=(p=last), as_of=:p, subtotals=rollup, measures=(a='sum(actual.amount)', b='sum(budget.amount)')",
    MONTHLY + "unit=fiscal_period, calendar=(table=books, year=fy, period=fp, from=opens, to=closes),"
    " period_types=(PERIOD, FYTD), opening_columns=amount, max_columns=amount",
    "timeseries(time=day, dimensions=customer, summary=amount, fiscal_end_column=amount, period_types=FYTD,"
    " checks=lenient",
    MONTHLY + "period_types=(MONTH, QTD), subtotals=rollup, snapshots=true, closing_columns=amount,"
    " parameters=(p=NULL, who=ann), as_of=:p, where='customer = :who'",
    "squash(dimensions=shop, measures=(once='sum_once(amount, customer || day)')",
]
LONG = os.environ.get("ALMANAC_STRESS") == "long"
STEPS = 300 if LONG else 60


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
                f"INSERT INTO budget VALUES ({self.value('day')}, {self.value('shop')}, 31)",
                f"UPDATE budget SET amount = {self.value('amount')} WHERE rowid = 1",
                "UPDATE books SET opens = replace(opens, '-15', '-05'), closes = replace(closes, '-14', '-04')",
                "CREATE INDEX by_day ON sales(day)",
                "CREATE UNIQUE INDEX odd ON sales(day || shop || amount)",
                "DROP INDEX odd",
                "CREATE INDEX by_shop ON sales(shop, day DESC)",
                "DROP INDEX by_shop",
                f"DROP TRIGGER almanac_log_{self.rng.randint(1, 3)}_{self.rng.choice(['insert', 'update', 'delete'])}",
            ]
        )

    def statement(self):
        kind = self.rng.choices(["insert", "update", "delete", "transaction", "rare"], [8, 4, 4, 3, 1.5])[0]
        if kind == "delete":
            return f"DELETE FROM sales WHERE {self.some_rows()}"
        if kind == "transaction":
            return self.rng.choice(["SAVEPOINT s", "SAVEPOINT s", "ROLLBACK TO s", "ROLLBACK", "COMMIT"])
        return getattr(self, kind)()


def outcome(db, table, ordered, rest=""):
    """The rows, with their types and with reals cut to 10 digits, or the error."""
    try:
        rows = db.execute(f"SELECT * FROM {table}{rest}").fetchall()
    except sqlite3.OperationalError as error:
        return str(error).replace(table, "")
    rows = [[f"{value:.10}" if isinstance(value, float) else repr(value) for value in row] for row in rows]
    return rows if ordered else sorted(rows)


def create_pair(db, definition, source):
    options = definition.format(source=source) if "{source}" in definition else f"{definition}, input={source}"
    db.execute(f"CREATE VIRTUAL TABLE kept USING {options}, store=true)")
    db.execute(f"CREATE VIRTUAL TABLE fresh USING {options})")


# The two lists have no common factor in their lengths, so a long run has every pair.
@pytest.mark.parametrize("seed", range(len(DEFINITIONS) * (len(INPUTS) if LONG else 5)))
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
    create_pair(ours, definition, source)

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
        bound = rng.choice(["", "('2024-02-15')", "('2024-02')", "('last')"]) if "parameters" in definition else ""
        # Without ORDER BY, the order of the groups is SQLite's choice in a view, and where an index serves.
        ordered = source == "sales" and not any("by_day" in each for each in done)
        assert outcome(db, "kept", ordered, bound) == outcome(db, "fresh", ordered, bound), ";\n".join(done)
        pending, afresh = db.execute("SELECT pending, afresh FROM almanac_stored").fetchone()
        if refreshes and db is ours:
            assert pending == 0
            # Only data that cannot be read leaves a refresh without states.
            assert afresh is None or re.search("holds|conflict|differ", afresh), afresh
    plain.close()


@pytest.mark.parametrize("seed", range(12 if LONG else 3))
def test_a_large_table_whose_groups_have_several_cells(db, seed):
    rng = random.Random(seed)

    def add(count):
        return f"""INSERT INTO sales(day, shop, customer, amount)
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})
            SELECT '2024-01-10', iif(i % 97, 'north', 'south'), 'ann', i * {rng.randrange(999)} % 1009 FROM n"""

    db.executescript(f"{TABLES['declared'].format('')}; {OTHERS}; {add(18_000)}")
    source = [INPUTS[0], INPUTS[5], INPUTS[3]][seed % 3]
    create_pair(db, "squash(dimensions=shop, summary=amount, max_columns=amount, count_column=n", source)
    assert db.execute("SELECT cells FROM almanac_stored").fetchone()[0] > 2
    overlaid = 0
    for _ in range(40 if LONG else 12):
        first = rng.choice([0, 4090, 8185, 17_990, rng.randrange(20_000)])
        rows = f"id BETWEEN {first} AND {first + rng.choice([0, 15, 1500])}"
        db.execute(
            rng.choice(
                [
                    add(rng.choice([1, 3000])),
                    f"DELETE FROM sales WHERE {rows}",
                    f"UPDATE sales SET shop = 'North', amount = amount + 1000 WHERE {rows}",
                    f"UPDATE OR REPLACE sales SET id = id - 5000 WHERE {rows}",
                ]
            )
        )
        assert outcome(db, "kept", source == "sales") == outcome(db, "fresh", source == "sales")
        overlaid += db.execute("SELECT pending > 0 AND afresh IS NULL FROM almanac_stored").fetchone()[0]
        if rng.random() < 0.6:
            db.execute("SELECT almanac_refresh()")
    assert overlaid > 0
