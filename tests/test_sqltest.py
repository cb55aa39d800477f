"""The script runner, as a command: it passes what is right, and fails what is wrong."""

import subprocess
import sys

import pytest

import sqltest


def outcome(folder, script):
    (folder / "case.test").write_text(script, encoding="utf-8")
    command = [sys.executable, sqltest.__file__, folder / "case.test"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def test_every_kind_of_record_passes(tmp_path):
    (tmp_path / "my pets.csv").write_text('\ufeffname,"a ""b"""\nRex,\n', encoding="utf-8")
    script = """# a comment
import pets my pets.csv

statement ok
CREATE TABLE log(x);
CREATE TRIGGER t AFTER DELETE ON pets BEGIN INSERT INTO log VALUES (';'); END

statement error
SELECT nope
----
NO SUCH
nope

query
SELECT name, typeof("a ""b\"""), NULL, x'0aff', 3.0, 2.0 / 3, -0.0, 1e20 FROM pets; -- the end
----
Rex|text|NULL|0aff|3.0|0.6666666667|0.0|1e+20

query
DELETE FROM pets; SELECT * FROM log
----
;
"""
    assert outcome(tmp_path, script) == (0, "5 passed, 0 failed\n")


@pytest.mark.parametrize(
    ("script", "status", "report"),
    [
        ("query\nSELECT 3\n----\n3.0", 1, "-3.0\n+3"),
        ("query\nSELECT 1\n----", 1, "+1"),
        ("query\nVALUES (1), (2)\n----\n2\n1", 1, "case.test:1:"),
        ("\n# why\nstatement ok\nSELECT nope", 1, "case.test:3:"),
        ("statement ok\nSELECT 'open", 1, "unrecognized token"),
        ("statement error\nSELECT 1", 1, "should have failed"),
        ("statement error\nSELECT nope\n----\nnope\ntable", 1, "lacks ['table']"),
        ("qeury\nSELECT 1\n----\n2", 2, "line 1"),
        ("statement ok\nSELECT 1\n----\n2", 2, "line 1"),
        ("import t absent.csv", 2, "absent.csv"),
        ("# nothing", 2, "no records"),
    ],
)
def test_a_fault_is_reported(tmp_path, script, status, report):
    found, output = outcome(tmp_path, script)
    assert found == status
    assert report in output
