"""Random history loads against a list of versions in Python."""

import random
from collections import defaultdict
from dataclasses import astuple, dataclass
from datetime import date, timedelta

import pytest

COLUMNS = "k, first, name, city, tier, valid_from, valid_to"


@dataclass
class Version:
    k: int
    first: int
    name: str
    city: str | None
    tier: int
    valid_from: str | None
    valid_to: str | None = None


class Model:
    def __init__(self, backdate):
        self.backdate = backdate
        self.versions = defaultdict(list)

    def see(self, row, time):
        k, first, name, city, tier = row
        past = self.versions[k]
        if not past or past[-1].valid_to or (past[-1].city, past[-1].tier) != (city, tier):
            self.close(k, time)
            since = None if self.backdate and not past else time
            past.append(Version(k, past[0].first if past else first, name, city, tier, since))
        for version in past:
            version.name = name

    def close(self, k, time):
        for version in self.versions[k]:
            version.valid_to = version.valid_to or time

    def rows(self):
        return {astuple(version) for past in self.versions.values() for version in past}


def day(number):
    return str(date(2024, 1, 1) + timedelta(number))


def random_row(rng, k):
    return k, rng.randrange(9), rng.choice("aaab"), rng.choice(["x", "x", "x", "", None]), rng.choice([1, 1, 1, 2])


def check_load(db, model, before, time):
    changed = len({row[0] for row in before ^ model.rows()})
    assert db.execute("SELECT history_load('h', ?)", (time,)).fetchall() == [(changed,)]
    stored = db.execute(f"SELECT {COLUMNS} FROM h WHERE is_current = (valid_to IS NULL)").fetchall()
    assert set(stored) == model.rows()
    assert db.execute("SELECT count(*) FROM h").fetchall() == [(len(model.rows()),)]


def create(db, options, more_columns=""):
    db.executescript(f"""
        CREATE TABLE staging(k INTEGER, first, name, city TEXT, tier REAL{more_columns});
        CREATE VIRTUAL TABLE h USING history(
          input=staging, business_key=k, type0=first, type1=name, type2=(city, tier), {options})""")


@pytest.mark.parametrize("seed", range(8))
def test_snapshots(db, seed):
    rng = random.Random(seed)
    closing, model = seed % 2, Model(backdate=seed // 2 % 2)
    create(db, f"deletes={'close' if closing else 'keep'}, backdate_first={model.backdate}")
    loads = {}
    for time in map(day, range(0, 90, 3)):
        loads[time] = [random_row(rng, k) for k in rng.sample(range(15), rng.randint(1, 15))]
        db.execute("DELETE FROM staging")
        db.executemany("INSERT INTO staging VALUES (?, ?, ?, ?, ?)", loads[time])
        before = model.rows()
        for row in loads[time]:
            model.see(row, time)
        for k in set(model.versions) - {row[0] for row in loads[time]} if closing else ():
            model.close(k, time)
        check_load(db, model, before, time)
        check_load(db, model, model.rows(), time)

    for time, rows in loads.items():
        valid = set(db.execute("SELECT k, city, tier FROM h WHERE valid_on = ?", (time,)))
        loaded = {(k, city, tier) for k, _, _, city, tier in rows}
        assert valid == loaded if closing and not model.backdate else valid >= loaded

    db.execute("CREATE TABLE facts(k, day)")
    db.executemany(
        "INSERT INTO facts VALUES (?, ?)", [(rng.randrange(17), day(rng.randrange(-5, 95))) for _ in range(200)]
    )
    joined = "SELECT f.rowid, version_key FROM facts f LEFT JOIN {} ON d.k = f.k AND {} ORDER BY 1"
    plain = joined.format("h_versions d", "coalesce(valid_from, '') <= day AND day < coalesce(valid_to, 'z')")
    assert db.execute(joined.format("h d", "valid_on = day")).fetchall() == db.execute(plain).fetchall()


@pytest.mark.parametrize("seed", range(8))
def test_change_logs(db, seed):
    """The input is the whole log for even seeds, and only its new part for odd ones."""
    rng = random.Random(seed)
    model = Model(backdate=seed // 2 % 2)
    create(db, f"updated_at=at, backdate_first={model.backdate}", ", at")
    for start in range(0, 200, 10):
        log = [(*random_row(rng, k), day(start + n)) for n in range(10) for k in range(8) if rng.random() < 0.2]
        before = model.rows()
        for *row, time in log:
            model.see(row, time)
        if seed % 2:
            db.execute("DELETE FROM staging")
        db.executemany("INSERT INTO staging VALUES (?, ?, ?, ?, ?, ?)", rng.sample(log, len(log)))
        check_load(db, model, before, day(start + 10))
        check_load(db, model, model.rows(), day(start + 11))


def test_a_load_with_no_change_leaves_the_file_alone(connect, tmp_path):
    db = connect(tmp_path / "h.db")
    create(db, "deletes=close")
    db.executescript("INSERT INTO staging VALUES (1, 1, 'a', 'x', 1); SELECT history_load('h', '2024-01-01')")
    before = (tmp_path / "h.db").read_bytes()
    assert db.execute("SELECT history_load('h', '2024-02-01')").fetchall() == [(0,)]
    assert (tmp_path / "h.db").read_bytes() == before


@pytest.mark.parametrize("opening", ["", "BEGIN"])
@pytest.mark.parametrize("caller", ["", "INSERT INTO runs "])
def test_a_refused_load_leaves_nothing(db, opening, caller):
    create(db, "updated_at=at", ", at")
    db.executescript(f"""
        CREATE TABLE runs(changed);
        {opening};
        INSERT INTO staging(k, at) VALUES (1, '2024-01-01'), (2, '2024-01-01'), (2, '2024-01-01')""")
    with pytest.raises(db.OperationalError, match=r"\(k = 2\) appears twice"):
        db.execute(f"{caller}SELECT history_load('h', '2024-02-01')")
    assert db.in_transaction == bool(opening)
    assert db.execute("SELECT (SELECT count(*) FROM h), count(*) FROM staging").fetchall() == [(0, 3)]
