"""The figures as Markdown tables and as an SVG chart, and their place in the manual."""

import math
import os
import re
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from comparison import ENGINES, Comparison
from engines import Sample
from jobs import Outcome
from probes import Finding

Clock = Callable[[Sample], float]
TICK = 0.001  # of the shell's timer, in seconds
LABELS = {
    "almanac": "almanac",
    "indexed": "Column index",
    "floor": "Floor",
    "writing": "Writing",
    "plain": "Plain SQLite",
    "duckdb": "DuckDB",
}
STATE_LABELS = {"plain": "No index", "indexed": "Column index", "pending": "Index, changes pending"}
SUMMARIES: dict[str, Callable[[Sequence[float]], float]] = {
    "Geometric mean": statistics.geometric_mean,
    "Median": statistics.median,
}
COLOURS = {
    "almanac": "#1565c0",
    "indexed": "#2e7d32",
    "floor": "#b0bec5",
    "writing": "#78909c",
    "plain": "#d84315",
    "duckdb": "#f9a825",
}


def table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * width if i < text_columns else "-" * (width - 1) + ":" for i, width in enumerate(widths)]

    def line(cells: Sequence[str]) -> str:
        padded = (
            cell.ljust(w) if i < text_columns else cell.rjust(w) for i, (cell, w) in enumerate(zip(cells, widths))
        )
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, [header, rule, *rows]))


def comparison_tables(comparisons: Sequence[Comparison], clock: Clock, *, with_targets: bool) -> str:
    engines = list(comparisons[0].samples)
    pairs = [
        ("plain", "almanac"),
        ("almanac", "floor"),
        ("indexed", "writing"),
        ("duckdb", "almanac"),
        ("duckdb", "indexed"),
    ]
    pairs = [pair for pair in pairs if set(pair) <= set(engines)]

    def ratios_of(comparison: Comparison) -> list[float]:
        seconds = {engine: max(clock(sample), TICK) for engine, sample in comparison.samples.items()}
        return [seconds[above] / seconds[below] for above, below in pairs]

    times = [
        [it.workload.name, *(f"{clock(sample):.2f} s, {sample.peak_mb:3.0f} MB" for sample in it.samples.values())]
        for it in comparisons
    ]
    header = ["Workload", *(f"{LABELS[above]} ÷ {LABELS[below]}" for above, below in pairs)]
    ratios = [[it.workload.name, *(f"{ratio:.2f}" for ratio in ratios_of(it))] for it in comparisons]
    columns = list(zip(*map(ratios_of, comparisons)))
    ratios += [[name, *(f"{summary(it):.2f}" for it in columns)] for name, summary in SUMMARIES.items()]
    worst = (max(it) if below in ("floor", "writing") else min(it) for (_, below), it in zip(pairs, columns))
    ratios.append(["Worst", *(f"{it:.2f}" for it in worst)])
    if with_targets and "plain" in engines and "almanac" in engines:
        header.append("Target for the first")
        verdicts = [verdict(it.workload.target, ratios_of(it)[0] >= it.workload.target) for it in comparisons]
        ratios = [[*row, cell] for row, cell in zip(ratios, [*verdicts, "", "", ""])]
    return table(["Workload", *(LABELS[engine] for engine in engines)], times) + "\n\n" + table(header, ratios)


