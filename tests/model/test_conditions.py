"""A join's `where` and a lookup's `when` pick the rows that squash's `where` does, with and without indexes."""

import random

import pytest

NUMBERS = [None, "", 1, 2, 7, 7.5, "7", " 2 ", "1,000", "n/a"]
WORDS = [None, "", "a", "A", "b", "b "]
DAYS = ["2024-01-31", "2/5/2024", "2024-02-01T08:00", "2024-02-01 00:00:00", "2024-03-01"]
TERMS = [
    *(f"{column} {test}" for column in "ntu" for test in ("= 7", "< 7", ">= 2", "> 999", "<> 2", "IN (1, 1000)")),
    *(f"{column} {test}" for column in "wc" for test in ("= 'a'", "IN ('A', 'b')", "= 'b' COLLATE RTRIM", "IS ''")),
    *(
        "n / 2 = 3.5",
        "t BETWEEN 2 AND 7",
        "upper(w) = 'A'",
        "n IS NULL",
        "id IN (SELECT id + 1 FROM facts WHERE w = 'a')",
    ),
    *("day >= '2024-02-01'", "day < '2024-02-01 08:00'", "day = '2024-02-05'"),
]
READING = "date_order=mdy, decimal_mark='.'"
READERS = {
    "temporal_join(input=(table={input}, key_date=day, where={sql}), {reading})": "SELECT id FROM op",
    "asof_join(input=(table={input}, time=day, where={sql}), input=(table=one, time=at, on=()), {reading})": "SELECT id FROM op",
    "conditional_lookup(input={input}, field=(name=f, lookup=(table=one, column=at, on=(), when={sql})), {reading})": "SELECT id FROM op WHERE f NOTNULL",
}


def condition(rng, depth=2):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(TERMS)
    left, right = condition(rng, depth - 1), condition(rng, depth - 1)
    return rng.choice([f"({left} AND {right})", f"({left} OR {right})", f"({left} AND NOT {right})"])


@pytest.mark.parametrize("seed", range(6))
def test_the_rows_are_those_of_squash(db, seed):
    rng = random.Random(seed)
    db.executescript("""CREATE TABLE facts(id INTEGER PRIMARY KEY, n INTEGER, t TEXT, u, w TEXT, c COLLATE NOCASE, day);
        CREATE VIEW shown AS SELECT * FROM facts; CREATE TABLE one AS SELECT '2020-01-01' AS at""")
    for number in range(60):
        row = [number, *rng.choices(NUMBERS, k=3), *rng.choices(WORDS, k=2), rng.choice(DAYS)]
        db.execute("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    for column in "ntuwc" * (seed % 2):
        db.execute(f"CREATE INDEX by_{column} ON facts({column})")

    def ids(definition, question, sql):
        definition = definition.format(input=rng.choice(["facts", "shown"]), sql=f'"{sql}"', reading=READING)
        db.executescript(f"DROP TABLE IF EXISTS op; CREATE VIRTUAL TABLE op USING {definition}")
        return sorted(db.execute(question))

    sizes = set()
    for _ in range(25):
        sql = condition(rng)
        expected = ids("squash(input={input}, dimensions=id, where={sql}, {reading})", "SELECT id FROM op", sql)
        sizes.add(len(expected))
        for definition, question in READERS.items():
            assert ids(definition, question, sql) == expected, (definition, sql)
    assert len(sizes) > 5


def test_each_side_of_an_or_keeps_its_collation_under_an_index(db):
    db.executescript("""CREATE TABLE facts(id INTEGER PRIMARY KEY, c COLLATE NOCASE, day DEFAULT '2024-01-01');
        CREATE INDEX by_c ON facts(c); INSERT INTO facts(c) VALUES ('b'), ('b '), ('A'), ('B');
        CREATE VIRTUAL TABLE op USING temporal_join(
          input=(table=facts, key_date=day, where="c = 'b' COLLATE RTRIM OR c = 'a'"))""")
    assert db.execute("SELECT id FROM op ORDER BY id").fetchall() == [(1,), (2,), (3,)]


def test_a_time_column_compares_as_times_with_any_other(db):
    db.executescript("""CREATE TABLE stay(id, start, end, billed);
        INSERT INTO stay VALUES (1, '2/5/2024', '10/1/2024', '2024-03-01'), (2, '12/5/2023', '1/9/2024', '2024-03-01');
        CREATE VIRTUAL TABLE op USING temporal_join(date_order=mdy,
          input=(table=stay, as=s, from=start, to=end, bounds=closed, where='end > stay.billed AND s.id > 0'))""")
    assert db.execute("SELECT id FROM op").fetchall() == [(1,)]


def test_an_index_serves_a_joins_where(db):
    read = []
    db.create_function("seen", 1, lambda value: read.append(value) or value, deterministic=True)
    db.executescript("""CREATE TABLE facts(id INTEGER PRIMARY KEY, region TEXT, n INTEGER);
        CREATE INDEX by_region ON facts(region); CREATE INDEX by_n ON facts(n);
        CREATE VIEW shown AS SELECT seen(id) AS id, region, n FROM facts""")
    db.executemany("INSERT INTO facts VALUES (?, ?, ?)", [(n, "ab"[n == 5], n) for n in range(100)])
    for sql in ("region = 'b'", "n = 5", "n IN (5, 500) AND abs(n) > 0"):
        db.executescript(
            f'DROP TABLE IF EXISTS op; CREATE VIRTUAL TABLE op USING temporal_join(input=(table=shown, where="{sql}"))'
        )
        read.clear()
        assert db.execute("SELECT id FROM op").fetchall() == [(5,)]
        assert set(read) == {5}
