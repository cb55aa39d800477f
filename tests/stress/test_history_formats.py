"""Histories and key stores of each stored format open whole, and can be corrected."""

import shutil
import sqlite3
from pathlib import Path

import pytest

PEN = "SELECT price, valid_from, valid_to FROM prices WHERE sku = 'pen' ORDER BY valid_from"
FORMATS = "SELECT p.value, m.value FROM prices_meta AS p JOIN members_meta AS m USING (name) WHERE name = 'format'"
FIRST_PEN = [(2, "2025-01-01", "2025-03-01"), (3, "2025-03-01", None)]


def kept_file(number, folder):
    return Path(shutil.copy(Path(__file__).with_name("formats") / f"history-{number}.db", folder))


def asking(db):
    return lambda sql: db.execute(sql).fetchall()


@pytest.mark.parametrize("mode", ["ro", "rw"])
def test_format_1_is_read_as_it_is(connect, tmp_path, mode):
    path = kept_file(1, tmp_path)
    before = path.read_bytes()
    ask = asking(connect(f"file:{path}?mode={mode}", uri=True))
    assert ask(PEN) == FIRST_PEN
    assert ask("SELECT * FROM almanac_loads") == []
    assert ask("SELECT merged_into, supernatural_key_survivor('members', key) FROM members WHERE key = 2") == [
        (None, 2)
    ]
    assert ask("PRAGMA integrity_check") == [("ok",)]
    assert path.read_bytes() == before


def test_what_format_1_can_hold_leaves_it_in_format_1(connect, tmp_path):
    ask = asking(connect(kept_file(1, tmp_path)))
    ask("DELETE FROM feed WHERE sku = 'pen'")
    assert ask("SELECT history_load('prices'), supernatural_key('members', 'di')") == [(0, 4)]
    with pytest.raises(sqlite3.OperationalError, match="no load to undo"):
        ask("SELECT history_undo('prices')")
    assert ask(FORMATS) == [(1, 1)]


def test_format_1_is_migrated_with_the_transaction_that_needs_it(connect, tmp_path):
    path = kept_file(1, tmp_path)
    ask, other = asking(connect(path)), asking(connect(path))
    ask("DELETE FROM feed")
    ask("INSERT INTO feed VALUES ('pen', 'Old', 5, '2025-01-15'), ('pen', 'Old', 3, '2025-03-15')")
    for end, formats in [("ROLLBACK", (1, 1)), ("COMMIT", (2, 2))]:
        assert other("SELECT supernatural_key_survivor('members', 2), supernatural_key('members', 'cy')") == [(2, 3)]
        ask("BEGIN")
        ask(
            "SELECT history_load('prices'), supernatural_key_merge('members', 2, 1), supernatural_key_erase('members', 3)"
        )
        ask(end)
        assert ask(FORMATS) == [formats]

    # Format 1 never recorded the row of 1 February. It did note that the label is newer than the late rows.
    assert other(PEN) == [(2, "2025-01-01", "2025-01-15"), (5, "2025-01-15", "2025-03-01"), (3, "2025-03-01", None)]
    assert other("SELECT DISTINCT label FROM prices WHERE sku = 'pen'") == [("Pen",)]
    assert other("SELECT supernatural_key_survivor('members', 2), supernatural_key('members', 'cy')") == [(1, 4)]
    assert other("SELECT history_undo('prices')") == [(1,)]
    assert ask(PEN) == FIRST_PEN


def test_the_migration_can_happen_inside_an_insert_of_many_rows(connect, tmp_path):
    ask = asking(connect(kept_file(1, tmp_path)))
    ask("""INSERT OR REPLACE INTO prices(sku, price, valid_from, valid_to)
           SELECT sku, 0, '2025-01-05', '2025-01-06' FROM prices WHERE is_current""")
    assert ask("SELECT load, changed FROM almanac_loads") == [(1, 2)]


def test_no_version_key_of_format_1_is_handed_out_again(connect, tmp_path):
    ask = asking(connect(kept_file(1, tmp_path)))
    assert ask("SELECT history_erase('prices', 'pen'), history_load('prices')") == [(2, 1)]
    assert ask("SELECT version_key FROM prices") == [(1,), (4,), (5,)]


def test_format_2(connect, tmp_path):
    ask = asking(connect(kept_file(2, tmp_path)))
    ask("DELETE FROM feed")
    ask("INSERT INTO feed VALUES ('pen', 5, '2025-01-15', 0), ('ink', 8, '2025-01-15', 0)")
    ask("SELECT history_load('prices'), history_load('stock')")
    assert ask(PEN) == [
        (2, "2025-01-01", "2025-01-15"),
        (5, "2025-01-15", "2025-02-01"),
        (2, "2025-02-01", "2025-03-01"),
        (7, "2025-03-01", "2025-03-10"),
        (2, "2025-03-10", "2025-04-01"),
    ]
    assert ask("SELECT price, valid_to FROM stock WHERE sku = 'ink'") == [(9, "2025-01-15"), (8, "2025-02-01")]
    assert ask("SELECT load FROM almanac_loads WHERE name = 'prices'") == [(1,), (2,), (4,)]
    assert ask("SELECT min(version_key) FROM prices WHERE version_key > 4") == [(6,)]
    assert ask("SELECT history_undo('prices'), history_undo('prices')") == [(4, 2)]
    assert ask(PEN) == [(2, "2025-01-01", "2025-04-01")]
    assert ask("SELECT key, business_key, merged_into FROM members") == [
        (1, '["ann"]', None),
        (2, '["bo"]', 1),
        (3, None, None),
    ]
    assert ask("SELECT supernatural_key('members', 'cy')") == [(4,)]
    assert ask("PRAGMA integrity_check") == [("ok",)]


def test_format_2_s_edits_with_no_end_give_way_at_the_next_load(connect, tmp_path):
    ask = asking(connect(kept_file("2-edited", tmp_path)))
    versions = "SELECT id, city, valid_to FROM dim ORDER BY id, valid_from"
    stored = [(1, "Cork", None), (2, "Cork", None)]
    assert ask(versions) == stored
    for _ in range(2):
        assert ask("SELECT history_load('dim', '2025-04-01')") == [(1,)]
        assert ask(versions) == [(1, "Cork", None), (2, "Cork", "2025-03-01"), (2, "Oslo", None)]
        assert ask("SELECT value FROM dim_meta WHERE name = 'format'") == [(3,)]
        ask("SELECT history_undo('dim')")
        assert ask(versions) == stored


def test_format_2_gains_its_indexes_with_a_write_and_format_3_with_a_deletion(connect, tmp_path):
    path = kept_file(2, tmp_path)
    then = "SELECT price, valid_to FROM prices WHERE known_after = 1 AND sku = 'pen'"
    state = """SELECT value, (SELECT count(*) FROM sqlite_schema WHERE name GLOB 'prices*:by key')
               FROM prices_meta WHERE name = 'format'"""
    before = asking(connect(f"file:{path}?mode=ro", uri=True))(then)
    ask = asking(connect(path))
    assert ask(state) == [(2, 0)]
    assert ask("SELECT history_erase('prices', 'nib')") == [(0,)]
    assert ask(state) == [(2, 2)]
    assert ask("SELECT history_delete('prices', '2025-01-05', '2025-01-06', 'pen')") == [(1,)]
    assert ask(state) == [(3, 2)]
    assert ask(then) == before == [(2, "2025-04-01")]
    assert ask("PRAGMA integrity_check") == [("ok",)]
