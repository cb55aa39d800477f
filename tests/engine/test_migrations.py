"""Operators stop no change of schema, follow renames, and are right afterwards."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from project import ROOT

SALES = """CREATE TABLE sales(id INTEGER PRIMARY KEY, shop, day, amount); CREATE TABLE other(a, b);
    INSERT INTO sales VALUES (1, 'a', '2024-01-01', 2), (2, 'b', '2024-01-02', 5), (3, 'a', '2024-01-03', 1);
    CREATE TABLE results(id, day, amount); CREATE TABLE sent(amount, day);"""
SERIES = "derive_series(input=sales, time_column=day, value_column=amount, frequency=dd, label=start, value='sum(?)'"
# Each is made as `op`, with what runs it.
OPERATORS = {
    "squash": ("squash(input=sales, dimensions=shop, where='amount > 1', measures=(m='sum(abs(amount))'))", ""),
    "stored": ("timeseries(input=sales, time=day, summary=amount, store=true)", "SELECT almanac_refresh()"),
    "stacked": ("squash(input=below, dimensions=(), summary=amount)", ""),
    "stored and stacked": ("squash(input=below, dimensions=(), summary=amount, store=true)", ""),
    "join": (
        "temporal_join(input=(table=sales, as=a, key_date=day, where='abs(amount) > 2'), input=(table=below, on=shop))",
        "",
    ),
    "lookup": (
        "conditional_lookup(input=sales, field=(name=f, lookup=(table=below, column=amount, on=shop, when='amount > 2')))",
        "",
    ),
    "series": (f"{SERIES})", "SELECT derive_series_update('op')"),
    "series with SQL": (
        "derive_series(input=sales, time_column=day, value_column=amount, frequency=dd, where='abs(?) > 1', "
        "value='group_concat(?) || max(?)', start_date='DATEADD(mm, -1, ?)')",
        "SELECT derive_series_update('op')",
    ),
    "output": (f"{SERIES}, output=results, series_column=id, series_id=7)", "SELECT derive_series_update('op')"),
    "export": (
        f"{SERIES}, export_sql='INSERT INTO sent SELECT count(shop), NEW.last_time FROM sales')",
        "SELECT derive_series_update('op')",
    ),
    "model": ("model(input=sales, time=day, dimensions=shop, measures=(m='sum(amount)'))", ""),
    "history": ("history(input=sales, business_key=id, type1=(shop, day, amount))", "SELECT history_load('op')"),
}


def define(db, name):
    definition, run = OPERATORS[name]
    db.executescript(f"""{SALES}
        CREATE VIRTUAL TABLE below USING squash(input=sales, dimensions=shop, summary=amount);
        CREATE VIRTUAL TABLE op USING {definition}; {run}""")
    return run


def rebuild(db, table):
    columns = ", ".join(
        f"{name} {'INTEGER PRIMARY KEY' * key}" for _, name, _, _, _, key in db.execute(f"PRAGMA table_info({table})")
    )
    db.executescript(f"""BEGIN; CREATE TABLE fresh({columns}); INSERT INTO fresh SELECT * FROM {table};
        DROP TABLE {table}; ALTER TABLE fresh RENAME TO {table}; COMMIT""")


def rows(db):
    names = [name for (name,) in db.execute("SELECT name FROM pragma_table_info('op') WHERE name <> 'valid_from'")]
    return sorted(db.execute(f"SELECT {', '.join(f'`{name}`' for name in names)} FROM op"), key=repr)


@pytest.mark.parametrize("loaded", [True, False])
@pytest.mark.parametrize("name", OPERATORS)
def test_any_order_of_rebuilds_and_renames(connect, tmp_path, name, loaded):
    rng = random.Random(f"{name} {loaded}")
    db, untouched = connect(tmp_path / "app.db"), connect()
    db.execute("PRAGMA synchronous = OFF")
    run = define(db, name)
    define(untouched, name)
    table, amount = "sales", "amount"
    steps = ["rebuild", "table", "column", "others"] * 2
    rng.shuffle(steps)
    with closing(sqlite3.connect(tmp_path / "app.db", isolation_level=None)) as plain:
        plain.execute("PRAGMA synchronous = OFF")
        tool = db if loaded else plain
        for number, step in enumerate(steps):
            if step == "rebuild":
                rebuild(tool, table)
            elif step == "table":
                tool.execute(f"ALTER TABLE {table} RENAME TO {(table := f'sales{number}')}")
            elif step == "column":
                tool.execute(f"ALTER TABLE {table} RENAME {amount} TO {(amount := f'amount{number}')}")
            else:
                tool.executescript("ALTER TABLE other RENAME a TO c; ALTER TABLE other RENAME c TO a")
                for unrelated in ("other", "results", "sent"):
                    rebuild(tool, unrelated)
            tool.execute(f"UPDATE {table} SET {amount} = {amount} + id")
            untouched.execute("UPDATE sales SET amount = amount + id")
            if rng.random() < 0.5:
                db.executescript(run)
                untouched.executescript(run)
            assert rows(db) == rows(untouched), steps[: number + 1]


@pytest.mark.parametrize("columns", ["amount, day", "first, second"])
def test_the_receiver_of_exported_rows_can_be_rebuilt_and_renamed(db, columns):
    db.executescript(f"""{SALES} CREATE TABLE taken({columns});
        CREATE VIRTUAL TABLE op USING {SERIES}, export_sql_procedure=taken)""")
    rebuild(db, "taken")
    db.executescript(f"ALTER TABLE taken RENAME {columns.split(',')[0]} TO x; ALTER TABLE taken RENAME TO got")
    db.execute("SELECT derive_series('op')")
    by_name = columns.startswith("amount")
    assert db.execute("SELECT * FROM got").fetchall() == [row[::-1] if by_name else row for row in rows(db)] != []


@pytest.mark.parametrize("loss", ["DROP TABLE sales", "ALTER TABLE sales DROP amount"])
def test_a_lost_input_names_the_remedy(db, loss):
    define(db, "squash")
    db.executescript(f"CREATE TABLE takings AS SELECT * FROM sales; {loss}")
    with pytest.raises(sqlite3.OperationalError, match="no such .*almanac_redefine"):
        rows(db)
    db.execute("SELECT almanac_redefine('op', 'input=takings, dimensions=(), summary=amount')")
    assert rows(db) == [(8,)]


def test_an_operator_in_temp_follows_a_table_in_main(db):
    db.executescript(f"{SALES} CREATE VIRTUAL TABLE temp.op USING squash(input=sales, dimensions=(), summary=amount)")
    rebuild(db, "sales")
    db.execute("ALTER TABLE sales RENAME TO takings")
    assert rows(db) == [(8,)]


def test_a_renamed_operator_is_followed(db):
    define(db, "stacked")
    db.execute("ALTER TABLE below RENAME TO by_shop")
    rebuild(db, "sales")
    assert rows(db) == [(8,)]


@pytest.mark.parametrize(
    "options", ["input=(SELECT * FROM sales)", "input=sales, where='id IN (SELECT id FROM sales)'", "input=shown"]
)
def test_the_way_round_a_view(db, options):
    db.executescript(f"""{SALES} CREATE VIEW shown AS SELECT * FROM sales;
        CREATE VIRTUAL TABLE op USING squash({options}, dimensions=(), summary=amount)""")
    with pytest.raises(sqlite3.OperationalError, match="error in view"):
        rebuild(db, "sales")
    db.execute("ROLLBACK")
    db.execute("PRAGMA legacy_alter_table = ON")
    rebuild(db, "sales")
    assert rows(db) == [(8,)]


def test_another_extensions_table_is_read_only_through_a_view(db):
    db.executescript("""CREATE TABLE notes(term); CREATE VIRTUAL TABLE op USING squash(input=notes, dimensions=term);
        DROP TABLE notes; CREATE VIRTUAL TABLE notes USING fts5vocab(texts, row);
        CREATE VIRTUAL TABLE texts USING fts5(body); INSERT INTO texts VALUES ('a')""")
    with pytest.raises(sqlite3.OperationalError, match="another extension's table.*almanac_redefine"):
        rows(db)
    db.execute("SELECT almanac_redefine('op', 'input=notes, dimensions=term')")
    assert rows(db) == [("a",)]


@pytest.mark.parametrize("call", ["almanac_refresh()", "derive_series('tracked')", "history_load('people')"])
def test_a_released_file_can_be_rebuilt_after_any_run(connect, tmp_path, call):
    db = connect(shutil.copy(ROOT / "tests/stress/formats/0.1.0.db", tmp_path / "old.db"))
    db.executescript(f"DROP TABLE by_gauge; ALTER TABLE readings RENAME level TO height; SELECT {call}")
    for table in ("readings", "staging"):
        rebuild(db, table)
    assert db.execute("SELECT * FROM monthly").fetchall() == [("2024-01", 17)]


def test_all_that_operators_make_is_listed(db):
    db.executescript(SALES)
    own = set(db.execute("SELECT name, type FROM sqlite_schema"))
    db.execute("CREATE VIRTUAL TABLE below USING squash(input=sales, dimensions=shop, summary=amount)")
    for number, (definition, run) in enumerate(OPERATORS.values()):
        db.executescript(f"CREATE VIRTUAL TABLE op{number} USING {definition}; {run.replace('op', f'op{number}')}")
    db.executescript("CREATE VIRTUAL TABLE ids USING key_store(); CREATE TABLE below_notes(x); DROP TABLE results")
    made = set(db.execute("SELECT name, type FROM sqlite_schema WHERE sql NOTNULL AND name <> 'below_notes'")) - own
    assert sorted(db.execute("SELECT name, type FROM almanac_objects")) == sorted(made)
    owners = db.execute("SELECT name, operator FROM almanac_objects")
    assert all(name.startswith(owner or "almanac_") for name, owner in owners)


@pytest.mark.parametrize("kind", ["", "WITHOUT ROWID"])
def test_a_column_can_be_dropped_after_its_unique_index(db, kind):
    db.executescript(f"""CREATE TABLE people(id INTEGER PRIMARY KEY, team, email NOT NULL DEFAULT (hex(1))) {kind};
        CREATE UNIQUE INDEX by_email ON people(email);
        INSERT INTO people VALUES (1, 'a', 'x'), (2, 'b', 'y'), (3, 'c', '31');
        CREATE VIRTUAL TABLE teams USING column_index(input=people, columns=team);
        CREATE VIRTUAL TABLE op USING squash(input=people, dimensions=team, store=true);
        REPLACE INTO people VALUES (4, 'd', 'x')""")
    assert rows(db) == [("b",), ("c",), ("d",)]
    db.execute("REPLACE INTO people VALUES (5, 'e', NULL)")
    assert rows(db) == [("b",), ("d",), ("e",)]
    db.executescript("DROP INDEX by_email; ALTER TABLE people DROP email; INSERT INTO people VALUES (6, 'f')")
    assert rows(db) == [("b",), ("d",), ("e",), ("f",)]


def test_export_sql_follows_renames(db):
    db.executescript(f"""{SALES} CREATE VIRTUAL TABLE op USING {SERIES},
        export_sql='INSERT INTO sent(day) VALUES (NEW.last_time); UPDATE other SET a = b')""")
    rebuild(db, "sent")
    db.executescript("""ALTER TABLE sent RENAME day TO latest; ALTER TABLE sent RENAME TO got;
        ALTER TABLE op RENAME TO daily; INSERT INTO other SELECT 0, derive_series('daily')""")
    assert db.execute("SELECT * FROM got").fetchall() == [(None, "2024-01-02 00:00:00")]


def test_export_sql_does_not_guess_after_a_rename(db):
    db.executescript(f"""{SALES} CREATE VIRTUAL TABLE op USING {SERIES},
        export_sql='INSERT INTO sent(day) SELECT day FROM results'); ALTER TABLE sent RENAME day TO latest""")
    with pytest.raises(sqlite3.OperationalError, match="unclear what day means.*almanac_redefine"):
        db.execute("SELECT derive_series('op')")


def test_a_full_text_table_can_be_rebuilt(db):
    db.executescript("""CREATE VIRTUAL TABLE notes USING fts5(word); INSERT INTO notes VALUES ('a');
        CREATE VIRTUAL TABLE op USING squash(input=notes, dimensions=word);
        CREATE VIRTUAL TABLE fresh USING fts5(word, more); INSERT INTO fresh SELECT word || 'b', 1 FROM notes;
        DROP TABLE notes; ALTER TABLE fresh RENAME TO notes; ALTER TABLE notes RENAME TO texts""")
    assert rows(db) == [("ab",)]


@pytest.mark.parametrize(
    "call", ["almanac_refresh()", "almanac_refresh('packed')", "derive_series('op')", "history_load('kept')"]
)
def test_any_run_ties_all_the_readers_of_a_rebuilt_table(db, call):
    define(db, "series")
    db.executescript(f"""CREATE VIRTUAL TABLE packed USING column_index(input=sales);
        CREATE VIRTUAL TABLE report USING {OPERATORS["stored"][0]}; CREATE VIRTUAL TABLE kept USING {OPERATORS["history"][0]}""")
    rebuild(db, "sales")
    db.executescript(f"UPDATE sales SET amount = 10 * amount; SELECT {call}; UPDATE sales SET amount = 7 WHERE id = 1")
    assert db.execute("SELECT pending, afresh FROM almanac_stored").fetchall() == [(1, None)] * 2
    assert db.execute("SELECT count(*) FROM almanac_log_readers WHERE log > 0 GROUP BY log").fetchall() == [(3,)]
    db.execute("SELECT derive_series('op')")
    assert db.execute("SELECT amount FROM op ORDER BY day").fetchall() == [(7,), (50,)]


@pytest.mark.parametrize("options", ["", ", store=true", ", where='n IN (SELECT 1)'"])
def test_a_column_named_true(db, options):
    db.executescript(f"""CREATE TABLE votes(n, "true"); INSERT INTO votes VALUES (1, 'a'), (1, 'a');
        CREATE VIRTUAL TABLE packed USING column_index(input=votes);
        CREATE VIRTUAL TABLE op USING squash(input=votes, dimensions="true", summary=n{options});
        INSERT INTO votes VALUES (1, 'b')""")
    assert rows(db) == [("a", 2), ("b", 1)]
