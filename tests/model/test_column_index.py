"""A database with column indexes gives what its twin without them gives: rows, types, order, warnings and errors."""

import os
import random
import sqlite3

import pytest

COLUMNS = "day, shop {collation}, qty {number}, price {number}, props"
TABLES = [
    f"(id INTEGER PRIMARY KEY, {COLUMNS})",
    f"(id, {COLUMNS})",
    f"(id UNIQUE, {COLUMNS}, total AS (qty * price), plan AS (props ->> 'plan') STORED)",
    f"(id PRIMARY KEY, {COLUMNS}) WITHOUT ROWID",
    f"(id REAL, {COLUMNS}, PRIMARY KEY (shop COLLATE NOCASE, id DESC)) WITHOUT ROWID",
]
OPERATORS = [
    "squash(input=sales, dimensions=(id, day, shop, qty, price, props))",
    "squash(input=sales, dimensions=shop, summary=(qty, price), first_columns=id, last_columns=day, info=props)",
    "squash(input=sales, dimensions=(), count_column=n)",
    "squash(input=sales, dimensions=qty, summary=price, decimal_mark=',', missing_values=(1, 'n/a'), warn_limit=50)",
    "squash(input=sales, dimensions=day, median_columns=price, dimcounts=shop, checks=strict)",
    "squash(input=(SELECT id / 2 AS half, price FROM sales WHERE qty > 3 AND day < '2024-03'), dimensions=half, summary=price)",
    "squash(input=(SELECT region, price FROM sales JOIN shops ON name = shop), dimensions=region, summary=price)",
    "timeseries(input=sales, time=day, dimensions=shop, period_types=YTD, measures=(revenue='sum(qty * price)'))",
    "timeseries(input=sales, time=day, start=2024-03, end=2024-04, summary=price, checks=lenient, warn_limit=50)",
    "episodes(input=sales, time=day, dimensions=shop, max_gap='3 days', checks=lenient)",
]
FILTERS = ["", "", " WHERE shop = 'north'", " WHERE shop IN ('South', 1)", " WHERE shop > 'p'"]
LONG = os.environ.get("ALMANAC_STRESS") == "long"


class Changes:
    """Random statements that write the table."""

    def __init__(self, rng, has_rowid):
        self.rng, self.key, self.odd = rng, "rowid" if has_rowid else "id", rng.choice([0, 0.01, 0.1])
        self.days = 0

    def value(self, column):
        rng = self.rng
        self.days += 0.03
        usual, odd = {
            "id": ([rng.randint(-2, 900)], [10**12, -1]),
            "day": ([f"date('2024-01-01', '{int(self.days)} days')"], ["''", "NULL", "'5 Mar 2024'", "'2024-02-10 08:00'", "'2024-02-30'"]),
            "shop": (["'north'", "'south'", "'South'"], ["''", 1, 1.0, "x'6e'"]),
            "qty": ([rng.randint(1, 9)], ["NULL", "'07'", 2.0, 2**62]),
            "price": ([rng.randint(1, 99999) / 100], ["NULL", "'n/a'", "'1.50'", -0.0, 0.1 + 0.2]),
            "props": ([f"json_object('plan', {rng.randint(1, 3)})"], ["NULL"]),
        }[column]  # fmt: skip
        return str(rng.choice(odd if rng.random() < self.odd else usual))

    def insert(self, count):
        columns = ["day", "shop", "qty", "price", "props"] + ["id"] * (self.key == "id" or self.rng.random() < 0.3)
        rows = ", ".join(f"({', '.join(map(self.value, columns))})" for _ in range(count))
        verb = self.rng.choice(["REPLACE", "INSERT OR IGNORE"] + ["INSERT OR FAIL"] * (count < 9))
        return f"{verb} INTO sales({', '.join(columns)}) VALUES {rows}"

    def some_rows(self):
        first = self.rng.randrange(300)
        return self.rng.choice(
            [
                f"{self.key} % 97 = {first % 97}",
                f"{self.key} BETWEEN {first} AND {first + 20}",
                f"{self.key} > (SELECT max({self.key}) FROM sales) - {self.rng.choice([1, 9])}",
                "price = 'n/a' OR day IN ('', '2024-02-30')",
            ]
        )

    def statement(self):
        rng = self.rng
        column = rng.choice(["id", "day", "shop", "qty", "price"])
        choices = {
            self.insert(rng.choice([1, 3, 40])): 8,
            f"UPDATE OR REPLACE sales SET {column} = {self.value(column)} WHERE {self.some_rows()}": 4,
            f"UPDATE OR IGNORE sales SET {self.key} = {self.key} - 50 WHERE {self.some_rows()}": 1,
            f"DELETE FROM sales WHERE {self.some_rows()}": 4,
            rng.choice(["SAVEPOINT s", "SAVEPOINT s", "ROLLBACK TO s", "ROLLBACK", "COMMIT"]): 3,
            rng.choice(
                [
                    "DELETE FROM sales",
                    "VACUUM",
                    "VACUUM",
                    "REPLACE INTO shops VALUES ('South', 'east')",
                    "CREATE UNIQUE INDEX odd ON sales(day || shop || price)",
                    "DROP INDEX odd",
                    "ALTER TABLE sales ADD COLUMN remark",
                ]
            ): 1,
        }
        return rng.choices(list(choices), list(choices.values()))[0]


