"""The tarball, the .deb, `cmake --install` and the static library."""

import json
import os
from pathlib import Path

import pytest

from job import ANSWER, JOB, QUESTION, TARBALL, VERSION, answer_in_shell, outside_libraries, package
from project import EXTENSION, run, run_shell


def answer_of_embedded(folder, *settings):
    run("cmake", "-S", Path(__file__).with_name("embedded"), "-B", folder, *settings)
    run("cmake", "--build", folder, "--parallel", str(os.cpu_count()), timeout=900)
    assert "libsqlite3" not in run("ldd", folder / "embedded")
    return run(folder / "embedded", JOB + QUESTION).splitlines()[-1]


@pytest.fixture
def unpacked(tmp_path):
    run("tar", "-xf", package(TARBALL), cwd=tmp_path)
    return tmp_path


def test_the_tarball_runs_where_it_is_unpacked(unpacked):
    assert answer_in_shell(unpacked / "almanac", unpacked) == ANSWER
    assert run_shell("SELECT almanac_version();", unpacked, unpacked / "almanac").strip() == VERSION
    assert outside_libraries(unpacked / "almanac.so", unpacked) == []


def test_only_the_entry_point_is_exported(unpacked):
    symbols = run("nm", "--dynamic", "--format=just-symbols", "--defined-only", unpacked / "almanac.so")
    assert symbols.split() == ["sqlite3_almanac_init"]
    assert "sqlite3" not in run("nm", "--dynamic", "--undefined-only", unpacked / "almanac.so")


def test_sqlpkg_is_pointed_at_a_flat_tarball():
    described = json.loads(package("sqlpkg.json").read_text())
    assert TARBALL in described["assets"]["files"].values()
    members = run("tar", "-tf", package(TARBALL)).split()
    assert described["version"] == VERSION
    assert {"almanac.so", "LICENSE", "NOTICES"} <= set(members)
    assert not any("/" in member for member in members)


def test_the_deb_installs(tmp_path):
    deb = package("*.deb")
    run("apt-get", "install", "--simulate", deb)
    assert "libsqlite3" not in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--extract", deb, tmp_path)
    (library,) = tmp_path.glob("usr/lib/**/almanac.so")
    assert answer_in_shell(library, tmp_path) == ANSWER
    assert answer_of_embedded(tmp_path / "program", f"-DCMAKE_PREFIX_PATH={tmp_path}/usr") == ANSWER


def test_cmake_install_and_find_package(tmp_path):
    run("cmake", "--install", EXTENSION.parent, "--prefix", tmp_path)
    (library,) = tmp_path.glob("lib*/**/almanac.so")
    assert answer_in_shell(library, tmp_path) == ANSWER
    assert answer_of_embedded(tmp_path / "program", f"-DCMAKE_PREFIX_PATH={tmp_path}") == ANSWER


def test_fetch_content(tmp_path, repository):
    assert answer_of_embedded(tmp_path, f"-DALMANAC_URL={repository.as_uri()}") == ANSWER
