"""temporal_join and asof_join against nested loops over sets of half days."""

import itertools
import random
import sqlite3
from collections import Counter
from typing import NamedTuple

import pytest
from half_days import ALWAYS, END, cells_of, random_interval, runs, start_of

BOUNDS = ["closed", "half_open"]


class Piece(NamedTuple):
    ids: tuple
    key: object
    cells: frozenset
    dates: frozenset  # a blank date is all of time

    def holds(self, cells):
        return self.dates <= cells


def random_input(rng, db, name, kind):
    """Creates a table, and returns its record and its rows."""
    bounds = rng.choice(BOUNDS)
    timed, dates = rng.random() < 0.75, rng.choice([[], [], [], ["d"], ["d"], ["d", "e"]])
    db.execute(f"CREATE TABLE {name}(id_{name}, k INTEGER, f, t, d, e)")
    if rng.random() < 0.6:
        db.execute(f"CREATE INDEX {name}_k ON {name}(k)")
    rows = []
    for number in range(rng.choice([0, 3, 8, 8, 14, 40 if name == "a" else 8])):
        key = rng.choice([1, 1, 1, 2, 2, 3, None, ""])
        since, until, cells = random_interval(rng, bounds)
        days = [None if rng.random() < 0.08 else rng.randrange(END) for _ in "de"]
        written = [None if day is None else start_of(rng, day) for day in days]
        db.execute(f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?, ?)", (number, key, since, until, *written))
        needed = frozenset().union(*(ALWAYS if day is None else {day} for day in days[: len(dates)]))
        if cells or not timed:
            rows.append(Piece((number,), key or None, cells if timed else ALWAYS, needed))
    record = f"table={name}" + (f", on=k, join={kind}" if kind else "")
    record += f", from=f, to=t, bounds={bounds}" if timed else ""
    record += f", key_date=({', '.join(dates)})" if dates else ""
    record += ", many=true" if timed else ""
    return f"input=({record})", rows


def joined(so_far, rows, kind, nulls_match, width):
    result, taken = [], {row.ids: set() for row in rows}
    absent = () if kind == "anti" else (None,)
    for left in so_far:
        meeting = [
            (row, left.cells & row.cells)
            for row in rows
            if row.key == left.key and (nulls_match or row.key) and left.cells & row.cells
        ]
        meeting = [(row, shared) for row, shared in meeting if row.holds(shared)]
        matches = [(row, shared) for row, shared in meeting if left.holds(shared)]
        for row, shared in matches:
            taken[row.ids] |= shared
            if kind != "anti":
                result.append(Piece(left.ids + row.ids, left.key, shared, left.dates | row.dates))
        gaps = [gap for gap in runs(left.cells.difference(*(shared for _, shared in meeting))) if left.holds(gap)]
        if kind != "inner":
            result += [
                Piece(left.ids + absent, left.key, gap, left.dates) for gap in gaps or ([] if matches else [left.cells])
            ]
    for row in rows if kind == "full" else []:
        gaps = [gap for gap in runs(row.cells - taken[row.ids]) if row.holds(gap)] if taken[row.ids] else [row.cells]
        result += [Piece((None,) * width + row.ids, row.key, gap, row.dates) for gap in gaps]
    return result