def attempt(db, sql):
    try:
        return repr(db.execute(sql).fetchall())
    except sqlite3.Error as error:
        return str(error)


def outcome(db, number, where):
    name = f"op{number}"
    warnings = f"SELECT kind, value, message, occurrences FROM almanac_warnings WHERE operator = '{name}'"
    return attempt(db, f"SELECT * FROM {name}{where}"), db.execute(warnings).fetchall()


@pytest.mark.parametrize("seed", range(200 if LONG else 15))
def test_an_index_changes_no_result(connect, tmp_path, seed):
    rng = random.Random(seed)
    table = TABLES[seed % len(TABLES)].format(
        collation=rng.choice(["", "COLLATE NOCASE"]), number=rng.choice(["", "NUMERIC", "REAL", "TEXT"])
    )
    changes = Changes(rng, "WITHOUT" not in table)
    ours, twin = connect(tmp_path / "indexed.db"), connect()
    without_extension = sqlite3.connect(tmp_path / "indexed.db", isolation_level=None)
    setup = f"""PRAGMA encoding = '{"UTF-16" if seed % 7 == 6 else "UTF-8"}'; PRAGMA journal_mode = wal;
        CREATE TABLE sales{table}; {changes.insert(200)}; CREATE TABLE shops(name PRIMARY KEY, region);
        INSERT INTO shops VALUES ('north', 'east'), ('south', 'west');"""
    setup += "".join(f"CREATE VIRTUAL TABLE op{i} USING {each};" for i, each in enumerate(OPERATORS))
    for db in ours, twin:
        db.executescript(setup)
    for db in ours, without_extension:
        db.execute("PRAGMA synchronous = OFF")
    ours.executescript(f"""CREATE VIRTUAL TABLE sale_columns USING column_index(input=sales, group_rows={rng.choice([3, 16, 100])});
        CREATE VIRTUAL TABLE shop_columns USING column_index(input=shops)""")

    done, overlaid = [], 0
    for _ in range(150 if LONG else 40):
        if not without_extension.in_transaction and rng.random() < 0.25:
            done.append("SELECT almanac_refresh()")
            ours.execute(done[-1])
            for pending, afresh in ours.execute("SELECT pending, afresh FROM almanac_stored").fetchall():
                assert pending == 0
                assert afresh is None or "unique index odd" in afresh
        else:
            done.append(changes.statement())
            both = [ours, without_extension]
            writer = next((db for db in both if db.in_transaction), None) or rng.choice(both)
            assert attempt(writer, done[-1]) == attempt(twin, done[-1])
        if without_extension.in_transaction:
            continue
        for number in 0, rng.randrange(1, len(OPERATORS)):
            where = rng.choice(FILTERS)
            assert outcome(ours, number, where) == outcome(twin, number, where), ";\n".join([table, *done])
        overlaid += ours.execute("SELECT count(*) FROM almanac_stored WHERE pending AND afresh ISNULL").fetchone()[0]
    assert overlaid > 0
    without_extension.close()
