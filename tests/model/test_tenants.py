"""A query for some tenants gives what it would if the others had no bad data: the same rows, errors and warnings."""

import random
import sqlite3

import pytest

TENANTS = range(1, 10)
DAILY = "timeseries(time=day, unit=day, period_types=(PERIOD, R3), summary=amount, "
INTERVALS = "from=day, to=upto, bounds=closed"
REPORTS = [
    "squash(input={source}, dimensions=tenant, summary=amount",
    "squash(input={source}, dimensions=(tenant, shop), summary=amount, subtotals=cube, where='qty > 0'",
    "squash(input={source}, dimensions=tenant, info=shop, first_columns=day, summary=amount",
    "squash(input={source}, dimensions=tenant, measures=(once='sum_once(qty, shop)', all_='sum(amount)'), checks=lenient",
    DAILY + "input={source}, dimensions=(tenant, shop), start=last-3, end=last",
    DAILY + "input={source}, dimensions=(tenant, shop), subtotals=rollup, as_of=last, where='qty > 0'",
    DAILY + "input={source}, dimensions=tenant, start=2024-01-01, end=2024-01-20, last_columns=shop",
    DAILY + "input={source}, dimensions=tenant, end=last, checks=strict",
    DAILY + "input={source}, dimensions=tenant, end=last, checks=lenient, warn_limit=3",
    DAILY + "input={source}, dimensions=tenant, closing_columns=qty, snapshots=true",
    DAILY
    + "input=(table={source}, as=a), input=(table=imported, as=b), dimensions=tenant, measures=(b='sum(b.amount)')",
    "squash(input={source}, dimensions=tenant, summary=amount, merge_labels=true",
]
OTHER_OPERATORS = [
    "squash(input={source}, dimensions=tenant, summary=amount, adjacent=true",
    "squash(input={source}, dimensions=tenant, summary=amount, adjacent=true, autosort=true",
    "temporal_squash(input={source}, dimensions=tenant, summary=amount, " + INTERVALS,
    "temporal_merge(input={source}, dimensions=tenant, " + INTERVALS,
    "episodes(input={source}, dimensions=tenant, time=day, max_gap='2 days', summary=amount",
    "temporal_merge(input={source}, dimensions=tenant, merge_labels=true, " + INTERVALS,
]
FAULTS = [
    ("amount", "n/a"),
    ("amount", "none yet"),
    ("amount", "$1,299"),
    ("qty", "1,5"),
    ("qty", "many"),
    ("day", "31.31.31"),
    ("day", None),
    ("shop", "NORTH"),
]


def fill(db, rows, declared, indexed):
    db.execute(f"CREATE TABLE hit(tenant {declared}, day, amount, qty, shop, upto DEFAULT '2024-02-01')")
    db.executemany("INSERT INTO hit(tenant, day, amount, qty, shop) VALUES (:tenant, :day, :amount, :qty, :shop)", rows)
    db.executescript(f"""
        CREATE VIEW listed AS SELECT * FROM hit;
        CREATE TABLE imported AS SELECT CAST(tenant AS TEXT) AS tenant, day, amount FROM hit;
        CREATE INDEX some_index ON hit({indexed});
        CREATE TABLE me(tenant INTEGER)""")


def pair_of_inputs(rng, wanted, own_faults):
    """All the rows, and the same with only the wanted tenants' faults. Each day has a sound row, so `last` is the same."""
    dirty, clean = [], []
    for tenant in TENANTS:
        days = [f"2024-01-{day:02}" for day in rng.sample(range(1, 12 + tenant), 3)]
        sound = [{"tenant": tenant, "day": day, "amount": rng.randint(1, 9), "qty": 1, "shop": "north"} for day in days]
        faults = rng.sample(
            own_faults if tenant in wanted else FAULTS, min(2, len(own_faults)) if tenant in wanted else 3
        )
        faulty = [{**rng.choice(sound), column: value} for column, value in faults]
        dirty += sound + faulty
        clean += sound + (faulty if tenant in wanted else [])
    return dirty, clean


def outcome(db, query, parameters=()):
    try:
        rows = db.execute(query, parameters).fetchall()
    except sqlite3.OperationalError as error:
        return str(error), None
    return rows, db.execute("SELECT kind, column_name, message, occurrences FROM almanac_warnings").fetchall()


def queries(wanted):
    listed = ", ".join(map(str, wanted))
    yield f"SELECT * FROM op WHERE tenant IN ({listed})", ()
    yield f"SELECT * FROM op WHERE tenant IN ({listed}, {', '.join(map(str, range(100, 1100)))})", ()
    yield "SELECT * FROM op WHERE tenant IN (SELECT tenant FROM me)", ()
    yield "SELECT op.* FROM me CROSS JOIN op ON op.tenant = me.tenant", ()
    yield f"SELECT * FROM op WHERE tenant IN ({listed}) AND rowid > 0", ()
    yield "SELECT op.* FROM me CROSS JOIN op ON op.tenant = me.tenant WHERE op.rowid > 0", ()
    if len(wanted) == 1:
        yield f"SELECT * FROM op WHERE tenant = {listed}", ()
        yield "SELECT * FROM op WHERE tenant = ?", wanted
        yield "SELECT * FROM op WHERE tenant = (SELECT tenant FROM me)", ()


