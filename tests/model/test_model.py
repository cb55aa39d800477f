"""Random questions of random models, against plain SQL."""

import datetime
import itertools
import random
from collections import Counter

import pytest
import star_schema
from star_schema import TIME_FIELDS, VALUES, random_condition, random_day

OF_SALES = {
    "revenue": "sum(qty * price)",
    "lines": "nullif(count(*), 0)",
    "buyers": "iif(count(*), count(DISTINCT customer_id), NULL)",
    "euros": "sum(qty * price * eur)",
    "margin": "sum(qty * (price - cost))",
    "credit": "sum(DISTINCT credit)",  # no two customers have the same
    "office": "sum(qty * price) FILTER (WHERE category = 'office')",
}
IN_REFUNDS = {*TIME_FIELDS, "channel"}


def where(conditions):
    return " WHERE " + " AND ".join(conditions) if conditions else ""


def plain_level(db, fields, measures, conditions, parameters):
    """By the fields' values, the measures that are not NULL."""
    found = {}
    for measure in measures:
        table, sql = ("refunds", "sum(amount)") if measure == "returned" else ("wide", OF_SALES[measure])
        if table == "refunds" and not {*fields, *(field for field, _ in conditions)} <= IN_REFUNDS:
            continue
        query = f"SELECT {', '.join([*fields, sql])} FROM {table}{where([sql for _, sql in conditions])}"
        for *key, value in db.execute(query + (" GROUP BY " + ", ".join(fields) if fields else ""), parameters):
            if value is not None:
                found.setdefault(tuple(key), {})[measure] = value
    return found


def ask(db, rng, columns, fields, conditions, parameters, options=""):
    arguments = ":fields, :options" if rng.random() < 0.3 else f"'{', '.join(fields)}', '{options}'"
    query = f"SELECT {', '.join(columns)} FROM shop({arguments}){where(conditions)}"
    return query, Counter(db.execute(query, {**parameters, "fields": ", ".join(fields), "options": options}))


@pytest.mark.parametrize("seed", range(8))
def test_groups_and_conditions(db, seed):
    rng = random.Random(seed)
    star_schema.create(db, rng)
    for _ in range(60):
        fields = rng.sample([*VALUES, *TIME_FIELDS], rng.randrange(4))
        measures = rng.sample([*OF_SALES, "returned"], rng.randint(1, 3))
        parameters = {}
        conditioned = rng.choices([*VALUES, *TIME_FIELDS], k=rng.randrange(4))
        conditions = [(field, random_condition(rng, field, parameters)) for field in conditioned]
        found = plain_level(db, fields, measures, conditions, parameters)
        if not fields:
            found.setdefault((), {})
        expected = Counter((*key, *map(values.get, measures)) for key, values in found.items())
        query, rows = ask(db, rng, fields + measures, fields, [sql for _, sql in conditions], parameters)
        # SQLite itself drops the one row where it sees that the conditions contradict each other.
        assert rows == expected or (not rows and found == {(): {}} and len(conditions) > 1), (query, parameters)


@pytest.mark.parametrize("seed", range(4))
def test_subtotals(db, seed):
    rng = random.Random(seed)
    star_schema.create(db, rng)
    for _ in range(15):
        fields = rng.sample([*VALUES, "month", "quarter", "year"], rng.randint(1, 3))
        measures = rng.sample([*OF_SALES, "returned"], 2)
        parameters = {}
        other = rng.choice([field for field in [*VALUES, "day"] if field not in fields])
        conditions = [(other, random_condition(rng, other, parameters))][: rng.randrange(2)]
        kind = rng.choice(["rollup", "cube"])
        expected = Counter()
        for grouping, totalled in enumerate(itertools.product([False, True], repeat=len(fields))):
            if kind == "rollup" and list(totalled) != sorted(totalled):
                continue
            kept = [field for field, is_totalled in zip(fields, totalled) if not is_totalled]
            for key, values in plain_level(db, kept, measures, conditions, parameters).items():
                expected.update([(*map(dict(zip(kept, key)).get, fields), grouping, *map(values.get, measures))])
        columns = [*fields, "grouping", *measures]
        query, rows = ask(db, rng, columns, fields, [sql for _, sql in conditions], parameters, "subtotals=" + kind)
        assert rows == expected, (query, parameters)


def total(fields, conditions, lifted):
    same = [f"other.{field} IS wide.{field}" for field in fields if field not in lifted]
    kept = [sql for field, sql in conditions.items() if field not in lifted]
    return f"(SELECT sum(qty * price) FROM wide AS other{where(same + kept)})"


