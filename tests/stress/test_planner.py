"""Generated queries give the same rows on an operator as on a plain copy of its rows."""

import os
import random
import re
import sqlite3

import pytest
from sample import DAYS, KEY_COLUMNS, KEYS, OPERATORS, STORES, define, fill

# Only under checks=lenient may a report's period be compared with any value.
CASES = [
    (re.sub(r"^(timeseries|temporal_squash|temporal_split)\(", r"\1(checks=lenient, ", definition), load)
    for definition, load in [(definition, "") for definition in OPERATORS] + STORES
]
QUERIES_PER_DATABASE = 25
DATABASES = 200 if os.environ.get("ALMANAC_STRESS") == "long" else 6
COMPARISONS = ["=", "=", "=", "IS", "IS NOT", "<>", "<", "<=", ">", ">="]
COLLATIONS = [""] * 6 + [" COLLATE NOCASE", " COLLATE BINARY", " COLLATE RTRIM"]


def copy_rows(db):
    """Makes the table `copy` with op's rows, types and collations, and returns the quoted column names."""
    declared = {}
    for name, kind in db.execute("SELECT name, type FROM pragma_table_info('op')").fetchall():
        sample = f"SELECT `{name}` AS c FROM op WHERE 0 UNION ALL SELECT 'a'"
        test = "CASE c WHEN 'A' THEN 'NOCASE' WHEN 'a ' THEN 'RTRIM' ELSE 'BINARY' END"
        (collation,) = db.execute(f"SELECT {test} FROM ({sample} LIMIT 1)").fetchone()
        declared[f"`{name}`"] = f"{kind} COLLATE {collation}"
    db.execute(f"CREATE TABLE copy({', '.join(f'{name} {rest}' for name, rest in declared.items())})")
    db.execute("INSERT INTO copy SELECT * FROM op")
    return list(declared)


def rows_by_index(db, columns, query, values):
    """Older hosts turn `a COLLATE NOCASE = x OR a = y` into an IN of one collation, and so lose rows on any index."""
    if sqlite3.sqlite_version_info >= (3, 53) or not re.search(r"COLLATE .* OR | OR .*COLLATE ", query):
        return None
    db.execute("SAVEPOINT bare")
    for number, name in enumerate(columns):
        db.execute(f"CREATE INDEX copy_{number} ON copy({name})")
    rows = sorted(db.execute(query, values), key=repr)
    db.execute("ROLLBACK TO bare")
    db.execute("RELEASE bare")
    return rows