def job_tables(outcomes: Sequence[Outcome]) -> str:
    """The shell's time for each job on the largest tables, and then each group's speed in every host and size."""

    def cell(outcome: Outcome, key: tuple[str, str]) -> str:
        speed = f", {outcome.duckdb / outcome.seconds[key]:.2f} ×" if outcome.duckdb else ""
        return f"{outcome.seconds[key] * 1000:,.1f} ms{speed}"

    states, hosts = (list(dict.fromkeys(it)) for it in zip(*outcomes[0].seconds))
    most = max(it.rows for it in outcomes)
    times = [
        [
            it.job.title,
            f"{it.duckdb * 1000:,.1f} ms" if it.duckdb else "",
            *(cell(it, (state, hosts[0])) for state in states),
        ]
        for it in outcomes
        if it.rows == most
    ]
    labels = [STATE_LABELS[state] for state in states]
    tables = [table(["Job", "DuckDB", *labels], times)]
    summaries = []
    for group, rows in dict.fromkeys((it.job.group, it.rows) for it in outcomes if it.duckdb):
        own = [(it.duckdb, it.seconds) for it in outcomes if it.duckdb and (it.job.group, it.rows) == (group, rows)]
        for host in hosts:
            speeds = [[theirs / ours[state, host] for theirs, ours in own] for state in states]
            cells = [
                " / ".join([*(f"{summary(it):.2f}" for summary in SUMMARIES.values()), f"{min(it):.2f}"])
                for it in speeds
            ]
            summaries.append([group, f"{rows:,}", host, *cells])
    if summaries:
        tables.append(table(["Jobs", "Rows", "Host", *labels], summaries, text_columns=3))
    return "\n\n".join(tables)


def verdict(target: float, is_met: bool) -> str:
    return f"{target:.4g}, {'met' if is_met else 'missed'}"


def findings_table(findings: dict[str, Finding], *, with_targets: bool) -> str:
    width = 4 if with_targets else 3
    rows = [
        [name, it.detail, f"{it.figure:,.1f} {it.unit}", verdict(it.limit, it.figure <= it.limit)][:width]
        for name, it in findings.items()
    ]
    return table(["Probe", "Measured", "Figure", "Limit"][:width], rows, text_columns=2)


def chart(comparisons: Sequence[Comparison], clock: Clock) -> str:
    """A row for each workload and a dot for each engine, on a logarithmic scale."""
    left, right, top, row_height = 150, 730, 56, 30
    seconds = [clock(sample) for comparison in comparisons for sample in comparison.samples.values()]
    low, high = math.floor(math.log10(max(min(seconds), TICK))), math.floor(math.log10(max(seconds))) + 1
    bottom = top + row_height * len(comparisons)

    def x_of(time: float) -> str:
        return f"{left + (right - left) * (math.log10(max(time, TICK)) - low) / (high - low):.1f}"

    def dot(x: object, y: float, engine: str) -> str:
        return f'<circle cx="{x}" cy="{y}" r="6" fill="{COLOURS[engine]}" stroke="white"/>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for position, engine in enumerate(engine for engine in ENGINES if engine in comparisons[0].samples):
        x = left + 104 * position - 30
        parts += [dot(x, 26, engine), f'<text x="{x + 12}" y="30">{LABELS[engine]}</text>']
    for power in range(low, high + 1):
        x_axis = x_of(10.0**power)
        parts.append(f'<path d="M{x_axis} {top - 6}V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x_axis}" y="{bottom + 18}" text-anchor="middle">{10.0**power:g} s</text>')
    for position, comparison in enumerate(comparisons):
        y = top + row_height * (position + 0.5)
        parts.append(f'<text x="{left - 14}" y="{y + 4}" text-anchor="end">{comparison.workload.name}</text>')
        parts.append(f'<path d="M{left} {y}H{right}" stroke="#eee"/>')
        parts += [dot(x_of(clock(sample)), y, engine) for engine, sample in reversed(comparison.samples.items())]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{bottom + 34}" font-family="sans-serif" font-size="13">'
    return "\n".join(
        [opening, "<title>Median time of each workload; further left is faster</title>", *parts, "</svg>\n"]
    )


def hardware() -> str:
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{processor[1] if processor else os.uname().machine}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GB"


def publish(page: Path, blocks: dict[str, str]) -> None:
    """Replaces what stands between `<!-- name -->` and `<!-- /name -->`."""
    text = page.read_text()
    for name, block in blocks.items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        text = f"{text[: text.index(opening)]}{opening}\n\n{block}\n\n{text[text.index(closing) :]}"
    page.write_text(text)
