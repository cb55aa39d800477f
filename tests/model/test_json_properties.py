"""->> and json_extract in a measure give what SQLite gives, also for documents that never repeat."""

import json
import random
import sqlite3

import pytest

SCALARS = ["0", "-0", "17", "-3", "1.5", "19.99", "1e3", "-2.5E-3", "999999999999999999", "9223372036854775808"]
SCALARS += ["-0.0", "0.0", "-0.25", "2.50", "0.0001", "0.00001", "1234567890.1234", "123456789012345.6"]
SCALARS += ["true", "false", "null", '""', '"plain"', '"é€"', r'"a\nb"', r'"\u00e9\""', '"longer than sixteen bytes"']
NAMES = ['"a"', '"a"', '"b"', '"A"', '"ab"', r'"\u0061"', '""']
CALLS = ["doc ->> 'a'", "doc ->> '$.a.b'", "json_extract(doc, '$.b')", "doc ->> 'a.b'", "doc -> 'a'"]
MARKS = "{}[]\",:\\ \t\n\x01\x0c0-.e+'/xtn"


def value(rng, depth):
    space = rng.choice(["", "", " ", "\n\t"])
    if depth == 0 or (depth < 3 and rng.random() < 0.5):
        return space + rng.choice(SCALARS) + space
    items = [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if rng.random() < 0.2:
        return f"[{space}{','.join(items)}]"
    return "{" + ",".join(f"{space}{rng.choice(NAMES)}{space}:{item}" for item in items) + "}" + space


def document(rng):
    text = value(rng, 3)
    if rng.random() < 0.7:
        return text
    at = rng.randrange(len(text))
    return text[:at] + rng.choice([rng.choice(MARKS), ""]) + text[at + rng.randrange(2) :]


def attempt(db, sql, *parameters):
    try:
        return list(map(repr, db.execute(sql, parameters)))
    except sqlite3.OperationalError as error:
        return "malformed JSON" if "malformed JSON" in str(error) else str(error)


def define(db, call):
    measure = f"first({call})".replace("'", "''")
    db.executescript(f"""
        CREATE TABLE t(id INTEGER PRIMARY KEY, doc);
        CREATE VIRTUAL TABLE measured USING squash(input=t, dimensions=id, measures=(found='{measure}'));
        CREATE VIRTUAL TABLE computed USING squash(input=(SELECT id, {call} AS found FROM t), dimensions=(id, found))""")


def fill_with_distinct_documents(db):
    """So many that they are not worth a dictionary."""
    db.executemany("INSERT INTO t VALUES (?, ?)", [(i, json.dumps({"a": i})) for i in range(800)])


@pytest.mark.parametrize("call", CALLS)
def test_properties_are_those_that_sqlite_finds(db, call):
    rng = random.Random(call)
    define(db, call)
    fill_with_distinct_documents(db)
    documents = [None, 7, *(document(rng) for _ in range(1200))]
    faulty = [doc for doc in documents if isinstance(attempt(db, f"SELECT {call} FROM (SELECT ? AS doc)", doc), str)]
    db.executemany("INSERT INTO t(doc) VALUES (?)", [(doc,) for doc in documents if doc not in faulty])
    assert attempt(db, "SELECT * FROM computed") == attempt(db, f"SELECT id, {call} FROM t")
    assert attempt(db, "SELECT * FROM measured") == attempt(db, f"SELECT id, nullif({call}, '') FROM t")

    db.execute("DELETE FROM t WHERE id >= 800")
    for doc in faulty[:60]:
        db.execute("REPLACE INTO t VALUES (800, ?)", (doc,))
        assert attempt(db, "SELECT count(*) FROM computed") == "malformed JSON", doc


def test_an_application_may_replace_json_extract(db):
    db.create_function("json_extract", 2, lambda doc, path: "mine", deterministic=True)
    define(db, "json_extract(doc, '$.a')")
    fill_with_distinct_documents(db)
    for name in ("measured", "computed"):
        assert db.execute(f"SELECT DISTINCT found FROM {name}").fetchall() == [("mine",)]
