"""An input that the engine takes apart gives what SQLite gives for the same query: rows, types, order and errors."""

import os
import random
import sqlite3
from collections import Counter

import pytest

TYPES = ["INTEGER", "REAL", "NUMERIC", "TEXT", "", "TEXT COLLATE NOCASE", "COLLATE RTRIM", "ANY"]
INTEGERS = [0, 1, 2, 3, 4, 5, 7, -1, -7]
DECIMALS = [0.1, 0.25, 1.0, 2.0, 2.5, -0.3, 19.99]
KINDS = [
    INTEGERS,
    DECIMALS,
    ["1", "2", "3", "10", "-7", "0"],
    ["1.00", "2.50", "0.10", "-3.25"],
    ["2024-01-31", "2024-02-01", "2023-12-31"],
    ["a", "A", "b", "a ", "B", "é"],
    ['{"k": 1}', '{"k": "a"}', '{"k": 2.5}', "{}"],
]
ODD = [
    None,
    "",
    " ",
    " 1",
    "1e0",
    "01",
    "1x",
    "-0",
    "0.1234567",
    b"1",
    b"",
    -0.0,
    1e308,
    float("inf"),
    2**63 - 1,
    -(2**63),
]
LITERALS = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "2.5",
    "1.0",
    "-0.0",
    "'1'",
    "'2.50'",
    "'a'",
    "'A'",
    "''",
    "'2024'",
    "'2024-02-01'",
]
LITERALS += ["NULL", "x'31'", "TRUE", "9223372036854775807", "1e2", "0x2"]
COMPARISONS = ["=", "<>", "<", "<=", ">", ">=", "IS", "IS NOT"]
VALUES = [
    *(f"(@ {sign} @)" for sign in ["+", "-", "*", "*", "/", "%", "||", "&"]),
    *(f"CAST(@ AS {type_})" for type_ in ["INTEGER", "REAL", "NUMERIC", "TEXT", "BLOB"]),
    *["(- @)", "(+ @)", "(@ COLLATE NOCASE)", "(@ COLLATE BINARY)", "coalesce(@, @)", "iif(?, @, @)", "nullif(@, @)"],
    *["CASE WHEN ? THEN @ END", "CASE @ WHEN @ THEN @ ELSE @ END", "max(@, @)", "lower(@)", "substr(@, 1, 4)"],
    *["round(@, 1)", "typeof(@)", "?"],
]
FALLIBLE = ["abs(@)", "(@ ->> 'k')", "CASE WHEN json_valid(#) THEN # ->> 'k' END"]
CONDITIONS = [
    *(f"(@ {sign} @)" for sign in COMPARISONS * 2),
    *["(? AND ?)", "(? OR ?)", "(? OR ?)", "(NOT ?)", "(@ BETWEEN @ AND @)", "(@ IN (@, @, @))", "(@ NOT IN (@))"],
    *["(@ IS NULL)", "(@ NOTNULL)", "(@ IS TRUE)", "(@ IS NOT FALSE)", "(@ LIKE 'a%')", "(@ GLOB '*1*')", "@"],
]
ROUNDS = 400 if os.environ.get("ALMANAC_STRESS") == "long" else 25


