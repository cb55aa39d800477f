"""Operators over Dask give the rows of one database, on seeded random input."""

import datetime
import importlib
import os
import random
import re
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import dask
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest

from project import ROOT

SPAN = "from=since, to=until"
INTERVALS = f"input=terms, dimensions=k, {SPAN}, bounds=closed"
REPORT = "timeseries(input=sales, input_period_column=day, dimensions=(k, shop), summary=amount"
SALES = "input=(table=sales, key_date=day)"
DEFINITIONS = [
    "squash(input=sales, dimensions=k, other_columns=shop, summary=amount, median_columns=amount, count_column=n)",
    "SQUASH(/* any case */ INPUT=\"Sales\", Dimensions='shop, K', max_columns=amount, adjacent=yes, autosort=yes)",
    "squash(input=sales, dimensions=shop, first_columns=amount, last_columns=amount, order_by=day, dimcounts=k)",
    REPORT + ", period_types=(MONTH, YTD, R12))",
    REPORT + ", period_types=(ITD, R12), end=last, keep_blank_rows=true)",
    REPORT + ", period_types=(YTD, LYTD, R12), as_of=last, partial_windows=null, checks=strict)",
    REPORT + ", period_types=(PERIOD, R3), period_unit=week, as_of=2023-03-15, end=last)",
    "timeseries(input=sales, input_period_column=month, dimensions=shop, dimcounts=k, period_types=R3)",
    "timeseries(input=sales, time=month, dimensions=shop, summary=amount, period_types=YTD, as_of=last, start=last-2)",
    "timeseries(input=(table=sales, time=day), input=(table=prices, time=since, plan=true), dimensions=k, end=last,"
    " period_types=(YTD, R12), partial_windows=null, measures=(sold='sum(sales.amount)', ahead='sold / sum(prices.amount)'))",
    "timeseries(input=sales, time=day, dimensions=k, where='amount > :least', parameters=(least=7), end=last,"
    " period_types=ITD, measures=(fresh='count_new(shop)'), -- é\n)",
    "squash(input=sales, dimensions=shop, measures=(high='percentile(sales.amount, 90)', n='count(*) FILTER (WHERE k > 3)'))",
    "episodes(input=sales, dimensions=k, time=day, when='amount > 3', measures=(peak='max(amount)'))",
    "conditional_lookup(input=sales, field=(name=low, lookup=(table=prices, column=amount, on=(k = k), operator=min)),"
    " field=(name=high, lookup=(table=prices, column=amount, on=(k = k), operator=max)))",
    *(
        f"temporal_join(bounds=closed, input=(table=terms, {SPAN}), input=(table=prices, {SPAN}, on=k, join={join}))"
        for join in ("inner", "left", "full", "anti")
    ),
    f"temporal_join(bounds=closed, {SALES}, input=(table=terms, {SPAN}, many=true, on=k, nulls_match=true))",
    f"temporal_join(bounds=closed, {SALES}, input=(table=terms, as=t, {SPAN}, many=true, on=k, join=left), input=(table=prices, {SPAN}, many=true, on=(k = t.k)))",
    f"temporal_join(bounds=closed, input=(table=terms, {SPAN}), input=(table=terms, as=boss, {SPAN}, on=(k = terms.amount)))",
    f"temporal_join(bounds=closed, {SALES}, input=(table=terms, {SPAN}, many=true, on=k), input=(table=shops, on=shop, join=left))",
    "temporal_join(input=(table=sales), input=(table=shops, on=shop, join=full))",
    "temporal_join(input=(table=sales), input=(table=shops, on=()))",
    "asof_join(input=(table=sales, time=day), input=(table=prices, time=since, on=k), direction=nearest)",
    f"temporal_merge({INTERVALS})",
    f"temporal_check({INTERVALS})",
    f"temporal_squash({INTERVALS}, summary=amount)",
    f"temporal_squash({INTERVALS.replace('terms', 'ended')}, count_column=n, unit=month)",
    f"temporal_squash({INTERVALS}, count_column=n, unit=quarter, day=last, until=2024-12-31)",
    f"temporal_split({INTERVALS}, unit=month, until=2024-12-31)",
    "conditional_lookup(input=sales, field=(name=price, lookup=(table=prices, column=amount, on=(k = k, since <= day))),"
    " field=(name=town, lookup=(table=shops, column=town, on=(shop = shop), when='amount > 5')))",
]


