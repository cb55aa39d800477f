"""What one key of a history or a key store costs, counted in SQLite's steps."""

import random

import pytest


def steps(db, sql, expected):
    count = []
    db.set_progress_handler(lambda: count.append(1), 10)
    found = db.execute(sql).fetchall()
    db.set_progress_handler(None, 0)
    assert found == expected
    return len(count)


def history(db, loads, key_type="INTEGER", options="updated_at=at"):
    """Ten keys, which change in every load."""
    db.executescript(f"""
        CREATE TABLE feed(id {key_type}, city, at);
        INSERT INTO feed WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 10) SELECT n, 0, 0 FROM c;
        CREATE VIRTUAL TABLE h USING history(input=feed, business_key=id, type2=city, time_format=number, {options})""")
    for _ in range(loads):
        db.executescript("UPDATE feed SET city = city + 1, at = at + 10; SELECT history_load('h', max(at)) FROM feed")
    return db


def numbers(count):
    return f"(WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT {count}) SELECT n FROM c)"


def store(db, keys):
    db.execute("CREATE VIRTUAL TABLE s USING key_store()")
    db.execute(f"CREATE TABLE facts AS SELECT n, supernatural_key('s', 'k', n) AS key FROM {numbers(keys)}")
    return db


@pytest.mark.parametrize("key_type", ["INTEGER", ""])
def test_erasing_an_unknown_key_does_not_grow_with_the_loads(connect, key_type):
    few, many = (steps(history(connect(), n, key_type), "SELECT history_erase('h', 99)", [(0,)]) for n in (4, 40))
    assert many <= few + 2


@pytest.mark.parametrize("options", ["updated_at=at", "type0=at"])
@pytest.mark.parametrize(
    "edit",
    [
        "REPLACE INTO h(id, city, valid_from, valid_to) SELECT id, -1, 12, 15 FROM feed",
        "REPLACE INTO h(id, city, valid_from, valid_to) SELECT id, -1, at + 2, at + 5 FROM feed",
        "REPLACE INTO h(id, city, valid_from) SELECT id, -1, at + 2 FROM feed",
        "SELECT history_delete('h', 12, 15, id) FROM feed",
    ],
)
def test_a_load_after_edits_does_not_grow_with_the_versions(connect, edit, options):
    def cost(loads):
        db = history(connect(), loads, options=options)
        db.executescript(f"{edit}; UPDATE feed SET city = city + 1, at = at + 10")
        return steps(db, "SELECT history_load('h', max(at)) FROM feed", [(10,)])

    assert cost(30) < 1.1 * cost(6)


def test_appending_partial_rows_does_not_grow_with_the_versions(connect):
    def cost(loads):
        db = history(connect(), loads, options="updated_at=at, partial_rows=true")
        db.execute("UPDATE feed SET city = NULL, at = at + 10")
        return steps(db, "SELECT history_load('h', 0)", [(0,)])

    assert cost(30) < 1.1 * cost(6)


@pytest.mark.parametrize("key_type", ["INTEGER", "TEXT", ""])
@pytest.mark.parametrize("condition", ["id = 7", "id IN (7, -1)", "id = 7 AND valid_on = '2024-01-01'"])
def test_one_key_under_known_after_does_not_grow_with_the_others(connect, key_type, condition):
    def cost(keys):
        db = connect()
        db.executescript(f"""
            CREATE TABLE feed(id {key_type}, city); INSERT INTO feed SELECT n, 'Cork' FROM {numbers(keys)};
            CREATE VIRTUAL TABLE h USING history(input=feed, business_key=id, type2=city);
            SELECT history_load('h', '2024-01-01 09:00');
            UPDATE feed SET city = 'Oslo'; SELECT history_load('h', '2024-02-01')""")
        # A number may equal any text that spells it, so a text key is sought as text.
        sought = condition.replace("7", "'7'").replace("-1", "'x'") if key_type == "TEXT" else condition
        return steps(db, f"SELECT city, valid_to FROM h WHERE known_after = 1 AND {sought}", [("Cork", None)])

    assert cost(400) <= cost(40) + 2


@pytest.mark.parametrize(
    ("condition", "keys"),
    [
        ("""business_key = '["k",7]'""", [7]),
        ("""business_key IN ('["k",7]', '["k", 8]', '["k"]', '["k",-1]', 'no JSON', 5)""", [7]),
        ("""business_key = '["k","7"]'""", []),
        ("business_key IN (SELECT json_array('k', n) FROM facts WHERE rowid = 9)", [9]),
        ("merged_into = 1", [2, 3]),
        ("merged_into IN ('1', 4, NULL)", [2, 3, 5]),
    ],
)
def test_a_filter_on_a_store_does_not_grow_with_it(connect, condition, keys):
    def cost(size):
        db = store(connect(), size)
        db.execute(
            "SELECT supernatural_key_merge('s', column1, column2) FROM (VALUES (2, 1), (3, 1), (5, 4))"
        ).fetchall()
        return steps(db, f"SELECT key FROM s WHERE {condition}", [(key,) for key in keys])

    assert cost(3000) <= cost(300) + 2