class Queries:
    def __init__(self, rng, db):
        self.rng, self.db, self.names = rng, db, 0
        odd = rng.choice([0, 0, 0.05, 0.3])
        for table, rows in [("f", 40), ("d", 8), ("e", 8), ("g", 5)]:
            a, b, c, key = (rng.choice(TYPES) for _ in range(4))
            key, tail = rng.choice([("INTEGER PRIMARY KEY", ""), (key, ""), (f"{key} PRIMARY KEY", "WITHOUT ROWID")])
            db.execute(f"CREATE TABLE {table}(id {key}, a {a}, b {b}, c {c}) {tail}")
            kinds = [rng.choice([INTEGERS, INTEGERS, KINDS[2]]), rng.choice(KINDS), rng.choice(KINDS)]
            for number in rng.sample(range(rows), rows):
                cells = [rng.choice(ODD if rng.random() < odd else kind) for kind in kinds]
                db.execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", [rng.choice([int, int, str])(number), *cells])
            if rng.random() < 0.2:
                db.execute(f"CREATE INDEX {table}_index ON {table}({rng.choice(['a', 'b, a', 'c, b, a, id'])})")

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def filled(self, pattern, columns, depth):
        same = self.rng.choice(columns)
        parts = {"@": lambda: self.value(columns, depth - 1), "?": lambda: self.condition(columns, depth - 1), "#": lambda: same}  # fmt: skip
        return "".join(parts[mark]() if mark in parts else mark for mark in pattern)

    def value(self, columns, depth):
        if depth <= 0 or self.rng.random() < 0.4:
            return self.rng.choice(columns if self.rng.random() < 0.65 else LITERALS)
        return self.filled(self.rng.choice(VALUES), columns, depth)

    def condition(self, columns, depth):
        if depth <= 0 or self.rng.random() < 0.3:
            return f"({self.rng.choice(columns)} {self.rng.choice(COMPARISONS)} {self.rng.choice(LITERALS)})"
        return self.filled(self.rng.choice(CONDITIONS), columns, depth)

    def source(self, tables, depth, common):
        """It has the columns id, a, b and c."""
        if depth <= 0 or self.rng.random() < 0.65:
            return self.rng.choice(tables)
        query, form = self.select(tables, depth - 1), self.rng.randrange(4)
        if form == 0:
            return f"({query})"
        name = self.name("v")
        if form == 1:
            common.append(f"{name} AS ({query})")
        else:
            self.db.execute(f"CREATE VIEW {name}{'(id, a, b, c)' if form == 2 else ''} AS {query}")
        return name

    def select(self, tables, depth):
        rng, common, first = self.rng, [], self.name("t")
        text, columns = f"{self.source(tables, depth, common)} AS {first}", [f"{first}.{name}" for name in "abc"]
        keys = [f"{first}.a"]
        for _ in range(rng.choice([0, 1, 1, 2, 3] if tables == ["f"] else [0, 0, 0, 1])):
            alias, key = self.name("t"), rng.choice(keys)
            own = [f"{alias}.{name}" for name in ["a", "b", "c", "id"]]
            sides = [own[3], rng.choice([key, key, key, f"{key} + 1", f"coalesce({key}, 1)", rng.choice(columns)])]
            on = " = ".join(rng.sample(sides, 2))
            if rng.random() < 0.3:
                on += " AND " + self.condition(rng.choice([own, columns, own + columns]), 1)
            text += (
                f" {rng.choice(['JOIN', 'LEFT JOIN'])} {self.source(['d', 'e', 'g'], depth, common)} {alias} ON {on}"
            )
            columns, keys = columns + own, [*keys, own[0]]
        items = [rng.choice([f"{first}.a", self.value(columns, 1)]), self.value(columns, 2), self.value(columns, 3)]
        if rng.random() < 0.15:
            items[2] = self.filled(rng.choice(FALLIBLE), columns, 1)
        listed = ", ".join(f"{item} AS {name}" for item, name in zip(items, "abc"))
        where = " AND ".join(self.condition(columns, 2) for _ in range(rng.choice([0, 0, 1, 1, 2])))
        head = f"WITH {', '.join(common)} " if common else ""
        return f"{head}SELECT {first}.id, {listed} FROM {text}{' WHERE ' + where if where else ''}"


def outcome(db, sql):
    """The rows as text, which tells 1 from 1.0 and 0.0 from -0.0; or that it fails."""
    try:
        return list(map(repr, db.execute(sql)))
    except sqlite3.OperationalError as error:
        return ["fails with " + str(error).rpartition(": ")[2]]


def both_ways(db, sql):
    results = []
    for on in (False, True):
        db.execute("SELECT almanac_config('engine_queries', ?)", [on])
        results.append(outcome(db, sql))
    return results


@pytest.mark.parametrize("seed", range(8))
def test_generated_queries(connect, tmp_path, seed):
    rng, db = random.Random(seed), connect(tmp_path / "file.db")
    db.text_factory = lambda text: ("text", text)
    db.executescript("PRAGMA synchronous = OFF; BEGIN")
    queries = Queries(rng, db)
    selects = [queries.select(["f"], 2) for _ in range(ROUNDS)]
    for number, select in enumerate(selects):
        db.execute(f"CREATE VIEW q{number} AS {select}")
    if seed % 4 == 3:
        for table in "fdeg":
            db.execute(f"CREATE VIRTUAL TABLE {table}_columns USING column_index(input={table}, group_rows=5)")
    db.execute("COMMIT")
    db.execute("SELECT almanac_config('batch_rows', ?)", [rng.choice([3, 16, 2048])])
    db.execute("SELECT almanac_config('parallel_scan', ?)", [seed % 4 != 2])
    taken_apart = 0
    for number, select in enumerate(selects):
        if outcome(db, f"SELECT * FROM q{number} WHERE 0"):
            continue  # a constant in it fails, so no operator can be made over it
        db.execute(f"CREATE VIRTUAL TABLE temp.copy USING temporal_join(input=(table=q{number}))")
        db.execute(f"CREATE VIRTUAL TABLE temp.ends USING squash(input=q{number}, dimensions=a, first_columns=id, last_columns=b)")  # fmt: skip
        expected = outcome(db, f"SELECT id, a, b, c FROM q{number}")
        assert Counter(outcome(db, "SELECT id, a, b, c FROM copy")) == Counter(expected), select
        condition = f"a {rng.choice(['=', '<', '>='])} {rng.choice(LITERALS)}"
        for sql in [
            "SELECT * FROM ends",
            f"SELECT id, b FROM copy WHERE {condition} ORDER BY 1, 2, typeof(b), quote(b)",
        ]:
            without, within = both_ways(db, sql)
            assert within == without, (select, sql)
        taken_apart += b"The engine runs" in db.execute("SELECT almanac_explain('copy')").fetchone()[0][1]
        db.executescript("DROP TABLE copy; DROP TABLE ends")
    assert taken_apart >= ROUNDS // 5