class Queries:
    """Random queries on the table @T, known as o. With `timed`, they also test valid_on, written @ON(day)."""

    def __init__(self, rng, columns, timed):
        self.rng, self.columns, self.timed = rng, columns, timed
        self.keys = [name for name in columns if re.fullmatch(r"`(\w_)?[ntcru]`", name)] or columns

    def column(self, table="o"):
        return f"{table}.{self.rng.choice(self.rng.choice([self.keys, self.keys, self.columns]))}"

    def literal(self):
        return self.rng.choice(self.rng.choice([KEYS, KEYS, KEYS, DAYS, ["'2024-02'", "3", ":text", ":number"]]))

    def probe(self):
        return f"{self.rng.choice(['', '', '', '+'])}p.{self.rng.choice([*KEY_COLUMNS, 'day', 'x'])}"

    def comparison(self, value):
        rng, column = self.rng, self.column() + self.rng.choice(COLLATIONS)
        return rng.choice(
            [
                f"{column} {rng.choice(COMPARISONS)} {value()}",
                f"{column} = {value()}",
                f"{value()} {rng.choice(COMPARISONS)} {column}",
                f"{column} {rng.choice(['IN', 'IN', 'NOT IN'])} ({value()}, {value()}, {self.literal()})",
                f"{column} BETWEEN {value()} AND {value()}",
                f"{column} IN (SELECT {self.probe()} FROM probes p)",
            ]
        )

    def condition(self, value, depth=2):
        if depth == 0 or self.rng.random() < 0.5:
            return self.comparison(value)
        joiner = self.rng.choice([" AND ", " OR "])
        return f"({self.condition(value, depth - 1)}{joiner}{self.condition(self.rng.choice([value, self.literal]), depth - 1)})"

    def with_time(self, condition, day):
        return f"{condition} AND @ON({day})" if self.timed and self.rng.random() < 0.3 else condition

    def query(self):
        rng = self.rng
        shown = [f"quote({self.column()})" for _ in range(rng.randint(1, 3))]
        listed = ", ".join(shown)
        alone = self.with_time(self.condition(self.literal), rng.choice(DAYS))
        joined = self.condition(self.probe)
        timed = self.with_time(joined, "p.day")
        kind = rng.choice(["JOIN", "CROSS JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        order = f"{self.column()} {rng.choice(['ASC', 'DESC'])}, {listed}"
        return rng.choice(
            [
                f"SELECT {listed} FROM @T o WHERE {alone}",
                f"SELECT {listed} FROM @T o WHERE {alone} ORDER BY {order} LIMIT 3 OFFSET {rng.randint(0, 2)}",
                f"SELECT p.rowid, {listed} FROM probes p {kind} @T o ON {joined}",
                f"SELECT p.rowid, {listed} FROM probes p {rng.choice(['JOIN', 'LEFT JOIN'])} @T o ON {timed}",
                f"SELECT p.rowid, {listed} FROM @T o {kind} probes p ON {joined} WHERE {self.condition(self.literal, 0)}",
                f"SELECT p.rowid, (SELECT count(*) || max({shown[0]}) FROM @T o WHERE {timed}) FROM probes p",
                f"SELECT p.rowid FROM probes p WHERE {rng.choice(['', 'NOT '])}EXISTS (SELECT 1 FROM @T o WHERE {joined})",
                f"SELECT count(*), min({shown[0]}) FROM @T p {kind} @T o ON {self.column()} = {self.column('p')}",
            ]
        )


@pytest.mark.parametrize("case", range(len(CASES)), ids=lambda case: f"{CASES[case][0].split('(')[0]}{case}")
def test_a_query_gives_what_it_gives_on_a_copy(connect, case):
    answered = 0
    for seed in range(DATABASES):
        rng = random.Random(f"{case} {seed}")
        db = connect()
        # Some hosts' automatic indexes disagree with their scans on RTRIM columns, which would fault the copy.
        db.executescript(
            f"PRAGMA encoding = '{rng.choice(['UTF-8', 'UTF-8', 'UTF-16le', 'UTF-16be'])}'; PRAGMA automatic_index = OFF"
        )
        fill(db, rng)
        definition = define(db, rng, *CASES[case])
        columns = copy_rows(db)
        db.execute("CREATE VIEW numbered_probes AS SELECT rowid AS number, * FROM probes")
        queries = Queries(
            rng,
            columns,
            timed=definition.count("bounds=closed") > 0 and "`valid_to`" in columns and "check" not in definition,
        )
        for _ in range(QUERIES_PER_DATABASE):
            query = queries.query()
            if rng.random() < 0.8:  # where the text says rowid, an operator numbers its rows in another way
                query = query.replace("p.rowid", "p.number").replace("probes p", "numbered_probes p")
            values = {"text": rng.choice(["a", "1"]), "number": rng.choice([1, 2.5])}
            on_operator = re.sub(r"@ON\((.*?)\)", r"o.valid_on = \1", query.replace("@T", "op"))
            on_copy = re.sub(
                r"@ON\((.*?)\)", r"interval_overlaps(o.valid_from, o.valid_to, \1, \1)", query.replace("@T", "copy")
            )
            expected = sorted(db.execute(on_copy, values), key=repr)
            found = sorted(db.execute(on_operator, values), key=repr)
            assert found == expected or found == rows_by_index(db, columns, on_copy, values), (
                f"seed {seed}\n{definition}\n{on_operator}\n{values}"
            )
            answered += bool(expected)
        db.close()
    assert answered > DATABASES * QUERIES_PER_DATABASE // 3


@pytest.mark.parametrize(("encoding", "above", "below"), [("UTF-8", 0, 2), ("UTF-16be", 0, 2), ("UTF-16le", 2, 0)])
def test_periods_are_ordered_as_the_encoding_orders_text(connect, encoding, above, below):
    db = connect()
    db.executescript(f"""
        PRAGMA encoding = '{encoding}';
        CREATE TABLE sales(day, x);
        INSERT INTO sales VALUES ('2024-01-05', 1), ('2024-02-05', 2);
        CREATE VIRTUAL TABLE op USING timeseries(input=sales, time=day, dimensions=(), summary=x, period_types=MONTH,
          start=2024-01, end=2024-02);
    """)
    assert db.execute("SELECT count(*) FROM op WHERE period > 'ā'").fetchone() == (above,)
    assert db.execute("SELECT count(*) FROM op WHERE period < 'ā'").fetchone() == (below,)
