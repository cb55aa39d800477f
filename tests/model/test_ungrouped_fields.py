"""Whatever a query does with a model's field that is not grouped, it gets the right rows or an error.

Right is what plain SQL gives if the condition picks the facts. Each query is also run with a condition on a measure,
by which SQLite could drop a wrong row before it ever reads the field.
"""

import itertools
import random
import sqlite3
from collections import Counter

import pytest
import star_schema
from star_schema import random_condition, random_value

FIELDS = ["channel", "category", "qty", "size", "month", "year"]

# {f} and {g} are fields, {a} and {b} values of the first, and {c} is one of the second.
CONDITIONS = [
    "upper({f}) = upper({a})",
    "+{f} = {a}",
    "{f} || '' = {a}",
    "{f} IS NOT NULL",
    "{f} IS NOT {a}",
    "{f} IS {a}",
    "{f} NOT IN ({a}, {b})",
    "{f} NOT BETWEEN {a} AND {b}",
    "NOT {f} = {a}",
    "NOT ({f} < {a})",
    "{f} NOT LIKE {a}",
    "{f} NOT LIKE 'w%'",
    "{f} LIKE 'w%' AND {f} NOT LIKE 'we%'",
    "{f} LIKE 'w%' AND unicode({f}) > 96",
    "{f} LIKE '%b' AND {f} NOT LIKE 'p%'",
    "{f} LIKE 'w%' ESCAPE '!'",
    "{f} GLOB 'w*'",
    "{f} GLOB '*[eo]*'",
    "{a} LIKE {f}",
    "{f} = {a} OR {f} = {b}",
    "{f} = {a} OR {f} IS NULL",
    "{f} < {a} OR {f} > {b}",
    "{f} = {a} OR {f} > {a}",
    "{f} = {a} OR {g} = {c}",
    "({f} = {a} AND {g} = {c}) OR {f} = {b}",
    "({f} = {a} OR {g} = {c}) AND {f} <> {b} AND {g} <> ''",
    "{f} = {g}",
    "{f} <> {g}",
    "({f}, {g}) = ({a}, {c})",
    "({f}, {g}) > ({a}, {c})",
    "({f}, {g}) <> ({a}, {c})",
    "{f} = upper({a})",
    "{f} IN (upper({a}), {b})",
    "upper({a}) <= {f}",
    "{f} = upper({a}) COLLATE NOCASE",
    "{f} COLLATE BINARY = upper({a})",
    "{f} COLLATE NOCASE IN (upper({a}), {b})",
    "{f} <> upper({a}) COLLATE NOCASE",
    "{f} <> 'WEB' COLLATE NOCASE",
    "{f} COLLATE NOCASE <> 'WEB'",
    "{f} COLLATE BINARY <> 'OFFICE'",
    "{f} COLLATE NOCASE IS NOT 'WEB'",
    "{f} > 'P' COLLATE NOCASE",
    "{f} = 'web' COLLATE NOCASE AND unicode({f}) > 96",
    "{f} IN (SELECT {a} UNION SELECT {b})",
    "{f} IN (SELECT upper({a}) COLLATE NOCASE)",
    "{f} IN (SELECT CAST({a} AS TEXT))",
    "{f} = (SELECT {a})",
    "{f} = CAST({a} AS TEXT)",
    "{f} = NULL",
    "{f} IN ({a}, NULL)",
    "{f} IN ({a}, {b}) AND length({f}) > 3",
    "{f} <> {a} AND length({f}) > 3",
    "{f} = {a} AND length({f}) > 3",
    "{a} IN ({f}, {g})",
    "{a} BETWEEN {f} AND {g}",
    "CASE WHEN {f} = {a} THEN 1 END",
    "likely({f} = {a})",
    "({f} = {a}) IS TRUE",
    "EXISTS (SELECT 1 FROM country WHERE {f} = {a})",
    "{f}",
]

# {m} is the model, and {on} a condition between its field and pick.value. True where each row of pick must be there.
JOINS = [
    ("pick JOIN {m} ON {on}", False),
    ("{m} JOIN pick ON {on}", False),
    ("pick CROSS JOIN {m} ON {on}", False),
    ("{m} CROSS JOIN pick ON {on}", False),
    ("{m} CROSS JOIN pick ON {on} AND {f} <> 'none'", False),
    ("pick LEFT JOIN {m} ON {on}", True),
    ("{m} RIGHT JOIN pick ON {on}", True),
    ("pick JOIN (SELECT *, {f}, continent FROM {m}) ON {on}", False),
    ("pick JOIN (SELECT *, {f}, continent FROM {m} LIMIT 99) ON {on}", False),
    ("country, {m}, pick ON {on} AND code = 'FR'", False),
]