@pytest.mark.parametrize("seed", range(4))
def test_all_keeps_conditions_and_all_of_a_field_lifts_its_own(db, seed):
    rng = random.Random(seed)
    star_schema.create(db, rng)
    for _ in range(30):
        fields = rng.sample(["channel", "continent", "size", "year"], rng.randint(1, 2))
        parameters = {}
        conditions = {
            field: random_condition(rng, field, parameters) for field in rng.sample(["channel", "size", "tier"], 2)
        }

        columns = [
            "sum(qty * price)",
            total(fields, conditions, {*fields} - {"year"}),
            total(fields, conditions, {"channel"}),
        ]
        plain = (
            f"SELECT {', '.join(fields + columns)} FROM wide{where(conditions.values())} GROUP BY {', '.join(fields)}"
        )
        columns = [*fields, "revenue", "everything", "any_channel"]
        query, rows = ask(db, rng, columns, fields, [*conditions.values(), "revenue NOTNULL"], parameters)
        assert rows == Counter(db.execute(plain, parameters)), (query, parameters)


@pytest.mark.parametrize("seed", range(3))
def test_row_id_lists_the_facts(db, seed):
    rng = random.Random(seed)
    star_schema.create(db, rng)
    for _ in range(20):
        shown = ["row_id", *rng.sample([*VALUES, *TIME_FIELDS], 3)]
        parameters = {}
        conditions = [random_condition(rng, field, parameters) for field in rng.sample([*VALUES, *TIME_FIELDS], 2)]
        plain = db.execute(f"SELECT {', '.join(shown)}, qty * price FROM wide{where(conditions)}", parameters)
        query, rows = ask(db, rng, [*shown, "revenue"], ["row_id"], conditions, parameters)
        assert rows == Counter(plain), (query, parameters)


