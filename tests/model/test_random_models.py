"""Models with random joins, blank and missing keys, a tree and a plan, against a look-up of each fact in Python."""

import random
import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest

MONTHS = [f"2024-{month:02}" for month in range(1, 7)]
STARTS = ["2023-01-01", "2024-02-10", "2024-04-20"]
KEYS = range(5)
MISSING, BLANK, TWICE = "has no row", "blank", "has two rows"


@dataclass
class Join:
    """Its rows have an id, a label, a weight, the key of a later join, the id above, and a start and an end."""

    name: str
    kind: str
    parent: "Join | None"
    is_optional: bool
    rows: list

    def option(self):
        table, versions = {
            "plain": (self.name, ""),
            "intervals": (self.name, ", from=since, to=until, bounds=half_open"),
            "latest": (self.name, ", time=since"),
            "history": (self.name + "_history", ""),
        }[self.kind]
        key = f"{self.parent.name}.link" if self.parent else f"{self.name}_id"
        return f"join=(table={table}, as={self.name}, on=(id = {key}), optional={self.is_optional}{versions})"

    def row_of(self, fact):
        """Or why there is none, and the join whose fault that is."""
        source = self.parent.row_of(fact) if self.parent else None
        if isinstance(source, tuple):
            return source if source[0] == TWICE or not self.is_optional else (MISSING, self)
        key = source["link"] if source else fact[self.name]
        found = [row for row in self.rows if row["id"] == key and row["since"] <= fact["day"] < (row["until"] or "9")]
        return found[0] if len(found) == 1 else (TWICE if found else BLANK if key in (None, "") else MISSING, self)


class Star:
    def __init__(self, db, rng):
        self.db, self.rng, self.joins = db, rng, []
        self.keys = [*KEYS] * 6 + rng.sample([None, "", 99], rng.randrange(3))
        for name in "abc":
            kind = "plain" if name == "a" else rng.choice(["plain", "intervals", "latest", "history"])
            self.add_join(Join(name, kind, rng.choice([None, *self.joins]), rng.random() < 0.4, self.random_rows(kind)))
        self.facts = [
            {
                "day": f"{rng.choice(MONTHS)}-{rng.randint(10, 28)}",
                "desk": rng.choice("xyz"),
                "amount": rng.randint(1, 9),
            }
            | {name: rng.choice(self.keys) for name in "abc"}
            for _ in range(50)
        ]
        self.plan = [(month, desk, rng.randint(1, 99)) for month in MONTHS for desk in rng.sample("xyzw", 2)]
        db.executescript("CREATE TABLE fact(day, desk, amount, a_id, b_id, c_id); CREATE TABLE plan(month, desk, goal)")
        db.executemany("INSERT INTO fact VALUES (:day, :desk, :amount, :a, :b, :c)", self.facts)
        db.executemany("INSERT INTO plan VALUES (?, ?, ?)", self.plan)
        for column in rng.sample(["day", "desk", "a_id", "b_id"], rng.randrange(3)):
            db.execute(f"CREATE INDEX fact_{column} ON fact({column})")
        labels = [f"{name}='{name}.label'" for name in "abc"]
        measures = [f"weighed_{it}='sum(amount * {it}.weight)', once_{it}='sum({it}.weight)'" for it in "abc"]
        db.execute(f"""
          CREATE VIRTUAL TABLE star USING model(input=(table=fact, time=day), input=(table=plan, time=month, plan=true),
            {", ".join(join.option() for join in self.joins)},
            dimensions=(desk, {", ".join(labels)}, node=(tree=a, parent=above)),
            measures=(total='sum(amount)', goal='sum(goal)', {", ".join(measures)}))""")

    def random_rows(self, kind):
        rng, rows = self.rng, []
        for key in [*KEYS, *[3] * (kind != "history" and rng.random() < 0.05)]:
            starts = STARTS[:1] if kind == "plain" else STARTS[rng.random() < 0.1 :]
            for since, until in zip(starts, [*starts[1:], None]):
                values = {"label": rng.choice("pqr"), "weight": len(rows) + 1, "link": rng.choice(self.keys)}
                rows.append(
                    {"id": key, **values, "above": rng.choice([None, *range(key)]), "since": since, "until": until}
                )
        return rows

    def add_join(self, join):
        self.joins.append(join)
        self.db.execute(f"CREATE TABLE {join.name}(id, label, weight, link, above, since, until)")
        insert = f"INSERT INTO {join.name} VALUES (:id, :label, :weight, :link, :above, :since, :until)"
        if join.kind != "history":
            self.db.executemany(insert, join.rows)
            return
        self.db.execute(f"""CREATE VIRTUAL TABLE {join.name}_history USING history(
                              input=(SELECT id, label, weight, link FROM {join.name}), business_key=id, type2=(label, weight, link))""")
        for since in STARTS:
            self.db.execute(f"DELETE FROM {join.name}")
            self.db.executemany(insert, [row for row in join.rows if row["since"] == since])
            self.db.execute("SELECT history_load(?, ?)", (join.name + "_history", since))

    def values_of(self, fact, field):
        """Several for a tree."""
        if field in ("desk", "month"):
            return [fact["desk"] if field == "desk" else fact["day"][:7]]
        row = self.joins[0 if field == "node" else "abc".index(field)].row_of(fact)
        if isinstance(row, tuple) or field != "node":
            return [None if isinstance(row, tuple) else row["label"]]
        path = [row["id"]]
        while (above := self.joins[0].rows[path[-1]]["above"]) is not None:
            path.append(above)
        return path

    def answer(self, fields, conditions, measure, to_date=False):
        """By the fields' values; or the text of the error."""
        cells = defaultdict(dict)
        is_plan = measure == "goal"
        facts = (
            [{"day": month, "desk": desk, "amount": goal} for month, desk, goal in self.plan] if is_plan else self.facts
        )
        for number, fact in enumerate([] if is_plan and {*fields, *conditions} - {"desk", "month"} else facts):
            if not all(set(self.values_of(fact, field)) & set(kept) for field, kept in conditions.items()):
                continue
            value = fact["amount"]
            if "_" in measure:
                row = self.joins["abc".index(measure[-1])].row_of(fact)
                is_once = measure.startswith("once")
                if isinstance(row, tuple):
                    if not row[1].is_optional and not (is_once and row[0] == BLANK):
                        return MISSING
                    continue
                number, value = (row["weight"],) * 2 if is_once else (number, value * row["weight"])
            keys = [()]
            for field in fields:
                own = self.values_of(fact, field)
                own = [month for month in MONTHS if month >= own[0]] if field == "month" and to_date else own
                keys = [(*key, each) for key in keys for each in own]
            for key in keys:
                cells[key][number] = value
        return {key: sum(values.values()) for key, values in cells.items()}

    def check(self, query, expected, parameters=()):
        """Returns whether it was answered."""
        try:
            rows = self.db.execute(query, parameters).fetchall()
        except sqlite3.OperationalError as error:
            assert (TWICE in str(error) and self.has_twins()) or (MISSING in str(error) and expected == MISSING), query
            return False
        assert expected != MISSING, query
        assert Counter(row for row in rows if row[-1] is not None) == Counter(
            (*key, it) for key, it in expected.items()
        ), query
        return True

    def has_twins(self):
        return any(len({(row["id"], row["since"]) for row in join.rows}) < len(join.rows) for join in self.joins)

    def random_question(self, fields):
        rng = self.rng
        grouped = rng.sample(fields, rng.randrange(3))
        values = {"desk": "xyzw", "month": MONTHS, "node": KEYS}
        conditions = {
            field: rng.sample([*values.get(field, "pqr")], rng.randint(1, 2))
            for field in rng.sample([field for field in fields if field not in grouped], rng.randrange(3))
        }
        measure = rng.choice(["total", "goal", *(f"{kind}_{name}" for kind in ("weighed", "once") for name in "abc")])
        return grouped, conditions, measure