def outcome(db, query, parameters=()):
    """Nothing for an error that tells the user about a field."""
    try:
        return Counter(db.execute(query, parameters))
    except sqlite3.OperationalError as error:
        assert "model shop: " in str(error), query
        return None


def by_continent(db, condition, parameters=()):
    query = f"SELECT continent, sum(qty * price) FROM wide WHERE {condition} GROUP BY 1"
    return db.execute(query, parameters).fetchall()


@pytest.mark.parametrize("seed", range(6))
def test_any_condition_is_right_or_an_error(db, seed):
    rng = random.Random(seed)
    star_schema.create(db, rng)
    answered = 0
    for template in CONDITIONS:
        f, g = ("channel", "category") if seed == 0 else rng.sample(FIELDS, 2)
        values = {name: repr(random_value(rng, field)) for name, field in zip("abc", (f, f, g))}
        parameters = {"fields": "continent"}
        condition = f"({template.format(f=f, g=g, **values)})"
        if seed > 0 and rng.random() < 0.4:
            condition += " AND " + random_condition(rng, rng.choice([f, g]), parameters)
        right = by_continent(db, condition, parameters)
        most = max((revenue for _, revenue in right), default=0)
        for argument, extra in itertools.product(["'continent'", ":fields"], ["", f"revenue <= {most} AND "]):
            query = f"SELECT continent, revenue FROM shop({argument}) WHERE {extra}{condition}"
            rows = outcome(db, query, parameters)
            assert rows in (None, Counter(right)), (query, parameters)
            answered += rows is not None
    assert answered > len(CONDITIONS) // 2


@pytest.mark.parametrize(("collation", "other"), [("NOCASE", "WEB"), ("RTRIM", "web ")])
@pytest.mark.parametrize("fields", ["", "channel"])
@pytest.mark.parametrize("condition", ["channel = :a", "channel IN (:a, 'x')", "channel BETWEEN :a AND :a"])
def test_a_condition_compares_in_the_collation_of_its_field(db, collation, other, fields, condition):
    db.executescript(f"""CREATE TABLE sale(channel TEXT COLLATE {collation}, x);
        INSERT INTO sale VALUES ('web', 1), ('{other}', 10), ('shop', 100);
        CREATE VIRTUAL TABLE shop USING model(input=sale, dimensions=channel, measures=(total='sum(x)'))""")
    assert db.execute(f"SELECT total FROM shop('{fields}') WHERE {condition}", {"a": other}).fetchall() == [(11,)]


def test_a_collation_elsewhere_in_the_statement_loses_no_fact_of_a_trimmed_field(db):
    db.executescript("""CREATE TABLE sale(channel TEXT COLLATE RTRIM, x);
        INSERT INTO sale VALUES ('web', 1), ('web ', 10), (NULL, 100);
        CREATE VIRTUAL TABLE shop USING model(input=sale, dimensions=channel, measures=(total='sum(x)'))""")
    query = "SELECT total FROM shop WHERE {} ORDER BY dimensions COLLATE NOCASE"
    with pytest.raises(sqlite3.OperationalError, match="write channel COLLATE RTRIM"):
        db.execute(query.format("channel = 'web'")).fetchall()
    assert db.execute(query.format("channel COLLATE RTRIM = 'web'")).fetchall() == [(11,)]
    assert db.execute(query.format("channel IS NULL")).fetchall() == [(100,)]


def test_a_field_with_two_spellings_is_refused_even_if_a_measure_drops_the_row(db):
    db.executescript("""CREATE TABLE sale(channel, x); INSERT INTO sale VALUES ('web', 1), ('Web', 10), ('shop', 100);
        CREATE VIRTUAL TABLE shop USING model(input=sale, dimensions=channel, measures=(total='sum(x)'))""")
    query = "SELECT total FROM shop WHERE total <= ? AND channel = 'web' COLLATE NOCASE"
    assert db.execute(query, [11]).fetchall() == [(11,)]
    with pytest.raises(sqlite3.OperationalError, match="channel is not grouped"):
        db.execute(f"{query} AND unicode(channel) > 96", [1]).fetchall()


