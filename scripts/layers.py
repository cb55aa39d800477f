#!/usr/bin/env python3
"""Holds the layers of docs/architecture.md: who may include whom, and that no type name is used twice."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENGINE = [
    "runtime",
    "catalog",
    "filter",
    "core",
    "bind",
    "tracking",
    "scan",
    "formulas",
    "aggregation",
    "columns",
    "query",
    "stored",
    "column_index",
    "vtab",
]
# From the bottom up. A folder may include those of its own layer and of earlier ones. Every other folder is a family's.
LAYERS = [
    {"src/values", "src/intervals", "src/zones"},
    {"src/options", "src/vector"},
    {"src/calendar", "src/chunks", "src/pages"},
    {"src/aggregate"},
    {"src/measures"},
    {"ext/sqlite"},
    *({f"ext/engine/{layer}"} for layer in ENGINE),
]
SHARED = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)
TYPE = re.compile(r"^\s*(?:class|struct|enum class) (?!Kind\b)(\w+)(?: final)?(?: :[^:;][^;{]*)? \{", re.MULTILINE)


def folder_of(path: Path) -> str:
    return "/".join(path.parts[: 3 if path.parts[:2] == ("ext", "engine") else 2])


def may_include(user: str, used: str) -> bool:
    if user in SHARED:
        return used in SHARED and SHARED[used] <= SHARED[user]
    if user.startswith("ext/engine/") or (user.startswith("src/") and used.startswith("ext/")):
        return False
    return used in SHARED or user.split("/")[1] == used.split("/")[1]


def faults() -> Iterator[str]:
    files = [path.relative_to(ROOT) for top in ("src", "ext") for path in (ROOT / top).rglob("*")]
    sources = {path: (ROOT / path).read_text() for path in files if path.suffix in (".h", ".cpp")}
    headers: dict[Path, set[Path]] = defaultdict(set)
    types: dict[str, list[Path]] = defaultdict(list)
    for path, text in sorted(sources.items()):
        if path.parts[1] == "packages":
            continue
        for name in TYPE.findall(text):
            types[name].append(path)
        for mark, name in INCLUDE.findall(text):
            if name.startswith("sqlite3") and path.parts[0] == "src":
                yield f"{path} includes {name}; code that needs SQLite belongs in ext"
            if mark == "<":
                continue
            found = [place for top in ("ext", "src") if (place := Path(top, name)) in sources]
            if len(found) != 1:
                yield f"{path} includes {name}, which is not one header of src or ext"
            elif not may_include(folder_of(path), folder_of(found[0])):
                yield f"{path} includes {found[0]}; move what they share to a folder below both"
            else:
                headers[path.with_suffix("")] |= {found[0].with_suffix("")} - {path.with_suffix("")}
    for name, paths in types.items():
        if len(paths) > 1:
            yield f"the type name {name} is in {' and '.join(map(str, paths))}; give each its own"
    try:
        TopologicalSorter({part: used for part, used in headers.items() if folder_of(part) not in SHARED}).prepare()
    except CycleError as cycle:
        yield f"a family should read from the top down, but these include each other: {' '.join(map(str, cycle.args[1]))}"


if __name__ == "__main__":
    found = list(faults())
    sys.exit("\n".join(f"layers: {fault}" for fault in found) if found else 0)
