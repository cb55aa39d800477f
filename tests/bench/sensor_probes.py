"""What a fleet of sensors costs: one sensor's rows, and a run after each has gained a reading."""

from key_probes import flat, kept
from probes import DERIVE, HOURLY, ITSELF, Bench, Finding, Probe, create

# {rows} sensors, each with a reading an hour for a day.
FLEET = """CREATE TABLE fleet(series INTEGER, taken TEXT, reading REAL);
INSERT INTO fleet SELECT value % {rows}, datetime(1704067200 + value / {rows} * 3600, 'unixepoch'), value % 97
FROM generate_series(0, {rows} * 24 - 1);
"""
INDEX = "CREATE INDEX fleet_by_time ON fleet(series, taken);\n"
NEXT_HOUR = "INSERT INTO fleet SELECT value, '2024-01-02 00:00:00', 1 FROM generate_series(0, {rows} - 1);\n"
RUNS = {"run": "", "lookback": ", lookback='2 hours'", "retention": ", delete_input_data_after='6 hours'"}


def fleet(index: str, options: str) -> str:
    return FLEET + index + create(HOURLY.replace("readings", "fleet") + options + ")") + DERIVE + NEXT_HOUR


def newest_row(bench: Bench) -> Finding:
    times = 200
    newest = kept("SELECT * FROM op WHERE series = 7 ORDER BY taken DESC LIMIT 1", times)
    seconds = bench.sample(2_000_000, newest, create(HOURLY + ")") + DERIVE).cpu_seconds
    return Finding("one series of 20, with 8,000 rows each", 1000 * seconds / times, 1, "ms")


def growth(name: str, options: str) -> Probe:
    def run(bench: Bench) -> Finding:
        samples = bench.samples([2000, 20_000], DERIVE + ITSELF, fleet(INDEX, options))
        small, large = (sample.cpu_seconds for sample in samples)
        return Finding(f"{small:.3f} s for 2,000 sensors, {large:.3f} s for 20,000", large / small, 13, "×")

    return Probe("scaling", f"sensors-{name}", run)


def under_index(name: str, options: str) -> Probe:
    def run(bench: Bench) -> Finding:
        plain, indexed = (bench.sample(20_000, DERIVE + ITSELF, fleet(it, options)).cpu_seconds for it in ("", INDEX))
        return Finding(
            f"20,000 sensors: {indexed:.3f} s with an index, {plain:.3f} s without", indexed / plain, 1.1, "×"
        )

    return Probe("locality", f"sensors-{name}-indexed", run)


PROBES = [
    Probe("locality", "derive-newest-row", newest_row),
    flat(
        "derive-live-sensor",
        fleet(INDEX, ", live=true"),
        kept("SELECT * FROM op WHERE series = 7", 50),
        1000,
        "sensors",
    ),
    *(probe(name, options) for probe in (growth, under_index) for name, options in RUNS.items()),
]