@pytest.mark.parametrize("seed", range(3))
def test_a_field_that_is_selected_has_the_value_of_all_the_facts(db, seed):
    rng = random.Random(seed)
    star_schema.create(db, rng)
    answered = 0
    for _ in range(60):
        field = rng.choice(FIELDS)
        parameters = {}
        condition = random_condition(rng, field, parameters) + rng.choice(["", "", " COLLATE NOCASE"])
        shown = rng.choice([field, f"quote({field})", f"{field} LIKE '%e%'"])
        query = f"SELECT continent, {shown}, revenue FROM shop('continent') WHERE {condition}"
        right = db.execute(
            f"SELECT continent, {shown}, sum(qty * price) FROM wide WHERE {condition} GROUP BY 1, 2", parameters
        )
        rows = outcome(db, query, parameters)
        assert rows in (None, Counter(right)), (query, parameters)
        answered += rows is not None
    assert answered > 5


@pytest.mark.parametrize("field", ["channel", "qty", "month"])
@pytest.mark.parametrize("argument", ["'continent'", ":fields"])
def test_a_join_in_any_order_gives_a_row_for_each_outer_row(db, field, argument):
    rng = random.Random(field)
    star_schema.create(db, rng)
    values = [random_value(rng, field) for _ in range(3)]
    db.execute(f"CREATE TABLE pick(value {'INTEGER' if field == 'qty' else 'TEXT'})")
    db.executemany("INSERT INTO pick VALUES (?)", [(value,) for value in [*values, values[0], None]])
    for (template, keeps_picks), operator in itertools.product(JOINS, ["=", "<", "<>", "IS"]):
        right = Counter()
        for (value,) in db.execute("SELECT value FROM pick").fetchall():
            rows = by_continent(db, f"{field} {operator} ?", (value,))
            right.update((value, *row) for row in rows or [(None, None)] * keeps_picks)
        tables = template.format(m=f"shop({argument})", f=field, on=f"{field} {operator} value")
        shown = "shop.continent" if template.startswith("country") else "continent"
        query = f"SELECT value, {shown}, revenue FROM {tables}"
        rows = outcome(db, query, {"fields": "continent"})
        # SQLite does not tell the collation of <>, and one channel has two spellings.
        must_serve = template in (JOINS[0][0], JOINS[1][0], JOINS[5][0]) and (field, operator) != ("channel", "<>")
        assert rows == right or (rows is None and not must_serve), query


@pytest.mark.parametrize("field", ["channel", "category", "qty", "month"])
def test_a_join_on_a_grouped_field_is_that_of_its_rows(db, field):
    star_schema.create(db, random.Random(field))
    db.execute(f"CREATE TABLE sold AS SELECT {field}, revenue FROM shop('{field}') WHERE revenue % 3 > 0")
    db.execute(f"CREATE VIEW plain AS SELECT {field}, sum(qty * price) AS revenue FROM wide GROUP BY 1")
    for kind, operator, argument in itertools.product(
        ["", "CROSS", "LEFT", "FULL"], ["=", "IS", "<"], [f"'{field}'", ":fields"]
    ):
        query = (
            f"SELECT sold.revenue, it.revenue FROM sold {kind} JOIN {{}} AS it ON it.{field} {operator} sold.{field}"
        )
        rows = db.execute(query.format(f"shop({argument})"), {"fields": field})
        assert Counter(rows) == Counter(db.execute(query.format("plain"))), (query, argument)


def test_a_row_value_gives_a_row_for_each_tuple(db):
    star_schema.create(db, random.Random(0))
    db.executescript("CREATE TABLE pair(a, b); INSERT INTO pair VALUES ('web', 'bulk'), ('shop', 'single')")
    pairs = "(channel, size) IN (SELECT a, b FROM pair)"
    right = db.execute(f"SELECT sum(qty * price) FROM wide WHERE {pairs} GROUP BY channel")
    assert Counter(db.execute(f"SELECT revenue FROM shop WHERE {pairs}")) == Counter(right)


@pytest.mark.parametrize("count", [10, 17, 31, 40, 70])
def test_many_conditions(db, count):
    star_schema.create(db, random.Random(0))
    fillers = [f"channel <> 'none{n}'" for n in range(count)]
    for conditions in ([*fillers, "qty IN (1, 2)"], ["qty IN (1, 2)", *fillers]):
        condition = " AND ".join(conditions)
        rows = outcome(db, f"SELECT continent, revenue FROM shop('continent') WHERE {condition}")
        assert rows == Counter(by_continent(db, condition)) or (rows is None and count > 10)
