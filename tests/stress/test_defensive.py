"""Files open whole where SQLITE_DBCONFIG_DEFENSIVE is on and trusted_schema is off, as in SQLite's current shell."""

import itertools
import shutil
from pathlib import Path

import pytest

from project import EXTENSION, run_shell

SERIES = "derive_series(input={input}, time_column=at, value_column=x, frequency=dd, label=start, "
# Each gives the columns `at` and `x`, from an {input} that has them, and is brought up to date by its statement.
KINDS = {
    "series": (SERIES + "value='sum(?)')", "SELECT derive_series('{name}')"),
    "series with a subquery": (
        SERIES.replace("{input}", "source") + "value='sum(?) + (SELECT count(*) FROM {input})')",
        "SELECT derive_series('{name}')",
    ),
    "episodes": (
        "episodes(input={input}, time=at, max_duration='1 day', summary=x, keep=true); CREATE VIRTUAL TABLE {name}_days USING "
        + SERIES.replace("{input}", "source")
        + "value='sum(?)', delete_input_data_after='1 day')",
        "SELECT derive_series('{name}_days')",
    ),
    "history": ("history(input={input}, business_key=at, type2=x)", "SELECT history_load('{name}', '{day}')"),
    "squash": ("squash(input={input}, dimensions=at, summary=x, store=true)", "SELECT almanac_refresh('{name}')"),
    "timeseries": (
        "timeseries(input={input}, time=at, unit=day, period_types=PERIOD, summary=x, store=true)",
        "SELECT almanac_refresh('{name}')",
    ),
    "keys": ("key_store()", "SELECT count(supernatural_key('{name}', at)) FROM {input}"),
}
AS_INPUT = {
    "episodes": "(SELECT valid_from AS at, x FROM one)",
    "history": "(SELECT at, x FROM one WHERE valid_to IS NULL)",
    "timeseries": "(SELECT period AS at, `PERIOD x` AS x FROM one)",
    "keys": "(SELECT substr(business_key, 3, 10) AS at, key AS x FROM one)",
}
SOURCE = """CREATE TABLE source(at, x);
    INSERT INTO source VALUES ('2024-01-01', 1), ('2024-01-02', 2), ('2024-01-03', 4), ('2024-01-04', 8);"""
CHANGE = "UPDATE source SET x = 16 WHERE x = 2; INSERT INTO source VALUES ('2024-01-05', 32);"


def reopened(path, script, flags=""):
    opening = f".open {flags} '{path}'\n.dbconfig defensive on\n.dbconfig trusted_schema off\n.load '{EXTENSION}'"
    return run_shell(f"{opening}\n.print ready\n{script}", path.parent).split("ready\n")[1]


@pytest.mark.parametrize(("first", "second"), list(itertools.product(KINDS, repeat=2)))
def test_each_stored_operator_on_each_other(tmp_path, first, second):
    inputs = {"one": "source", "two": AS_INPUT.get(first, "one")}
    create = {name: f"CREATE VIRTUAL TABLE {name} USING {KINDS[kind][0].format(name=name, input=inputs[name])};" for name, kind in (("one", first), ("two", second))}  # fmt: skip

    def upkeep(name, kind, day):
        return KINDS[kind][1].format(name=name, input=inputs[name], day=day) + ";"

    make = f"{SOURCE} {create['one']} {upkeep('one', first, '2024-02-01')} {create['two']} {upkeep('two', second, '2024-02-01')}"
    go_on = f"{CHANGE} {upkeep('one', first, '2024-03-01')} {upkeep('two', second, '2024-03-01')}"
    show = "\n.mode quote\n.print rows\nSELECT * FROM one; SELECT * FROM two; PRAGMA integrity_check;"
    expected = run_shell(f"{make} {go_on}".replace("store=true", "store=false").replace("almanac_refresh", "length") + show, tmp_path)  # fmt: skip

    path = tmp_path / "file.db"
    run_shell(f".open '{path}'\n.load '{EXTENSION}'\n{make}", tmp_path)
    reopened(path, go_on)
    assert reopened(path, show, "--readonly").split("rows\n")[1] == expected.split("rows\n")[1]


@pytest.mark.parametrize("kind", KINDS)
def test_each_stored_operator_on_a_table_with_a_column_index(tmp_path, kind):
    definition, upkeep = (each.format(name="one", input="source", day="2024-02-01") for each in KINDS[kind])
    make = f"{SOURCE} CREATE VIRTUAL TABLE one USING {definition};"
    show = "\n.mode quote\n.print rows\nSELECT * FROM one; PRAGMA integrity_check;"
    expected = run_shell(f"{make} {CHANGE} {upkeep}; {show}", tmp_path).split("rows\n")[1]

    path = tmp_path / "file.db"
    reopened(path, f"{make} CREATE VIRTUAL TABLE packed USING column_index(input=source);")
    reopened(path, f"{CHANGE} {upkeep}; SELECT almanac_refresh('packed');")
    status = "SELECT pending, afresh, cells = (SELECT count(*) FROM source) FROM almanac_stored WHERE name = 'packed';"
    assert reopened(path, show + status, "--readonly").split("rows\n")[1] == expected + "0,NULL,1\n"


@pytest.fixture
def released(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("formats") / "watched-0.2.0.db", tmp_path))


REPORTS = "SELECT * FROM of_series, of_history, of_keys; SELECT group_concat(mm) FROM scaled;"


def test_a_released_file_with_triggers_on_stored_rows_opens_read_only(released):
    before = released.read_bytes()
    assert reopened(released, REPORTS, "--readonly") == "7|2|1\n4,10\n"
    assert released.read_bytes() == before


def test_such_a_file_is_carried_on_with_one_log_for_each_table(released):
    reopened(released, "SELECT derive_series('scaled'); SELECT almanac_refresh();")
    left = "SELECT name FROM sqlite_schema WHERE name GLOB 'of_*_[no]*' OR name GLOB 'of_*_seal';"
    assert reopened(released, f"{left} SELECT count(afresh) FROM almanac_stored;") == "0\n"
    reopened(
        released,
        """UPDATE gauges SET factor = 3; SELECT history_load('factors', '2024-02-01'), supernatural_key('ids', 'b');
        SELECT derive_series_update('daily'); SELECT derive_series();""",
    )
    assert reopened(released, REPORTS) == "6|5|2\n6,12\n"