@pytest.fixture(scope="module")
def almanac(installed_wheel):
    with dask.config.set(scheduler="synchronous"):
        yield importlib.import_module("sqlite_almanac.dask")


def random_frames(seed):
    """Each key has its own stretch of time, so no partition sees the whole input's first and last day by chance."""
    draw = random.Random(seed)

    def day(k, later=0):
        return str(datetime.date(2022, 1, 1) + datetime.timedelta((k or 0) * 30 + draw.randrange(120) + later))

    def keys(count):
        return [draw.choice([None, *range(20)]) for _ in range(count)]

    def intervals():
        rows = [(k, draw.randrange(20), day(k), draw.choice([None, *[day(k, 120)] * 9])) for k in keys(80)]
        return pd.DataFrame(rows, columns=["k", "amount", "since", "until"]).convert_dtypes()

    rows = [(k, f"shop {(k or 0) // 4}", day(k), draw.choice([None, *range(9)])) for k in keys(300)]
    sales = pd.DataFrame(rows, columns=["k", "shop", "day", "amount"]).convert_dtypes()
    shops = pd.DataFrame({"shop": ["shop 0", "shop 1", "shop 9"], "town": ["Ayr", "Ely", "Rye"]})
    spans = {"terms": intervals(), "prices": intervals(), "ended": intervals().dropna(subset="until")}
    return {"sales": sales.assign(month=sales.day.str[:7]), "shops": shops, **spans}


def spread(frames):
    return {name: it if name == "shops" else dd.from_pandas(it, npartitions=4) for name, it in frames.items()}


def typed(rows):
    """A column of any numbers is a float, so a whole number may come as one."""

    def plain(value):
        value = value.item() if isinstance(value, np.generic) else value
        return None if value is pd.NA else int(value) if isinstance(value, float) and value.is_integer() else value

    return Counter(repr(tuple(map(plain, row))) for row in rows)


def rows_of(frame):
    return typed(frame.compute().itertuples(index=False, name=None))


def in_one_database(db, definition, frames):
    for name, frame in frames.items():
        frame.to_sql(name, db, index=False)
    db.execute(f"CREATE VIRTUAL TABLE op USING {definition}")
    cursor = db.execute("SELECT * FROM op")
    rows = typed(cursor)
    assert rows
    return [column[0] for column in cursor.description], rows


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("definition", DEFINITIONS)
def test_frames_give_one_databases_rows(almanac, db, definition, seed):
    frames = random_frames(seed)
    result = almanac.run(definition, spread(frames), npartitions=[None, 7][seed])
    assert result.rows.npartitions > 1
    assert (list(result.rows.columns), rows_of(result.rows)) == in_one_database(db, definition, frames)


MODEL = f"""model(input=(table=sales, time=day), input=(table=terms, {SPAN}, bounds=closed),
  join=(table=shops, on=shop), dimensions=(k, town, even='k % 2 = 0'),
  measures=(sold='sum(sales.amount)', owed='sum(terms.amount)', of_key='sold / sold AT (ALL town)', share='sold / sold AT (ALL)'))"""


@pytest.mark.parametrize(
    "definition",
    [
        "squash(input=firm, dimensions=(town, k), measures=(sold, of_key))",
        "squash(input=firm, dimensions=k, measures=(sold, owed))",
        "timeseries(input=firm, dimensions=(even, k), measures=(sold, owed), period_types=(PP, YTD), start=last-20)",
    ],
)
def test_a_report_on_a_model_gives_one_databases_rows(almanac, connect, definition):
    frames, db = random_frames(0), connect()
    result = almanac.run(definition, {**spread(frames), "firm": MODEL}, npartitions=3)
    for name, frame in frames.items():
        frame.to_sql(name, db, index=False)
    db.execute(f"CREATE VIRTUAL TABLE firm USING {MODEL}")
    assert (list(result.rows.columns), rows_of(result.rows)) == in_one_database(db, definition, {})


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("squash(input=firm, dimensions=(town, even), measures=sold)", "no dimension is a column of the facts"),
        ("squash(input=firm, dimensions=k, measures=share)", "spans every dimension"),
        (MODEL, "pass it as a table"),
    ],
)
def test_a_model_that_cannot_be_cut_is_refused(almanac, definition, cause):
    with pytest.raises(almanac.NotPartitionable, match=cause):
        almanac.run(definition, {**spread(random_frames(0)), "firm": MODEL})


