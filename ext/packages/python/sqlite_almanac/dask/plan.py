"""Decides how an operator's tables are partitioned, or refuses.

Rows that can affect one another must meet in one partition. Each use of a table that is partitioned gets a name of
its own, so a table may be joined with itself, and no SQL inside an option can read a part of a table by mistake.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .definition import Phrase, quote
from .tables import Table

GROUPING = ("squash", "timeseries", "temporal_merge", "temporal_check", "temporal_squash")
JOINS = ("temporal_join", "asof_join")
ROW_BY_ROW = ("conditional_lookup", "temporal_split")
STORING = ("derive_series", "key_store", "history")


class NotPartitionable(ValueError):
    """The definition needs rows of different partitions together. The message names the cause."""


@dataclass
class Use:
    """One place where the definition names a table."""

    record: Phrase  # the options beside the name, if it stands in a record
    reference: Phrase
    table: Table
    key: list[str] = field(default_factory=list)  # with none, the table keeps the partitions that it has

    @property
    def alias(self) -> str:
        return (self.record.get("as") or self.reference).name

    @property
    def name(self) -> str:
        return f"{self.reference.name} (part at {self.reference.span[0]})"


@dataclass(frozen=True)
class Plan:
    operator: str
    options: Phrase
    definition: str  # with the names of the partitioned uses
    partitioned: Sequence[Use]


def use_of(value: Phrase, tables: Mapping[str, Table]) -> Use:
    record = value if value.get("table") else Phrase(())
    reference = value.get("table") or value
    if reference.words[:2] in (["(", "select"], ["(", "with"], ["(", "values"]):
        raise NotPartitionable("a (SELECT ...) may need the whole table; compute it with Dask, and pass the result")
    if reference.name not in tables:
        raise ValueError(f"the table {reference.name!r} was not passed; the ones passed are {sorted(tables)}")
    return Use(record, reference, tables[reference.name])


def partition_groups(options: Phrase, use: Use) -> list[Use]:
    if options.get("subtotals"):
        raise NotPartitionable("subtotals span partitions; run each level as an operator of its own")
    if options.is_on("adjacent") and not options.is_on("autosort"):
        raise NotPartitionable("adjacent depends on the order of all rows; leave it out")
    use.key = options.get("dimensions").names(use.table.names)
    if not use.key:
        raise NotPartitionable("without dimensions all rows are one group; add some, or use one database")
    return [use]


def equalities(use: Use, earlier: Sequence[Use]) -> Iterator[tuple[str, list[Use], str]]:
    """For each `column = other` of `on`: the column, the earlier uses that `other` may belong to, and `other`."""
    for item in use.record.get("on").items():
        owners = earlier
        if len(item) == 1:
            pairs = [(name, name) for name in item.names(use.table.names)]
        elif item.words[1] in ("=", "==") and item.words[-1][0] not in "'0123456789" and len(item) in (3, 5):
            pairs = [(item[:1].name, item[-1:].name)]
            if len(item) == 5:
                owners = [it for it in earlier if item.words[3] == "." and it.alias == item[2:3].name]
        else:
            continue
        for column, other in pairs:
            yield column, [it for it in owners if other in it.table.names], other


def follow_key(column: str, uses: Sequence[Use], options: Phrase, chained: bool) -> dict[int, str]:
    """For each use that is matched, directly or not, on this column of the first: its own column."""
    followers = {id(uses[0]): column}
    for position, use in enumerate(uses[1:], 1):
        # The blanks that an outer join leaves may be in any partition, and there they would match.
        if position > 1 and (options.is_on("nulls_match") or use.record.is_on("nulls_match")):
            continue
        for own, owners, other in equalities(use, uses[: position if chained else 1]):
            if owners and all(followers.get(id(owner)) == other for owner in owners):
                followers[id(use)] = own
    return followers


def partition_matches(options: Phrase, uses: Sequence[Use], chained: bool) -> list[Use]:
    """The first table drives. Another is copied whole if it is in memory, unless its unmatched rows come out too."""
    first, *rest = uses
    others = [use for use in rest if use.table.is_distributed or use.record.get("join").name == "full"]
    if not others:
        return [first]
    keys = [follow_key(column, uses, options, chained) for column in first.table.names]
    for use in others:
        keys = [key for key in keys if id(use) in key]
        if not keys:
            raise NotPartitionable(
                f"`on` does not match {use.alias} on a key that all partitioned tables share (after the second input, "
                "nulls_match rules that out too); pass it as a pandas DataFrame, without join=full, or join in two steps"
            )
    for use in (first, *others):
        use.key = [key[id(use)] for key in keys]
    return [first, *others]


def partitioned_uses(operator: str, options: Phrase, tables: Mapping[str, Table]) -> list[Use]:
    if operator in STORING:
        raise NotPartitionable("it stores rows, which takes one database; run it there")
    if operator not in GROUPING + JOINS + ROW_BY_ROW:
        raise ValueError(f"{operator!r} is not one of {', '.join(GROUPING + JOINS + ROW_BY_ROW)}")
    lookups = [lookup for record in options.records("field") for lookup in record.records("lookup")]
    uses = [use_of(value, tables) for value in options.records("input") + lookups]
    if not uses:
        raise ValueError(f"{operator} needs the option input")
    if operator in GROUPING:
        return partition_groups(options, uses[0])
    return partition_matches(options, uses, chained=operator in JOINS)


def make_plan(definition: str, tables: Mapping[str, Table]) -> Plan:
    whole = Phrase.of(definition)
    if whole.words[1:2] != ["("] or whole.words[-1] != ")":
        raise ValueError("a definition is what follows USING, such as squash(input=sales, dimensions=region)")
    operator, options = whole[:1].name, whole[1:]
    try:
        uses = partitioned_uses(operator, options, tables)
    except NotPartitionable as refusal:
        raise NotPartitionable(f"{operator}: {refusal}") from None
    for use in sorted(uses, key=lambda use: use.reference.span, reverse=True):
        start, end = use.reference.span
        text = quote(use.name)
        if operator in JOINS and not use.record.get("as"):
            text += f", as={use.reference.source}"
            text = text if use.record else f"(table={text})"
        definition = definition[:start] + text + definition[end:]
    return Plan(operator, options, definition, uses)
