"""The figures as Markdown tables and as an SVG chart, and their place in the manual."""

import math
import os
import re
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from comparison import ENGINES, SCANS, Comparison
from engines import Sample
from probes import Finding

Clock = Callable[[Sample], float]
LABELS = {
    "almanac": "almanac",
    "one-thread": "One thread",
    "floor": "Floor",
    "plain": "Plain SQLite",
    "duckdb": "DuckDB",
}
COLOURS = {"almanac": "#1565c0", "one-thread": "#64b5f6", "floor": "#b0bec5", "plain": "#d84315", "duckdb": "#f9a825"}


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
    pairs = [("plain", "almanac"), ("almanac", "floor"), ("duckdb", "almanac"), ("duckdb", "one-thread")]
    pairs = [pair for pair in pairs if set(pair) <= set(engines)]

    def ratios_of(comparison: Comparison) -> list[float]:
        return [clock(comparison.samples[above]) / clock(comparison.samples[below]) for above, below in pairs]

    times = [
        [it.workload.name, *(f"{clock(sample):.2f} s, {sample.peak_mb:3.0f} MB" for sample in it.samples.values())]
        for it in comparisons
    ]
    header = ["Workload", *(f"{LABELS[above]} ÷ {LABELS[below]}" for above, below in pairs)]
    ratios = [[it.workload.name, *(f"{ratio:.2f}" for ratio in ratios_of(it))] for it in comparisons]
    scans = [ratios_of(it) for it in comparisons if it.workload.name in SCANS]
    if len(scans) == len(SCANS):
        ratios.append(["Geometric mean of nine", *(f"{statistics.geometric_mean(it):.2f}" for it in zip(*scans))])
    if with_targets and "plain" in engines and "almanac" in engines:
        header.append("Target for the first")
        verdicts = [verdict(it.workload.target, ratios_of(it)[0] >= it.workload.target) for it in comparisons]
        ratios = [[*row, cell] for row, cell in zip(ratios, [*verdicts, ""])]
    return table(["Workload", *(LABELS[engine] for engine in engines)], times) + "\n\n" + table(header, ratios)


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
    low, high = math.floor(math.log10(min(seconds))), math.floor(math.log10(max(seconds))) + 1
    bottom = top + row_height * len(comparisons)

    def x_of(time: float) -> str:
        return f"{left + (right - left) * (math.log10(time) - low) / (high - low):.1f}"

    def dot(x: object, y: float, engine: str) -> str:
        return f'<circle cx="{x}" cy="{y}" r="6" fill="{COLOURS[engine]}" stroke="white"/>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for position, engine in enumerate(engine for engine in ENGINES if engine in comparisons[0].samples):
        x = left + 118 * position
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
