"""Runs an operator on one partition, in a temporary database."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing

import pandas as pd

from .. import load
from .definition import quote
from .tables import Column, Rows


def connect() -> sqlite3.Connection:
    db = sqlite3.connect("")
    load(db)
    return db


def frame_of(cursor: sqlite3.Cursor) -> pd.DataFrame:
    """SQLite's types belong to values, not columns. Any narrower dtype would round large integers beside a NULL."""
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description], dtype=object)


class Job:
    """What every partition has in common."""

    def __init__(self, operator: str, definition: str, schema: Mapping[str, Sequence[Column]]) -> None:
        self.operator = operator
        self.definition = definition
        self.schema = schema

    def run(self, *contents: Rows) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The result and the warnings, given the rows of each table of the schema."""
        with closing(connect()) as db:
            for (name, columns), rows in zip(self.schema.items(), contents, strict=True):
                declared = (f"{quote(it.name)} {it.type and quote(it.type)} COLLATE {it.collation}" for it in columns)
                db.execute(f"CREATE TABLE {quote(name)}({', '.join(declared)})")
                db.executemany(f"INSERT INTO {quote(name)} VALUES ({', '.join('?' * len(columns))})", rows)
            db.execute(f"CREATE VIRTUAL TABLE temp.{self.operator} USING {self.definition}")
            result = frame_of(db.execute(f"SELECT * FROM temp.{self.operator}"))
            return result, frame_of(db.execute("SELECT * FROM almanac_warnings"))