@pytest.mark.parametrize("seed", range(300))
def test_join(db, seed):
    rng = random.Random(seed)
    bounds, nulls_match = rng.choice(BOUNDS), rng.random() < 0.2
    record, expected = random_input(rng, db, "a", None)
    records, ids = [record], ["id_a"]
    for name in "bcd"[: rng.choice([0, 1, 1, 1, 2, 2, 3])]:
        kind = rng.choice(["inner", "left", "full", "anti"])
        record, rows = random_input(rng, db, name, kind)
        expected = joined(expected, rows, kind, nulls_match, len(ids))
        records.append(record)
        ids += [] if kind == "anti" else [f"id_{name}"]
    if len(records) == 1:
        expected = [piece for piece in expected if piece.holds(piece.cells)]
    db.execute(
        f"CREATE VIRTUAL TABLE j USING temporal_join(bounds={bounds}, nulls_match={nulls_match}, {', '.join(records)})"
    )

    def check(rest, keeps):
        found = db.execute(f"SELECT {', '.join(ids)}, nullif(k, ''), valid_from, valid_to FROM {rest}")
        assert Counter((*row[:-2], cells_of(*row[-2:], bounds)) for row in found) == Counter(
            (*piece.ids, piece.key, tuple(sorted(piece.cells))) for piece in expected for _ in range(keeps(piece))
        )

    check("j", lambda piece: True)
    check("j WHERE k = 2", lambda piece: piece.key == 2)
    check("j WHERE k < 2 OR k = 3", lambda piece: piece.key in (1, 3))
    check("j WHERE id_a IS NULL", lambda piece: piece.ids[0] is None)
    check(f"j WHERE {ids[-1]} = 1", lambda piece: piece.ids[-1] == 1)
    check("j WHERE valid_on = '1970-01-01'", lambda piece: bool(piece.cells & {12, 13}))
    check("(VALUES (1), (3), (1)) v CROSS JOIN j ON k = v.column1", lambda piece: [1, 3, 1].count(piece.key))
    check("(VALUES (1), (2)) CROSS JOIN j", lambda piece: 2)


@pytest.mark.parametrize("seed", range(60))
def test_a_key_date_in_two_versions_is_an_error(db, seed):
    rng = random.Random(seed)
    versions = [(rng.randrange(3), start := rng.randrange(12), start + rng.randint(1, 4)) for _ in range(5)]
    facts = [(rng.randrange(3), rng.randrange(12)) for _ in range(6)]
    db.executescript("CREATE TABLE version(k, f, t); CREATE TABLE fact(k, d)")
    db.executemany("INSERT INTO version VALUES (?, ?, ?)", versions)
    db.executemany("INSERT INTO fact VALUES (?, ?)", facts)
    first, second = rng.sample(["table=version, from=f, to=t", "table=fact, key_date=d"], 2)
    db.execute(f"""CREATE VIRTUAL TABLE j USING temporal_join(time_format=number, bounds=half_open,
        input=({first}), input=({second}, on=k))""")
    matches = [sum(k == key and f <= day < t for k, f, t in versions) for key, day in facts]
    if max(matches) > 1:
        with pytest.raises(sqlite3.OperationalError, match="check the bounds of version"):
            db.execute("SELECT count(*) FROM j").fetchall()
    else:
        assert db.execute("SELECT count(*) FROM j").fetchall() == [(sum(matches),)]


TYPES = ["", "INTEGER", "TEXT", "REAL", "TEXT COLLATE NOCASE", "COLLATE RTRIM", "expression"]
KEYS = [1, 1.0, "1", "01", " 1", "1.0", 2.5, "2.5", "a", "A", "a ", b"a"]


@pytest.mark.parametrize(("left", "right"), list(itertools.product(TYPES, TYPES)))
def test_keys_match_as_in_sql(db, left, right):
    for name, declared in ("a", left), ("b", right):
        is_view = declared == "expression"
        db.execute(f"CREATE TABLE {name}{'_rows' * is_view}(id_{name}, k {'' if is_view else declared})")
        db.executemany(f"INSERT INTO {name}{'_rows' * is_view} VALUES (?, ?)", enumerate(KEYS))
        if is_view:
            db.execute(f"CREATE VIEW {name} AS SELECT id_{name}, coalesce(k, 0) AS k FROM {name}_rows")
    db.executescript("""
        CREATE VIRTUAL TABLE by_name USING temporal_join(input=(table=a), input=(table=b, on=k));
        CREATE VIRTUAL TABLE written USING temporal_join(input=(table=a), input=(table=b, on=(k = a.k)));
        CREATE VIRTUAL TABLE looked USING conditional_lookup(input=a,
          field=(name=same, lookup=(table=b, column=id_b, on=(k = k), operator=count)),
          field=(name=other, lookup=(table=b, column=id_b, on=(k <> k), operator=count)));
        CREATE TABLE copy AS SELECT * FROM by_name;
    """)

    def rows(sql):
        return sorted(db.execute(sql))

    # Adding 0 keeps SQLite from building an automatic index, which some versions get wrong under RTRIM.
    assert rows("SELECT id_a, id_b FROM by_name") == rows("SELECT id_a, id_b FROM a, b WHERE (a.k = b.k) + 0")
    assert rows("SELECT id_a, id_b FROM written") == rows("SELECT id_a, id_b FROM a, b WHERE (b.k = a.k) + 0")
    assert rows("SELECT id_a, same, other FROM looked") == rows(
        "SELECT id_a, sum(b.k = a.k), sum(b.k <> a.k) FROM a, b GROUP BY 1"
    )
    for condition in "k = 1", "k = '1'", "k = 'a'", "k < '2'", "k >= 2":
        for query in "SELECT id_a, id_b FROM by_name", "SELECT id_a, same FROM looked":
            assert rows(f"{query} WHERE {condition}") == rows(f"{query} WHERE ({condition}) + 0")