@pytest.mark.parametrize(
    "definition",
    [*REPORTS, *(f"{report}, store=true" for report in REPORTS), *OTHER_OPERATORS],
    ids=lambda text: text[:8],
)
def test_the_other_tenants_make_no_difference(connect, definition):
    rng = random.Random(definition)
    for trial in range(8):
        wanted = sorted(rng.sample(TENANTS, [1, 7][trial % 2]))
        dirty, clean = pair_of_inputs(rng, wanted, [[], FAULTS[:2], FAULTS[:2], FAULTS[:7]][trial // 2])
        if trial % 3 == 0:  # where the others have nothing unreadable, a stored report is read from its cells
            dirty = [row for row in dirty if row in clean or row["amount"] in ("n/a", "none yet") or not row["day"]]
        # Beside an imported '1', an untyped 1 would be another group.
        types = ["INTEGER", "TEXT"] if "imported" in definition else ["", "INTEGER", "TEXT"]
        shape = rng.choice(types), rng.choice(["tenant", "day", "upto"])
        source = rng.choice(["hit", "listed"])
        ours, oracle = connect(), connect()
        for db, rows, options in (ours, dirty, definition), (oracle, clean, definition.replace(", store=true", "")):
            fill(db, rows, *shape)
            db.executemany("INSERT INTO me VALUES (?)", [(tenant,) for tenant in wanted])
            db.execute(f"CREATE VIRTUAL TABLE op USING {options.format(source=source)})")
        whole, warnings = outcome(oracle, "SELECT * FROM op")
        for query, parameters in queries(wanted):
            found, found_warnings = outcome(ours, query, parameters)
            context = trial, shape, source, query[:60]
            if warnings is None:
                assert found == outcome(oracle, query, parameters)[0], context
                continue
            assert isinstance(found, list), (found, context)
            assert sorted(found, key=repr) == sorted(
                (row for row in whole if row[0] and int(row[0]) in wanted), key=repr
            ), context
            if "sum_once" in definition or "imported" in definition:  # what comes first depends on the order of reading
                assert found_warnings == outcome(oracle, query, parameters)[1], context
            else:
                assert sorted(found_warnings) == sorted(warnings), context


@pytest.fixture
def hits(db):
    db.executescript("""
        CREATE TABLE hit(tenant, shop, amount);
        INSERT INTO hit VALUES (1, 'a', 5), (2, 'a', '$1,299'), ('1-eu', 'a', '$7');
        CREATE VIRTUAL TABLE op USING squash(input=hit, dimensions=(tenant, shop), summary=amount, subtotals=rollup)""")
    return db


@pytest.mark.parametrize("condition", ["tenant IS NULL", "grouping = 3", "tenant = 1 OR grouping = 3"])
def test_a_total_needs_every_tenant(hits, condition):
    with pytest.raises(sqlite3.OperationalError, match="1,299"):
        hits.execute(f"SELECT * FROM op WHERE {condition}").fetchall()


@pytest.mark.parametrize(
    "query", ["outer_ WHERE tenant = 1", "(SELECT 1 AS me LIMIT 1) CROSS JOIN outer_ ON tenant = me"]
)
def test_the_filter_reaches_an_operator_that_is_the_input(hits, query):
    hits.execute("CREATE VIRTUAL TABLE outer_ USING squash(input=op, dimensions=tenant, max_columns=amount)")
    assert hits.execute(f'SELECT "Max amount" FROM {query}').fetchall() == [(5,)]


@pytest.mark.parametrize("options", ["", ", store=true"])
@pytest.mark.parametrize(
    "definition",
    [
        "squash(summary=amount",
        "squash(last_columns=amount",
        "timeseries(time=day, end=last, last_columns=amount",
        "timeseries(time=day, end=last, summary=amount",
    ],
)
def test_a_view_computes_nothing_for_the_others(db, definition, options):
    db.executescript(f"""
        CREATE TABLE hit(tenant, day, body);
        INSERT INTO hit VALUES (1, '2024-01-05', '[5]'), (2, '2024-01-06', 'no JSON');
        CREATE VIEW parsed AS SELECT tenant, day, json_extract(body, '$[0]') AS amount FROM hit;
        CREATE VIRTUAL TABLE op USING {definition}, input=parsed, dimensions=tenant{options})""")
    for query in "op WHERE tenant = 1", "(SELECT 1 AS me LIMIT 1) CROSS JOIN op ON tenant = me":
        assert [row[-1] for row in db.execute(f"SELECT * FROM {query}")] == [5]
    with pytest.raises(sqlite3.OperationalError, match="malformed JSON"):
        db.execute("SELECT * FROM op WHERE tenant = 2").fetchall()


@pytest.mark.parametrize(
    ("condition", "tenants"),
    [("tenant IN (1, 2.5)", [1.0, 1, 2.5]), ("tenant IS NULL", [None]), ("tenant IS 2.5", [2.5])],
)
def test_the_rows_that_a_view_skips_are_not_read_as_blank(db, condition, tenants):
    db.executescript(f"""
        CREATE TABLE stay(tenant, day DEFAULT '2024-01-05', upto DEFAULT '2024-01-09');
        INSERT INTO stay(tenant) VALUES ('b'), (1.0), (NULL), (1), (2.5), ('7');
        CREATE VIEW stays AS SELECT * FROM stay;
        CREATE VIRTUAL TABLE op USING temporal_split(input=stays, dimensions=tenant, unit=month, {INTERVALS})""")
    assert [tenant for _, tenant in db.execute(f"SELECT day, tenant FROM op WHERE {condition}")] == tenants


def test_a_rowid_counts_the_other_tenants_in_silence(hits):
    query = "SELECT rowid, amount FROM op WHERE tenant = 3 AND shop = 'a'"
    hits.execute("INSERT INTO hit VALUES (3, 'a', 8)")
    assert outcome(hits, query) == ([(4, 8)], [])
    hits.execute("UPDATE hit SET amount = 1 WHERE tenant <> 3")
    assert outcome(hits, query) == ([(4, 8)], [])


@pytest.mark.parametrize("options", ["", ", store=true"])
def test_merged_labels_keep_their_spelling_and_their_own_faults(db, options):
    db.executescript(f"""CREATE TABLE hit(tenant, shop, amount);
        INSERT INTO hit VALUES ('Bo', 'North', '$1,299'), ('Ann', 'NORTH', 1), (' ANN', 'north', 2), ('Cy', 'x', 4),
          ('Di', 'x', 1), ('Ed', 'x', 1), ('F G', 'x', 1), ('f  g', 'x', '$7');
        CREATE VIRTUAL TABLE op USING squash(input=hit, dimensions=(tenant, shop), summary=amount, merge_labels=true{options})""")
    assert outcome(db, "SELECT * FROM op WHERE tenant = 'Ann'") == ([("Ann", "North", 3)], [])
    keys = "(VALUES ('Ann'), ('Cy'), ('Di'), ('Ed'), ('nobody'), ('F G'))"
    assert "$7" in outcome(db, f"SELECT * FROM {keys} CROSS JOIN op ON tenant = column1")[0]


def test_a_statement_that_writes_to_the_input(hits):
    hits.execute("INSERT INTO hit SELECT tenant, 'copy', amount FROM op WHERE tenant = ? AND shop = 'a'", [1])
    assert hits.execute("SELECT * FROM hit WHERE shop = 'copy'").fetchall() == [(1, "copy", 5)]


@pytest.mark.parametrize(
    "definition",
    [
        *(each + stored for each in (REPORTS[0], REPORTS[-1], DAILY + "input={source}, dimensions=tenant, end=last")
          for stored in ("", ", store=true")),
        "squash(input={source}, dimensions=tenant, summary=amount, adjacent=true, where='qty > 0'",
        "squash(input={source}, dimensions=tenant, summary=amount, adjacent=true, autosort=true",
        "squash(input=below, dimensions=tenant, summary=amount",
    ],
)  # fmt: skip
def test_a_join_that_isolates_its_keys_takes_linear_work(connect, definition):
    def steps_for(tenants):
        db = connect()
        db.execute("SELECT almanac_config('parallel_scan', false)")
        rows = [{"tenant": n // 5, "day": "2024-01-01", "amount": 1, "qty": 1, "shop": ""} for n in range(5 * tenants)]
        fill(db, [{**rows[0], "amount": "n/a"}, *rows], "INTEGER", "tenant" if "below" in definition else "upto")
        db.executescript(f"""INSERT INTO me SELECT DISTINCT tenant FROM hit WHERE tenant > 0;
            CREATE VIRTUAL TABLE below USING squash(input=hit, dimensions=(tenant, shop), summary=amount);
            CREATE VIRTUAL TABLE op USING {definition.format(source="hit")})""")
        steps = []
        db.set_progress_handler(lambda: steps.append(1), 100)
        rows, warnings = outcome(db, "SELECT op.* FROM me CROSS JOIN op USING (tenant)")
        assert ([row[-1] for row in rows], warnings) == ([5] * (tenants - 1), [])
        return len(steps)

    assert steps_for(320) < 5 * steps_for(80)
