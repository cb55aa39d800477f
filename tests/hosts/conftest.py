"""Each test installs a package of dist/, or the checkout's sources, outside the checkout."""

import shutil
import sys
from pathlib import Path

import pytest

from job import VERSION, WHEEL, package
from project import ROOT, run


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the checkout as it stands, uncommitted work included."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", "--initial-branch=main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Snapshot", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def installed_wheel(tmp_path_factory):
    """Makes the wheel's package importable, here and in child processes."""
    folder = tmp_path_factory.mktemp("site")
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", folder, package(WHEEL))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder))
        yield folder


@pytest.fixture(scope="session")
def node_app(tmp_path_factory):
    """A folder with the npm package, and the packages that it is used with."""
    folder = tmp_path_factory.mktemp("node")
    (folder / "package.json").write_text('{"private": true, "type": "module"}')
    others = ["better-sqlite3@12", "typescript@5", "@types/better-sqlite3@7", "@types/node@20"]
    others += ["drizzle-kit@0.31", "drizzle-orm@0.44"]
    run("npm", "install", "--ignore-scripts", package(f"sqlite-almanac-{VERSION}.tgz"), *others, cwd=folder)
    # Compiled here, against Node's own headers, so that nothing is fetched but npm packages. Unoptimised is quicker.
    build = {"npm_config_nodedir": Path(shutil.which("node")).resolve().parents[1], "CFLAGS": "-O0", "CXXFLAGS": "-O0"}
    run("npm", "run", "build-release", cwd=folder / "node_modules/better-sqlite3", timeout=900, JOBS="max", **build)
    return folder
