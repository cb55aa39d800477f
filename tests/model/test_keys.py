"""Key stores against a dictionary, through bulk loads, imports, aliases, erasures, merges and changes of connection."""

import itertools
import json
import os
import random
import sqlite3

import pytest

ODD_FIELDS = [None, "", " ", " a", "A", "a", '"\\\n', "\U0001f600", b"", b"a", 0.1 + 0.2, 0.3, 1e300, float("-inf")]


class Model:
    def __init__(self, loose, first, increment):
        self.loose = loose
        self.keys = {}
        self.taken = set()
        self.merges = {}
        self.sequence = itertools.count(first, increment)

    def identity(self, fields):
        def plain(field):
            if isinstance(field, int) or (isinstance(field, float) and field.is_integer() and abs(field) < 2**63):
                return str(int(field))
            if not isinstance(field, str):
                return field
            return (field.strip().lower() if self.loose else field) if field.strip() else None

        return tuple(map(plain, fields))

    def tie(self, fields, key):
        self.keys[self.identity(fields)] = key
        self.taken.add(key)

    def find(self, fields):
        return self.keys.get(self.identity(fields))

    def erase(self, key):
        before = len(self.keys)
        self.keys = {identity: own for identity, own in self.keys.items() if own != key}
        return before - len(self.keys)

    def chain(self, key):
        return [key, *self.chain(self.merges[key])] if key in self.merges else [key]

    def make(self, fields):
        if self.find(fields) is None and self.identity(fields) != (None, None):
            self.tie(fields, next(key for key in self.sequence if key not in self.taken))
        return self.find(fields)


def random_fields(rng):
    return rng.choice(ODD_FIELDS), rng.choice([int, str, float, lambda _: rng.choice(ODD_FIELDS)])(rng.randrange(400))


def listed_fields(text):
    return [bytes.fromhex(it["hex"]) if isinstance(it, dict) else it for it in json.loads(text)]


def merge_at_random(db, other, model, rng):
    few = sorted(model.taken)[:6]
    key, into = rng.choice(few), rng.choice(few)
    merge = ("SELECT supernatural_key_merge('s', ?, ?)", (key, into))
    if key in model.chain(into)[1:]:
        with pytest.raises(sqlite3.OperationalError, match="cycle"):
            db.execute(*merge)
    else:
        db.execute(*merge)
        model.merges = {own: link for own, link in (model.merges | {key: into}).items() if own != link}
    for key in few:
        assert other.execute("SELECT supernatural_key_survivor('s', ?)", (key,)).fetchall() == [(model.chain(key)[-1],)]


@pytest.mark.parametrize(
    ("seed", "algorithm"), list(enumerate(["xxh128", "xxh64", "sha256", "plain", "dbt", "automate_dv"]))
)
def test_against_a_dictionary(connect, tmp_path, seed, algorithm):
    rng = random.Random(seed)
    loose, increment = seed % 2, rng.choice([1, 3, -2])
    model = Model(loose, 10, increment)

    def reopened():
        db = connect(tmp_path / "keys.db")
        db.executescript("PRAGMA synchronous = OFF; CREATE TEMP TABLE staging(a, b)")
        return db

    connect(tmp_path / "keys.db").executescript(f"""
        PRAGMA encoding = '{"UTF-16le" if seed % 3 == 2 else "UTF-8"}';
        CREATE VIRTUAL TABLE s USING key_store(
          first=10, increment={increment}, algorithm={algorithm}, trim={loose}, ignore_case={loose})""")
    db, other = reopened(), reopened()
    for step in range(220):
        fields = random_fields(rng)
        match rng.choice(
            ["make", "make", "find", "bulk", "import", "alias", "reopen", "swap", "load", "erase", "merge"]
        ):
            case "make":
                assert db.execute("SELECT supernatural_key('s', ?, ?)", fields).fetchall() == [(model.make(fields),)]
            case "reopen":
                db = reopened()
            case "swap":
                db, other = other, db
            case "erase" if model.keys:
                fields, key = rng.choice(list(model.keys.items()))
                look_up = ("SELECT supernatural_key_lookup('s', ?, ?)", fields)
                assert other.execute(*look_up).fetchall() == [(key,)]
                assert db.execute("SELECT supernatural_key_erase('s', ?)", (key,)).fetchall() == [(model.erase(key),)]
                assert db.execute(*look_up).fetchall() == other.execute(*look_up).fetchall() == [(None,)]
            case "merge" if model.taken:
                merge_at_random(db, other, model, rng)
            case "import":
                key, fields = 10 + increment * (len(model.taken) + rng.randrange(-3, 9)), ["old", step]
                insert = ("INSERT INTO s(key, business_key) VALUES (?, ?)", (key, json.dumps(fields)))
                if key in model.taken:
                    with pytest.raises(sqlite3.OperationalError, match="belongs to another business key|was erased"):
                        db.execute(*insert)
                else:
                    db.execute(*insert)
                    model.tie(fields, key)
            case "alias" if model.keys:
                key, fields = rng.choice(list(model.keys.values())), ("alias", step)
                assert db.execute("SELECT supernatural_key_alias('s', ?, ?, ?)", (key, *fields)).fetchall() == [(key,)]
                model.tie(fields, key)
            case action:
                batch = [random_fields(rng) for _ in range(rng.choice([3, 400]))]
                db.executescript("DELETE FROM staging; DROP TABLE IF EXISTS temp.result")
                db.executemany("INSERT INTO staging VALUES (?, ?)", batch)
                if action == "load":
                    before = len(model.keys)
                    for fields in batch:
                        model.make(fields)
                    made = db.execute("SELECT supernatural_key_load('s', 'staging', 'a', 'b')").fetchall()
                    assert made == [(len(model.keys) - before,)]
                function, act = ("key", model.make) if action == "bulk" else ("key_lookup", model.find)
                db.execute(f"CREATE TEMP TABLE result AS SELECT supernatural_{function}('s', a, b) FROM staging")
                assert db.execute("SELECT * FROM result").fetchall() == [(act(it),) for it in batch]

    listing = db.execute("SELECT key, business_key FROM s").fetchall()
    erased = model.taken - set(model.keys.values())
    assert len(listing) - len(erased) == len(model.keys) > 500
    assert {model.identity(listed_fields(text)): key for key, text in listing if text} == model.keys
    assert {key for key, text in listing if text is None} == erased != set()
    assert dict(db.execute("SELECT key, merged_into FROM s WHERE merged_into IS NOT NULL")) == model.merges
    for key in rng.sample(sorted(model.taken), 20):
        assert sorted(db.execute("SELECT key, business_key FROM s WHERE key = ?", (key,))) == sorted(
            row for row in listing if row[0] == key
        )
    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("key_type", ["auto_increment", "database_unique", "guid"])
