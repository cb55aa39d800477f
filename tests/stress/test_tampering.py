"""Stored tables of key stores and histories that someone has changed by hand."""

import sqlite3

import pytest

SCHEMA = """
    CREATE VIRTUAL TABLE s USING key_store(key_type=database_unique);
    CREATE TABLE staging AS
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300) SELECT i AS id, 'x' AS city FROM n;
    INSERT INTO s(business_key) SELECT json_array(id) FROM staging;
    SELECT supernatural_key('s', 301), supernatural_key('s', 302);
    CREATE VIRTUAL TABLE h USING history(input=staging, business_key=id, type2=city);
    SELECT history_load('h', '2024-01-01');
    UPDATE staging SET city = 'y'"""
MAKE_KEYS = "SELECT supernatural_key('s', id), supernatural_key('s', -id) FROM staging"
LOAD = "SELECT history_load('h', '2024-02-01')"

NOTICED_IN_USE = [
    ("DROP TABLE s_keys", "s_keys is missing"),
    ("DROP TABLE s_index; CREATE VIEW s_index AS SELECT 1 AS hash, 1 AS id", "s_index is missing"),
    ("DELETE FROM s_meta", "no format version"),
    ("UPDATE s_meta SET value = 99 WHERE name = 'format'", "load a newer almanac"),
    ("UPDATE s_meta SET value = 999 WHERE name = 'indexed'", "999"),
    ("UPDATE s_meta SET value = 'x' WHERE name = 'indexed'", "indexed in s_meta"),
    ("DELETE FROM s_index", "index"),
    ("DELETE FROM s_keys WHERE id = 1", "row 1 of s_keys is missing"),
    ("DELETE FROM s_keys WHERE id = 301", "row 301 of s_keys is missing"),
    ("UPDATE s_keys SET key = 'x' WHERE id = 2", "key of the wrong type"),
    ("UPDATE s_keys SET business_key = '[' WHERE id = 2", "unreadable business key"),
    ("UPDATE s_keys SET business_key = '[0]' WHERE id = 2", "does not match its hash"),
    ("DELETE FROM almanac_key_sequence", "holds no last key"),
]
NOTICED_BY_THE_CHECK = [
    ("DELETE FROM s_index WHERE id = 7", "index does not match"),
    ("UPDATE s_keys SET key = -5 WHERE id = 7", "out of sequence"),
    ("UPDATE s_keys SET alias = 1 WHERE id = 7", "alias of no key"),
    ("UPDATE almanac_key_sequence SET last_key = 7", "has yet to give"),
    ("INSERT INTO s_keys SELECT 303, -1, 0, 0, business_key, hash FROM s_keys WHERE id = 7", "stored twice"),
    ("DELETE FROM h_latest WHERE version_key = 7", "version_key 7 is at odds"),
    ("UPDATE h_versions SET is_current = 0 WHERE version_key = 7", "wrong is_current"),
    ("UPDATE h_versions SET valid_to = '2020-01-01' WHERE version_key = 7", "does not end after it starts"),
    ("UPDATE h_versions SET id = 1, valid_from = NULL WHERE version_key = 7", "overlaps the next"),
]


@pytest.fixture
def tampered(connect, tmp_path):
    def reopen_after(damage):
        path = tmp_path / "stored.db"
        connect(path).executescript(SCHEMA)
        plain = sqlite3.connect(path)
        plain.executescript(damage)
        plain.close()
        return connect(path)

    return reopen_after


@pytest.mark.parametrize(("damage", "message"), NOTICED_IN_USE)
def test_a_damaged_store_refuses_a_load_and_can_be_dropped(tampered, tmp_path, damage, message):
    db = tampered(damage)
    before = (tmp_path / "stored.db").read_bytes()
    with pytest.raises(sqlite3.DatabaseError, match=message):
        db.execute(f"CREATE TABLE facts AS {MAKE_KEYS}")
    assert (tmp_path / "stored.db").read_bytes() == before
    db.execute("DROP TABLE s")


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 44), reason="SQLite checks virtual tables from 3.44 on")
@pytest.mark.parametrize(("damage", "message"), [("", "ok"), *NOTICED_IN_USE, *NOTICED_BY_THE_CHECK])
def test_integrity_check_names_the_damage(tampered, damage, message):
    assert message in str(tampered(damage).execute("PRAGMA integrity_check").fetchall())


@pytest.mark.parametrize("action", ["SELECT supernatural_key('s', 'inner')", "SELECT RAISE(IGNORE)"])
def test_a_trigger_on_a_store_cannot_make_it_lie(tampered, action):
    db = tampered(f"CREATE TRIGGER meddle BEFORE INSERT ON s_keys BEGIN {action}; END")
    with pytest.raises(sqlite3.DatabaseError, match="trigger|no more keys|unsafe use"):
        db.execute("SELECT supernatural_key('s', 'outer')")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("DROP TABLE h_versions", "h_versions is missing"),
        ("UPDATE h_meta SET value = 99", "load a newer almanac"),
        ("DELETE FROM h_versions WHERE version_key = 7", "latest version is missing"),
        ("DELETE FROM h_latest", "latest versions"),
        ("UPDATE h_versions SET valid_from = 'then' WHERE version_key = 7", "has the bound 'then'"),
        ("UPDATE h_versions SET id = 1, valid_from = NULL WHERE version_key = 7", "two latest versions"),
        ("ALTER TABLE h_versions RENAME city TO town", "no such column"),
    ],
)
def test_a_damaged_history_refuses_a_load_and_can_be_dropped(tampered, tmp_path, damage, message):
    db = tampered(damage)
    before = (tmp_path / "stored.db").read_bytes()
    with pytest.raises(sqlite3.DatabaseError, match=message):
        db.execute(LOAD)
    assert (tmp_path / "stored.db").read_bytes() == before
    db.execute("DROP TABLE h")
