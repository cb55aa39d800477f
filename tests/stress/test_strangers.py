"""A file made by a stranger can do no more through an operator than through a view, and damage is only ever an error.

The marker is the shell's own writefile(), which no view may call, and which here writes one file in the test's folder.
"""

import os
import random
import sqlite3
import subprocess
from contextlib import suppress

import pytest
from sample import OPERATORS, STORES, define, fill

from project import EXTENSION, SHELL

# The stranger defines a harmless writefile(), so that CREATE accepts it.
MARK = "writefile('marker', 'x')"
SERIES = "derive_series(input=t, time_column=at, value_column=x, frequency=dd, "
DERIVE = "SELECT derive_series('op')"
HOLDERS = {
    "input": (f"squash(input=(SELECT x, {MARK} AS m FROM t), dimensions=m)", ""),
    "report input": (f"timeseries(input=(SELECT at, {MARK} AS m FROM t), input_period_column=at, summary=m)", ""),
    "stored input": (
        f"squash(input=(SELECT x, {MARK} AS m FROM t), dimensions=m, store=true)",
        "INSERT INTO t SELECT * FROM t; SELECT * FROM almanac_stored; SELECT almanac_refresh(); DELETE FROM t WHERE x = 1",
    ),
    "where": (f'temporal_join(input=(table=t, where="{MARK}"))', ""),
    "when": (f'conditional_lookup(input=t, field=(name=f, lookup=(table=t, column=x, on=(x = x), when="{MARK}")))', ""),
    "history input": (
        f"history(input=(SELECT x, {MARK} AS m FROM t), business_key=x, type2=m)",
        "SELECT history_load('op', '2024-01-01')",
    ),
    "value": (f'{SERIES}value="count(?) + {MARK}")', DERIVE),
    "value inside a sum": (f'{SERIES}value="sum(? + {MARK})")', DERIVE),
    "live value": (f'{SERIES}live=true, value="group_concat({MARK})")', ""),
    "start_date": (f"{SERIES}value='sum(?)', start_date=\"DATEADD(dd, -{MARK}, ?)\")", DERIVE),
    "end_date": (f"{SERIES}value='sum(?)', end_date=\"DATEADD(ss, {MARK}, ?)\")", DERIVE),
    "export_sql": (f"{SERIES}value='sum(?)', export_sql=\"SELECT {MARK}\")", DERIVE),
}
READINGS = "CREATE TABLE t(at, x); INSERT INTO t VALUES ('2024-01-01 06:00:00', 1), ('2024-01-03 06:00:00', 2);"


def open_in_shell(folder, sql):
    command = [SHELL, "-batch", "-init", os.devnull, "-cmd", f".load '{EXTENSION}'", "stranger.db"]
    return subprocess.run(command, cwd=folder, input=sql, capture_output=True, text=True, timeout=60, check=False)


def as_stranger(connect, folder, script):
    db = connect(folder / "stranger.db")
    calls = []
    db.create_function("writefile", 2, lambda *_: calls.append(1) or 1, deterministic=True)
    db.executescript(READINGS + script)
    return db, calls


def test_the_marker_works_outside_a_view(tmp_path):
    open_in_shell(tmp_path, f"SELECT {MARK};")
    assert (tmp_path / "marker").exists()


