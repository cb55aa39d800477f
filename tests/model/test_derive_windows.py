"""derive_series, run as readings arrive, against one plain query per window."""

import random
from datetime import datetime, timedelta

import pytest
from derive_support import HOUR, INDEXES, MINUTE, START, assert_same, create, misspelled, quoted, rows, run, stamp

FREQUENCIES = {"'45mi'": 45 * MINUTE, "hh": HOUR, "'6 hours'": 6 * HOUR, "dd": 24 * HOUR}
ENDS = {
    None: lambda at: at,
    "DATEADD(mi, 6, ?)": lambda at: at + 6 * MINUTE,
    "datetime(?, '-1 hour')": lambda at: at - HOUR,
}
STARTS = {
    None: None,
    "DATEADD(hh, -24, ?)": lambda end: end - 24 * HOUR,
    "DATEADD(mi, -20, ?)": lambda end: end - 20 * MINUTE,
    "DATEADD(mm, DATEDIFF(mm, 0, DATEADD(ss, -1, ?)), 0)": lambda end: datetime(
        *(end - timedelta(seconds=1)).timetuple()[:2], 1
    ),
}
VALUES = ["sum(?)", "avg(?)", "count(*)", "count(?)", "max(?) - min(?)", "sum(? * d.s)", "count(DISTINCT ?) + total(?)"]


class Definition:
    def __init__(self, rng):
        self.frequency = rng.choice(list(FREQUENCIES))
        self.end, self.start = rng.choice(list(ENDS)), rng.choice(list(STARTS))
        self.value = rng.choice(VALUES)
        self.offset, self.date_offset = rng.choice([0, -5, 5.75]), rng.choice([0, -1])
        self.label, self.wait_for = rng.choice(["start", "end"]), rng.choice(["hour", "end"])
        self.includes = rng.random() < 0.5, rng.random() < 0.5
        self.ids = rng.choice([None, [1], [1, 2]])
        self.fill = rng.choice(["null", "none"])

    def options(self):
        return {
            "dimensions": "k",
            "frequency": self.frequency,
            "end_date": self.end and quoted(self.end),
            "start_date": self.start and quoted(self.start),
            "value": quoted(self.value),
            "utc_offset": self.offset,
            "date_offset": self.date_offset,
            "label": self.label,
            "wait_for": self.wait_for,
            "include_start_date": self.includes[0],
            "include_end_date": self.includes[1],
            "series_column": self.ids and "s",
            "source_series_id": self.ids and f"({', '.join(map(str, self.ids))})",
            "fill": self.fill,
        }

    def windows(self, first, last):
        step = FREQUENCIES[self.frequency]
        origin = datetime(2000, 1, 1) - self.offset * HOUR
        boundary = origin + (first - origin) // step * step - 3 * step
        while True:
            before, end = ENDS[self.end](boundary), ENDS[self.end](boundary + step)
            if (end + (START - end) % HOUR if self.wait_for == "hour" else end) > last:
                return
            if end > first or (end == first and self.includes[1]):
                label = (before if self.label == "start" else end) + timedelta(seconds=self.date_offset)
                yield STARTS[self.start](end) if self.start else before, end, label
            boundary += step

    def expected(self, db, key):
        sources = [f"s = {source}" for source in self.ids] if self.ids else ["1"]
        extents = [
            db.execute(f"SELECT min(t), max(t) FROM clean WHERE k IS ? AND {s}", [key]).fetchone() for s in sources
        ]
        if (None, None) in extents:
            return
        first, last = max(extent[0] for extent in extents), min(extent[1] for extent in extents)
        query = (
            f"SELECT count(*), count(v), {self.value.replace('?', 'v')} FROM clean d WHERE k IS ? AND ({' OR '.join(sources)})"
            f" AND t >{'=' * self.includes[0]} ? AND t <{'=' * self.includes[1]} ?"
        )
        for start, end, label in self.windows(datetime.fromisoformat(first), datetime.fromisoformat(last)):
            held, known, value = db.execute(query, [key, stamp(start), stamp(end)]).fetchone()
            if self.fill == "null" or known or (held and value is not None):
                yield key, stamp(label), value if held else None


@pytest.mark.parametrize("seed", range(40))
def test_runs_store_what_plain_sql_finds(db, seed):
    rng = random.Random(seed)
    definition = Definition(rng)
    db.executescript("CREATE TABLE r(k, s INTEGER, t TEXT, v); CREATE TABLE clean(k, s, t, v);" + rng.choice(INDEXES))
    create(db, "derived", input=rng.choice(["r", "r", "(SELECT * FROM r WHERE s < 9)"]), **definition.options())
    keys, time, messy, added = [None, 7, "a"], START, rng.random() < 0.4, 0
    for _ in range(150):
        time += rng.choice([1, 14, 15, 15, 30, 60, 60, 400]) * MINUTE
        key, source, value = rng.choice(keys), rng.randint(1, 3), rng.choice([None, rng.randint(-9, 99), rng.random()])
        db.execute("INSERT INTO clean VALUES (?, ?, ?, ?)", [key, source, stamp(time), value])
        written = [misspelled(rng, time), "" if value is None else f" {value!r}"] if messy else [stamp(time), value]
        db.execute("INSERT INTO r VALUES (?, ?, ?, ?)", [key, source, *written])
        if rng.random() < 0.1:
            added += run(db, "derived")
    added += run(db, "derived")
    expected = [row for key in keys for row in definition.expected(db, key)]
    assert_same(rows(db, "derived"), expected, definition.options())
    assert added == len(expected)
    assert expected or definition.fill == "none"
    assert db.execute("SELECT derive_series_update('derived')").fetchone() == (0,)

    db.execute("CREATE TABLE copy AS SELECT * FROM derived")
    for query in (
        "SELECT * FROM {} WHERE k = 7 OR t > '2024-01-03' ORDER BY 1, 2",
        "SELECT * FROM {} WHERE k IS NULL AND t BETWEEN '2024-01-01' AND '2024-01-02 12:00' ORDER BY t DESC LIMIT 5",
        "SELECT d.* FROM clean c CROSS JOIN {} d ON d.k = c.k AND d.t = c.t ORDER BY 1, 2",
    ):
        assert db.execute(query.format("derived")).fetchall() == db.execute(query.format("copy")).fetchall()


def test_an_idle_run_reads_a_few_rows_and_a_late_reading_its_own_days(db):
    """Counted in SQLite's instructions; one scan of these readings takes over 500,000."""
    db.executescript("""
        CREATE TABLE r(k, t TEXT, v); CREATE INDEX by_time ON r(k, t);
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99999)
        INSERT INTO r SELECT i % 4, datetime(1577836800 + i / 4 * 1800, 'unixepoch'), i FROM n""")
    create(db, "derived", input="r", dimensions="k", frequency="dd", value="'avg(?)'", track_changes=True)
    run(db, "derived")

    def instructions():
        ticks = []
        db.set_progress_handler(lambda: ticks.append(1), 10)
        run(db, "derived")
        return 10 * len(ticks)

    assert instructions() < 3_000
    db.execute("INSERT INTO r VALUES (2, '2020-06-01 10:10:00', 1e9)")
    assert instructions() < 15_000
    assert db.execute("SELECT k, t FROM derived WHERE v > 1e6").fetchall() == [(2, "2020-06-02 00:00:00")]
