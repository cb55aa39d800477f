"""Random loads, in random orders and batches, with edits, deletions, undos and erasures, against a timeline of single days."""

import functools
import itertools
import os
import random
from collections import namedtuple
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

import pytest

SEEDS = range(int(os.environ.get("ALMANAC_SEEDS", "4")))
KEYS = range(4)
DAYS = 24
STEPS = 40
FOREVER = 99  # later than any row or edit
EMPTY = "no version"  # the city of an edit by history_delete

# Of the types 0, 1 and 2. A partial row starts anew after a deletion of its own time.
Row = namedtuple("Row", "first name city anew", defaults=[False])
Version = namedtuple("Version", "k valid_from valid_to city first name")


def day(number):
    return None if number in (-1, FOREVER) else str(date(2024, 1, 1) + timedelta(number))


def laid_over(earlier, later):
    """What two partial rows of one time come to. None is a deletion."""
    if later is None or later.anew:
        return later
    if earlier is None:
        return later._replace(anew=None in later[:3])
    values = [new or old for old, new in zip(earlier[:3], later[:3])]
    return Row(*values, earlier.anew and None in values)


@dataclass(frozen=True)
class Rules:
    timed: bool
    snapshots: bool = False
    close: bool = False
    deleted: bool = False
    backdate: bool = False
    partial: bool = False
    ordered: bool = False

    def options(self):
        columns = "k, first, name, city" + ", at" * self.timed + ", gone" * self.deleted + ", seq" * self.ordered
        return (
            f"input=(SELECT {columns} FROM staging), business_key=k, type0=first, type1=name, type2=city,"
            f" snapshots={self.snapshots}, deletes={'close' if self.close else 'keep'}, backdate_first={self.backdate}"
            + ", updated_at=at" * self.timed
            + ", deleted=gone" * self.deleted
            + ", partial_rows=true" * self.partial
            + ", order_by='seq desc'" * self.ordered
        )

    def __str__(self):
        return "+".join(name for name, chosen in vars(self).items() if chosen) or "plain"


# Rows with their own times that close by absence end at the time of the load, and so depend on the order of loads.
RULES = [
    rules
    for rules in itertools.starmap(Rules, itertools.product([False, True], repeat=5))
    if (rules.timed or not rules.snapshots) and not (rules.timed and rules.close and not rules.snapshots)
]
RULES += [
    replace(rules, partial=partial, ordered=ordered)
    for rules in RULES
    for partial, ordered in [(True, rules.deleted)] + [(False, True)] * rules.deleted
    if not rules.backdate
]


@dataclass
class Knowledge:
    """All that a history was told."""

    rows: dict = field(default_factory=dict)  # by key and day; None where the key ends
    edits: dict = field(default_factory=dict)  # by key and day: the edit's number and its city
    baselines: dict = field(default_factory=dict)  # by key, of its edit with no end: number, city, day and state
    exports: frozenset = frozenset()
    now: int = 0

    def copy(self, without=None):
        rows, edits = ({at: it for at, it in known.items() if at[0] != without} for known in (self.rows, self.edits))
        baselines = {k: it for k, it in self.baselines.items() if k != without}
        return Knowledge(rows, edits, baselines, self.exports, self.now)

    def versions(self, rules):
        return [version for k in KEYS for version in self.versions_of(k, rules)]

    def rows_of(self, k, rules):
        """By day, with what partial rows leave unchanged."""
        filled, last, city = {}, Row(None, None, None), None
        for n in range(DAYS * 4):
            row = self.rows.get((k, n))
            if row and rules.partial:
                row = Row(last.first or row.first, row.name or last.name, row.city or (None if row.anew else city))
            if row:
                filled[n], last, city = row, row, row.city
            elif (k, n) in self.rows or (rules.close and n in self.exports):
                city = None
        return filled

    def own_values(self, k, rules):
        """Of the types 0 and 1; None for a key with no row."""
        rows = list(self.rows_of(k, rules).values())
        return (rows[-1 if rules.partial else 0].first, rows[-1].name) if rows else None

    def states_of(self, k, rules, backdate):
        """By day: None, or the day on which the input's version opened, and its city."""
        states, state, rows = {}, None, self.rows_of(k, rules)
        for n in range(-1, FOREVER):
            if row := rows.get(n):
                state = state if state and state[1] == row.city else (n, row.city)
            elif (k, n) in self.rows or (rules.close and n in self.exports):
                state = None
            states[n] = state
        if backdate and (first := next(filter(None, states.values()), None)):
            states |= dict.fromkeys(range(-1, first[0]), first)
        return states

    def said(self, k, rules):
        """By day: nothing, or the city that the input gives. A backdated row with no time of its own has none."""
        states = self.states_of(k, rules, rules.backdate and not rules.timed)
        return {-2: ()} | {n: state[1:] if state else () for n, state in states.items()}

    def newest_news(self, k, rules):
        """The day of the key's newest row. An export or a load that repeats the one before it has none."""
        if rules.timed and not rules.snapshots:
            return max((n for key, n in self.rows if key == k), default=-2)
        absent = None if rules.close else "absent"
        said = self.said(k, rules)
        if rules.snapshots:
            said = {-2: absent} | {n: self.rows.get((k, n), absent) for n in sorted(self.exports)}
        changes = (n for (_, old), (n, new) in itertools.pairwise(said.items()) if new not in (old, "absent"))
        return max(changes, default=-2)

    def edit(self, k, start, end, city, rules):
        number = object()
        if end == FOREVER:
            self.edits = {at: it for at, it in self.edits.items() if at[0] != k} | self.edits_in_effect(k, rules)
            newest = self.newest_news(k, rules)
            known = (newest, self.said(k, rules)[newest]) if newest >= start else (start, None)
            self.baselines[k] = (number, city, *known)
        self.edits |= dict.fromkeys(((k, n) for n in range(start, end)), (number, city))

    def edits_in_effect(self, k, rules):
        number, end = None, FOREVER
        if k in self.baselines:
            number, city, start, known = self.baselines[k]
            said = self.said(k, rules)
            said[start - 1] = said[start - 1] if known is None else known
            edited = () if city == EMPTY else (city,)
            end = next((n for n in range(start, FOREVER) if said[n] not in (said[n - 1], edited)), FOREVER)
        return {at: it for at, it in self.edits.items() if at[0] == k and (it[0] is not number or at[1] < end)}

    def versions_of(self, k, rules):
        states, edits = self.states_of(k, rules, rules.backdate), self.edits_in_effect(k, rules)
        for state, run in itertools.groupby(states, lambda n: edits.get((k, n), states[n])):
            days = list(run)
            if state and state[1] != EMPTY:
                own = ("edited",) * 2 if (k, days[0]) in edits else self.own_values(k, rules)
                yield Version(k, day(days[0]), day(days[-1] + 1), state[1], *own)


