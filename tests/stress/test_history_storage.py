"""What a history and a key store leave in the file, and what counts as one edit."""

import random
import sqlite3

import pytest


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_an_erased_key_leaves_none_of_its_bytes(connect, tmp_path, journal):
    """The tables take many pages, which are split and merged around the erased rows."""
    rng = random.Random(1)
    db = connect(tmp_path / "people.db")
    db.executescript(f"""
        PRAGMA page_size = 512; PRAGMA journal_mode = {journal}; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;
        CREATE TABLE feed(id, name, city, at);
        CREATE VIRTUAL TABLE h USING history(input=feed, business_key=id, type1=name, type2=city, updated_at=at, time_format=number);
        CREATE VIRTUAL TABLE s USING key_store(algorithm=plain)""")
    people = [f"<{n:03}>" for n in range(300)]
    for time in rng.sample(range(10, 16), 6):
        rows = [(it, f"{it}{rng.randrange(2)}", f"{it}{rng.randrange(2)}", time) for it in rng.sample(people, 280)]
        db.execute("BEGIN")
        db.executemany("INSERT INTO feed VALUES (?, ?, ?, ?)", rows)
        db.execute("SELECT history_load('h', 0), supernatural_key_load('s', 'feed', 'id')").fetchall()
        db.execute(f"REPLACE INTO h(id, city, valid_from, valid_to) SELECT id, id, {time}, 20 FROM feed LIMIT 30")
        db.executescript("DROP TABLE feed; CREATE TABLE feed(id, name, city, at)")
    erased = rng.sample(people, 100)
    for it in erased:
        db.execute(
            "SELECT history_erase('h', ?1), supernatural_key_erase('s', supernatural_key_lookup('s', ?1))", [it]
        ).fetchall()
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    content = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert {it for it in people if it.encode() in content} == set(people) - set(erased)


@pytest.mark.parametrize("options", ["deletes=close", "deletes=keep", "deleted=gone"])
def test_exports_that_repeat_themselves_take_a_row_each(db, options):
    gone = ", n % 10 = 0 AS gone" * ("gone" in options)
    db.executescript(f"""
        CREATE TABLE today(at); INSERT INTO today VALUES (0);
        CREATE TABLE numbers AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 50) SELECT n FROM c;
        CREATE VIRTUAL TABLE h USING history(input=(SELECT n, 'x' AS city, at {gone} FROM numbers, today), business_key=n,
          type2=city, updated_at=at, snapshots=true, time_format=number, {options})""")
    tables = ["versions", "log:events", "undo:versions", "undo:events"]
    sizes = []
    for day in [0, *random.Random(2).sample(range(1, 30), 29)]:
        db.executescript(f"UPDATE today SET at = {day}; SELECT history_load('h', 0)")
        sizes.append(sum(db.execute(f"SELECT count(*) FROM `h_{table}`").fetchone()[0] for table in tables))
    assert sizes == list(range(sizes[0], sizes[0] + 30))


@pytest.mark.parametrize("opening", ["", "BEGIN"])
def test_each_insert_is_one_edit_and_one_that_fails_is_none(db, opening):
    db.executescript(f"""
        CREATE TABLE feed(id, city);
        CREATE VIRTUAL TABLE h USING history(input=feed, business_key=id, type2=city);
        CREATE VIRTUAL TABLE s USING key_store();
        CREATE TABLE moves(id, city);
        CREATE TRIGGER note AFTER INSERT ON moves BEGIN REPLACE INTO h(id, city) VALUES (NEW.id, NEW.city); END;
        {opening}""")
    db.executemany("INSERT INTO h(id, city) VALUES (?, 'a')", [(1,), (2,)])
    db.execute("REPLACE INTO h(id, city) VALUES (1, 'b'), (2, 'b'), (2, 'c')")
    with pytest.raises(sqlite3.OperationalError, match="overlaps"):
        db.execute("INSERT INTO h(id, city) VALUES (8, 'd'), (1, 'd')")
    db.execute("REPLACE INTO h(id, city) SELECT supernatural_key('s', column1), 'e' FROM (VALUES (1), (2), (3))")
    db.execute("REPLACE INTO h(id, city) SELECT supernatural_key('s', column1), ? FROM (VALUES (4), (5))", ["f"])
    db.execute("INSERT INTO moves VALUES (1, 'g'), (2, 'g')")
    changed = [count for (count,) in db.execute("SELECT changed FROM almanac_loads")]
    assert changed == [1, 1, 2, 3, 2, 1, 1]  # a trigger runs its INSERT once a row
    for _ in range(4):
        db.execute("SELECT history_undo('h')").fetchall()
    assert db.execute("SELECT id, city FROM h").fetchall() == [(1, "b"), (2, "c")]


@pytest.mark.parametrize("order", ["n", "n DESC", "n * 37 % 101"])
@pytest.mark.parametrize(("verb", "rows"), [("REPLACE", "all"), ("REPLACE", "none"), ("INSERT", "none")])
def test_an_edit_takes_no_more_steps_for_those_before_it(connect, verb, rows, order):
    """The key has a row at each edit's time, or none at all. Its first edit comes before the count."""

    def steps_for(edits):
        db = connect()
        db.executescript(f"""
            CREATE TABLE feed AS WITH RECURSIVE c(n) AS (SELECT 4 UNION ALL SELECT n + 4 FROM c LIMIT {edits})
              SELECT 1 AS id, 'Ann' AS name, 'Cork' AS city, n FROM c;
            CREATE VIRTUAL TABLE h USING history(input=(SELECT * FROM feed WHERE {rows == "all"}),
              business_key=id, type1=name, type2=city, updated_at=n, time_format=number);
            SELECT history_load('h', 0);
            REPLACE INTO h(id, name, city, valid_from, valid_to) VALUES (1, 'Ann', 'Bonn', 0, 1)""")
        steps = []
        db.set_progress_handler(lambda: steps.append(1), 10)
        db.execute(
            f"{verb} INTO h(id, city, valid_from, valid_to) SELECT 1, 'Oslo', n, n + 2 FROM feed ORDER BY {order}"
        )
        db.set_progress_handler(None, 0)
        name = "Ann" if verb == "REPLACE" else None
        assert db.execute("SELECT name, count(*) FROM h WHERE city = 'Oslo' GROUP BY 1").fetchall() == [(name, edits)]
        return len(steps)

    assert steps_for(160) < 6 * steps_for(40)
