"""Decides how an operator's tables are partitioned, from what almanac_describe says of the definition, or refuses.

Rows that can affect one another must meet in one partition. A part of a table lies in a schema of its own, so a table
may be joined with itself, and no SQL inside an option can read a part by mistake.
"""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from .partition import Job, connect, create_models, create_table, describe
from .tables import Table, fold, quote

Description = Mapping[str, Any]


class NotPartitionable(ValueError):
    """The definition needs rows of different partitions together. The message names the cause."""


@dataclass(frozen=True)
class Part:
    """A table as it is cut. With no key, it keeps the partitions that it has."""

    table: str
    key: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    job: Job  # takes the rows of the parts, and then those of the whole tables
    parts: Sequence[Part]
    whole: Sequence[str]
    shares_options: bool


def description_of(definition: str, tables: Mapping[str, Table], models: Mapping[str, str]) -> Description:
    with closing(connect()) as db:
        for name, table in tables.items():
            create_table(db, "main", name, table.columns)
        try:
            create_models(db, models)
            return describe(db, definition)
        except sqlite3.OperationalError as error:
            if re.search("no such table|there is no operator|what follows USING|option input is missing", str(error)):
                raise ValueError(f"{error}; the tables passed are {sorted(tables)}") from None
            raise


def cut_inputs(description: Description, tables: Mapping[str, Table]) -> dict[int, Part]:
    """By the input's position. One that is in memory is copied whole, unless each of its rows must come out once."""
    if description["obstacle"]:
        raise NotPartitionable(description["obstacle"])
    names = {}
    for position, source in enumerate(description["inputs"]):
        name = fold(source["table"] or "")
        if source["divided"] and name not in tables:
            raise NotPartitionable("a (SELECT ...) may need the whole table; compute it with Dask, and pass the result")
        if source["divided"] or (name in tables and tables[name].is_distributed):
            names[position] = name
    keys = [{column["input"]: fold(column["column"]) for column in key} for key in description["keys"]]
    if len(names) == 1 and not description["needs_key"]:
        return {position: Part(name, ()) for position, name in names.items()}
    for position, name in list(names.items())[1:]:
        keys = [key for key in keys if position in key]
        if not keys and description["needs_key"]:
            raise NotPartitionable(f"every partition needs all of {name}; pass it as a pandas DataFrame")
        if not keys:
            raise NotPartitionable(
                f"`on` does not match {name} on a key that all partitioned tables share (after the second input, "
                "nulls_match rules that out too); pass it as a pandas DataFrame, without join=full, or join in two steps"
            )
    return {position: Part(name, tuple(key[position] for key in keys)) for position, name in names.items()}


def schemas_of(parts: Sequence[Part]) -> dict[Part, str]:
    """SQLite attaches ten at most, so only the cuts of one table are kept apart."""
    return {part: f"part{sum(it.table == part.table for it in parts[:at])}" for at, part in enumerate(parts)}


def on_parts(definition: str, description: Description, schemas: Mapping[int, str]) -> str:
    """The same, with the inputs at these positions in these schemas."""
    inputs = description["inputs"]
    spans = [(*span, position) for position in schemas for span in inputs[position]["spans"]]
    text = definition.encode()
    for start, end, position in sorted(spans, reverse=True):
        text = text[:start] + f"{schemas[position]}.{quote(inputs[position]['table'])}".encode() + text[end:]
    return text.decode()


def make_plan(definition: str, tables: Mapping[str, Table], models: Mapping[str, str]) -> Plan:
    description = description_of(definition, tables, models)
    try:
        cuts = cut_inputs(description, tables)
    except NotPartitionable as refusal:
        raise NotPartitionable(f"{description['operator']}: {refusal}") from None
    parts = list(dict.fromkeys(cuts.values()))
    schemas = schemas_of(parts)
    by_position = {position: schemas[part] for position, part in cuts.items()}
    text = on_parts(definition, description, by_position)
    used = {
        name: on_parts(model, description_of(model, tables, {}), by_position)
        for name, model in models.items()
        if name == fold(description["model"] or "")
    }
    whole = [name for name, table in tables.items() if not table.is_distributed]
    places = [(schemas[part], part.table) for part in parts] + [("main", name) for name in whole]
    job = Job(
        operator=description["operator"],
        definition=text,
        options_end=description["options_end"] + len(text.encode()) - len(definition.encode()),
        tables={place: tables[place[1]].columns for place in places},
        models=used,
        withheld=[name for name in tables if name not in whole],
        types=[column["type"] for column in description["columns"] if not column["hidden"]],
    )
    return Plan(job, parts, whole, description["shared_options"] is not None)