class Trial:
    """One history and its model."""

    def __init__(self, db, rules, rng):
        self.db, self.rules, self.rng = db, rules, rng
        self.known = Knowledge()
        self.loads = []  # of each that is listed: its number, and the knowledge and the table from before it
        self.last_load = self.last_key = 0
        db.executescript(f"""
            CREATE TABLE staging(k INTEGER, first, name, city, at, gone, seq);
            CREATE VIRTUAL TABLE h USING history({rules.options()})""")

    def ask(self, sql, *parameters):
        return self.db.execute(sql, parameters).fetchall()

    def table(self, condition="1"):
        return self.ask(f"SELECT * FROM h WHERE {condition} ORDER BY version_key")

    def check(self):
        expected = self.known.versions(self.rules)
        found = [Version(*it) for it in self.ask(f"SELECT {', '.join(Version._fields)} FROM h ORDER BY 1, 2")]
        assert [it[:4] for it in found] == [it[:4] for it in expected]
        assert all(model.name == "edited" or model == it for model, it in zip(expected, found))
        newest = "SELECT version_key FROM (SELECT version_key, max(coalesce(valid_from, '')) FROM h GROUP BY k)"
        assert self.ask("SELECT version_key FROM h_latest ORDER BY 1") == self.ask(f"{newest} ORDER BY 1")
        assert self.ask("SELECT load FROM almanac_loads") == [(load[0],) for load in self.loads]

    def record(self, earlier, sql, *parameters, answer=None):
        """Runs a load or an edit, which the model has already taken in."""
        before = self.table()
        result = self.ask(sql, *parameters)
        after = self.table()
        changed = len({row[1] for row in set(before) ^ set(after)})
        assert result in ([], [(changed if answer is None else answer,)])
        new_keys = {row[0] for row in after} - {row[0] for row in before}
        assert all(key > self.last_key for key in new_keys)
        self.last_key = max([self.last_key, *new_keys])
        listed = self.ask("SELECT load, changed FROM almanac_loads WHERE load > ?", self.last_load)
        if listed or changed:
            self.last_load += 1
            assert listed == [(self.last_load, changed)]
            self.loads.append((self.last_load, earlier, before))

    def random_row(self):
        if self.rules.deleted and self.rng.random() < 0.2:
            return None
        if self.rules.partial:
            return Row(*map(self.rng.choice, [[1, 2, None, None], ["a", "b", None, None], ["x", "y", None, None]]))
        return Row(self.rng.choice([1, 1, 2]), self.rng.choice("aaab"), self.rng.choice(["x", "x", "y", None]))

    def random_input(self):
        rng, known = self.rng, self.known
        if self.rules.timed and not self.rules.snapshots:
            places = [(rng.choice(KEYS), rng.randrange(DAYS)) for _ in range(rng.randint(1, 5))]
        else:
            known.now += rng.choice([0, 0, 1, 2])
            days = rng.sample(range(DAYS // 2), rng.choice([1, 1, 3])) if self.rules.snapshots else [known.now]
            places = [(k, n) for n in days for k in rng.sample(KEYS, rng.randint(1, len(KEYS)))]
        counts = {place: rng.choice([1, 2, 3]) if self.rules.ordered else 1 for place in places}
        return {place: [self.random_row() for _ in range(count)] for place, count in counts.items()}

    def settled(self, place, rows):
        """The one row that those of a key and a time come to, with what was loaded for them before."""
        if not self.rules.partial:
            return rows[-1]
        row = functools.reduce(laid_over, rows)
        if self.rules.snapshots or place not in self.known.rows or not (self.rules.timed or self.known.rows[place]):
            return row
        return laid_over(self.known.rows[place], row)

    def load(self):
        known, earlier = self.known, self.known.copy()
        given = self.random_input()
        rows = {place: self.settled(place, it) for place, it in given.items()}
        if self.rules.snapshots or self.rules.close:
            days = {n for _, n in rows}
            known.exports |= days
            known.rows = {place: row for place, row in known.rows.items() if place[1] not in days}
        known.rows |= rows
        self.db.execute("DELETE FROM staging")
        staged = [
            (k, *(row or [None] * 3)[:3], day(n), row is None, str(10 - position))
            for (k, n), it in given.items()
            for position, row in enumerate(it)
        ]
        self.rng.shuffle(staged)
        self.db.executemany("INSERT INTO staging VALUES (?, ?, ?, ?, ?, ?, ?)", staged)
        self.record(earlier, "SELECT history_load('h', ?)", day(known.now))

        written = self.db.total_changes
        assert self.ask("SELECT history_load('h', ?)", day(known.now)) == [(0,)]
        assert self.db.total_changes - written == 1  # the statement that a load runs in, which stores no row

    def random_stretch(self):
        start = self.rng.randrange(-1, DAYS)
        return start, self.rng.choice([FOREVER, FOREVER, start + 1, start + 2, start + 3, start + 7])

    def delete(self):
        earlier, k, (start, end) = self.known.copy(), self.rng.choice(KEYS), self.random_stretch()
        first, last = day(start) or "", day(end) or "z"
        cut = sum((row[-3] or "") < last and first < (row[-2] or "z") for row in self.table(f"k = {k}"))
        self.known.edit(k, start, end, EMPTY, self.rules)
        self.record(earlier, "SELECT history_delete('h', ?, ?, ?)", day(start), day(end), k, answer=cut)

    def edit(self):
        earlier, values = self.known.copy(), []
        for k in self.rng.sample(KEYS, self.rng.choice([1, 1, 2])):
            start, end = self.random_stretch()
            city = self.rng.choice("xyz")
            self.known.edit(k, start, end, city, self.rules)
            values += [k, city, day(start), day(end)]
        marks = ", ".join(["(?, ?, ?, ?)"] * (len(values) // 4))
        self.record(earlier, f"INSERT OR REPLACE INTO h(k, city, valid_from, valid_to) VALUES {marks}", *values)
        for k, start in zip(values[::4], values[2::4]):
            if values := self.known.own_values(k, self.rules):
                own = self.ask("SELECT first, name FROM h WHERE k = ? AND valid_from IS ?", k, start)
                assert own == [values]

    def undo(self):
        for _ in range(min(len(self.loads), self.rng.choice([1, 1, 3]))):
            number, self.known, table = self.loads.pop()
            assert self.ask("SELECT history_undo('h')") == [(number,)]
            assert self.table() == table

    def erase(self):
        k = self.rng.choice(KEYS)
        versions = len(self.table(f"k = {k}"))
        assert self.ask("SELECT history_erase('h', ?)", k) == [(versions,)]
        self.known = self.known.copy(without=k)
        self.loads = [(n, known.copy(without=k), [it for it in rows if it[1] != k]) for n, known, rows in self.loads]

    def look_back(self):
        tables = [table for _, _, table in self.loads[1:]] + [self.table()]
        for (number, _, _), table in zip(self.loads, tables):
            assert self.table(f"known_after = {number}") == table
            k = self.rng.choice(KEYS)
            assert self.table(f"known_after = {number} AND k = {k}") == [row for row in table if row[1] == k]
        if self.loads:
            (number, _, _), table = self.rng.choice(list(zip(self.loads, tables)))
            then = day(self.rng.randrange(DAYS))
            valid = [row for row in table if (row[-3] or "") <= then < (row[-2] or "z")]
            assert self.table(f"known_after = {number} AND valid_on = '{then}'") == valid


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rules", RULES, ids=str)
def test_versions_follow_from_what_was_told(db, rules, seed):
    """Odd seeds make edits too, and every other pair of seeds works in one transaction."""
    rng = random.Random(f"{rules} {seed}")
    trial = Trial(db, rules, rng)
    db.execute("BEGIN" if seed // 2 % 2 else "")
    steps = [trial.load, trial.edit, trial.delete, trial.undo, trial.erase, trial.look_back]
    for step in rng.choices(steps, [20, 4 * (seed % 2), 2 * (seed % 2), 3, 1, 1], k=STEPS):
        step()
        trial.check()
    trial.look_back()
    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
