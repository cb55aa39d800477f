"""Runs an operator on one partition, in a temporary database."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .. import load
from .tables import Column, Rows, quote

DTYPES = {"integer": "Int64", "real": "Float64", "text": "string"}
# The columns of almanac_warnings. `value` is a cell of the input, of any type.
WARNING_TYPES = {"value": None, "occurrences": "integer"}


def connect() -> sqlite3.Connection:
    db = sqlite3.connect("")
    load(db)
    return db


def create_table(db: sqlite3.Connection, schema: str, name: str, columns: Sequence[Column]) -> None:
    declared = (f"{quote(it.name)} {it.type and quote(it.type)} COLLATE {it.collation}" for it in columns)
    db.execute(f"CREATE TABLE {schema}.{quote(name)}({', '.join(declared)})")


def create_models(db: sqlite3.Connection, models: Mapping[str, str]) -> None:
    for name, definition in models.items():
        db.execute(f"CREATE VIRTUAL TABLE temp.{quote(name)} USING {definition}")


def describe(db: sqlite3.Connection, definition: str) -> Mapping[str, Any]:
    description: Mapping[str, Any] = json.loads(db.execute("SELECT almanac_describe(?)", (definition,)).fetchone()[0])
    return description


def fits(value: object, sql_type: str) -> bool:
    if sql_type == "real":
        return isinstance(value, float) or (isinstance(value, int) and float(value) == value)
    return isinstance(value, int if sql_type == "integer" else str)


def series_of(values: Sequence[object], sql_type: str | None) -> pd.Series:
    """SQLite's types belong to values, not columns. Where one does not fit, the column stays `object`, and exact."""
    if sql_type in DTYPES and all(value is None or fits(value, sql_type) for value in values):
        return pd.Series(pd.array(list(values), dtype=DTYPES[sql_type]))
    return pd.Series(values, dtype=object)


def frame_of(cursor: sqlite3.Cursor, types: Sequence[str | None]) -> pd.DataFrame:
    names = [column[0] for column in cursor.description]
    columns = list(zip(*cursor)) or [()] * len(names)
    return pd.DataFrame({name: series_of(cells, kind) for name, cells, kind in zip(names, columns, types, strict=True)})


@dataclass(frozen=True)
class Job:
    """What every partition has in common."""

    operator: str
    definition: str
    options_end: int  # where more options may go, in bytes
    tables: Mapping[tuple[str, str], Sequence[Column]]  # by schema and name
    models: Mapping[str, str]  # definitions, by name
    withheld: Sequence[str]  # the tables of which no partition has all
    types: Sequence[str | None]  # of the result's columns

    def database(self, contents: Sequence[Rows]) -> sqlite3.Connection:
        db = connect()
        for schema in {schema for schema, _ in self.tables} - {"main"}:
            db.execute(f"ATTACH '' AS {schema}")
        for name in self.withheld:  # Else the bare name would find a part.
            db.execute(f"CREATE VIEW main.{quote(name)} AS SELECT * FROM {quote('all of ' + name)}")
        for ((schema, name), columns), rows in zip(self.tables.items(), contents, strict=True):
            create_table(db, schema, name, columns)
            db.executemany(f"INSERT INTO {schema}.{quote(name)} VALUES ({', '.join('?' * len(columns))})", rows)
        create_models(db, self.models)
        return db

    def shared_options(self, *contents: Rows) -> str:
        """What the other partitions must know of this one, such as its last day."""
        with closing(self.database(contents)) as db:
            return str(describe(db, self.definition)["shared_options"])

    def run(self, shared_options: Sequence[str], *contents: Rows) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The result and the warnings, given the rows of each of the tables."""
        text = self.definition.encode()
        definition = text[: self.options_end] + "".join(shared_options).encode() + text[self.options_end :]
        with closing(self.database(contents)) as db:
            db.execute(f"CREATE VIRTUAL TABLE temp.{self.operator} USING {definition.decode()}")
            result = frame_of(db.execute(f"SELECT * FROM temp.{self.operator}"), self.types)
            warnings = db.execute("SELECT * FROM almanac_warnings")
            return result, frame_of(warnings, [WARNING_TYPES.get(it[0], "text") for it in warnings.description])
