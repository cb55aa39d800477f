"""What one key of a history or a key store costs."""

from probes import Bench, Finding, Probe

KEYS = 1_000_000
STORE = """CREATE VIRTUAL TABLE s USING key_store();
CREATE TABLE facts AS SELECT value AS n, supernatural_key('s', 'crm', value) AS key FROM generate_series(1, {rows});
CREATE TABLE merged AS SELECT supernatural_key_merge('s', n, n + 1) FROM facts WHERE n < 2000;
"""
LOOKUPS = "SELECT count(supernatural_key_lookup('s', 'crm', n)) FROM facts"
# 100 keys with {rows} versions each, all of which a second load has saved for undoing.
HISTORY = """CREATE TABLE feed(id INTEGER, name, city, at);
INSERT INTO feed SELECT value % 100, 'old', value, value / 100 * 10 FROM generate_series(0, {rows} * 100 - 1);
CREATE VIRTUAL TABLE h USING history(input=feed, business_key=id, type1=name, type2=city, updated_at=at, time_format=number);
CREATE TABLE loaded AS SELECT history_load('h', 0);
DELETE FROM feed WHERE at > 0;
UPDATE feed SET name = 'new', at = {rows} * 10;
INSERT INTO loaded SELECT history_load('h', 0);
UPDATE feed SET city = -1, at = at + 10;
"""
EDITS = "REPLACE INTO h(id, city, valid_from, valid_to) SELECT id, -2, 12, 15 FROM feed;\n"
# {rows} keys with two versions each.
WIDE_HISTORY = """CREATE TABLE feed(id INTEGER, city);
INSERT INTO feed SELECT value, 'Cork' FROM generate_series(1, {rows});
CREATE VIRTUAL TABLE h USING history(input=feed, business_key=id, type2=city);
CREATE TABLE loaded AS SELECT history_load('h', '2024-01-01');
UPDATE feed SET city = 'Oslo';
INSERT INTO loaded SELECT history_load('h', '2024-02-01');
"""


def kept(query: str, times: int = 1) -> str:
    return f"CREATE TEMP TABLE result AS {query};\n" + f"INSERT INTO result {query};\n" * (times - 1)


def flat(name: str, setup: str, timed: str, size: int, unit: str) -> Probe:
    def run(bench: Bench) -> Finding:
        small, large = (sample.cpu_seconds for sample in bench.samples([size, 10 * size], timed, setup))
        return Finding(f"{small:.3f} s with {size:,} {unit}, {large:.3f} s with {10 * size:,}", large / small, 2, "×")

    return Probe("locality", name, run)


def survivors(bench: Bench) -> Finding:
    own, lookups = (
        bench.sample(KEYS, kept(query), STORE).cpu_seconds
        for query in ("SELECT count(supernatural_key_survivor('s', key)) FROM facts", LOOKUPS)
    )
    return Finding(f"{own:.3f} s, lookups {lookups:.3f} s, for {KEYS:,} keys", own / lookups, 2, "×")


def lookups_under_a_limit(bench: Bench) -> Finding:
    limited = "CREATE TEMP TABLE setting AS SELECT almanac_config('memory_limit', 40e6);\n" + kept(LOOKUPS)
    return Finding(f"{KEYS:,} keys", bench.sample(KEYS, limited, STORE).peak_mb, 40, "MB")


PROBES = [
    Probe("memory", "key-lookup-under-limit", lookups_under_a_limit),
    Probe("locality", "key-survivor", survivors),
    flat(
        "key-store-business-key",
        STORE,
        kept("""SELECT key FROM s WHERE business_key = '["crm",7]'""", 200),
        50_000,
        "keys",
    ),
    flat("key-store-merged-into", STORE, kept("SELECT key FROM s WHERE merged_into = 7", 200), 50_000, "keys"),
    flat("history-erase-unknown", HISTORY, kept("SELECT history_erase('h', -1)", 100), 200, "versions a key"),
    flat("history-load-after-edits", HISTORY + EDITS, kept("SELECT history_load('h', 0)"), 200, "versions a key"),
    flat(
        "history-known-after-one-key",
        WIDE_HISTORY,
        kept("SELECT city FROM h WHERE known_after = 1 AND id = 7", 100),
        20_000,
        "keys",
    ),
]
