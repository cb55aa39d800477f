"""What an error or a warning of derive_series advises cures it."""

import sqlite3

import pytest
from derive_support import create, quoted, rows, run

TABLES = """
    CREATE TABLE r(s, t, v, zone);
    INSERT INTO r VALUES (1, '2024-01-01 00:30', 5, 'UTC'), (1, '2024-01-01 01:00', 2, 'UTC'),
        (1, '2024-01-01 02:00', 9, 'UTC');
    CREATE VIEW seen AS SELECT * FROM r;
    CREATE TABLE o(s, t, v);
    CREATE TABLE narrow(x);
"""
USUAL = {"input": "r", "frequency": "hh", "value": "'sum(?)'"}
RESET = "INSERT INTO r VALUES (1, '1970-01-01 00:00', 0, 'UTC')"
TWO_ZONES = "UPDATE r SET zone = 'Asia/Tokyo' WHERE v = 5"
MONTHS_LATER = "INSERT INTO r VALUES (1, '2024-04-01', 0, 'UTC'), (1, '2024-04-01 01:00', 0, 'UTC')"
UPSTREAM = """CREATE VIRTUAL TABLE up USING derive_series(input=r, time_column=t, value_column=v, frequency='30mi',
    label=start, value='sum(?)', live=true); SELECT derive_series('up')"""
WEIGHTED = {"value": "'time_weighted_avg(?)'", "frequency": "ss"}