def where(conditions, others=("1",)):
    return " AND ".join(
        [*others, *(f"{field} IN ({', '.join(map(repr, kept))})" for field, kept in conditions.items())]
    )


@pytest.mark.parametrize("seed", range(12))
def test_questions(db, seed):
    rng = random.Random(seed)
    star = Star(db, rng)
    answered = 0
    for _ in range(30):
        fields, conditions, measure = star.random_question(["desk", "month", "a", "b", "c", "node"])
        kind = rng.choice(["PERIOD", "YTD"]) if "month" in fields else "PERIOD"
        query = f"SELECT {', '.join([*fields, measure])} FROM star(?) WHERE {where(conditions, ['period_type = ?'])}"
        answered += star.check(
            query, star.answer(fields, conditions, measure, kind == "YTD"), (", ".join(fields), kind)
        )
    assert answered >= 3


@pytest.mark.parametrize("seed", range(6))
def test_reports(db, seed):
    rng = random.Random(seed)
    star = Star(db, rng)
    for number in range(6):
        fields, _, measure = star.random_question(["desk", "a", "b", "c", "node"])
        operator, shown = rng.choice([("squash", fields), ("timeseries", [*fields, "month"])])
        options = f"input=star, dimensions=({', '.join(fields)}), measures=(it={measure!r}, lines='total + coalesce(goal, 0)')"
        expected = star.answer(shown, {}, measure)
        is_stored = rng.random() < 0.5 and expected != MISSING and not star.has_twins()
        db.execute(f"CREATE VIRTUAL TABLE report{number} USING {operator}({options}, store={is_stored})")
        columns = [*fields, "it"] if operator == "squash" else [*fields, "period", '"MONTH it"']
        if measure == "goal" and operator == "timeseries":
            months = {fact["day"][:7] for fact in star.facts}
            expected = {key: value for key, value in expected.items() if min(months) <= key[-1] <= max(months)}
        star.check(f"SELECT {', '.join(columns)} FROM report{number}", expected)


@pytest.mark.parametrize("seed", range(6))
def test_a_join_of_many_rows_on_fields_that_are_not_grouped(db, seed):
    rng = random.Random(seed)
    star = Star(db, rng)
    picks = [(rng.choice("xyzwv"), rng.choice([*"pqr", None])) for _ in range(20)]
    db.execute("CREATE TABLE pick(its_desk, its_label)")
    db.executemany("INSERT INTO pick VALUES (?, ?)", picks)
    for _ in range(4):
        fields, conditions, measure = star.random_question(["month", "a", "c", "node"])
        answers = [star.answer(fields, conditions | {"desk": [desk], "b": [label]}, measure) for desk, label in picks]
        expected = MISSING
        if MISSING not in answers:
            expected = {(row + 1, *key): value for row, answer in enumerate(answers) for key, value in answer.items()}
        query = f"""SELECT {", ".join(["pick.rowid", *fields, measure])} FROM pick JOIN star('{", ".join(fields)}')
                    WHERE {where(conditions, ["desk = its_desk", "b IS its_label"])}"""
        star.check(query, expected)
