"""Each remedy that an error of a history or a key store names works, and loses nothing."""

import sqlite3
from typing import NamedTuple

import pytest


class Case(NamedTuple):
    setup: str
    refused: str
    advice: str
    remedy: str  # "$again" stands for the refused statement
    expected: list


def history(options):
    return f"CREATE VIRTUAL TABLE h USING history({options});"


def redefine(options, name="h"):
    return f"SELECT almanac_redefine('{name}', '{options}');"


def load(time):
    return f"SELECT history_load('h', '{time}');"


def insert(values, verb="INSERT"):
    return f"{verb} INTO h(version_key, id, city, valid_from, valid_to) VALUES ({values});"


JAN, FEB, MAR = "2025-01-01", "2025-02-01", "2025-03-01"
SOURCE = f"CREATE TABLE s(id INTEGER, city, at); INSERT INTO s VALUES (1, 'Cork', '{JAN}');"
PLAIN = "input=(SELECT id, city FROM s), business_key=id, type2=city"
TIMED = "input=s, business_key=id, type2=city, updated_at=at"
WHOLE = "input=s, business_key=id, type2=(city, at)"
MOVE = "UPDATE s SET city = 'Oslo';"
LOADED = history(PLAIN) + load(JAN)
MOVED = LOADED + MOVE + load(MAR)
BACKWARDS = MOVED + "UPDATE s SET city = 'Rome';"
LEFT = history(f"{TIMED}, deletes=close") + f"INSERT INTO s VALUES (2, 'Bonn', '{JAN}');" + load(JAN)
LEFT += "DELETE FROM s WHERE id = 1;" + load(MAR) + f"INSERT INTO s VALUES (1, 'Cork', '{JAN}');"
NEW_COLUMN = history(WHOLE) + load(JAN) + "ALTER TABLE s ADD COLUMN tier;" + MOVE
RETYPED = history(WHOLE) + load(JAN) + "DROP TABLE s; CREATE TABLE s(id TEXT, city, at);"
RETYPED += "INSERT INTO s VALUES ('007', 'Oslo', NULL);"
REPLACE_ALL = insert(f"NULL, 1, 'Oslo', '{JAN}', NULL", "INSERT OR REPLACE")
FORGETFUL = history(f"{PLAIN}, keep_loads=0") + load(JAN) + MOVE + load(MAR)
INTO_COPY = "ALTER TABLE h RENAME TO former; {} INSERT INTO h({columns}) SELECT {columns} FROM former; $again"
NUMBERED = f"{PLAIN}, time_format=number"

CORK = [("Cork", JAN, None)]
OSLO = [("Oslo", JAN, None)]


def moved(time, city="Oslo"):
    return [("Cork", JAN, time), (city, time, None)]


def definition(options, advice, mended):
    return Case("", history(options), advice, history(mended) + load(JAN), CORK)