# SQL that comes first, options, what the message says, and each way to follow that: as more options, or as SQL.
CASES = [
    ("", {"series_column": "s"}, "list the column in dimensions", [{"source_series_id": 1}, {"dimensions": "s"}]),
    (
        "",
        {"series_column": "s", "source_series_id": 1, "dimensions": "s"},
        "drop one of the two",
        [{"source_series_id": None}, {"dimensions": None}],
    ),
    ("", {"series_column": "s", "source_series_id": "(1, 2)"}, "set max_wait", [{"max_wait": "'1 hour'"}]),
    ("", {"frequency": "hourly"}, "such as '6 hours'", [{"frequency": "'15mi'"}, {"frequency": "'1 hour'"}]),
    ("UPDATE r SET t = unixepoch(t)", {"time_format": "number"}, "use unixepoch", [{"time_format": "unixepoch"}]),
    ("UPDATE r SET t = unixepoch(t)", {}, "set time_format to unixepoch", [{"time_format": "unixepoch"}]),
    ("UPDATE r SET t = '03/04/2024' || substr(t, 11)", {}, "date_order=mdy", [{"date_order": "mdy"}]),
    ("UPDATE r SET t = t || ' EST'", {}, "input_time_zone", [{"input_time_zone": "'America/New_York'"}]),
    ("UPDATE r SET v = v || ' kWh'", {}, "unit_marks=('kWh')", [{"unit_marks": "('kWh')"}]),
    ("", {"origin": "dawn"}, "such as '2000-01-01 06:00'", [{"origin": "'2000-01-01 06:00'"}]),
    (
        "",
        {"origin": "'2000-01-01T06:00Z'", "time_zone_column": "zone"},
        "no offset",
        [{"origin": "'2000-01-01T06:00'"}],
    ),
    (
        TWO_ZONES,
        {"time_zone_column": "zone"},
        "give all its readings one zone",
        ["UPDATE r SET zone = 'UTC'", {"dimensions": "zone"}],
    ),
    ("", {"value": "'?'"}, "as in avg(?)", [{"value": "'avg(?)'"}]),
    (
        "",
        {"value": "'integral(?) FILTER (WHERE ? > 2)'"},
        "make the rest 0",
        [{"value": "'integral(max(?, 0))'"}],
    ),
    ("", {"value": quoted("integral(?, 'cubic')")}, "or 'linear'", [{"value": quoted("integral(?, 'linear')")}]),
    (
        "",
        {"value": quoted("counter_delta(?, 'wrap=4')")},
        "raise wrap",
        [{"value": quoted("counter_delta(?, 'wrap=10')")}],
    ),
    ("", {"value": "'sum_once(?, d.s)'"}, "a key that tells them apart", [{"value": "'sum_once(?, d.t)'"}]),
    ("", {"where": "'r.v > 2'"}, "write ? or d.<column>", [{"where": "'? > 2'"}, {"where": "'d.v > 2'"}]),
    ("", {"fill": "(v=none)"}, "write fill=none, or null", [{"fill": "none"}, {"fill": "(v=null)"}]),
    ("", {"start_date": "'DATEADD(hh, 1, ?)'"}, "DATEADD(hh, -24, ?)", [{"start_date": "'DATEADD(hh, -24, ?)'"}]),
    (
        "INSERT INTO r VALUES (1, '2024-01-03', 0, '')",
        {"end_date": "'date(?)'"},
        "longer frequency",
        [{"frequency": "dd"}],
    ),
    (
        MONTHS_LATER,
        {"frequency": "ss"},
        "use min_time, fill=none or a longer frequency",
        [{"min_time": "'2024-03-01'"}, {"fill": "none"}, {"frequency": "dd"}],
    ),
    (
        MONTHS_LATER,
        WEIGHTED,
        "use min_time or a longer frequency",
        [{"min_time": "'2024-03-01'"}, {"frequency": "dd"}],
    ),
    (RESET, {"fill": "none"}, "set min_time", [{"min_time": "'2000-01-01'"}]),
    (
        "INSERT INTO r VALUES (1, '2200-01-01', 0, '')",
        {"fill": "none", "min_time": "'2000-01-01'"},
        "raise max_future",
        [{"max_future": "'500 years'"}],
    ),
    (
        "UPDATE r SET t = replace(t, '01-01', '10-27'); INSERT INTO r VALUES (1, '2024-10-27 05:00', 0, '')",
        {"input_time_zone": "'Europe/Berlin'"},
        "write such times with their offset",
        ["UPDATE r SET t = t || '+01:00' WHERE v = 9"],
    ),
    (UPSTREAM, {"input": "up", "label": "start", "where": "complete"}, "leave it out", [{"where": None}]),
    ("", {"input": "seen", "delete_input_data_after": 1}, "name the table that holds", [{"input": "r"}]),
    (
        "",
        {"output": "r", "series_column": "s", "series_id": 2},
        "add source_series_id and series_id",
        [{"source_series_id": 1}],
    ),
    (
        "",
        {"output": "r", "series_column": "s", "series_id": 1, "source_series_id": 1},
        "another id",
        [{"series_id": 2}],
    ),
    (
        "CREATE VIEW sent AS SELECT t, v FROM o; CREATE TRIGGER send INSTEAD OF INSERT ON sent BEGIN SELECT 1; END",
        {"output": "sent"},
        "or use export_sql_procedure",
        [{"output": "o"}, {"output": None, "export_sql_procedure": "sent"}],
    ),
    (
        "UPDATE r SET t = julianday(t)",
        {"time_format": "julianday", "output": "o", "date_offset": 0.0001},
        "whole milliseconds",
        [{"date_offset": 0.001}],
    ),
    ("", {"export_sql_procedure": "narrow"}, "or just as many", ["ALTER TABLE narrow ADD y"]),
    (
        "INSERT INTO r SELECT '01', t, v, zone FROM r; CREATE TABLE typed(s INTEGER, t, v)",
        {"dimensions": "s", "output": "typed"},
        "spell each series one way, or give those columns the input's types",
        ["UPDATE r SET s = 1", "DROP TABLE typed; CREATE TABLE typed(s, t, v)"],
    ),
    (
        "",
        {"function_info": "'{warnLimit: 3}'"},
        "as an option of its own",
        [{"function_info": "'{}'", "warn_limit": 3}],
    ),
]
FOLLOWED = [(*case, remedy) for *case, remedies in CASES for remedy in remedies]


def complaints(db, options):
    """The error or the warnings of a new definition's first run."""
    db.execute("DROP TABLE IF EXISTS d")
    try:
        create(db, "d", **USUAL | options)
        run(db, "d")
    except sqlite3.OperationalError as error:
        return str(error)
    # Under min_time and max_wait, a run goes on saying what it does without.
    listed = """SELECT message FROM almanac_warnings
        WHERE operator = 'd' AND kind <> 'early_reading' AND message NOT LIKE '%; check source_series_id'"""
    return "\n".join(message for (message,) in db.execute(listed))


@pytest.mark.parametrize(("sql", "options", "advice", "remedy"), FOLLOWED, ids=[case[2] for case in FOLLOWED])
def test_following_the_advice_gives_rows_without_complaint(db, sql, options, advice, remedy):
    db.executescript(TABLES + sql)
    assert advice in complaints(db, options)
    if isinstance(remedy, str):
        db.executescript(remedy)
    assert complaints(db, options if isinstance(remedy, str) else options | remedy) == ""
    assert rows(db, "d")