def test_a_whole_input_gets_the_keys_that_its_rows_get_one_by_one(connect, key_type):
    rng = random.Random(key_type)
    rows = [(rng.randrange(3000),) for _ in range(5000)]
    results = []
    for make in ("supernatural_key('s', n) FROM staging", "supernatural_key_load('s', 'staging', 'n')"):
        db = connect()
        db.executescript(f"""
            CREATE TABLE staging(n);
            CREATE VIRTUAL TABLE s USING key_store(key_type={key_type});
            CREATE VIRTUAL TABLE next USING key_store(key_type=database_unique);
            BEGIN""")
        db.executemany("INSERT INTO staging VALUES (?)", rows)
        db.execute(f"SELECT {make}").fetchall()
        db.execute("COMMIT")
        db.execute("SELECT supernatural_key('s', 'one more')").fetchall()
        key = "length(key)" if key_type == "guid" else "key"
        results.append(db.execute(f"SELECT {key}, business_key, hash, supernatural_key('next', 1) FROM s").fetchall())
        assert db.execute("SELECT count(DISTINCT key) FROM s").fetchall() == [(len(set(rows)) + 1,)]
    assert results[0] == results[1]


def test_text_that_utf16_cannot_hold_never_gets_two_keys(db):
    db.executescript("PRAGMA encoding = 'UTF-16le'; CREATE VIRTUAL TABLE s USING key_store()")
    with pytest.raises(sqlite3.OperationalError, match="not valid Unicode"):
        db.execute("SELECT supernatural_key('s', CAST(x'6100ffff' AS TEXT))")


def test_known_keys_need_no_write_access(connect, tmp_path):
    path = tmp_path / "keys.db"
    connect(path).executescript("CREATE VIRTUAL TABLE s USING key_store(); SELECT supernatural_key('s', 'a'); VACUUM")
    db = connect(f"file:{path}?mode=ro", uri=True)
    assert db.execute("SELECT supernatural_key('s', 'a'), supernatural_key_lookup('s', 'b')").fetchall() == [(1, None)]
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        db.execute("SELECT supernatural_key('s', 'b')")


@pytest.mark.skipif(os.environ.get("ALMANAC_STRESS") != "long", reason="writes 700 MB; set ALMANAC_STRESS=long")
def test_a_store_that_outgrows_its_cache(connect, tmp_path):
    db = connect(tmp_path / "keys.db")
    db.executescript("PRAGMA synchronous = OFF; CREATE VIRTUAL TABLE s USING key_store(); BEGIN")

    def keys(function, numbers):
        sql = f"SELECT {function}('s', value, hex(zeroblob(100000))) FROM json_each(?)"
        return [key for (key,) in db.execute(sql, (str(list(numbers)),))]

    assert keys("supernatural_key", range(1, 1001)) == list(range(1, 1001))
    db.execute("SAVEPOINT more")
    assert keys("supernatural_key", range(1, 2001)) == list(range(1, 2001))
    db.execute("ROLLBACK TO more")
    assert keys("supernatural_key_lookup", [1000, 1001, 2000]) == [1000, None, None]
    assert keys("supernatural_key", range(2000, 0, -1)) == [*range(1001, 2001), *range(1000, 0, -1)]
    db.execute("COMMIT")
    assert keys("supernatural_key_lookup", range(1, 2001)) == [*range(1, 1001), *range(2000, 1000, -1)]
    more = f"(SELECT value, hex(zeroblob(100000)) AS filler FROM json_each('{list(range(1500, 3501))}'))"
    assert db.execute("SELECT supernatural_key_load('s', ?, 'value', 'filler')", [more]).fetchall() == [(1500,)]
    assert keys("supernatural_key_lookup", range(1500, 3501)) == [*range(1501, 1000, -1), *range(2001, 3501)]
    (tmp_path / "keys.db").unlink()
