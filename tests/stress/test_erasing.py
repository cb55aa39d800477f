"""Erasing overwrites what it frees, whatever PRAGMA secure_delete says, and leaves that pragma alone."""

import sqlite3

import pytest

# Long enough for overflow pages, which go to the free list whole.
SECRET = "<secret>" * 300
ERASE = {
    "derive_series": "SELECT derive_series_erase('side.d', ?)",
    "history": "SELECT history_erase('side.h', ?)",
    "key_store": "SELECT supernatural_key_erase('side.s', supernatural_key_lookup('side.s', ?))",
}
LOAD = {
    "derive_series": """CREATE TABLE side.steps(id, at, n, zone); CREATE INDEX side.by_id ON steps(id, at);
        INSERT INTO steps SELECT id, '2024-01-0' || column1 || ' 12:00', 1, 'UTC' FROM feed, (VALUES (1), (2), (3), (4), (5));
        CREATE VIRTUAL TABLE side.d USING derive_series(input=steps, dimensions=id, time_column=at, value_column=n,
            frequency=dd, value='counter_delta(?)', time_zone_column=zone, delete_input_data_after='30 hours');
        CREATE VIRTUAL TABLE side.e USING derive_series(input=d, dimensions=id, time_column=at, value_column=n,
            frequency=dd, value='sum(?)');
        SELECT derive_series();
        DELETE FROM steps""",
    "history": """CREATE VIRTUAL TABLE side.h USING history(input=feed, business_key=id, type2=city);
        SELECT history_load('side.h', '2024-01-01');
        UPDATE feed SET city = 'Oslo';
        SELECT history_load('side.h', '2024-02-01')""",
    "key_store": """CREATE VIRTUAL TABLE side.s USING key_store(algorithm=plain);
        SELECT supernatural_key_load('side.s', 'side.feed', 'id')""",
}


def loaded(connect, path, kind, secret, pragma):
    db = connect()
    db.execute("ATTACH ? AS side", [str(path)])
    db.executescript(f"""PRAGMA side.page_size = 512; PRAGMA secure_delete = {pragma};
        CREATE TABLE side.feed(id, city);
        INSERT INTO feed VALUES ('{secret}', 'Cork'), ('<kept>', 'Cork');
        {LOAD[kind]};
        DELETE FROM feed""")
    return db


def settings(db):
    return [db.execute(f"PRAGMA {schema}.secure_delete").fetchone()[0] for schema in ("main", "side")]


@pytest.mark.parametrize("kind", ERASE)
@pytest.mark.parametrize(("pragma", "setting"), [("OFF", 0), ("FAST", 2)])
def test_what_is_freed_is_overwritten(connect, tmp_path, kind, pragma, setting):
    db = loaded(connect, tmp_path / "side.db", kind, SECRET, "ON")
    db.execute(f"PRAGMA side.secure_delete = {pragma}")
    assert db.execute(ERASE[kind], [SECRET]).fetchone()[0] > 0
    content = (tmp_path / "side.db").read_bytes()
    assert (b"<secret>" in content, b"<kept>" in content) == (False, True)
    assert settings(db) == [1, setting]


@pytest.mark.parametrize("kind", ERASE)
def test_vacuum_clears_what_earlier_writes_and_analyze_left(connect, tmp_path, kind):
    db = loaded(connect, tmp_path / "side.db", kind, "<secret>", "OFF")
    db.execute("ANALYZE")
    db.execute(ERASE[kind], ["<secret>"]).fetchall()
    db.execute("VACUUM side")
    content = (tmp_path / "side.db").read_bytes()
    assert (b"<secret>" in content, b"<kept>" in content) == (False, True)


def test_a_stored_report_forgets_an_erased_key_at_its_refresh(connect, tmp_path):
    db = loaded(connect, tmp_path / "side.db", "history", "<secret>", "OFF")
    db.executescript("""
        CREATE VIRTUAL TABLE side.r USING timeseries(input=h, time=valid_from, dimensions=id, count_column=n, store=true);
        ANALYZE;
        SELECT history_erase('side.h', '<secret>');
        SELECT almanac_refresh();
        VACUUM side""")
    content = (tmp_path / "side.db").read_bytes()
    assert (b"<secret>" in content, b"<kept>" in content) == (False, True)


def test_an_interrupted_erase_leaves_the_pragma_as_it_was(connect, tmp_path):
    db = loaded(connect, tmp_path / "side.db", "history", "<secret>", "OFF")
    db.set_trace_callback(lambda sql: "DELETE" in sql and db.interrupt())
    with pytest.raises(sqlite3.OperationalError, match="interrupted"):
        db.execute(ERASE["history"], ["<secret>"]).fetchall()
    db.set_trace_callback(None)
    assert settings(db) == [0, 0]


def test_an_ignored_pragma_is_an_error(connect, tmp_path):
    db = loaded(connect, tmp_path / "side.db", "history", "<secret>", "OFF")
    db.set_authorizer(lambda _, name, *__: sqlite3.SQLITE_IGNORE if name == "secure_delete" else sqlite3.SQLITE_OK)
    with pytest.raises(sqlite3.OperationalError, match="PRAGMA secure_delete"):
        db.execute(ERASE["history"], ["<secret>"]).fetchall()