# Options, what is done after a run, what that raises, and what is done about it. The values then sum to the last.
UPKEEP = [
    (
        {"checks": "strict"},
        "DELETE FROM r WHERE v = 5; SELECT derive_series(); UPDATE r SET v = 3 WHERE v = 2; SELECT derive_series()",
        "delete the readings up to that end",
        "DELETE FROM r WHERE t <= '2024-01-01 01:00'; SELECT derive_series()",
        16,
    ),
    ({}, "UPDATE d SET v = 0", "correct the readings", "UPDATE r SET v = 1; SELECT derive_series_update('d')", 3),
    (
        {},
        "INSERT INTO d VALUES ('2024-01-01 01:00', 1)",
        "delete it first",
        "DELETE FROM d WHERE v = 7; INSERT INTO d VALUES ('2024-01-01 01:00', 1)",
        10,
    ),
    ({"delete_input_data_after": 1}, "DELETE FROM d", "delete only later rows", "DELETE FROM d WHERE v = 9", 7),
    ({"output": "keyed"}, "DELETE FROM d WHERE v = 9", "from keyed itself", "DELETE FROM keyed WHERE v = 9", 7),
    (
        {"output": "o"},
        "DROP TABLE o; SELECT derive_series()",
        "restore it",
        "CREATE TABLE o(s, t, v); SELECT derive_series()",
        16,
    ),
    (
        {"output": "o"},
        "INSERT INTO o(t) VALUES ('soon'); SELECT derive_series()",
        "correct or delete that row",
        "DELETE FROM o WHERE t = 'soon'; SELECT derive_series()",
        16,
    ),
    (
        {"time_zone_column": "zone"},
        "UPDATE r SET zone = 1; SELECT derive_series()",
        "delete any rows that were derived in another",
        "DELETE FROM d; SELECT derive_series()",
        16,
    ),
    (
        {"delete_input_data_after": 1, "checks": "strict"},
        "INSERT INTO r VALUES (1, '2024-01-01 00:10', 1, ''); SELECT derive_series()",
        "move or delete it",
        "UPDATE r SET t = '2024-01-01 03:00' WHERE v = 1; SELECT derive_series()",
        17,
    ),
    (
        {},
        "SELECT almanac_redefine('d', 'input=r, time_column=t, value_column=v, frequency=hh, value=(n=''count(?)'')')",
        "keep it, or",
        """SELECT almanac_redefine('d', 'input=r, time_column=t, value_column=v, frequency=hh,
            value=(v=''sum(?)'', n=''count(?)'')')""",
        16,
    ),
]


@pytest.mark.parametrize(("options", "mistake", "advice", "remedy", "total"), UPKEEP, ids=[case[2] for case in UPKEEP])
def test_following_the_advice_mends_a_stored_series(db, options, mistake, advice, remedy, total):
    db.executescript(TABLES + "CREATE TABLE keyed(t PRIMARY KEY, v) WITHOUT ROWID")
    assert complaints(db, options) == ""
    with pytest.raises(sqlite3.OperationalError) as refusal:
        db.executescript(mistake)
    assert advice in str(refusal.value)
    db.executescript(remedy)
    assert db.execute("SELECT sum(v) FROM d").fetchone() == (total,)


@pytest.mark.parametrize(
    ("change", "advice", "remedy", "values"),
    [
        (
            "UPDATE r SET t = '2024-01-01 01:30' WHERE v = 5",
            "derive the series anew after derive_series_erase",
            "SELECT derive_series_erase('d'), derive_series('d')",
            [2, 14],
        ),
        (
            """SELECT almanac_redefine('d', 'input=r, time_column=t, value_column=v, frequency=hh, value="max(?)"')""",
            "call derive_series_update('d')",
            "SELECT derive_series_update('d')",
            [5, 9],
        ),
    ],
)
def test_following_a_warning_of_a_run_that_compares(db, change, advice, remedy, values):
    db.executescript(TABLES)
    assert complaints(db, {"input": "(SELECT DISTINCT * FROM r)"}) == ""
    db.executescript(change + "; SELECT derive_series()")
    assert advice in db.execute("SELECT message FROM almanac_warnings").fetchone()[0]
    db.executescript(remedy)
    assert [value for _, value in rows(db, "d")] == values


@pytest.mark.parametrize(("time", "option"), [("03/04/2024", "date_order=mdy"), (1709510400, "time_format=unixepoch")])
def test_a_function_names_the_option_that_reads_its_time(db, time, option):
    with pytest.raises(sqlite3.OperationalError, match=f"last argument.*{option.replace('=', '.*')}"):
        db.execute("SELECT time_bucket('mm', ?)", [time])
    bucket = db.execute("SELECT almanac_time(time_bucket('mm', ?1, ?2), ?2)", [time, option]).fetchone()
    assert bucket == ("2024-03-01 00:00:00",)