HISTORY_CASES = [
    definition(f"{PLAIN}, type1=city", "give it one role", PLAIN),
    definition("input=s, business_key=(), type2=(id, city, at)", "name the columns that identify a row", WHOLE),
    definition("input=s, business_key=id, type2=city", "list it in type0, type1 or type2", WHOLE),
    definition("input=s, business_key=id, type2=city", "leave it out of the input", PLAIN),
    definition("input=s, business_key=(id, at), type2=city, updated_at=at", "take it out of business_key", TIMED),
    definition(f"{WHOLE}, snapshots=true", "updated_at", f"{TIMED}, snapshots=true"),
    definition(
        "input=(SELECT id, city, 0 AS gone FROM s), business_key=id, type2=(city, gone), deleted=gone",
        "take it out of that list",
        "input=(SELECT id, city, 0 AS gone FROM s), business_key=id, type2=city, deleted=gone",
    ),
    definition(
        f"{TIMED}, deleted=at",
        "give each its own",
        "input=(SELECT *, 0 AS gone FROM s), business_key=id, type2=city, updated_at=at, deleted=gone",
    ),
    Case(
        "",
        history(f"{NUMBERED}, max_future='1 day'"),
        "leave max_future out",
        history(NUMBERED) + load(5),
        [("Cork", 5, None)],
    ),
    # Times
    Case(history(NUMBERED), "SELECT history_load('h')", "give one", load(5), [("Cork", 5, None)]),
    Case(history(TIMED), load(""), "leave the argument out", "SELECT history_load('h')", CORK),
    Case(
        history(PLAIN),
        load("01/02/2025"),
        "date_order",
        redefine(f"{PLAIN}, date_order=dmy") + "$again",
        [("Cork", FEB, None)],
    ),
    Case(
        history(f"{PLAIN}, max_future='1 day'"),
        load("2999-01-01"),
        "raise max_future",
        redefine(f"{PLAIN}, max_future=''1000 years''") + "$again",
        [("Cork", "2999-01-01", None)],
    ),
    Case(
        history(f"{TIMED}, snapshots=true") + "UPDATE s SET at = NULL;",
        load(MAR),
        "give the row its export's time",
        f"UPDATE s SET at = '{JAN}'; $again",
        CORK,
    ),
    Case(
        BACKWARDS,
        load(FEB),
        "give a later time",
        load("2025-04-01"),
        [("Cork", JAN, MAR), ("Oslo", MAR, "2025-04-01"), ("Rome", "2025-04-01", None)],
    ),
    Case(BACKWARDS, load(FEB), f"at '{MAR}'; give a later time, or that same time", load(MAR), moved(MAR, "Rome")),
    Case(
        BACKWARDS,
        load(FEB),
        "take loads back with history_undo",
        "SELECT history_undo('h'); $again",
        moved(FEB, "Rome"),
    ),
    Case(
        BACKWARDS,
        load(FEB),
        "change the past with INSERT OR REPLACE",
        insert(f"NULL, 1, 'Rome', '{FEB}', '{MAR}'", "INSERT OR REPLACE"),
        [("Cork", JAN, FEB), ("Rome", FEB, MAR), ("Oslo", MAR, None)],
    ),
    Case(
        BACKWARDS,
        load(FEB),
        "give rows their own times with updated_at",
        f"UPDATE s SET at = '{FEB}'; {redefine(TIMED)} $again",
        [("Cork", JAN, FEB), ("Rome", FEB, MAR), ("Oslo", MAR, None)],
    ),
    Case(
        history(f"{PLAIN}, input_time_zone='America/New_York'") + load(MAR) + MOVE,
        load(FEB),
        f"at '{MAR} 05:00:00Z'; give a later time, or that same time",
        load(f"{MAR} 05:00:00Z"),
        [("Oslo", f"{MAR} 05:00:00", None)],
    ),
    Case(LEFT, load(FEB), f"at '{MAR}'; give a later time, or that same time", load(MAR), CORK),
    Case(LEFT, load(FEB), "take loads back with history_undo", "SELECT history_undo('h'); $again", CORK),
    # The input
    Case(NEW_COLUMN, load(FEB), "drop it", "ALTER TABLE s DROP COLUMN tier; $again", moved(FEB)),
    Case(NEW_COLUMN, load(FEB), "almanac_redefine to list it", redefine(f"{WHOLE}, type1=tier") + "$again", moved(FEB)),
    Case(
        NEW_COLUMN,
        load(FEB),
        "or leave it out",
        redefine("input=(SELECT id, city, at FROM s), business_key=id, type2=(city, at)") + "$again",
        moved(FEB),
    ),
    Case(
        RETYPED,
        load(FEB),
        "give the input's column that type again",
        "DROP TABLE s; CREATE TABLE s(id INTEGER, city, at); INSERT INTO s VALUES ('001', 'Oslo', NULL); $again",
        moved(FEB),
    ),
    Case(
        RETYPED,
        load(FEB),
        "copy the rows into a new table with the new type",
        INTO_COPY.format(history(WHOLE), columns="version_key, id, city, at, valid_from, valid_to"),
        CORK,
    ),
    Case(
        history(PLAIN) + "INSERT INTO s VALUES (NULL, 'Oslo', NULL);",
        load(JAN),
        "leave such rows out",
        redefine("input=(SELECT id, city FROM s WHERE id NOT NULL), business_key=id, type2=city") + "$again",
        CORK,
    ),
    Case(
        history(PLAIN) + f"INSERT INTO s VALUES (1, 'Oslo', '{FEB}');",
        load(MAR),
        "name the rows' own times with updated_at",
        redefine(TIMED) + "$again",
        moved(FEB),
    ),
    Case(
        history(TIMED) + f"INSERT INTO s VALUES (1, 'Oslo', '{JAN}');",
        load(MAR),
        "keep one row for each key and time",
        "DELETE FROM s WHERE city = 'Oslo'; $again",
        CORK,
    ),
    Case(
        history(f"{PLAIN}, deletes=close") + "DELETE FROM s;",
        load(JAN),
        "fill the input first",
        "INSERT INTO s VALUES (1, 'Oslo', NULL); $again",
        OSLO,
    ),
    Case(
        history("input=(SELECT id, city, 'insert' AS gone FROM s), business_key=id, type2=city, deleted=gone"),
        load(JAN),
        "operation = 'delete' AS gone",
        redefine(
            "input=(SELECT id, city, ''insert'' = ''delete'' AS gone FROM s), business_key=id, type2=city, deleted=gone"
        )
        + "$again",
        CORK,
    ),
    # Edits
    Case(LOADED, "UPDATE h SET city = 'Oslo'", "INSERT OR REPLACE", REPLACE_ALL, OSLO),
    Case(LOADED, "DELETE FROM h", "history_erase", "SELECT history_erase('h', 1)", []),
    Case(LOADED, "SELECT history_erase('h', 1, 2)", "give one value for each", "SELECT history_erase('h', 1)", []),
    Case(LOADED, insert(f"NULL, 1, 'Oslo', '{JAN}', NULL"), "INSERT OR REPLACE overwrites", REPLACE_ALL, OSLO),
    Case(
        history(PLAIN),
        insert(f"NULL, 1, 'Cork', '{JAN}', '{JAN}'"),
        "valid_to is the first moment that it does not cover",
        insert(f"NULL, 1, 'Cork', '{JAN}', '2025-01-02'"),
        [("Cork", JAN, "2025-01-02")],
    ),
    Case(
        history(PLAIN),
        insert(f"'x', 1, 'Cork', '{JAN}', NULL"),
        "or leave it out",
        insert(f"NULL, 1, 'Cork', '{JAN}', NULL"),
        CORK,
    ),
    Case(
        LOADED,
        insert(f"1, 1, 'Bonn', NULL, '{JAN}'"),
        "give another",
        insert(f"9, 1, 'Bonn', NULL, '{JAN}'"),
        [("Bonn", None, JAN), *CORK],
    ),
    Case(
        LOADED,
        insert(f"1, 1, 'Oslo', '{FEB}', NULL", "REPLACE"),
        "leave version_key out",
        insert(f"NULL, 1, 'Oslo', '{FEB}', NULL", "REPLACE"),
        moved(FEB),
    ),
    Case(
        history(PLAIN) + insert(f"9223372036854775807, 1, 'Cork', '{JAN}', NULL") + MOVE,
        load(FEB),
        "copy the versions into a new history without theirs",
        INTO_COPY.format(history(PLAIN), columns="id, city, valid_from, valid_to"),
        moved(FEB),
    ),
    # The list of loads
    Case(
        MOVED + redefine(PLAIN),
        "SELECT history_undo('h')",
        "correct it with another load",
        f"UPDATE s SET city = 'Cork'; {load(MAR)}",
        CORK,
    ),
    Case(
        FORGETFUL,
        "SELECT history_undo('h')",
        "correct it with another load",
        f"UPDATE s SET city = 'Cork'; {load(MAR)}",
        CORK,
    ),
    Case(FORGETFUL, "SELECT history_undo('h')", "or with INSERT OR REPLACE", REPLACE_ALL, OSLO),
    Case(
        FORGETFUL,
        "SELECT * FROM h WHERE known_after = 1",
        "ask about load 2",
        "SELECT * FROM h WHERE known_after = 2",
        moved(MAR),
    ),
    Case(
        MOVED,
        "SELECT * FROM h WHERE known_after = 7",
        "almanac_loads lists them",
        "SELECT * FROM h WHERE known_after IN (SELECT load FROM almanac_loads)",
        moved(MAR),
    ),
    # A new definition
    Case(LOADED, redefine(NUMBERED), "keep it as it is", redefine(PLAIN), CORK),
    Case(MOVED, redefine(PLAIN.replace("type2", "type1")), "list it in type2", redefine(PLAIN), moved(MAR)),
    Case(
        LOADED,
        redefine("input=(SELECT id FROM s), business_key=id"),
        "keep it in type2, with NULL AS city",
        redefine("input=(SELECT id, NULL AS city FROM s), business_key=id, type2=city") + load(FEB),
        moved(FEB, None),
    ),
    Case(
        history(PLAIN.replace("type2", "type1")) + load(JAN),
        redefine("input=(SELECT id FROM s), business_key=id"),
        "keep it in type0, with NULL AS city",
        redefine("input=(SELECT id, NULL AS city FROM s), business_key=id, type0=city") + load(FEB),
        CORK,
    ),
    Case(
        history(TIMED) + load(JAN) + f"INSERT INTO s VALUES (1, NULL, '{FEB}');",
        redefine("input=(SELECT id, at FROM s), business_key=id, updated_at=at"),
        "leave out the rows that were loaded before",
        redefine(
            f"input=(SELECT id, NULL AS city, at FROM s WHERE at > ''{JAN}''), business_key=id, type2=city, updated_at=at"
        )
        + load(MAR),
        moved(FEB, None),
    ),
]


