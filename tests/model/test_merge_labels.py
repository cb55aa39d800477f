"""merge_labels, against the same operator on an input whose labels were respelled beforehand."""

import random
import unicodedata

import pytest

LABELS = [
    *("Caf\u00e9", "Cafe\u0301", "CAF\u00c9 ", "Cafe"),
    *("Old Mill", "OLD\u00a0MILL", "\uff2fld  mill", "OldMill"),
    *("\u039f\u0394\u039f\u03a3", "\u03bf\u03b4\u03bf\u03c2", "1", "\uff11", 1, "", "\u3000", None),
]
MEASURES = "summary=x, dimcounts=who, measures=(once='sum_once(1, who)')"
SPAN = "from=day, to=until, bounds=closed"
REPORT = f"time=day, period_types=(MONTH, YTD), {MEASURES}"
DEFINITIONS = [
    f"squash(input={{0}}, dimensions=a, {MEASURES})",
    f"squash(input={{0}}, dimensions=(a, b), {MEASURES}, subtotals=cube)",
    f"squash(input={{0}}, dimensions=(a, b), {MEASURES}, store=true)",
    f"squash(input=(SELECT * FROM {{0}}), dimensions=a, {MEASURES}, store=true)",
    f"squash(input={{0}}, dimensions=a, {MEASURES}, adjacent=true)",
    f"timeseries(input={{0}}, dimensions=(a, b), {REPORT}, start=2024-03, end=2024-03)",
    f"timeseries(input={{0}}, dimensions=(a, b), {REPORT}, subtotals=rollup, store=true)",
    "timeseries(input={0}, dimensions=a, time=day, measures=(fresh='count_new(who)', held='closing(x, who)'))",
    "timeseries(input=(table=(SELECT * FROM {0} WHERE id < 20), as=p), input=(table=(SELECT * FROM {0} WHERE id >= 20), as=q),"
    " time=day, dimensions=(a, b), measures=(one='sum(p.x)', other='count(DISTINCT q.who)'))",
    f"temporal_merge(input={{0}}, dimensions=(a, b), {SPAN})",
    f"temporal_check(input=(SELECT a, day, until FROM {{0}}), dimensions=a, {SPAN})",
    f"temporal_squash(input={{0}}, dimensions=a, {SPAN}, {MEASURES})",
    f"episodes(input={{0}}, dimensions=a, state=b, time=day, {MEASURES})",
]


def folded(label):
    if not isinstance(label, str):
        return label
    return " ".join(unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", label).casefold()).split())


def respelled(labels):
    first = {}
    return [first.setdefault(folded(label), label) for label in labels]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("definition", DEFINITIONS)
def test_merging_is_respelling(db, definition, seed):
    rng = random.Random(seed)
    a, b, who = (rng.choices(LABELS, k=40) for _ in range(3))
    if "episodes" in definition:
        b = rng.choices(LABELS[:10], k=40)  # a blank state is no label
    days = [f"2024-0{rng.randint(1, 3)}-1{rng.randrange(10)}" for _ in a]
    rest = [(number, rng.randrange(9), day, day[:8] + "25") for number, day in enumerate(days)]
    for table, labels in ("raw", (a, b, who)), ("clean", (respelled(a), respelled(b), map(folded, who))):
        db.executescript(f"""CREATE TABLE {table}(a, b, who, id, x, day, until);
            CREATE INDEX {table}_a ON {table}(a DESC, b); CREATE INDEX {table}_day ON {table}(day)""")
        rows = [(*own, *other) for own, other in zip(zip(*labels), rest, strict=True)]
        db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    db.execute(f"CREATE VIRTUAL TABLE merged USING {definition.format('raw')[:-1]}, merge_labels=true)")
    db.execute(f"CREATE VIRTUAL TABLE plain USING {definition.format('clean')}")
    columns = "a, valid_from, valid_to, problem" if "temporal_check" in definition else "*"

    def rows_of(table, condition="1", *values):
        return sorted(db.execute(f"SELECT {columns} FROM {table} WHERE {condition}", values), key=repr)

    assert rows_of("merged") == rows_of("plain") != []
    for label in LABELS:
        assert rows_of("merged", "a = ?", label) == rows_of("plain", "a = ?", label)
    assert db.execute("SELECT message FROM almanac_warnings WHERE kind = 'similar_labels'").fetchall() == []