@pytest.mark.parametrize("option", HOLDERS)
def test_sql_in_an_option_has_the_rights_of_a_view(connect, tmp_path, option):
    definition, run = HOLDERS[option]
    db, calls = as_stranger(connect, tmp_path, f"CREATE VIRTUAL TABLE op USING {definition}")
    db.executescript(f"BEGIN; {run}; SELECT * FROM op; ROLLBACK")
    assert calls, "the option's SQL is not run at all"
    done = open_in_shell(
        tmp_path,
        f"{run};\nSELECT * FROM op;\nPRAGMA integrity_check;\nSELECT * FROM almanac_lineage;\nSELECT * FROM almanac_series;",
    )
    assert "unsafe use of writefile" in done.stderr
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize("option", HOLDERS)
def test_an_option_that_differs_from_its_companion_is_not_run(connect, tmp_path, option):
    definition, run = HOLDERS[option]
    harmless = "length('x')"
    db, _ = as_stranger(connect, tmp_path, f"CREATE VIRTUAL TABLE op USING {definition.replace(MARK, harmless)}")
    db.execute("PRAGMA writable_schema = ON")
    assert db.execute("UPDATE sqlite_schema SET sql = replace(sql, ?, ?) WHERE name = 'op'", [harmless, MARK]).rowcount
    done = open_in_shell(tmp_path, f"{run};\nSELECT * FROM op;\nALTER TABLE op RENAME TO other;\nSELECT * FROM other;")
    assert done.returncode in (0, 1)
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    "call",
    [
        "almanac_refresh()",
        "derive_series('op')",
        "derive_series_update('op')",
        "history_load('op', '2024-01-01')",
        "* FROM timeseries('t', 'input_period_column=at, summary=x')",
    ],
)
def test_a_view_cannot_start_work_of_its_own(connect, tmp_path, call):
    db, _ = as_stranger(connect, tmp_path, f"CREATE VIEW v AS SELECT {call}")
    with pytest.raises(sqlite3.OperationalError, match="unsafe use"):
        db.execute("SELECT * FROM v")


def damage(db, rng):
    """Removes or garbles one of the operator's companions, or its own options, as only a stranger would."""
    name, kind, sql = rng.choice(
        db.execute("SELECT name, type, sql FROM sqlite_schema WHERE name GLOB 'op*' AND sql NOTNULL").fetchall()
    )
    words = sql.replace(",", " , ").split(" ")
    place = rng.randrange(4, len(words))
    choices = [
        (
            "UPDATE sqlite_schema SET sql = ? WHERE name = ?",
            [" ".join(words[:place] + words[place + rng.randint(1, 4) :]), name],
        ),
        (
            "UPDATE sqlite_schema SET sql = ? WHERE name = ?",
            [" ".join([*words[:place], rng.choice(words), *words[place + 1 :]]), name],
        ),
    ]
    if name != "op":
        choices.append((f"DROP {kind} `{name}`", []))
    if name != "op" and kind == "table":
        column = rng.choice(db.execute("SELECT name FROM pragma_table_info(?)", [name]).fetchall())[0]
        junk = rng.choice([None, "", "x", b"", b"\xff" * 3, -1, 2**63 - 1, -(2**63), 1e308, "[", "9999-12-31"])
        choices += [(f"UPDATE OR IGNORE `{name}` SET `{column}` = ?", [junk])] * 5 + [(f"DELETE FROM `{name}`", [])]
    db.execute("PRAGMA writable_schema = ON")
    db.execute(*rng.choice(choices))


@pytest.mark.parametrize(
    ("definition", "load"), [(each, "") for each in OPERATORS] + STORES, ids=lambda text: text.split("(")[0]
)
def test_damage_is_an_error_and_never_a_crash(connect, tmp_path, definition, load):
    errors = 0
    rounds = (200 if os.environ.get("ALMANAC_STRESS") == "long" else 6) * (5 if load else 1)
    for seed in range(rounds):
        rng = random.Random(f"{definition} {seed}")
        path = tmp_path / "stranger.db"
        db = connect(path)
        db.execute("PRAGMA synchronous = OFF")
        fill(db, rng)
        define(db, rng, definition, load)
        with suppress(sqlite3.IntegrityError):
            damage(db, rng)
        db.close()
        db = connect(path)
        for sql in [
            "SELECT * FROM op",
            load,
            "PRAGMA integrity_check",
            "SELECT * FROM almanac_lineage",
            "DROP TABLE op",
        ]:
            try:
                db.executescript(f"PRAGMA synchronous = OFF; {sql}")
            except sqlite3.Error:
                errors += 1
        db.close()
        path.unlink()
    assert errors > 0
