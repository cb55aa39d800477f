"""Lets every partition see the span of the whole input's times, on which defaults such as end=last depend.

Each partition gets one more group, with an empty row for every day on which the input has a time, and that group's
results are dropped. So the rules for first and last periods stay in the extension alone.
"""

import contextlib
import sqlite3
from collections.abc import Mapping

import pandas as pd

from .partition import connect
from .plan import NotPartitionable, Plan
from .tables import Row, Rows

MARK = b"\0the extent of the whole input\0"
SPELLING = ("date_order", "time_format")


class Extent:
    def __init__(self, plan: Plan) -> None:
        (use,) = plan.partitioned
        time = plan.options.get("input_period_column").name
        dimension = next((column for column in use.key if column != time), None)
        if dimension is None:
            raise NotPartitionable(
                "timeseries: dimensions has no column but the period's; add one, or use one database"
            )
        self.width = len(use.table.columns)
        self.time = use.table.names.index(time)
        self.dimension = use.table.names.index(dimension)
        self.dimension_in_result = use.key.index(dimension)
        self.spelling = ", ".join(f"{name}={value.source}" for name in SPELLING for value in plan.options.all(name))

    def period_of(self, db: sqlite3.Connection, time: object) -> object:
        """The day, or the month where that is all there is. The operator itself reports what cannot be read."""
        for unit in ("day", "month"):
            with contextlib.suppress(sqlite3.OperationalError):
                return db.execute("SELECT period_of(?, ?, ?)", (time, unit, self.spelling)).fetchone()[0]
        return None

    def times_by_day(self, rows: Rows) -> dict[object, object]:
        with contextlib.closing(connect()) as db:
            return {day: time for time in {row[self.time] for row in rows} if (day := self.period_of(db, time))}

    def marker(self, time: object) -> Row:
        return tuple({self.time: time, self.dimension: MARK}.get(column) for column in range(self.width))

    def markers(self, *found: Mapping[object, object]) -> Rows:
        return [self.marker(time) for time in {day: time for times in found for day, time in times.items()}.values()]

    def without_markers(self, result: pd.DataFrame) -> pd.DataFrame:
        kept = [value != MARK for value in result.iloc[:, self.dimension_in_result]]
        return result.loc[kept].reset_index(drop=True)
