"""A small database of awkward values, with every operator defined on it."""

import random

KEYS = [
    "NULL",
    "''",
    "'a'",
    "'A'",
    "'a '",
    "'b'",
    "'é'",
    "'ā'",
    "'1'",
    "'01'",
    "'1.0'",
    "1",
    "1.0",
    "2",
    "2.5",
    "10",
    "x'61'",
]
DAYS = [f"'2024-{month:02}-{day:02}'" for month in (1, 2, 3) for day in (1, 15)]
# One column for each affinity and collation.
KEY_COLUMNS = {"n": "INTEGER", "t": "TEXT", "c": "TEXT COLLATE NOCASE", "r": "COLLATE RTRIM", "u": ""}
SPAN = "from=since, to=until, bounds=closed"

# {facts} and {terms} are inputs; {k} and {j} are two of the key columns.
OPERATORS = [
    "squash(input={facts}, dimensions=({k}, {j}), info=day, summary=x, count_column=lines)",
    "squash(input={facts}, dimensions={k}, summary=x, dimcounts={j})",
    "squash(input={facts}, dimensions={k}, summary=x, adjacent=true)",
    "squash(input={facts}, dimensions={k}, last_columns={j}, adjacent=true, autosort=true)",
    "squash(input={facts}, dimensions=({k}, {j}), summary=x, subtotals=cube)",
    "timeseries(input={facts}, input_period_column=day, dimensions={k}, summary=x, period_types=(MONTH, YTD))",
    "timeseries(input={facts}, input_period_column=day, dimensions=({k}, {j}), dimcounts=x, period_types=R2,"
    " start=2024-02, end=2024-03)",
    "timeseries(input={facts}, input_period_column=day, dimensions={k}, info={j}, summary=x, subtotals=rollup)",
    "timeseries(input={facts}, time=day, dimensions={k}, where='x > 2', end=last, period_types=(MONTH, PP),"
    " measures=(held='closing(x, {j})', fresh='count_new({j})', mean='sum(x) / count(*)'))",
    "timeseries(input=(table={facts}, as=a, time=day), input=(table={terms}, as=b, time=since, plan=true),"
    " dimensions={k}, measures=(sold='sum(a.x)', planned='count(b.*)'))",
    f"temporal_join(input=(table={{terms}}, as=a, {SPAN}), input=(table={{terms}}, as=b, {SPAN}, on={{k}}))",
    f"temporal_join(input=(table={{terms}}, as=a, {SPAN}), input=(table={{terms}}, as=b, {SPAN}, on={{k}}, join=full))",
    f"temporal_join(input=(table={{terms}}, as=a, {SPAN}), input=(table={{terms}}, as=b, {SPAN}, on=({{k}} = a.{{j}}),"
    " join=anti))",
    f"temporal_join(input=(table={{facts}}, as=a, key_date=day), input=(table={{terms}}, as=b, {SPAN},"
    " on=({k} = a.{j}), join=left, many=true))",
    "asof_join(input=(table={facts}, as=a, time=day), input=(table={terms}, as=b, time=since, on={k}))",
    f"temporal_merge(input={{terms}}, dimensions={{k}}, {SPAN})",
    f"temporal_check(input={{terms}}, dimensions={{k}}, {SPAN})",
    f"temporal_squash(input={{terms}}, dimensions=({{k}}, {{j}}), {SPAN}, summary=y, count_column=heads)",
    f"temporal_squash(input={{terms}}, dimensions={{k}}, {SPAN}, count_column=heads, unit=month, until='2024-04-30')",
    f"temporal_split(input={{terms}}, dimensions={{k}}, {SPAN}, unit=month, until='2024-04-30')",
    # With room for every row, since a filter on the time would otherwise show rows that a copy lacks.
    "downsample(input={facts}, dimensions={k}, time=day, value=x, points=100)",
    "conditional_lookup(input={facts}, field=(name=found, lookup=(table={terms}, column=y, on=({k} = {j}))))",
]

CHANGE_FACTS = "UPDATE facts SET x = 9 WHERE rowid % 9 = 0; INSERT INTO facts SELECT * FROM probes"

# Each is made as `op`, and then filled or changed.
STORES = [
    (
        "key_store()",
        "INSERT INTO op(business_key) SELECT DISTINCT json_array(t) FROM facts WHERE typeof(t) = 'text' AND t <> ''",
    ),
    (
        "derive_series(input={facts}, dimensions={k}, time_column=day, value_column=x, frequency=mm, value='sum(?)')",
        "SELECT derive_series('op')",
    ),
    (
        "history(input=(SELECT {k}, max(x) AS x FROM facts WHERE {k} IN (2, 10, 'b') GROUP BY 1), business_key={k}, type2=x)",
        "SELECT history_load('op', '2024-01-15'); UPDATE facts SET x = x + 1; SELECT history_load('op', '2024-02-15')",
    ),
    (
        "squash(input={facts}, dimensions=({k}, {j}), info=day, summary=x, median_columns=x, store=true)",
        f"{CHANGE_FACTS}; SELECT almanac_refresh(); DELETE FROM facts WHERE rowid = 2",
    ),
    (
        "timeseries(input={facts}, time=day, dimensions={k}, dimcounts={j}, period_types=(MONTH, YTD), store=true)",
        f"SELECT almanac_refresh(); {CHANGE_FACTS}",
    ),
]


def fill(db, rng: random.Random):
    """Makes the tables facts, terms and probes, and a view of each of the first two."""
    keys = ", ".join(f"{name} {declared}" for name, declared in KEY_COLUMNS.items())
    some = rng.sample(KEYS, rng.randint(4, len(KEYS)))

    def term():
        since, until = sorted(rng.choices(DAYS, k=2))
        return [since, rng.choice([until, until, "NULL"]), str(rng.randint(1, 4))]

    def fact():
        return [rng.choice(DAYS), str(rng.randint(1, 4))]

    for table, columns, rest, size in [
        ("facts", "day TEXT, x INTEGER", fact, 24),
        ("terms", "since TEXT, until TEXT, y INTEGER", term, 12),
        ("probes", "day TEXT, x INTEGER", fact, 5),
    ]:
        rows = [f"({', '.join(rng.choices(some, k=len(KEY_COLUMNS)) + rest())})" for _ in range(size)]
        db.executescript(f"CREATE TABLE {table}({keys}, {columns}); INSERT INTO {table} VALUES {', '.join(rows)}")
        for name in rng.sample(list(KEY_COLUMNS), rng.choice([0, 2, 5])):
            db.execute(f"CREATE INDEX {table}_{name} ON {table}({name}, {rng.choice(list(KEY_COLUMNS))} DESC)")
    db.executescript("CREATE VIEW all_facts AS SELECT * FROM facts; CREATE VIEW all_terms AS SELECT * FROM terms")


def define(db, rng: random.Random, definition: str, load: str = ""):
    """Makes the operator `op`, and returns its SQL."""
    k, j = rng.sample(list(KEY_COLUMNS), 2)
    prefix = rng.choice(["", "", "all_"])
    sql = "CREATE VIRTUAL TABLE op USING " + definition.format(k=k, j=j, facts=f"{prefix}facts", terms=f"{prefix}terms")
    db.executescript(f"{sql}; {load}")
    return sql
