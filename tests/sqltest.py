#!/usr/bin/python3
"""Runs SQL scripts that state their expected rows and errors. Needs nothing but Python 3.10.

A script is a series of records with blank lines between them. They run in order, on one fresh in-memory
database. A line that starts with `#` is a comment. A record's first line is one of:

  statement ok        The SQL that follows must succeed.
  statement error     The SQL must fail. Each line after `----` must occur in the message, in any letter case.
  query               The last statement must give exactly the rows after `----`, in that order.
  import TABLE FILE   Makes TABLE from a CSV file with a header line, every column as text.

In a row, `|` separates the values. NULL is `NULL`, a blob is in hex, and a real is rounded to ten significant
digits and always has a point or an exponent.
"""

import argparse
import csv
import difflib
import itertools
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

DIVIDER = "----"
MAX_PAGES = 100_000  # A statement that never stops writing fails, rather than filling the machine.


class ScriptError(Exception):
    """The script itself is at fault, not the SQL that it tests."""


@dataclass(frozen=True)
class Record:
    line: int
    directive: tuple[str, ...]
    sql: str
    expected: tuple[str, ...]

    @property
    def is_import(self) -> bool:
        return self.directive[0] == "import"


def parse_record(line: int, head: str, rest: list[str]) -> Record:
    divided = rest.index(DIVIDER) if DIVIDER in rest else len(rest)
    record = Record(line, tuple(head.split(maxsplit=2)), "\n".join(rest[:divided]), tuple(rest[divided + 1 :]))
    match record.directive:
        case ("import", _, _) if not rest:
            return record
        case ("statement", "ok") if record.sql and not record.expected:
            return record
        case ("statement", "error") | ("query",) if record.sql:
            return record
    raise ScriptError(f"line {line}: expected `statement ok`, `statement error`, `query` or `import TABLE FILE` record")


def parse(script: str) -> list[Record]:
    lines = [(number, text) for number, text in enumerate(script.split("\n"), 1) if not text.startswith("#")]
    records = []
    for filled, paragraph in itertools.groupby(lines, key=lambda line: bool(line[1].strip())):
        if filled:
            (number, head), *rest = paragraph
            records.append(parse_record(number, head.strip(), [text for _, text in rest]))
    if not records:
        raise ScriptError("the script has no records")
    return records


def statements(sql: str) -> Iterator[str]:
    """Splits where SQLite would: not at a semicolon in a string, a comment or a trigger's body."""
    start = 0
    for end, character in enumerate(sql, 1):
        if character == ";" and sqlite3.complete_statement(sql[start:end]):
            yield sql[start:end]
            start = end
    rest = sql[start:]
    if not sqlite3.complete_statement(";" + rest):  # More than white space and comments.
        yield rest


def run_sql(db: sqlite3.Connection, sql: str) -> tuple[list[str], list[tuple[object, ...]]]:
    """Runs every statement to its end, and returns the column names and rows of the last."""
    names: list[str] = []
    rows: list[tuple[object, ...]] = []
    for statement in statements(sql):
        cursor = db.execute(statement)
        rows = cursor.fetchall()
        names = [column[0] for column in cursor.description or ()]
    return names, rows


def spell(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bytes():
            return value.hex()
        case float():
            return str(float(format(value, ".9e")) or 0.0)
    return str(value)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def import_csv(db: sqlite3.Connection, table: str, path: Path) -> None:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        names = next(rows)
        db.execute(f"CREATE TABLE {quote(table)}({', '.join(quote(name) + ' TEXT' for name in names)})")
        db.executemany(f"INSERT INTO {quote(table)} VALUES ({', '.join('?' for _ in names)})", rows)


def difference(expected: Iterable[str], found: Iterable[str]) -> str:
    lines = difflib.unified_diff(list(expected), list(found), "expected", "found", lineterm="")
    return "\n".join(itertools.islice(lines, 60))


def check(db: sqlite3.Connection, record: Record, data: Path) -> str:
    """Runs one record, and says what is wrong with its outcome: nothing, if it passes."""
    if record.is_import:
        import_csv(db, record.directive[1], data / record.directive[2])
        return ""
    must_fail = record.directive == ("statement", "error")
    try:
        _, rows = run_sql(db, record.sql)
    except sqlite3.Error as error:
        if not must_fail:
            return f"failed: {error}"
        absent = [part for part in record.expected if part.casefold() not in str(error).casefold()]
        return f"the message lacks {absent}: {error}" if absent else ""
    if must_fail:
        return "succeeded, but should have failed"
    if record.directive == ("query",):
        return difference(record.expected, ("|".join(spell(value) for value in row) for row in rows))
    return ""


def connect(extensions: Iterable[Path], path: str | Path = ":memory:", **options: object) -> sqlite3.Connection:
    """Opens an autocommit connection with the extensions loaded. `options` go to `sqlite3.connect`."""
    db: sqlite3.Connection = sqlite3.connect(path, isolation_level=None, **options)  # type: ignore[call-overload]
    for extension in extensions:
        db.enable_load_extension(True)
        db.load_extension(str(extension.absolute()))
        db.enable_load_extension(False)
    return db


def run_script(records: list[Record], extensions: Iterable[Path], data: Path) -> dict[int, str]:
    """Returns a report on each record that fails, by its line number."""
    with closing(connect(extensions)) as db:
        db.execute(f"PRAGMA max_page_count = {MAX_PAGES}")
        outcomes = [(record, check(db, record, data)) for record in records]
    return {record.line: f"{record.sql}\n{problem}" for record, problem in outcomes if problem}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scripts", nargs="+", type=Path, metavar="SCRIPT")
    parser.add_argument("--load", action="append", default=[], type=Path, metavar="EXTENSION", help="may be repeated")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="where `import` looks (default: beside the script)")
    arguments = parser.parse_args()
    total = failed = 0
    for script in arguments.scripts:
        try:
            records = parse(script.read_text(encoding="utf-8-sig"))
            failures = run_script(records, arguments.load, arguments.data or script.parent)
        except (ScriptError, OSError, UnicodeError, sqlite3.Error) as error:
            parser.exit(2, f"{script}: {error}\n")
        for line, report in failures.items():
            print(f"{script}:{line}:\n{report}\n")
        total += len(records)
        failed += len(failures)
    print(f"{total - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
