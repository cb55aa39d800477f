"""A stored report on a join follows its dimension tables row by row, and gives what the unstored one gives."""

import os
import random

import pytest

SHOPS = [
    "(id INTEGER PRIMARY KEY, chain, land, size, seen)",
    "(id PRIMARY KEY, chain, land, size, seen)",
    "(id TEXT COLLATE NOCASE, chain, land, size, seen)",
    "(id, chain, land, size, seen, PRIMARY KEY (chain, id)) WITHOUT ROWID",
]
INPUTS = [
    "(SELECT size AS label, amount FROM sales JOIN shops ON shops.id = shop)",
    "(SELECT size AS label, amount, seen FROM sales LEFT JOIN shops ON shop = shops.id AND size > 1)",
    "(SELECT size AS label, amount FROM shops, sales WHERE shop = shops.id AND sales.chain = shops.chain)",
    "(SELECT continent AS label, amount FROM sales JOIN shops ON shops.id = shop JOIN lands USING (land))",
    "(SELECT continent AS label, amount FROM sales LEFT JOIN shops ON shops.id = shop LEFT JOIN lands USING (land)"
    " WHERE size IS NOT 2)",
    "(SELECT a.size || b.land AS label, amount FROM sales JOIN shops a ON a.id = shop LEFT JOIN shops b ON b.id = sales.chain)",
    "(SELECT head.size AS label, amount FROM sales JOIN shops ON shops.id = shop JOIN shops head ON head.id = shops.chain)",
]
LONG = os.environ.get("ALMANAC_STRESS") == "long"


def statement(rng):
    def key():
        number = rng.randint(1, 12)
        return rng.choice([number] * 6 + [f"'{number}'", f"'0{number}'", "'a'", "'A'", "NULL"])

    small = rng.randint(1, 3)
    return rng.choice(
        [
            f"INSERT INTO sales(shop, chain, amount) VALUES ({key()}, {small}, {rng.choice([1, 20, 300, repr('n/a')])})",
            f"UPDATE sales SET shop = {key()} WHERE rowid % 23 = {rng.randrange(23)}",
            f"DELETE FROM sales WHERE rowid % 29 = {rng.randrange(29)} OR rowid = (SELECT max(rowid) FROM sales)",
            f"REPLACE INTO shops VALUES ({key()}, {small}, {rng.randint(1, 5)}, {rng.randint(1, 3)}, 0)",
            f"INSERT OR IGNORE INTO shops VALUES ({key()}, {small}, {rng.randint(1, 5)}, {rng.randint(1, 3)}, 0)",
            f"UPDATE OR REPLACE shops SET {rng.choice(['id', 'chain', 'land', 'size', 'seen'])} = {rng.randint(1, 5)} WHERE id = {key()}",
            f"DELETE FROM shops WHERE id = {key()}",
            f"REPLACE INTO lands VALUES ({rng.randint(1, 5)}, {small})",
            f"DELETE FROM lands WHERE land = {rng.randint(1, 5)}",
        ]
    )


def outcome(db, name):
    rows = sorted(db.execute(f"SELECT * FROM {name}"), key=repr)
    return rows, db.execute(f"SELECT kind, occurrences FROM almanac_warnings WHERE operator = '{name}'").fetchall()


# The two lists have no common factor in their lengths, so 28 seeds have every pair.
@pytest.mark.parametrize("seed", range(200 if LONG else 28))
def test_changes_to_dimension_tables(db, seed):
    rng = random.Random(seed)
    options = f"input={INPUTS[seed % len(INPUTS)]}, dimensions=label, summary=amount, count_column=n"
    db.executescript(f"""CREATE TABLE sales(shop {rng.choice(["", "INTEGER", "TEXT"])}, chain, amount);
        INSERT INTO sales WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300) SELECT i % 9, i % 3 + 1, i FROM n;
        CREATE TABLE shops{SHOPS[seed % len(SHOPS)]};
        INSERT INTO shops SELECT DISTINCT shop, chain, shop % 5 + 1, shop % 3 + 1, 0 FROM sales WHERE shop % 7;
        CREATE TABLE lands(land INTEGER PRIMARY KEY, continent);
        INSERT INTO lands VALUES (1, 1), (2, 1), (3, 2);
        CREATE VIRTUAL TABLE kept USING squash({options}, store=true);
        CREATE VIRTUAL TABLE fresh USING squash({options})""")
    if seed % 3 == 0:  # another reader, for whose sake every update is noted
        db.execute("CREATE VIRTUAL TABLE shop_columns USING column_index(input=shops)")
    done = []
    for _ in range(120 if LONG else 50):
        done.append("SELECT almanac_refresh()" if rng.random() < 0.25 else statement(rng))
        try:
            db.execute(done[-1])
        except db.IntegrityError:
            continue
        assert outcome(db, "kept") == outcome(db, "fresh"), ";\n".join(done)
    assert db.execute("SELECT main_table, afresh FROM almanac_stored WHERE name = 'kept'").fetchall() == [
        ("sales", None)
    ]


@pytest.mark.parametrize(
    ("second", "afresh"), [("plans JOIN shops ON id = shop", 0), ("plans, shops WHERE id < shop", 1)]
)
def test_a_dimension_table_of_two_inputs(db, second, afresh):
    options = f"""time=day, dimensions=size, measures=(sold='sum(a.amount)', planned='sum(b.amount)'),
        input=(table=(SELECT day, size, amount FROM sales JOIN shops ON id = shop), as=a),
        input=(table=(SELECT day, size, amount * land AS amount FROM {second}), as=b)"""
    db.executescript(f"""CREATE TABLE shops(id INTEGER PRIMARY KEY, size, land); INSERT INTO shops VALUES (1, 1, 1);
        CREATE TABLE sales(day, shop, amount); INSERT INTO sales VALUES ('2024-01-01', 1, 5), ('2024-01-01', 2, 7);
        CREATE TABLE plans AS SELECT * FROM sales;
        CREATE VIRTUAL TABLE kept USING timeseries({options}, store=true);
        CREATE VIRTUAL TABLE fresh USING timeseries({options})""")
    for change in "UPDATE shops SET size = 3", "INSERT INTO shops VALUES (2, 2, 2)", "UPDATE shops SET land = 4":
        db.execute(change)
        assert outcome(db, "kept") == outcome(db, "fresh")
        assert db.execute("SELECT afresh NOTNULL FROM almanac_stored").fetchall() == [(afresh,)]