def months_earlier(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return min(
        datetime.date(year, month + 1, 1) + datetime.timedelta(day.day - 1),
        month_end(datetime.date(year, month + 1, 1)),
    )


def month_end(day):
    return (day.replace(day=28) + datetime.timedelta(4)).replace(day=1) - datetime.timedelta(1)


def part_earlier(start, end, months):
    moved = months_earlier(end, months)
    return months_earlier(start, months), month_end(moved) if end == month_end(end) else moved


def revenue_of(db, first, last):
    query = "SELECT sum(qty * price) FROM wide WHERE day BETWEEN ? AND ? AND channel <> 'web'"
    return db.execute(query, (first.isoformat(), last.isoformat())).fetchone()[0]


@pytest.mark.parametrize("seed", range(3))
def test_period_types_of_a_stretch_and_of_parts_of_months(db, seed):
    rng = random.Random(seed)
    star_schema.create(db, rng, facts=600)
    one_day = datetime.timedelta(1)
    (newest,) = db.execute("SELECT max(day) FROM (SELECT day FROM sale UNION ALL SELECT day FROM refund)").fetchone()
    for _ in range(12):
        first, last = sorted(datetime.date.fromisoformat(random_day(rng)) for _ in range(2))
        conditions = f"day BETWEEN '{first}' AND '{last}' AND channel <> 'web' AND period_type IN ('PERIOD', 'PP', 'SPLY', 'YTD', 'LYTD')"
        windows = {
            "PERIOD": (first, last),
            "PP": (first - (last - first) - one_day, first - one_day),
            "SPLY": (months_earlier(first, 12), months_earlier(last, 12)),
            "YTD": (last.replace(month=1, day=1), last),
            "LYTD": (datetime.date(last.year - 1, 1, 1), months_earlier(last, 12)),
        }
        rows = db.execute(f"SELECT period_type, revenue FROM shop WHERE {conditions}")
        assert dict(rows) == {name: revenue_of(db, *window) for name, window in windows.items()}, conditions

        expected = {}
        start = first
        while start <= last and start.isoformat()[:7] <= newest[:7]:
            end = min(last, month_end(start))

            windows = {
                "PERIOD": (start, end),
                "PP": part_earlier(start, end, 1),
                "SPLY": part_earlier(start, end, 12),
                "YTD": (end.replace(month=1, day=1), end),
            }
            windows["LYTD"] = datetime.date(end.year - 1, 1, 1), part_earlier(start, end, 12)[1]
            expected |= {(start.isoformat()[:7], name): revenue_of(db, *window) for name, window in windows.items()}
            start = end + one_day
        rows = db.execute(f"SELECT month, period_type, revenue FROM shop('month') WHERE {conditions}")
        assert {row[:2]: row[2] for row in rows} == {key: value for key, value in expected.items() if value}, conditions


@pytest.mark.parametrize("seed", range(4))
def test_intervals_count_at_the_end_of_each_window(db, seed):
    rng = random.Random(seed)
    star_schema.create(db, rng, facts=6)
    bounds, inside = rng.choice([("closed", "<="), ("half_open", "<")])
    db.execute("CREATE TABLE contract(customer_id, fee, starts, ends)")
    for _ in range(40):
        starts, ends = sorted(random_day(rng) for _ in range(2))
        db.execute(
            "INSERT INTO contract VALUES (?, ?, ?, ?)",
            (rng.randrange(9), rng.randint(1, 99), starts, rng.choice([ends, None])),
        )
    db.execute(f"""
      CREATE VIRTUAL TABLE saas USING model(
        input=(table=contract, from=starts, to=ends, bounds={bounds}),
        join=(table=membership, on=customer_id, from=since, to=until, bounds=half_open),
        dimensions=tier, measures=(mrr='sum(fee)', before='mrr AT (PP)'))""")
    db.execute(
        "CREATE VIRTUAL TABLE report USING timeseries(input=saas, dimensions=tier, measures=mrr, start=2024-01, end=2025-06)"
    )

    def valid_on(day):
        query = f"""
          SELECT tier, sum(fee) FROM contract
          LEFT JOIN membership ON membership.customer_id = contract.customer_id AND since <= :day AND :day < coalesce(until, '9')
          WHERE starts <= :day AND :day {inside} coalesce(ends, '9') GROUP BY tier"""
        return dict(db.execute(query, {"day": day.isoformat()}))

    expected = Counter()
    for months in range(18):
        end = month_end(months_earlier(datetime.date(2025, 6, 1), months))
        now, before = valid_on(end), valid_on(end.replace(day=1) - datetime.timedelta(1))
        expected.update((end.isoformat()[:7], tier, now.get(tier), before.get(tier)) for tier in {*now, *before})
    query = "SELECT month, tier, mrr, before FROM saas('month, tier') WHERE month BETWEEN '2024-01' AND '2025-06'"
    assert Counter(db.execute(query)) == expected
    assert Counter(db.execute('SELECT period, tier, "MONTH mrr" FROM report')) == Counter(
        row[:3] for row in expected if row[2]
    )
    day = random_day(rng)
    rows = db.execute("SELECT tier, mrr FROM saas('tier') WHERE day <= ?", (day,))
    assert dict(rows) == valid_on(datetime.date.fromisoformat(day))


@pytest.mark.parametrize("seed", range(4))
def test_a_fact_counts_once_under_each_node_of_a_tree(db, seed):
    rng = random.Random(seed)
    db.executescript(
        "CREATE TABLE account(id INTEGER PRIMARY KEY, parent); CREATE TABLE entry(account_id, desk, amount)"
    )
    db.executemany(
        "INSERT INTO account VALUES (?, ?)", [(n, rng.choice([None, *range(n), *range(n)])) for n in range(15)]
    )
    entries = [(rng.randrange(16), rng.choice("ab"), rng.randint(1, 99)) for _ in range(700)]
    db.executemany("INSERT INTO entry VALUES (?, ?, ?)", entries)
    db.executescript("""
      CREATE VIRTUAL TABLE books USING model(input=entry, join=(table=account, on=(id = account_id)),
        dimensions=(desk, line=(tree=account, parent=parent)), measures=(moved='sum(amount)', whole='moved AT (ALL)'));
      CREATE VIEW under AS
      WITH RECURSIVE up(fact, line) AS (
        SELECT entry.rowid, id FROM entry LEFT JOIN account ON id = account_id
        UNION ALL SELECT fact, parent FROM up JOIN account ON id = line WHERE parent NOTNULL)
      SELECT fact, line, desk, amount FROM up JOIN entry ON entry.rowid = fact""")
    plain = """
      SELECT desk, line, 0, sum(amount), (SELECT sum(amount) FROM entry) FROM under GROUP BY 1, 2
      UNION ALL SELECT desk, NULL, 1, sum(amount), (SELECT sum(amount) FROM entry) FROM entry GROUP BY 1
      UNION ALL SELECT NULL, NULL, 3, sum(amount), sum(amount) FROM entry"""
    rows = db.execute("SELECT desk, line, grouping, moved, whole FROM books('desk, line', 'subtotals=rollup')")
    assert Counter(rows) == Counter(db.execute(plain))
    for _ in range(10):
        condition = rng.choice(["line = {}", "line IN ({}, {}, {})", "line BETWEEN {} AND {}", "line IS NULL"])
        condition = condition.format(*sorted(rng.sample(range(15), 3)))
        plain = f"SELECT sum(amount) FROM entry WHERE rowid IN (SELECT fact FROM under WHERE {condition})"
        assert db.execute(f"SELECT moved FROM books WHERE {condition}").fetchall() == db.execute(plain).fetchall(), (
            condition
        )
