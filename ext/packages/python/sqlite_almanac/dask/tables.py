"""DataFrames and shard files as partitions of SQLite rows."""

import datetime
import decimal
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import pandas as pd
from dask.delayed import Delayed, delayed

from .. import load

Row = tuple[Any, ...]
Rows = list[Row]


def fold(name: str) -> str:
    """SQL names ignore letter case in ASCII only."""
    return name.encode().lower().decode()


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    collation: str = "BINARY"


@dataclass(frozen=True)
class Table:
    """Its rows are those of the partitions, in their order."""

    columns: Sequence[Column]
    partitions: Sequence[Delayed]
    is_distributed: bool

    @property
    def names(self) -> list[str]:
        return [fold(column.name) for column in self.columns]


class Shards:
    """One table or view that is spread over several SQLite files, which every worker can read at these paths."""

    def __init__(self, paths: Iterable[str | os.PathLike[str]], table: str) -> None:
        self.paths = [Path(path).absolute() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        self.table = table
        if not self.paths:
            raise ValueError(f"Shards of {table}: the list of files is empty")


def open_shard(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise FileNotFoundError(f"there is no shard {path}; every worker must see the files at the same paths")
    db = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
    load(db)
    return db


def columns_of_shard(db: sqlite3.Connection, table: str) -> list[Column]:
    """SQLite does not report collations, so each column is asked how it compares."""
    strict = db.execute("SELECT max(strict) FROM pragma_table_list(?)", (table,)).fetchone()[0]
    columns = []
    for name, declared in db.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden <> 1", (table,)):
        probe = f"SELECT {quote(name)} AS c FROM {quote(table)} WHERE 0 UNION ALL SELECT 'a'"
        nocase, rtrim = db.execute(f"SELECT c = 'A', c = 'a ' FROM ({probe})").fetchone()
        collation = "NOCASE" if nocase else "RTRIM" if rtrim else "BINARY"
        columns.append(Column(name, "" if strict and declared == "ANY" else declared, collation))
    return columns


def read_shard(path: Path, table: str, columns: Sequence[Column]) -> Rows:
    with closing(open_shard(path)) as db:
        if columns_of_shard(db, table) != columns:
            raise ValueError(f"{path}: {table} differs from the first shard's in its columns, types or collations")
        key = db.execute(
            "SELECT x.name, x.coll, x.desc FROM pragma_table_list(?1) t, pragma_index_xinfo(?1) x"
            " WHERE t.wr AND x.key ORDER BY x.seqno",
            (table,),
        )
        order = ", ".join(f"{quote(name)} COLLATE {quote(rule)}{' DESC' * down}" for name, rule, down in key)
        return db.execute(f"SELECT * FROM {quote(table)} NOT INDEXED {order and 'ORDER BY ' + order}").fetchall()


def table_of_shards(shards: Shards) -> Table:
    with closing(open_shard(shards.paths[0])) as db:
        columns = columns_of_shard(db, shards.table)
    if not columns:
        raise ValueError(f"{shards.paths[0]} has no table or view named {shards.table}")
    return Table(columns, [delayed(read_shard)(path, shards.table, columns) for path in shards.paths], True)


def declared_type(dtype: Any) -> str:
    if isinstance(dtype, pd.CategoricalDtype | pd.SparseDtype) or pd.api.types.is_object_dtype(dtype):
        return ""
    return {"b": "INTEGER", "i": "INTEGER", "u": "INTEGER", "f": "REAL"}.get(dtype.kind, "TEXT")


def sql_value(value: object, column: object) -> object:
    if isinstance(value, int | float | str | bytes):
        return value
    if isinstance(value, datetime.date | decimal.Decimal):
        return str(value)
    if pd.api.types.is_number(value) or pd.api.types.is_bool(value):
        return value.item()  # type: ignore[attr-defined]
    raise TypeError(f"column {column} holds {value!r}; convert it to numbers, text, bytes, dates or timestamps")


def read_frame(frame: pd.DataFrame) -> Rows:
    columns = (
        [None if absent else sql_value(value, name) for value, absent in zip(series.tolist(), series.isna().tolist())]
        for name, series in frame.items()
    )
    return list(zip(*columns))


def table_of(name: str, source: object) -> Table:
    if isinstance(source, Shards):
        return table_of_shards(source)
    if isinstance(source, dd.DataFrame):
        frames = source.to_delayed()
    elif isinstance(source, pd.DataFrame):
        frames = [delayed(source.copy())]
    else:
        raise TypeError(f"{name} must be a Dask or pandas DataFrame or Shards, not {type(source).__name__}")
    columns = [Column(str(column), declared_type(dtype)) for column, dtype in source.dtypes.items()]
    return Table(columns, [delayed(read_frame)(frame) for frame in frames], isinstance(source, dd.DataFrame))