def store(options=""):
    return f"CREATE VIRTUAL TABLE k USING key_store({options});"


def key(function, *arguments):
    return f"SELECT supernatural_key{function}('k', {', '.join(map(repr, arguments))});"


def key_definition(options, advice, mended, first):
    return Case("", store(options), advice, store(mended) + key("", "a"), [(first, '["a"]', None)])


TWO = store() + key("", "a") + key("", "b")
A, B = (1, '["a"]', None), (2, '["b"]', None)
ERASED = (2, None, None)
WHOLE_ROW = "key, business_key, hash, merged_into"
CHAIN = TWO + key("", "c") + key("_merge", 1, 2) + key("_merge", 2, 3)
INTO_K = "INSERT INTO k(key, business_key, merged_into) VALUES "

KEY_CASES = [
    key_definition("key_type=database_unique, first=5", "leave it out", "key_type=database_unique", 1),
    key_definition("increment=0", "give another step", "increment=2", 1),
    key_definition("first=300, data_type=tinyint", "change one of them", "first=300, data_type=int", 300),
    key_definition("algorithm=sha265", "sha256", "algorithm=sha256", 1),
    Case(TWO, key("", "a", 1), "give the same fields each time", key("", "a"), [A, B]),
    Case(
        store("data_type=tinyint, first=254") + key("", "a") + key("", "b") + key("_merge", 254, 255),
        key("", "c"),
        "list the hidden column merged_into beside key, business_key and hash",
        f"ALTER TABLE k RENAME TO former; {store('first=254')} INSERT INTO k({WHOLE_ROW}) SELECT {WHOLE_ROW} FROM former; $again",
        [(254, '["a"]', 255), (255, '["b"]', None), (256, '["c"]', None)],
    ),
    Case(
        store() + "CREATE TABLE staging(number); INSERT INTO staging VALUES ('a'), ('b');",
        key("_load", "staging", 1),
        "all as text",
        key("_load", "staging", "number"),
        [A, B],
    ),
    Case(
        "PRAGMA encoding = 'UTF-16';" + store(),
        "SELECT supernatural_key('k', CAST(x'00d8' AS TEXT))",
        "cast the field to a blob",
        "SELECT supernatural_key('k', CAST(CAST(x'00d8' AS TEXT) AS BLOB))",
        [(1, '[{"hex":"00d8"}]', None)],
    ),
    # Aliases, merges and erasure
    Case(TWO, key("_alias", 7, "c"), "give one that it has", key("_alias", 2, "c"), [A, B, (2, '["c"]', None)]),
    Case(TWO, key("_erase", "x"), "give an integer that fits", key("_erase", 2), [A, ERASED]),
    Case(TWO, "DELETE FROM k WHERE key = 2", "supernatural_key_erase", key("_erase", 2), [A, ERASED]),
    Case(
        TWO + key("_erase", 2),
        key("_alias", 2, "c"),
        "a new one, and join the two with supernatural_key_merge",
        key("", "c") + key("_merge", 2, 3),
        [A, (2, None, 3), (3, '["c"]', None)],
    ),
    Case(
        CHAIN,
        key("_merge", 3, 1),
        "the key 1 is already merged into 3, so this would be a cycle; free it first, by merging it into itself",
        key("_merge", 1, 1) + "$again",
        [A, (2, '["b"]', 3), (3, '["c"]', 1)],
    ),
    # INSERT
    Case(
        TWO,
        INTO_K + """(2, '["c"]', NULL)""",
        "tie them with supernatural_key_alias",
        key("_alias", 2, "c"),
        [A, B, (2, '["c"]', None)],
    ),
    Case(
        TWO,
        INTO_K + "(2, NULL, NULL);",
        "erase the key with supernatural_key_erase",
        key("_erase", 2) + "$again",
        [A, ERASED],
    ),
    Case(store(), INTO_K + "(1, 'a', NULL)", "write it as json_array(", INTO_K + "(1, json_array('a'), NULL)", [A]),
    Case(
        store("unknown_key=1"),
        INTO_K + """(1, '["a"]', NULL)""",
        "choose another unknown_key",
        redefine("unknown_key=0", "k") + "$again",
        [A],
    ),
    Case(
        TWO,
        INTO_K + """(NULL, '["b"]', 1)""",
        "needs its key; give it",
        INTO_K + """(2, '["b"]', 1)""",
        [A, (2, '["b"]', 1)],
    ),
    Case(
        store(),
        INTO_K + """(2, '["b"]', 1);""",
        "insert that key in the same transaction",
        f"""BEGIN; $again {INTO_K} (1, '["a"]', NULL); COMMIT""",
        [A, (2, '["b"]', 1)],
    ),
    # A new definition
    Case(
        store("first=300") + key("", "a"),
        redefine("data_type=tinyint", "k"),
        "one with room for it",
        redefine("data_type=smallint", "k"),
        [(300, '["a"]', None)],
    ),
    Case(
        TWO,
        redefine("unknown_key=2", "k"),
        "choose another",
        redefine("unknown_key=3", "k") + key("", "c"),
        [A, B, (4, '["c"]', None)],
    ),
    Case(
        TWO,
        redefine("key_type=guid", "k"),
        "keep it as it is",
        redefine("first=7", "k") + key("", "c"),
        [A, B, (7, '["c"]', None)],
    ),
    Case(
        store("trim=true") + key("", "a"),
        redefine("first=1", "k"),
        "keep trim=true",
        redefine("trim=true", "k") + key("", " a"),
        [A],
    ),
    Case(
        store() + key("", "a") + key("", "A"),
        redefine("ignore_case=true", "k"),
        "erase one of their keys",
        key("_erase", 2) + "$again" + key("", "A"),
        [A, ERASED],
    ),
    Case(
        store() + key("", "a", 1) + key("", "b", ""),
        redefine("require_all_fields=true", "k"),
        "or erase the key",
        key("_erase", 2) + "$again",
        [(1, '["a",1]', None), ERASED],
    ),
]

VERSIONS = "SELECT city, valid_from, valid_to FROM h WHERE id = 1 ORDER BY valid_from"


def follow(db, case):
    db.executescript(case.setup)
    with pytest.raises(sqlite3.OperationalError) as refusal:
        db.executescript(case.refused)
    assert case.advice in str(refusal.value)
    db.executescript(case.remedy.replace("$again", case.refused))


@pytest.mark.parametrize("case", HISTORY_CASES, ids=lambda case: case.advice)
def test_a_history_s_advice_works(db, case):
    db.executescript(SOURCE)
    follow(db, case)
    assert db.execute(VERSIONS).fetchall() == case.expected


@pytest.mark.parametrize("case", KEY_CASES, ids=lambda case: case.advice)
def test_a_key_store_s_advice_works(db, case):
    follow(db, case)
    assert db.execute("SELECT key, business_key, merged_into FROM k ORDER BY 1, 2").fetchall() == case.expected
