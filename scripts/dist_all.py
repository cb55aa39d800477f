"""Packs the libraries of build-platforms/ into dist/: an archive, a wheel and an npm package for each, and checksums.

They take the place of those that `make dist` made for this machine, whose build folder is the argument.
`make dist-all` runs it, with the Python of scripts/tools.yml.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
ZIG = ROOT / "build-platforms/tools/lib/zig"


@dataclass(frozen=True)
class Target:
    name: str
    library: str
    wheel_tag: str
    sqlpkg_name: str | None
    node_os: str
    node_cpu: str
    node_libc: str | None = None


TARGETS = [
    Target("linux-x86_64", "almanac.so", "manylinux_2_17_x86_64", "linux-amd64", "linux", "x64", "glibc"),
    Target("linux-aarch64", "almanac.so", "manylinux_2_17_aarch64", "linux-arm64", "linux", "arm64", "glibc"),
    Target("linux-musl-x86_64", "almanac.so", "musllinux_1_2_x86_64", None, "linux", "x64", "musl"),
    Target("windows-x86_64", "almanac.dll", "win_amd64", "windows-amd64", "win32", "x64"),
    Target("macos-aarch64", "almanac.dylib", "macosx_11_0_arm64", "darwin-arm64", "darwin", "arm64"),
    Target("macos-x86_64", "almanac.dylib", "macosx_11_0_x86_64", "darwin-amd64", "darwin", "x64"),
]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def runtime_notices(target: Target) -> str:
    if target.node_os == "win32":
        files = {
            "MinGW-w64": Path("/usr/share/doc/mingw-w64-common/copyright"),
            "GCC's runtime libraries": Path("/usr/share/doc/gcc-mingw-w64-base/copyright"),
        }
    else:
        files = {f"LLVM's {part}": ZIG / part / "LICENSE.TXT" for part in ("libcxx", "libcxxabi", "libunwind")}
    return "".join(f"======== {name}\n\n{path.read_text()}\n\n" for name, path in files.items())


def pack_archive(target: Target, bundle: Path, name: str) -> str:
    files = sorted(bundle.iterdir())
    if target.node_os == "win32":
        archive = DIST / f"{name}.zip"
        run(sys.executable, "-m", "zipfile", "--create", archive, *files)
    else:
        archive = DIST / f"{name}.tar.gz"
        run("tar", "-czf", archive, "--owner=0", "--group=0", "-C", bundle, *(file.name for file in files))
    return archive.name


def pack_wheel(target: Target, bundle: Path, plain_wheel: Path) -> None:
    run(sys.executable, "-m", "wheel", "unpack", "--dest", bundle.with_name("wheel"), plain_wheel)
    (folder,) = bundle.with_name("wheel").iterdir()
    shutil.copytree(bundle, folder / "sqlite_almanac", dirs_exist_ok=True)
    (header,) = folder.glob("*.dist-info/WHEEL")
    text = header.read_text().replace("Root-Is-Purelib: true", "Root-Is-Purelib: false")
    header.write_text(text.replace("py3-none-any", f"py3-none-{target.wheel_tag}"))
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", DIST, folder)


def pack_npm(target: Target, bundle: Path, manifest: dict[str, object], name: str) -> None:
    folder = shutil.copytree(bundle, bundle.with_name("node"))
    for file in (ROOT / "README.md", *ROOT.glob("ext/packages/node/index.*")):
        shutil.copy(file, folder)
    manifest = manifest | {"os": [target.node_os], "cpu": [target.node_cpu], "libc": [target.node_libc]}
    if target.node_libc is None:
        del manifest["libc"]
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    run("npm", "pack", "--silent", "--pack-destination", folder, folder)
    (packed,) = folder.glob("*.tgz")
    # That for Linux on x86-64 has the plain name, as it has in `make dist`.
    shutil.move(packed, DIST / (packed.name if target.name == "linux-x86_64" else f"{name}.tgz"))


def main(build: Path, stage: Path) -> None:
    manifest = json.loads((build / "package.json").read_text())
    sqlpkg = json.loads((build / "sqlpkg.json").read_text())
    DIST.mkdir(exist_ok=True)
    for wheel in DIST.glob("*.whl"):
        wheel.unlink()
    pip = (sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "--no-index")
    run(*pip, "--config-settings=wheel.cmake=false", "--wheel-dir", stage, ROOT)
    (plain_wheel,) = stage.glob("*.whl")

    for target in TARGETS:
        bundle = stage / target.name / "bundle"
        bundle.mkdir(parents=True)
        shutil.copy(ROOT / "build-platforms" / target.name / target.library, bundle)
        shutil.copy(ROOT / "LICENSE", bundle)
        (bundle / "NOTICES").write_text((build / "NOTICES").read_text() + runtime_notices(target))
        name = f"sqlite-almanac-{manifest['version']}-{target.name}"
        archive = pack_archive(target, bundle, name)
        pack_wheel(target, bundle, plain_wheel)
        pack_npm(target, bundle, manifest, name)
        if target.sqlpkg_name:
            sqlpkg["assets"]["files"][target.sqlpkg_name] = archive

    (DIST / "sqlpkg.json").write_text(json.dumps(sqlpkg, indent=2) + "\n")
    files = sorted(path for path in DIST.iterdir() if path.name != "SHA256SUMS")
    sums = "".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in files)
    (DIST / "SHA256SUMS").write_text(sums)
    print(sums, end="")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
