"""How cost grows: each probe runs almanac alone, on tables from shapes.sql, and holds one figure against a limit."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from engines import BenchError, Sample, Sqlite, median_of

SHAPES = Path(__file__).with_name("shapes.sql").read_text().split("\n\n")[1:]
COUNT = "SELECT count(*) FROM result;"


@dataclass(frozen=True)
class Bench:
    sqlite: Sqlite
    scratch: Path
    repeats: int

    def samples(self, sizes: Sequence[int], timed: str, before: str = "", check: str = COUNT) -> list[Sample]:
        """One for each number of rows. The sizes take turns, so that a slow spell of the machine meets them all.

        `before` is run once, untimed. The check must not start with 0, so that no figure is that of doing nothing.
        """
        named = set(re.findall(r"\w+", before + " " + timed))
        setup = "\n".join([*(shape for shape in SHAPES if re.split(r"\W+", shape)[2] in named), before])
        with TemporaryDirectory(dir=self.scratch) as folder:
            databases = {rows: Path(folder, f"{rows}.db") for rows in sizes}
            for rows, database in databases.items():
                database.touch()
                self.sqlite.execute(database, self.sqlite.load() + setup.format(rows=rows))
            rounds = [
                [self.sqlite.measure(database, timed.format(rows=rows), check) for rows, database in databases.items()]
                for _ in range(self.repeats)
            ]
        if any(sample.answer[0] == 0 for sample in rounds[0]):
            raise BenchError("it gave no rows")
        return [median_of(runs) for runs in zip(*rounds, strict=True)]

    def sample(self, rows: int, timed: str, before: str = "", check: str = COUNT) -> Sample:
        return self.samples([rows], timed, before, check)[0]


@dataclass(frozen=True)
class Finding:
    detail: str
    figure: float
    limit: float
    unit: str


@dataclass(frozen=True)
class Probe:
    group: str
    name: str
    run: Callable[[Bench], Finding]


def create(definition: str) -> str:
    return f"CREATE VIRTUAL TABLE op USING {definition};\n"


def read(definition: str) -> str:
    return create(definition) + "CREATE TEMP TABLE result AS SELECT * FROM op;"


def scaling(name: str, sql: str) -> Probe:
    def run(bench: Bench) -> Finding:
        small, large = (sample.cpu_seconds for sample in bench.samples([100_000, 1_000_000], sql))
        return Finding(f"{small:.3f} s for 100,000 rows, {large:.3f} s for 1,000,000", large / small, 13, "×")

    return Probe("scaling", name, run)


def flat_memory(name: str, sql: str) -> Probe:
    def run(bench: Bench) -> Finding:
        small, large = (sample.peak_mb for sample in bench.samples([500_000, 5_000_000], sql))
        return Finding(f"{small:.0f} MB for 500,000 rows, {large:.0f} MB for 5,000,000", large / small, 1.2, "×")

    return Probe("memory", name, run)


def capped_memory(name: str, rows: int, limit_mb: float, sql: str) -> Probe:
    return Probe(
        "memory", name, lambda bench: Finding(f"{rows:,} rows", bench.sample(rows, sql).peak_mb, limit_mb, "MB")
    )


def cube_of_five(measure: str) -> str:
    rows = "(SELECT rowid AS id, rowid % 3 AS a, rowid % 4 AS b, rowid % 5 AS c, * FROM sales)"
    options = f"time=day, dimensions=(qty, region, a, b, c), subtotals=cube, unit=year, measures=(m='{measure}')"
    return read(f"timeseries(input={rows}, {options})")


def join_memory(bench: Bench) -> Finding:
    """The limit is twice the bytes of the columns read, a number counting as 8, and 64 bytes a row."""
    size = "SELECT count(*), sum(2 * (16 + length(since) + length(until)) + 64) FROM "
    size += "(SELECT since, until FROM prices UNION ALL SELECT since, until FROM contracts);"
    sample = bench.sample(1_000_000, read(JOIN), check=size)
    return Finding("two inputs of 1,000,000 rows", sample.peak_mb, sample.answer[1] / 2**20, "MB")


def local(name: str, detail: str, rows: int, before: str, sql: str) -> Probe:
    """Work that should touch a few rows only. Reading all of the smallest of these inputs takes over 25,000 KB."""

    def run(bench: Bench) -> Finding:
        return Finding(f"{detail}, among {rows:,} rows", bench.sample(rows, sql, before).read_kb, 2000, "KB read")

    return Probe("locality", name, run)


def one_key(name: str, definition: str) -> Probe:
    sql = "CREATE TEMP TABLE result AS SELECT * FROM op WHERE k = 4321;"
    return local(f"{name}-one-key", "one key of 100 rows", 1_000_000, create(definition), sql)


def inside_join(bench: Bench) -> Finding:
    joined = create(SQUASH) + (
        "CREATE TEMP TABLE result AS SELECT * FROM generate_series(0, 999) CROSS JOIN op\n"
        "ON region = 'region-' || (value % 20) AND product = 'product-' || (value / 20);"
    )
    alone, inner = (bench.sample(1_000_000, sql).cpu_seconds for sql in (read(SQUASH), joined))
    return Finding(f"{inner:.3f} s under 1,000 outer rows, {alone:.3f} s alone", inner / alone, 3, "×")


def tracked_append(bench: Bench) -> Finding:
    """A reading a second, so that a run which reads days of them shows."""
    start = "SELECT 1, datetime(1577836800 + value, 'unixepoch'), value FROM generate_series"
    seconds = "CREATE TABLE seconds(series, taken TEXT, reading); CREATE INDEX by_time ON seconds(series, taken);\n"
    seconds += f"INSERT INTO seconds {start}(1, {{rows}});\n"
    rounds = "".join(
        f"INSERT INTO seconds {start}({{rows}} + {5 * i + 1}, {{rows}} + {5 * i + 5});\n{DERIVE}" for i in range(50)
    )
    definition = HOURLY.replace("readings", "seconds")
    plain, tracked = (
        bench.sample(
            1_000_000, f"BEGIN;\n{rounds}COMMIT;\n{ITSELF}", seconds + create(definition + option) + DERIVE
        ).cpu_seconds
        for option in (UNTRACKED, ")")
    )
    return Finding(
        f"50 runs after 5 readings each: {tracked:.3f} s tracked, {plain:.3f} s not", tracked / plain, 3, "×"
    )


def tracked_corrections(one_in: int) -> Probe:
    """Both write the same rows: an untracked series has every window computed again."""

    def run(bench: Bench) -> Finding:
        correct = f"UPDATE readings SET reading = reading + 1 WHERE rowid * 48271 % 1000003 % {one_in} = 0;\n"
        tracked, whole = (
            bench.sample(1_000_000, timed + ITSELF, create(HOURLY + option) + DERIVE + correct).cpu_seconds
            for option, timed in ((")", DERIVE), (UNTRACKED, "SELECT derive_series_update('op');\n"))
        )
        detail = f"1 of {one_in:,} readings corrected: {tracked:.3f} s tracked, {whole:.3f} s for everything"
        return Finding(detail, tracked / whole, 1.5, "×")

    return Probe("locality", f"derive-corrections-{one_in}", run)


def late_rows(bench: Bench) -> Finding:
    """Each late row is for another key, and splits one of its ten versions."""
    rows = "INSERT INTO changes SELECT {}, value, datetime(1577836800 + {}, 'unixepoch') FROM generate_series(0, {});\n"
    first = "CREATE TABLE changes(k INTEGER, price, changed TEXT);\n"
    first += rows.format("value % 100000", "value * 60", "{rows} - 1")
    first += create("history(input=changes, business_key=k, type2=price, updated_at=changed)")
    load = "SELECT history_load('op');\n"
    late = "DELETE FROM changes;\n" + rows.format("value * 97", "6000030 + value * 48000", 999)
    whole, few = (bench.sample(1_000_000, load + ITSELF, before).cpu_seconds for before in (first, first + load + late))
    return Finding(f"{few:.3f} s for 1,000 late rows, {whole:.3f} s for the first 1,000,000", few / whole, 0.1, "×")


SQUASH = "squash(input=sales, dimensions=(region, product), summary=(qty, amount), std_dev_columns=amount)"
REPORT = "timeseries(input=sales, input_period_column=day, dimensions=(region, product), summary=(qty, amount), period_types=(MONTH, YTD, R12))"
WIDE_TYPES = ", ".join(f"R{length}" for length in range(2, 252))
JOIN = "temporal_join(bounds=closed, input=(table=prices, from=since, to=until), input=(table=contracts, from=since, to=until, on=k))"
SELF_JOIN = "temporal_join(bounds=half_open, input=(table=versions, as=a, from=since, to=until), input=(table=versions, as=b, from=since, to=until, on=k))"
INTERVALS = "input=contracts, dimensions=k, from=since, to=until, bounds=closed"
LOOKUP = "conditional_lookup(input=accounts, field=(name=price, lookup=(table=prices, column=price, on=(k = k), valid_on=day, from=since, to=until, bounds=closed)))"
HOURLY = "derive_series(input=readings, dimensions=series, time_column=taken, value_column=reading, frequency=hh, value='avg(?)'"
UNTRACKED = ", track_changes=false)"
DERIVE = "SELECT derive_series('op');\n"
ITSELF = "CREATE TEMP VIEW result AS SELECT * FROM op;"
KEYS = create("key_store()") + "CREATE TABLE result AS SELECT supernatural_key('op', id) FROM orders;"
CUBE = (
    "CREATE TABLE wide AS SELECT "
    + ", ".join(f"value * {48271 + 1009 * i} % 65521 % 50 AS d{i}" for i in range(12))
    + " FROM generate_series(1, {rows});\n"
    + create(
        f"squash(input=wide, dimensions=({', '.join(f'd{i}' for i in range(12))}), count_column=n, subtotals=cube)"
    )
    + "CREATE TEMP TABLE result AS SELECT sum(n) FROM op;"
)

PROBES = [
    scaling("squash", read(SQUASH)),
    scaling("squash-text", read(SQUASH.replace("sales", "imported"))),
    scaling("squash-group-per-row", read("squash(input=orders, dimensions=id, summary=amount)")),
    scaling("squash-adjacent", read("squash(input=stream, dimensions=run, summary=qty, adjacent=true)")),
    scaling(
        "sliding-std-dev",
        "CREATE TEMP TABLE result AS SELECT squash_std_dev(amount) OVER (ROWS {rows} / 10 PRECEDING) FROM sales;",
    ),
    scaling("timeseries", read(REPORT)),
    scaling("timeseries-text", read(REPORT.replace("sales", "imported"))),
    scaling(
        "timeseries-group-per-row",
        read(
            "timeseries(input=orders, input_period_column=day, dimensions=id, summary=amount, period_types=R12, end=last)"
        ),
    ),
    scaling(
        "timeseries-500-columns",
        read(
            f"timeseries(input=sales, input_period_column=day, dimensions=product, summary=(qty, amount), period_types=({WIDE_TYPES}))"
        ),
    ),
    scaling(
        "timeseries-dimcounts",
        read(
            "timeseries(input=sales, input_period_column=day, dimensions=region, dimcounts=customer, period_types=(YTD, R12))"
        ),
    ),
    scaling("temporal-join", read(JOIN)),
    scaling("temporal-join-one-history", read(SELF_JOIN)),
    scaling("asof-join", read("asof_join(input=(table=accounts, time=day), input=(table=prices, time=since, on=k))")),
    scaling("temporal-merge", read(f"temporal_merge({INTERVALS})")),
    scaling("temporal-check", read(f"temporal_check({INTERVALS})")),
    scaling("temporal-squash", read(f"temporal_squash({INTERVALS}, summary=fee)")),
    scaling("temporal-split", read(f"temporal_split({INTERVALS}, unit=month)")),
    scaling("conditional-lookup", read(LOOKUP)),
    scaling("derive-series", create(HOURLY + ")") + DERIVE + ITSELF),
    scaling("key-store", KEYS),
    scaling(
        "history",
        create("history(input=orders, business_key=id, type2=(day, amount))")
        + "SELECT history_load('op', '2025-01-01');\n"
        + ITSELF,
    ),
    flat_memory("squash-rows", read(SQUASH)),
    flat_memory("timeseries-rows", read(REPORT)),
    capped_memory(
        "squash-adjacent-stream",
        20_000_000,
        20,
        read("squash(input=stream, dimensions=run, summary=qty, adjacent=true)"),
    ),
    capped_memory(
        "timeseries-sparse-days",
        100_000,
        500,
        read(
            "timeseries(input=orders, input_period_column=day, dimensions=id, summary=amount, period_unit=day, period_types=ITD, end=last)"
        ),
    ),
    capped_memory("squash-cube-of-12", 20_000, 200, CUBE),
    capped_memory("closing-cube-of-5", 1_000_000, 400, cube_of_five("closing(amount, customer)")),
    capped_memory("sum-once-cube-of-5", 1_000_000, 400, cube_of_five("sum_once(amount, id)")),
    capped_memory("per-cube-of-5", 1_000_000, 400, cube_of_five("max(sum(amount) PER customer)")),
    Probe("memory", "temporal-join-inputs", join_memory),
    capped_memory("key-store-cache", 5_000_000, 256, KEYS),
    one_key("squash", "squash(input=accounts, dimensions=k, summary=amount)"),
    one_key(
        "timeseries",
        "timeseries(input=accounts, input_period_column=day, dimensions=k, summary=amount, period_types=YTD, start=2001-01, end=2001-12)",
    ),
    one_key("temporal-join", JOIN),
    one_key("temporal-merge", f"temporal_merge({INTERVALS})"),
    Probe("locality", "squash-inside-join", inside_join),
    Probe("locality", "history-late-rows", late_rows),
    local(
        "derive-nothing-new", "a run with no new reading", 10_000_000, create(HOURLY + ")") + DERIVE, DERIVE + ITSELF
    ),
    Probe("locality", "derive-tracked-append", tracked_append),
    *(tracked_corrections(one_in) for one_in in (1, 10, 100, 1000, 10_000)),
    local(
        "derive-late-reading",
        "a run after one late reading",
        1_000_000,
        create(HOURLY + ")") + DERIVE + "INSERT INTO readings VALUES (7, '2020-02-01 10:02:00', 1e6);",
        DERIVE + "CREATE TEMP VIEW result AS SELECT * FROM op WHERE reading > 100;",
    ),
]
