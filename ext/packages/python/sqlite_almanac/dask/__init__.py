"""Runs almanac's read-only operators on Dask DataFrames and SQLite shard files, with the result of one database."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import dask.config
import dask.dataframe as dd
import pandas as pd
from dask.delayed import Delayed, delayed

from .plan import NotPartitionable, Plan, make_plan
from .shuffle import shuffle
from .tables import Shards, Table, fold, table_of

__all__ = ["NotPartitionable", "Result", "Shards", "run"]


@dataclass(frozen=True)
class Result:
    """Both are lazy, and share their work when they are computed together."""

    rows: dd.DataFrame
    warnings: dd.DataFrame


def run(
    definition: str, tables: Mapping[str, dd.DataFrame | pd.DataFrame | Shards | str], *, npartitions: int | None = None
) -> Result:
    """Plans `definition`, such as "squash(input=sales, dimensions=region, summary=amount)", over the named tables.

    A string among them is the definition of a model, "model(...)", on the others.
    Where rows must be brought together they go into `npartitions` partitions, by default as many as the largest
    table has. A fault in the definition is raised here, before any row is read.
    """
    if npartitions is not None and npartitions < 1:
        raise ValueError("npartitions must be at least 1")
    models = {fold(name): source for name, source in tables.items() if isinstance(source, str)}
    sources = {fold(name): table_of(name, source) for name, source in tables.items() if fold(name) not in models}
    plan = make_plan(definition, sources, models)
    no_rows, no_warnings = rehearse(plan)

    whole = [sources[name].partitions[0] for name in plan.whole]
    contents = [(*parts, *whole) for parts in zip(*partitions_of(plan, sources, npartitions))]
    shared = delayed([delayed(plan.job.shared_options)(*rows) for rows in contents if plan.shares_options])
    outcomes = [delayed(plan.job.run)(shared, *rows) for rows in contents]
    return Result(
        lazy_frame([outcome[0] for outcome in outcomes], no_rows),
        lazy_frame([outcome[1] for outcome in outcomes], no_warnings),
    )


def rehearse(plan: Plan) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Runs the job on empty tables, which checks the definition and gives the result's columns."""
    try:
        return plan.job.run([], *([] for _ in plan.job.tables))
    except sqlite3.OperationalError as error:
        if needed := re.search(r"no such table: main\.(all of [^;]*)", str(error)):
            advice = "pass it as a pandas DataFrame"
            raise NotPartitionable(f"{plan.job.operator}: every partition needs {needed[1]}; {advice}") from error
        raise


def partitions_of(plan: Plan, sources: Mapping[str, Table], count: int | None) -> list[Sequence[Delayed]]:
    count = count or max(len(sources[part.table].partitions) for part in plan.parts)
    return [shuffle(sources[it.table], it.key, count) if it.key else sources[it.table].partitions for it in plan.parts]


def lazy_frame(partitions: list[Delayed], empty: pd.DataFrame) -> dd.DataFrame:
    with dask.config.set({"dataframe.convert-string": False}):  # It would turn numbers into text.
        frame: dd.DataFrame = dd.from_delayed(partitions, meta=empty, verify_meta=False)
    return frame