@pytest.mark.parametrize("seed", range(100))
def test_asof_join(db, seed):
    rng = random.Random(seed)
    direction, inclusive = rng.choice(["backward", "forward", "nearest"]), rng.random() < 0.5
    tolerance, inner, ranked = rng.choice([None, 0, 1, 4]), rng.random() < 0.3, rng.random() < 0.5
    tables = {}
    for name in "ab":
        db.executescript(f"CREATE TABLE {name}(id, k, at, rank); CREATE INDEX {name}_k ON {name}(k, rank DESC)")
        tables[name] = [
            (number, rng.choice([1, 1, 2, None]), rng.choice([None, *range(END)]), rng.randrange(8, 11))
            for number in range(rng.choice([0, 5, 70]))
        ]
        db.executemany(
            f"INSERT INTO {name} VALUES (?, ?, ?, ?)",
            [(number, k, "" if at is None else start_of(rng, at), str(rank)) for number, k, at, rank in tables[name]],
        )
    options = f"direction={direction}, inclusive={inclusive}, join={'inner' if inner else 'left'}"
    options += ("" if tolerance is None else f", tolerance='{12 * tolerance} hours'") + (", order_by=rank" * ranked)
    db.execute(
        f"CREATE VIRTUAL TABLE j USING asof_join(input=(table=a, time=at), input=(table=b, time=at, on=k), {options})"
    )

    def nearest(key, time):
        signs = {"backward": [-1], "forward": [1], "nearest": [-1, 1]}[direction] + [0] * inclusive
        candidates = [
            (abs(at - time), at, -rank * ranked, -number)
            for number, k, at, rank in tables["b"]
            if None not in (key, time, at) and k == key and (at > time) - (at < time) in signs
        ]
        return -min(candidates)[3] if candidates and (tolerance is None or min(candidates)[0] <= tolerance) else None

    expected = [(number, key, nearest(key, time)) for number, key, time, _ in tables["a"]]
    expected = [row for row in expected if row[2] is not None or not inner]
    query = "SELECT a_id, k, b_id FROM j WHERE {} ORDER BY 1"
    assert db.execute(query.format("1")).fetchall() == expected
    assert db.execute(query.format("k = 1")).fetchall() == [row for row in expected if row[1] == 1]
    assert db.execute(query.format("b_id < 30")).fetchall() == [row for row in expected if row[2] in range(30)]


def test_many_partial_matches_of_a_full_join_leave_the_right_gaps(db):
    covered = [2 * n for n in random.Random(1).sample(range(5000), 4000)]
    db.executescript("CREATE TABLE a(f, t); CREATE TABLE b(id, f, t); INSERT INTO b VALUES (1, 0, 10000), (2, 50, 70)")
    db.executemany("INSERT INTO a VALUES (?1, ?1 + 2)", [(n,) for n in covered])
    db.execute("""CREATE VIRTUAL TABLE j USING temporal_join(bounds=half_open, time_format=number,
                  input=(table=a, from=f, to=t), input=(table=b, from=f, to=t, on=(), join=full))""")
    gaps = runs(set(range(10000)) - set(covered) - {n + 1 for n in covered})
    found = db.execute("SELECT valid_from, valid_to FROM j WHERE a_f IS NULL AND id = 1 ORDER BY 1").fetchall()
    assert found == [(min(gap), max(gap) + 1) for gap in gaps]