def test_filters_that_no_index_serves_still_hold(db):
    store(db, 5).execute("SELECT supernatural_key_erase('s', 2), supernatural_key_merge('s', 4, 3)").fetchall()
    for condition, keys in [
        ("business_key IS NULL", [2]),
        ("""business_key = '["K",1]' COLLATE NOCASE""", [1]),
        ("""business_key > '["k",4]'""", [5]),
        ("merged_into IS NULL", [1, 2, 3, 5]),
    ]:
        assert db.execute(f"SELECT key FROM s WHERE {condition}").fetchall() == [(key,) for key in keys]
    joined = "SELECT sum(s.key) FROM facts CROSS JOIN s ON s.business_key = json_array('k', n)"
    assert db.execute(joined).fetchall() == [(13,)]


@pytest.mark.parametrize("order", ["n", "n DESC", "n % 2, n DESC"])
def test_a_chain_of_merges_is_linear(connect, order):
    def cost(size):
        db = store(connect(), size)
        chain = f"(SELECT n FROM facts WHERE n < {size} ORDER BY {order} LIMIT -1)"
        merged = steps(db, f"SELECT count(supernatural_key_merge('s', n, n + 1)) FROM {chain}", [(size - 1,)])
        return merged + steps(db, "SELECT DISTINCT supernatural_key_survivor('s', key) FROM facts", [(size,)])

    assert cost(400) < 5 * cost(100)


def test_a_survivor_costs_about_a_lookup(db):
    store(db, 1000).execute("SELECT supernatural_key_merge('s', n, n - 1) FROM facts WHERE n % 10 = 0").fetchall()
    lookups, survivors = (
        steps(db, f"SELECT count({call}) FROM facts, {numbers(5).replace(' n FROM', ' n AS m FROM')}", [(5000,)])
        for call in ("supernatural_key_lookup('s', 'k', n)", "supernatural_key_survivor('s', key)")
    )
    assert survivors < 1.5 * lookups


@pytest.mark.parametrize("seed", range(3))
def test_survivors_follow_merges_rollbacks_and_other_connections(connect, tmp_path, seed):
    rng = random.Random(seed)
    db, other = store(connect(tmp_path / "keys.db"), 12), connect(tmp_path / "keys.db")
    links, saved = {}, []

    def chain(key):
        return [key, *chain(links[key])] if key in links else [key]

    for each in (db, other):
        each.execute("PRAGMA synchronous = OFF")
    for _ in range(150):
        key, into, choice = rng.randint(1, 12), rng.randint(1, 12), rng.random()
        merge = ("SELECT supernatural_key_merge('s', ?, ?)", [key, into])
        if choice < 0.1:
            db.execute("SAVEPOINT point")
            saved.append(dict(links))
        elif choice < 0.3 and saved:
            before, undone = saved.pop(), rng.random() < 0.5
            db.execute("ROLLBACK TO point" if undone else "")
            db.execute("RELEASE point")
            links = before if undone else links
        elif key in chain(into)[1:]:
            with pytest.raises(Exception, match="would be a cycle"):
                db.execute(*merge)
        else:
            (db if saved else rng.choice([db, other])).execute(*merge).fetchall()
            links = {k: it for k, it in (links | {key: into}).items() if k != it}
        asked = rng.sample(range(1, 14), 4)
        found = db.execute(f"SELECT supernatural_key_survivor('s', value) FROM json_each('{asked}')").fetchall()
        assert found == [(chain(it)[-1] if it <= 12 else None,) for it in asked]


def test_the_caches_give_way_to_the_memory_limit(connect, tmp_path):
    keys = 20_000
    store(connect(tmp_path / "keys.db"), keys)
    db = connect(tmp_path / "keys.db")
    db.execute("SELECT almanac_config('memory_limit', 1 << 20)")
    right = "supernatural_key_lookup('s', 'k', n) = key AND supernatural_key_survivor('s', key) = key"
    assert db.execute(f"SELECT sum({right}) FROM facts").fetchall() == [(keys,)]


@pytest.mark.parametrize("sizes", [[1000], [1000, 300], [200, 200], [300, 0]])
def test_a_commit_leaves_changes_as_it_was(db, sizes):
    db.executescript("CREATE VIRTUAL TABLE s USING key_store(); CREATE TABLE facts(key); BEGIN")
    for batch, size in enumerate(sizes):
        db.execute(f"INSERT INTO facts SELECT supernatural_key('s', {batch}, n) FROM {numbers(size)}")
    db.execute("COMMIT")
    assert db.execute("SELECT changes(), last_insert_rowid()").fetchall() == [(sizes[-1], sum(sizes))]
    assert db.execute("SELECT count(*) FROM s_index").fetchall() == [(sum(sizes),)]
