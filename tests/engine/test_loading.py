"""Loading leaves the file alone, and its rules hold however much of the schema had been read before."""

import sqlite3
import sys
from contextlib import closing, suppress

import pytest

from project import EXTENSION, run

STORES = """
CREATE TABLE rain(at, mm);
INSERT INTO rain VALUES ('2024-06-01 08:00', 2), ('2024-06-02 08:00', 5), ('2024-06-09 08:00', 1);
CREATE VIRTUAL TABLE d USING derive_series(input=rain, time_column=at, value_column=mm, frequency=dd, value='sum(?)',
  delete_input_data_after='1 day');
CREATE VIRTUAL TABLE h USING history(input=rain, business_key=at, type2=mm);
CREATE VIRTUAL TABLE kept USING squash(input=h, dimensions=(), summary=mm, store=true);
CREATE VIRTUAL TABLE k USING key_store();
SELECT supernatural_key('k', 'first');
CREATE TABLE note(a, b AS (abs(a)));
INSERT INTO note VALUES (1);
"""


def load(db):
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))


@pytest.fixture
def path(connect, tmp_path):
    with closing(connect(tmp_path / "stores.db")) as db:
        db.executescript(STORES)
    return tmp_path / "stores.db"


@pytest.mark.parametrize("schema_read_first", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        "derive_series('d')",
        "history_load('h')",
        "supernatural_key('k', a)",
        "almanac_redefine('k', 'first=1')",
    ],
)
def test_a_generated_column_starts_no_write(path, call, schema_read_first):
    with closing(sqlite3.connect(path, isolation_level=None)) as editor:
        editor.execute("PRAGMA writable_schema = ON")
        editor.execute("UPDATE sqlite_schema SET sql = replace(sql, 'abs(a)', ?) WHERE name = 'note'", [call])
    before = path.read_bytes()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        if schema_read_first:
            with suppress(sqlite3.DatabaseError):
                db.execute("SELECT * FROM rain").fetchall()
        load(db)
        with pytest.raises(sqlite3.DatabaseError):
            db.execute("SELECT * FROM note").fetchall()
    assert path.read_bytes() == before


@pytest.mark.skipif(sys.version_info < (3, 12), reason="Python cannot switch defensive mode on")
@pytest.mark.parametrize("schema_read_first", [False, True])
def test_defensive_mode_guards_the_cells_of_a_stored_report(path, schema_read_first):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.setconfig(sqlite3.SQLITE_DBCONFIG_DEFENSIVE, True)
        if schema_read_first:
            db.execute("SELECT * FROM rain").fetchall()
        load(db)
        with pytest.raises(sqlite3.OperationalError, match="may not be modified"):
            db.execute('DELETE FROM "kept_stored:cells"')


def test_it_waits_for_no_lock(path):
    with closing(sqlite3.connect(path)) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        # A load that waited would outlast the time that run() allows.
        code = f"""import sqlite3; db = sqlite3.connect({str(path)!r}, timeout=1000); db.enable_load_extension(True)
db.load_extension({str(EXTENSION)!r}); print('loaded')"""
        assert run(sys.executable, "-c", code, timeout=60) == "loaded\n"


def test_it_runs_as_an_automatic_extension(path):
    code = f"""import ctypes, _sqlite3, sqlite3
host = ctypes.CDLL(getattr(_sqlite3, '__file__', None))
assert host.sqlite3_auto_extension(ctypes.CDLL({str(EXTENSION) + (".dylib" if sys.platform == "darwin" else ".so")!r}).sqlite3_almanac_init) == 0
print(sqlite3.connect({str(path)!r}).execute("SELECT supernatural_key_lookup('k', 'first')").fetchone()[0])"""
    assert run(sys.executable, "-c", code) == "1\n"


def test_a_second_load_keeps_the_tables_connected(connect, path):
    db = connect(path)
    db.execute("SELECT * FROM k").fetchall()
    load(db)
    assert db.execute("SELECT supernatural_key('k', 'second')").fetchall() == [(2,)]


def test_a_load_from_sql_keeps_the_statement_the_transaction_and_writable_schema(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.enable_load_extension(True)
        db.executescript("PRAGMA writable_schema = ON; BEGIN; CREATE TABLE fresh(x)")
        loading = "SELECT load_extension(?), (SELECT count(*) FROM rain)"
        assert db.execute(loading, [str(EXTENSION)]).fetchall() == [(None, 3)]
        assert db.execute("PRAGMA writable_schema").fetchall() == [(1,)]
        db.execute("ROLLBACK")
        db.execute("CREATE TABLE fresh(x)")
