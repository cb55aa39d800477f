"""conditional_lookup against correlated subqueries."""

import random

import pytest

SYMBOLS = ["<", "<=", ">", ">=", "<", "<=", ">", ">=", "<>", "="]
VALIDITY = """coalesce(f <= day, f IS NULL) AND coalesce(day <= t, t IS NULL)"""


def random_lookup(rng):
    """Its record, its condition and its subquery."""
    on = [
        f"{rng.choice('aab')} {rng.choice(SYMBOLS)} {rng.choice('xxxyy5')}"
        for _ in range(rng.choice([0, 1, 1, 2, 2, 3]))
    ]
    on += ["k = key"] * (rng.random() < 0.6)
    operator = rng.choice(["top", "top", "sum", "count", "max", "min", "avg"])
    order = rng.choice(["", "b desc", "a, v desc"]) if operator == "top" else ""
    when, dated = rng.choice(["", "x > 3", "y IS NULL OR key = 1"]), rng.random() < 0.3
    record = f"table=@table, column=v, on=({', '.join(on)}), operator={operator}"
    record += f", order_by=({order})" * bool(order) + f", when='{when}'" * bool(when)
    record += ", valid_on=day, from=f, to=t, bounds=closed" * dated
    where = " AND ".join(on + [VALIDITY] * dated) or "1"
    if operator == "top":
        return record, when or "1", f"(SELECT v FROM t WHERE {where} ORDER BY {order or 'rowid'}, rowid LIMIT 1)"
    return record, when or "1", f"(SELECT {operator}(v) FROM t WHERE {where})"


@pytest.mark.parametrize("seed", range(200))
def test_lookup(db, seed):
    rng = random.Random(seed)

    def cells(width):
        return [rng.choice([1, 1, 1, 2, None]), *(rng.choice([None, *range(12)]) for _ in range(width - 1))]

    db.executescript("""
        CREATE TABLE i(id INTEGER PRIMARY KEY, key INTEGER, x, y, day);
        CREATE TABLE t(k INTEGER, a, b, v, f, t);
        CREATE INDEX i_key ON i(key);
        CREATE INDEX t_k ON t(k, v);
    """)
    db.executemany("INSERT INTO i VALUES (NULL, ?, ?, ?, ?)", [cells(4) for _ in range(rng.choice([0, 50, 50, 50]))])
    db.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", [cells(6) for _ in range(rng.choice([0, 9, 200, 200]))])
    db.execute("""CREATE TABLE imported AS SELECT k, coalesce(a, '') || '' AS a, coalesce(b, '') || '' AS b,
                  coalesce(v, '') || '' AS v, coalesce(f, '') || '' AS f, coalesce(t, '') || '' AS t FROM t""")
    fields, expressions = [], []
    for name in "pqr":
        lookups = [random_lookup(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
        take = rng.choice(["first_value", "first_non_empty"])
        fields.append(f"field=(name={name}, take={take}, {', '.join(f'lookup=({one[0]})' for one in lookups)})")
        found = " AND {} IS NOT NULL" if take == "first_non_empty" else ""
        cases = " ".join(f"WHEN ({when}){found.format(value)} THEN {value}" for _, when, value in lookups)
        expressions.append(f"CASE {cases} END")
    options = f"input=i, time_format=number, {', '.join(fields)}"
    db.execute(f"CREATE VIRTUAL TABLE op USING conditional_lookup({options.replace('@table', 't')})")
    db.execute(f"CREATE VIEW slow(id, key, p, q, r) AS SELECT id, key, {', '.join(expressions)} FROM i")

    for rest in "{}", "{} WHERE key = 2", "{} WHERE id < 9", "(VALUES (2), (1)) CROSS JOIN {} ON key = column1":
        query = f"SELECT id, p, q, r FROM {rest} ORDER BY id"
        assert db.execute(query.format("op")).fetchall() == db.execute(query.format("slow")).fetchall()

    # Equality is SQL's, under which text in a column with no type is never a number.
    if not any(f"{column} {symbol} " in options for column in "ab" for symbol in ("=", "<>")):
        db.execute(f"CREATE VIRTUAL TABLE as_text USING conditional_lookup({options.replace('@table', 'imported')})")
        query = "SELECT id, nullif(p, '') + 0, nullif(q, '') + 0, nullif(r, '') + 0 FROM {} ORDER BY id"
        assert db.execute(query.format("as_text")).fetchall() == db.execute(query.format("slow")).fetchall()
