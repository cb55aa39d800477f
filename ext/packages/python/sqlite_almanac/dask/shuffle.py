"""Brings rows of equal keys together, in their input order."""

import contextlib
import itertools
import unicodedata
import zlib
from collections.abc import Sequence

from dask.delayed import Delayed, delayed

from .tables import Rows, Table


def loose_label(text: str) -> str:
    """Without case, width, white space and invisible characters. Those that this Python does not know go too."""
    if text.isascii():
        return "".join(text.lower().split())
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) not in ("Cf", "Cn"))


def loose_form(value: object) -> bytes:
    """The same for any two values that SQLite could hold equal, under any affinity or built-in collation, or
    that merge_labels could merge.

    It is also the same for some that differ, which does no harm: the extension tells them apart.
    """
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        value = loose_label(value.partition("\0")[0])
        with contextlib.suppress(ValueError):
            value = float(value)
    if isinstance(value, int | float):
        return b"%.15g" % (value + 0.0)
    return str(value or "").encode()


def deal(rows: Rows, key: Sequence[int], count: int) -> list[Rows]:
    hands: list[Rows] = [[] for _ in range(count)]
    for row in rows:
        hands[zlib.crc32(b"\0".join(loose_form(row[column]) for column in key)) % count].append(row)
    return hands


def chain(*pieces: Rows) -> Rows:
    return list(itertools.chain(*pieces))


def shuffle(table: Table, key: Sequence[str], count: int) -> list[Delayed]:
    """Every task is a pure function of its arguments, so Dask can run it again when a worker is lost."""
    positions = [table.names.index(column) for column in key]
    dealt = [delayed(deal)(partition, positions, count) for partition in table.partitions]
    return [delayed(chain)(*(hands[target] for hands in dealt)) for target in range(count)]