@pytest.mark.parametrize(
    "definition",
    [
        "squash(input=a, dimensions=k, other_columns=id, count_column=n)",
        "squash(input=b, dimensions=k, other_columns=id, count_column=n)",
        "temporal_join(input=(table=a), input=(table=b, on=k))",
    ],
)
@pytest.mark.parametrize("types", [("TEXT COLLATE NOCASE", "TEXT"), ("COLLATE RTRIM", ""), ("TEXT", "INTEGER")])
def test_shards_keep_affinity_collation_and_order(almanac, db, tmp_path, definition, types):
    draw = random.Random(1)
    keys = ["ab", "AB", "ab ", "7", " 7", "07", "7.0", 7, 7.0, 0, -0.0, "0", 0.5, ".5", "", None, b"ab", 2**62 + 1]
    schema = f"""CREATE TABLE a(id INTEGER PRIMARY KEY, k {types[0]}); CREATE INDEX a_k ON a(k);
                 CREATE TABLE b(id INTEGER PRIMARY KEY, k {types[1]}) WITHOUT ROWID; CREATE INDEX b_k ON b(k);"""
    paths = [tmp_path / f"shard #{number}?.db" for number in range(3)]
    db.executescript(schema)
    for number, path in enumerate(paths):
        with closing(sqlite3.connect(path)) as shard, shard:
            shard.executescript(schema)
            for table in "ab":
                rows = [(number * 100 + row, draw.choice(keys)) for row in range(40)]
                for target in (db, shard):
                    target.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)
    result = almanac.run(definition, {table: almanac.Shards(paths, table) for table in "ab"}, npartitions=11)
    assert rows_of(result.rows) == in_one_database(db, definition, {})[1]


def test_the_spellings_of_a_merged_label_meet_in_one_partition(almanac):
    spellings = ["Caf\u00e9 {}", "CAFE\u0301\u3000 {}", "\uff43af\u200b\u00e9\u00a0{} "]
    frame = pd.DataFrame({"shop": [spelling.format(n) for spelling in spellings for n in range(8)]})
    definition = "squash(input=t, dimensions=shop, count_column=n, merge_labels=true)"
    rows = almanac.run(definition, {"t": frame}, npartitions=4).rows.compute()
    assert sorted(zip(rows.shop, rows.n, strict=True)) == [(spellings[0].format(n), 3) for n in range(8)]


def test_shards_that_differ_are_refused(almanac, connect, tmp_path):
    for name, columns in (("one", "k, x"), ("two", "x, k")):
        connect(tmp_path / name).execute(f"CREATE TABLE t({columns})")
    result = almanac.run("squash(input=t, dimensions=k)", {"t": almanac.Shards(sorted(tmp_path.iterdir()), "t")})
    with pytest.raises(ValueError, match="two: t differs"):
        result.rows.compute()


def test_values_come_through_exactly_and_results_compose(almanac):
    frame = pd.DataFrame(
        {
            "at": pd.to_datetime(["2024-01-01 10:00", "2024-01-01 10:00", None]),
            "on": [datetime.date(2024, 1, 2)] * 3,
            "n": pd.array([2**60, 1, None], dtype="Int64"),
        }
    )
    first = almanac.run("squash(input=t, dimensions=(at, [on]), summary=n)", {"t": frame}, npartitions=2)
    assert rows_of(first.rows) == typed([("2024-01-01 10:00:00", "2024-01-02", 2**60 + 1), (None, "2024-01-02", None)])
    second = almanac.run("squash(input=t, dimensions=[on], summary=n)", {"t": first.rows})
    assert rows_of(second.rows) == typed([("2024-01-02", 2**60 + 1)])


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_columns_have_types_that_parquet_takes(almanac, tmp_path, definition):
    result = almanac.run(definition, spread(random_frames(0)), npartitions=2)
    result.rows.to_parquet(tmp_path, write_index=False)
    assert typed(pd.read_parquet(tmp_path).convert_dtypes().itertuples(index=False)) == rows_of(result.rows)


