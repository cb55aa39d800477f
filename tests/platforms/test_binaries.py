"""What each library in dist/ offers to its host and asks of its system, and the packages that hold it."""

import hashlib
import json
import os
import re
import shutil
import sys
import zipfile

import pytest

from hosts.job import VERSION
from project import ROOT, run

DIST = ROOT / "dist"
TOOLS = ROOT / os.environ.get("ALMANAC_TOOLS", "build-tools")
# The library's name and format, and the ending of its wheel's name.
TARGETS = {
    "linux-x86_64": ("almanac.so", "elf64-x86-64", "manylinux_2_17_x86_64"),
    "linux-aarch64": ("almanac.so", "elf64-littleaarch64", "manylinux_2_17_aarch64"),
    "linux-musl-x86_64": ("almanac.so", "elf64-x86-64", "musllinux_1_2_x86_64"),
    "windows-x86_64": ("almanac.dll", "COFF-x86-64", "win_amd64"),
    "macos-aarch64": ("almanac.dylib", "Mach-O arm64", "macosx_11_0_arm64"),
    "macos-x86_64": ("almanac.dylib", "Mach-O 64-bit x86-64", "macosx_11_0_x86_64"),
}
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}
SYSTEM_LIBRARIES = {
    "linux-musl": {"libc.so"},
    "linux": GLIBC,
    "windows": {"KERNEL32.dll", "msvcrt.dll"},
    "macos": {"/usr/lib/libSystem.B.dylib"},
}


def only(prefix=""):
    return pytest.mark.parametrize("target", [target for target in TARGETS if target.startswith(prefix)])


@pytest.fixture
def library(target, tmp_path):
    ending = "zip" if target.startswith("windows") else "tar.gz"
    shutil.unpack_archive(DIST / f"sqlite-almanac-{VERSION}-{target}.{ending}", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {TARGETS[target][0], "LICENSE", "NOTICES"}
    return tmp_path / TARGETS[target][0]


@only()
def test_it_needs_only_its_system(target, library):
    report = run("llvm-readobj", "--needed-libs", library)
    assert f"Format: {TARGETS[target][1]}\n" in report
    needed = set(report.partition("NeededLibraries [")[2].partition("]")[0].split()) - {"@rpath/almanac.dylib"}
    assert needed
    assert needed <= SYSTEM_LIBRARIES[target.rpartition("-")[0]]


@only()
def test_only_the_entry_point_is_exported(target, library):
    if target.startswith("windows"):
        names = re.findall(r"Name: (\S+)", run("llvm-readobj", "--coff-exports", library))
    elif target.startswith("macos"):
        names = re.findall(r"^0x\w+ +_(\S+)", run("llvm-objdump", "--macho", "--exports-trie", library), re.MULTILINE)
        names = [name for name in names if name not in ("__dso_handle", "_mh_dylib_header")]  # the linker's own
    else:
        names = run("llvm-nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert names == ["sqlite3_almanac_init"]


@only("macos")
def test_macos_is_asked_for_no_sqlite_and_no_cpp_runtime(library):
    imports = run("llvm-nm", "--undefined-only", library).split()
    assert "_malloc" in imports
    assert [name for name in imports if name.startswith(("_sqlite3", "__Z"))] == []
    commands = run("llvm-objdump", "--macho", "--private-headers", library)
    assert "NOUNDEFS" in commands
    assert "BINDS_TO_WEAK" not in commands  # or the host's C++ library could displace parts of ours
    assert re.search(r"minos 11\.0\n", commands)
    assert "x86_64" in commands.lower() or "LC_CODE_SIGNATURE" in commands  # Apple's processors load nothing unsigned.


@pytest.mark.parametrize("target", ["linux-x86_64", "linux-aarch64"])
def test_no_symbol_is_newer_than_glibc_2_17(library):
    versions = set(re.findall(r"@(\w+?)_([\d.]+)", run("llvm-nm", "--dynamic", "--undefined-only", library)))
    assert {name for name, _ in versions} == {"GLIBC"}
    assert max(tuple(map(int, number.split("."))) for _, number in versions) <= (2, 17)


@only()
def test_the_packages_hold_the_library_that_is_tested(target, library, tmp_path):
    tested = (ROOT / "build-platforms" / target / library.name).read_bytes()
    assert library.read_bytes() == tested

    tag = TARGETS[target][2]
    pip = (TOOLS / "bin/python", "-m", "pip", "install", "--no-index", "--only-binary=:all:")
    run(*pip, "--find-links", DIST, "--platform", tag, "--target", tmp_path / "site", "sqlite-almanac")
    system = {"linux": "linux", "macos": "darwin", "windows": "win32"}[target.partition("-")[0]]
    code = f"import sys, sqlite_almanac; sys.platform = {system!r}; print(sqlite_almanac.loadable_path())"
    assert (
        run(sys.executable, "-c", code, PYTHONPATH=tmp_path / "site").strip()
        == f"{tmp_path}/site/sqlite_almanac/{library.name}"
    )
    assert (tmp_path / "site/sqlite_almanac" / library.name).read_bytes() == tested
    with zipfile.ZipFile(DIST / f"sqlite_almanac-{VERSION}-py3-none-{tag}.whl") as wheel:
        assert "sqlite_almanac/NOTICES" in wheel.namelist()

    name = f"sqlite-almanac-{VERSION}" if target == "linux-x86_64" else f"sqlite-almanac-{VERSION}-{target}"
    run("tar", "-xf", DIST / f"{name}.tgz", cwd=tmp_path)
    assert json.loads((tmp_path / "package/package.json").read_text())["os"] == [system]
    code = f"Object.defineProperty(process, 'platform', {{value: '{system}'}}); require('./package').getLoadablePath()"
    assert run("node", "--print", code, cwd=tmp_path).strip() == f"{tmp_path}/package/{library.name}"
    assert (tmp_path / "package" / library.name).read_bytes() == tested


def test_every_file_has_its_checksum():
    listed = dict(reversed(line.split()) for line in (DIST / "SHA256SUMS").read_text().splitlines())
    files = [path for path in DIST.iterdir() if path.name != "SHA256SUMS"]
    assert listed == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def test_sqlpkg_is_pointed_at_the_archives():
    archives = json.loads((DIST / "sqlpkg.json").read_text())["assets"]["files"]
    assert set(archives) == {"linux-amd64", "linux-arm64", "windows-amd64", "darwin-amd64", "darwin-arm64"}
    assert all((DIST / name).is_file() for name in archives.values())
