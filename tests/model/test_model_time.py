"""A model's units under a day, its zones, and AT (ALL) of a unit, against plain SQL on the periods' names."""

import itertools
import random
from collections import Counter
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from test_model import month_end, months_earlier, where

UNITS = ["minute", "hour", "day", "month", "year"]
LIFTS = [("minute",), ("hour",), ("day",), ("month",), ("year",), ("hour", "day"), ("month", "year")]
MEASURES = ", ".join(f"""no_{"_".join(units)}='total AT (ALL {", ".join(units)})'""" for units in LIFTS)
# The clock goes back in the first two, and the others straddle a month and a year.
NIGHTS = [
    ("Europe/Berlin", "2024-10-27 01:00"),
    ("America/Havana", "2024-11-03 05:00"),
    (None, "2024-03-01 00:00"),
    ("Asia/Kathmandu", "2023-12-31 18:00"),
]
HOUR = timedelta(hours=1)


def names_of(time, zone):
    local = time.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(zone)) if zone else time
    minute = local.replace(second=0)
    return [str(minute), str(minute.replace(minute=0)), str(local.date()), f"{local:%Y-%m}", f"{local:%Y}"]


class Hits:
    """Facts around one night, and a few far from it."""

    def __init__(self, db, rng, zone, night, options=""):
        self.rng, self.zone, self.night = rng, zone, datetime.fromisoformat(night)
        db.execute("CREATE TABLE hit(at, site, n)")
        db.execute(f"CREATE TABLE named(at, site, n, {', '.join(unit + ' TEXT' for unit in UNITS)})")
        for time in [self.random_time() + rng.choice([0] * 9 + [-366, -40, 3]) * 24 * HOUR for _ in range(150)]:
            row = (str(time + timedelta(seconds=rng.choice([0, 30]))), rng.choice("ab"), rng.randint(1, 99))
            db.execute("INSERT INTO hit VALUES (?, ?, ?)", row)
            db.execute("INSERT INTO named VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, *names_of(time, zone)))
        if rng.random() < 0.5:
            db.execute("CREATE INDEX hit_at ON hit(at)")
        options = options or (f", time_zone='{zone}'" if zone else "")
        db.execute(f"""CREATE VIRTUAL TABLE web USING model(input=hit, time=at, dimensions=site,
                         measures=(total='sum(n)', hits='count(*)', {MEASURES}){options})""")

    def random_time(self):
        return self.night + self.rng.choice([1, 1, 9]) * self.rng.randint(-10, 10) * timedelta(minutes=20)

    def condition(self, unit):
        first, second = sorted(repr(names_of(self.random_time(), self.zone)[UNITS.index(unit)]) for _ in range(2))
        tests = [f"{sign} {first}" for sign in ("=", "<>", "<", "<=", ">", ">=")]
        tests += [f"BETWEEN {first} AND {second}", f"IN ({first}, {second})", f"LIKE {first[:13].rstrip(chr(39))}%'"]
        return f"{unit} {self.rng.choice(tests)}"


def totals(db, fields, conditions, value="sum(n)"):
    query = f"SELECT {', '.join([*fields, value])} FROM named{where(conditions)}"
    return {row[:-1]: row[-1] for row in db.execute(query + (" GROUP BY " + ", ".join(fields) if fields else ""))}


@pytest.mark.parametrize(("zone", "night"), NIGHTS)
def test_groups_and_conditions_under_a_day(db, zone, night):
    rng = random.Random(night)
    hits = Hits(db, rng, zone, night, ", parameters=(zone=NULL), time_zone=:zone")
    for _ in range(60):
        fields = rng.sample([*UNITS, "site"], rng.randrange(3))
        conditions = [hits.condition(unit) for unit in rng.sample(UNITS, rng.randrange(3))]
        arguments = rng.choice(["'', :zone", f"'time_zone=''{zone}''', 'Asia/Tokyo'" if zone else "''"])
        query = (
            f"SELECT {', '.join([*fields, 'total'])} FROM web('{', '.join(fields)}', {arguments}){where(conditions)}"
        )
        rows = db.execute(query, {"zone": zone}).fetchall()
        assert Counter(rows) == Counter((*key, n) for key, n in totals(db, fields, conditions).items()), query


@pytest.mark.parametrize(("zone", "night"), NIGHTS)
def test_all_of_a_unit_is_the_question_without_it(db, zone, night):
    rng = random.Random(night)
    hits = Hits(db, rng, zone, night)
    db.execute("DELETE FROM hit WHERE at < date(?, '-10 days')", (night,))
    db.execute("DELETE FROM named WHERE at < date(?, '-10 days')", (night,))
    for _ in range(60):
        lifts = rng.sample(LIFTS, 2)
        nearby = [*lifts[0], rng.choice(UNITS), "site"]
        fields = list(dict.fromkeys(rng.sample(nearby, rng.randrange(3))))
        conditions = {unit: hits.condition(unit) for unit in rng.sample(nearby[:-1], rng.randrange(3))}
        expected = {key: [n] for key, n in totals(db, fields, conditions.values(), "nullif(count(*), 0)").items() if n}
        for lifted in lifts:
            kept = [field for field in fields if field not in lifted]
            wider = totals(db, kept, [sql for unit, sql in conditions.items() if unit not in lifted])
            for key, values in expected.items():
                values.append(wider[tuple(value for field, value in zip(fields, key) if field in kept)])
        columns = [*fields, "hits", *("no_" + "_".join(lifted) for lifted in lifts)]
        query = (
            f"SELECT {', '.join(columns)} FROM web('{', '.join(fields)}'){where([*conditions.values(), 'hits > 0'])}"
        )
        assert Counter(db.execute(query)) == Counter((*key, *values) for key, values in expected.items()), query


@pytest.mark.parametrize(("zone", "night"), NIGHTS)
def test_period_types_by_the_hour(db, zone, night):
    rng = random.Random(night)
    hits = Hits(db, rng, zone, night)
    db.execute("DELETE FROM hit WHERE at BETWEEN date(:it, '-300 days') AND date(:it, '-10 days')", {"it": night})
    types = ["PP", "R6", "PR3", "SPLY", "MTD", "LYTD", "ITD"]
    first, last = (str((hits.night + days * 24 * HOUR).date()) for days in (-1, 1))
    report = f"time=at, summary=n, unit=hour, start={first}, end={last}, period_types=({', '.join(types)})"
    report += f", time_zone='{zone}'" if zone else ""
    expected = {
        row[:2]: row[2] for row in db.execute("SELECT period, period_type, value FROM timeseries('hit', ?)", (report,))
    }
    newest = names_of(datetime.fromisoformat(db.execute("SELECT max(at) FROM hit").fetchone()[0]), zone)[1]
    query = (
        f"SELECT hour, period_type, total FROM web('hour') WHERE day BETWEEN ? AND ? AND period_type IN {tuple(types)}"
    )
    rows = {row[:2]: row[2] for row in db.execute(query, (first, last))}
    assert rows == {key: value for key, value in expected.items() if key[0] <= newest}
    for hour, kind in rng.sample(sorted(expected), 20):
        query = "SELECT total FROM web WHERE hour = ? AND period_type = ?"
        assert db.execute(query, (hour, kind)).fetchall() == [(expected[hour, kind],)]


def test_period_types_of_a_stretch_of_minutes(db):
    rng = random.Random(0)
    hits = Hits(db, rng, None, "2024-06-10 00:00")
    for _ in range(20):
        start, end = sorted(hits.random_time() + timedelta(minutes=minutes) for minutes in (0, 1))
        year_back = [time.replace(year=2023) for time in (start, end)]
        windows = {
            "PP": (start - (end - start), start),
            "SPLY": year_back,
            "MTD": ("2024-06", end),
            "LYTD": ("2023", year_back[1]),
        }
        query = f"SELECT period_type, total FROM web WHERE minute >= '{start}' AND minute < '{end}' AND period_type IN {tuple(windows)}"
        assert dict(db.execute(query)) == {
            name: totals(db, [], [f"at >= '{since}' AND at < '{until}'"])[()]
            for name, (since, until) in windows.items()
        }, query


@pytest.mark.parametrize(("zone", "night"), NIGHTS)
def test_intervals_count_at_the_end_of_each_hour(db, zone, night):
    rng = random.Random(night)
    hits = Hits(db, rng, zone, night)
    visits = [
        (start, rng.choice([None, start + rng.randrange(9) * HOUR / 3]))
        for start in [hits.random_time() for _ in range(50)]
    ]
    db.execute("CREATE TABLE visit(since, until)")
    db.executemany("INSERT INTO visit VALUES (?, ?)", [(str(start), end and str(end)) for start, end in visits])
    options = f", time_zone='{zone}'" if zone else ""
    day = names_of(hits.night, zone)[2]
    db.executescript(f"""
      CREATE VIRTUAL TABLE open USING model(input=(table=visit, from=since, to=until, bounds=half_open),
        measures=(n='count(*)', before='n AT (PP)'){options});
      CREATE VIRTUAL TABLE hourly USING timeseries(input=open, measures=(n, before), unit=hour, end={day})""")

    def valid_before(time):
        return sum(start < time and (end is None or time <= end) for start, end in visits) or None

    quarters = [hits.night + n * HOUR / 4 for n in range(-120, 120)]
    starts = [time for time in quarters if (names := names_of(time, zone))[0] == names[1] and names[2] == day]
    expected = {names_of(time, zone)[1]: (valid_before(time + HOUR), valid_before(time)) for time in starts}
    for query in (f"SELECT hour, n, before FROM open('hour') WHERE day = '{day}'", "SELECT * FROM hourly"):
        assert {row[0]: row[1:] for row in db.execute(query)} == {hour: it for hour, it in expected.items() if any(it)}
    minute = names_of(hits.night, zone)[0]
    assert db.execute("SELECT n FROM open WHERE minute = ?", (minute,)).fetchone() == (
        valid_before(hits.night + HOUR / 60),
    )


def test_rolling_types(db):
    rng = random.Random(0)
    days = [date(2023, 1, 1) + timedelta(rng.randrange(800)) for _ in range(900)]
    db.execute("CREATE TABLE sale(day)")
    db.executemany("INSERT INTO sale VALUES (?)", [(str(day),) for day in days])
    db.execute("CREATE VIRTUAL TABLE shop USING model(input=sale, time=day, measures=(n='count(*)'))")
    for back, years in itertools.product([0, 1], [0, 1]):
        prefix, suffix = "P" * back, "LY" * years

        def by_days(last, back=back):
            return sum(0 <= (last - day).days - 28 * back < 28 for day in days) or None

        for month in (1, 2, 3, 12):
            first = date(2024, month, 1)
            moved = months_earlier(first, 12 * years)
            opening, closing = (months_earlier(moved, 3 * back + months) for months in (2, -1))
            expected = {
                f"{prefix}R28D{suffix}": by_days(month_end(moved)),
                f"{prefix}R3{suffix}": sum(opening <= day < closing for day in days) or None,
            }
            for fields in ("", "month"):
                query = f"SELECT period_type, n FROM shop('{fields}') WHERE month = '{first:%Y-%m}' AND period_type IN {tuple(expected)} AND n"
                assert dict(db.execute(query)) == {name: n for name, n in expected.items() if n}, query
            for fields in ("", "month"):
                query = f"SELECT max(n) FROM shop('{fields}') WHERE day BETWEEN ? AND ? AND period_type = '{prefix}R28D{suffix}'"
                assert db.execute(query, (str(first.replace(day=3)), str(first.replace(day=17)))).fetchone() == (
                    by_days(moved.replace(day=17)),
                )


@pytest.mark.parametrize("seed", range(3))
def test_each_fact_has_its_own_zone(db, seed):
    rng = random.Random(seed)
    zones = {1: "Asia/Tokyo", 2: "America/Los_Angeles", 3: "Europe/Berlin", 4: None}
    db.executescript("""
      CREATE TABLE tenant(id, zone); CREATE TABLE hit(tenant_id, at, n); CREATE TABLE seat(tenant_id, since, until);
      CREATE TABLE price(tenant_id, since, fee)""")
    db.executemany("INSERT INTO tenant VALUES (?, ?)", zones.items())

    def random_time():
        return datetime(2024, 3, 29) + rng.randrange(120) * HOUR

    def day_in(tenant, time):
        return time if len(time) == 10 else names_of(datetime.fromisoformat(time), zones[tenant] or "Asia/Dubai")[2]

    hits = [(rng.randint(1, 4), str(random_time())[: rng.choice([10, 19, 19])], rng.randint(1, 9)) for _ in range(200)]
    seats = [
        (rng.randint(1, 4), *sorted(str(random_time())[:cut] for _ in "ab")) for cut in rng.choices([10, 19], k=60)
    ]
    db.executemany("INSERT INTO hit VALUES (?, ?, ?)", hits)
    db.executemany("INSERT INTO seat VALUES (?, ?, ?)", seats)
    db.executescript("""
      INSERT INTO price SELECT id, '2024-01-01', 1 FROM tenant UNION ALL SELECT id, '2024-04-01', 2 FROM tenant;
      CREATE VIRTUAL TABLE app USING model(input=(table=hit, time=at, where='at >= ''2024-03-30'''),
        input=(table=seat, from=since, to=until, bounds=half_open),
        join=(table=tenant, on=(id = tenant_id)), join=(table=price, on=tenant_id, time=since),
        time_zone_column=tenant.zone, time_zone='Asia/Dubai', dimensions=tenant_id,
        measures=(billed='sum(n * fee)', seats='count(seat.*)'));
      CREATE VIRTUAL TABLE daily USING timeseries(input=app, dimensions=tenant_id, unit=day, measures=billed, store=true)""")
    billed, held = Counter(), Counter()
    for tenant, time, n in hits:
        if (day := day_in(tenant, time)) >= "2024-03-30":
            billed[tenant, day] += n * (2 if day >= "2024-04" else 1)
    for (tenant, since, until), offset in itertools.product(seats, range(9)):
        day = str(date(2024, 3, 27) + timedelta(offset))
        held[tenant, day] += day_in(tenant, since) <= day < day_in(tenant, until)

    def asked(query):
        return {row[:2]: row[2] for row in db.execute(query)}

    assert asked("SELECT tenant_id, day, billed FROM app('tenant_id, day')") == billed
    assert asked("SELECT * FROM daily") == billed
    assert asked("SELECT tenant_id, day, sum(billed) FROM app('row_id') GROUP BY 1, 2") == billed
    assert asked("SELECT tenant_id, day, seats FROM app('tenant_id, day')") == +held
    assert db.execute("SELECT billed FROM app WHERE month = '2024-04'").fetchone() == (
        sum(n for (_, day), n in billed.items() if day >= "2024-04"),
    )
