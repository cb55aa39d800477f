"""Runs almanac's read-only operators on Dask DataFrames and SQLite shard files, with the result of one database."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import dask.config
import dask.dataframe as dd
import pandas as pd
from dask.delayed import Delayed, delayed

from .definition import fold
from .extent import Extent
from .partition import Job
from .plan import NotPartitionable, Plan, make_plan
from .shuffle import chain, shuffle
from .tables import Shards, Table, table_of

__all__ = ["NotPartitionable", "Result", "Shards", "run"]


@dataclass(frozen=True)
class Result:
    """Both are lazy, and share their work when they are computed together."""

    rows: dd.DataFrame
    warnings: dd.DataFrame


def run(
    definition: str, tables: Mapping[str, dd.DataFrame | pd.DataFrame | Shards], *, npartitions: int | None = None
) -> Result:
    """Plans `definition`, such as "squash(input=sales, dimensions=region, summary=amount)", over the named tables.

    Where rows must be brought together they go into `npartitions` partitions, by default as many as the largest
    table has. A fault in the definition is raised here, before any row is read.
    """
    if npartitions is not None and npartitions < 1:
        raise ValueError("npartitions must be at least 1")
    sources = {fold(name): table_of(name, source) for name, source in tables.items()}
    plan = make_plan(definition, sources)
    copied = {name: table for name, table in sources.items() if not table.is_distributed}
    schema = {use.name: use.table.columns for use in plan.partitioned} | {
        name: it.columns for name, it in copied.items()
    }
    job = Job(plan.operator, plan.definition, schema)
    no_rows, no_warnings = rehearse(job, sources)

    inputs = partitions_of(plan, npartitions)
    extent = Extent(plan) if plan.operator == "timeseries" else None
    if extent:
        markers = delayed(extent.markers)(*map(delayed(extent.times_by_day), inputs[0]))
        inputs = [[delayed(chain)(partition, markers) for partition in inputs[0]]]
    whole = [table.partitions[0] for table in copied.values()]
    outcomes = [delayed(job.run)(*parts, *whole) for parts in zip(*inputs)]
    rows = [delayed(extent.without_markers)(outcome[0]) if extent else outcome[0] for outcome in outcomes]
    return Result(lazy_frame(rows, no_rows), lazy_frame([outcome[1] for outcome in outcomes], no_warnings))


def rehearse(job: Job, sources: Mapping[str, Table]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Runs the job on empty tables, which checks the definition and gives the result's columns."""
    try:
        return job.run(*([] for _ in job.schema))
    except sqlite3.OperationalError as error:
        for name, table in sources.items():
            if table.is_distributed and re.search(rf"no such table\W+(main\.)?{re.escape(name)}\b", fold(str(error))):
                advice = "pass it as a pandas DataFrame"
                raise NotPartitionable(f"{job.operator}: every partition needs all of {name}; {advice}") from error
        raise


def partitions_of(plan: Plan, count: int | None) -> list[Sequence[Delayed]]:
    count = count or max(len(use.table.partitions) for use in plan.partitioned)
    return [shuffle(use.table, use.key, count) if use.key else use.table.partitions for use in plan.partitioned]


def lazy_frame(partitions: list[Delayed], empty: pd.DataFrame) -> dd.DataFrame:
    with dask.config.set({"dataframe.convert-string": False}):  # It would turn numbers into text.
        frame: dd.DataFrame = dd.from_delayed(partitions, meta=empty)
    return frame