def test_types_follow_the_input_and_never_round(almanac):
    frame = pd.DataFrame({"k": [1, 2], "n": [3, 4], "typed": pd.array([str(2**60 + 1), "1"], dtype="string")})
    result = almanac.run("squash(input=t, dimensions=k, summary=(n, typed), average_columns=n)", {"t": frame})
    assert list(map(str, result.rows.dtypes)) == ["Int64", "Int64", "Float64", "Float64"]
    assert rows_of(result.rows) == typed([(1, 3, 2**60 + 1, 3.0), (2, 4, 1, 4.0)])


def test_warnings_are_gathered_and_errors_raised(almanac):
    frame = pd.DataFrame({"k": range(6), "day": ["2024-01-01"] * 4 + ["", "soon"], "x": ["1", "n/a", "-", *"234"]})
    definition = "timeseries(input=t, input_period_column=day, dimensions=k, summary=x, checks={})"
    warnings = almanac.run(definition.format("lenient"), {"t": frame}, npartitions=3).warnings.compute()
    totals = warnings[warnings.kind != "suppressed"].groupby("kind").occurrences.sum().to_dict()
    assert totals == {"non_numeric": 2, "blank_time": 1, "unreadable": 1}
    with pytest.raises(sqlite3.OperationalError, match="soon"):
        almanac.run(definition.format("normal"), {"t": frame}, npartitions=3).rows.compute()


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("squash(input=sales, dimensions=(), summary=amount)", "dimensions"),
        ("timeseries(input=sales, input_period_column=day, summary=amount)", "dimensions"),
        ("squash(input=sales, dimensions=k, subtotals=rollup)", "subtotals"),
        ("squash(input=sales, dimensions=k, adjacent=true)", "adjacent"),
        ("squash(input=sales, dimensions=(k, shop), merge_labels=true)", "first spelling"),
        ("squash(input=(SELECT * FROM sales LIMIT 5), dimensions=k)", "SELECT"),
        ("temporal_join(input=(table=sales), input=(table=terms, on=()))", "match terms"),
        ("temporal_join(input=(table=sales), input=(table=shops, on=(), join=full))", "match shops"),
        (
            "temporal_join(input=(table=sales), input=(table=terms, on=k), input=(table=prices, on=since))",
            "match prices",
        ),
        (
            "temporal_join(input=(table=sales), input=(table=terms, on=k), input=(table=prices, on=k, nulls_match=1))",
            "nulls_match",
        ),
        ("temporal_join(input=(table=sales, where='amount > (SELECT avg(amount) FROM sales)'))", "all of sales"),
        (
            "conditional_lookup(input=sales, field=(name=p, lookup=(table=prices, column=amount, on=(k < k))))",
            "match prices",
        ),
        ("squash(input=sales, dimensions=k, store=true)", "leave out store"),
        ("temporal_join(input=(table=shops), input=(table=(SELECT * FROM sales), on=shop))", "all of sales"),
        (REPORT + ", closing_columns=amount, snapshots=true)", "the times of all groups"),
        ("derive_series(input=sales)", "derive_series: it stores"),
    ],
)
def test_what_cannot_be_partitioned_is_refused_by_name(almanac, definition, cause):
    with pytest.raises(almanac.NotPartitionable, match=cause):
        almanac.run(definition, spread(random_frames(0)))


def test_a_faulty_definition_fails_at_once(almanac):
    with pytest.raises(sqlite3.OperationalError, match="did you mean summary"):
        almanac.run("squash(input=sales, dimensions=k, sumary=amount)", spread(random_frames(0)))


def test_a_killed_worker_changes_nothing(almanac, db, tmp_path):
    class KillOnce(distributed.WorkerPlugin):
        """The first worker to finish a partition dies, and all that it holds is lost."""

        def transition(self, key, start, finish, **details):
            if finish == "memory" and str(key).startswith("run-") and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)

    frames, definition = random_frames(5), REPORT + ", period_types=(YTD, R12), end=last)"
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    local |= {"worker_dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        cluster.get_client() as client,
    ):
        client.register_plugin(KillOnce())
        result = almanac.run(definition, spread(frames), npartitions=8)
        rows = client.compute(result.rows).result(timeout=120)
    assert (tmp_path / "killed").exists()
    assert typed(rows.itertuples(index=False, name=None)) == in_one_database(db, definition, frames)[1]


def test_the_manual_is_true(almanac, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```\s+```text\n(.*?)```", (ROOT / "docs/dask.md").read_text(), re.DOTALL)
    assert len(examples) == 2
    names = {}
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out.strip() == shown.strip()
