"""Where the tests find the checkout, the built library, the shell and the public data."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXTENSION = Path(os.environ.get("ALMANAC_EXTENSION", ROOT / "build/almanac")).absolute()
SHELL = os.environ.get("ALMANAC_SHELL", "sqlite3")
DATA = Path(os.environ.get("ALMANAC_DATA", ROOT.parent / "shared/data"))
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])


def run(*command: str | Path, cwd: Path | None = None, stdin: str = "", timeout: int = 120, **env: str | Path) -> str:
    """Runs a program that must succeed, and returns what it wrote to standard output."""
    done = subprocess.run(
        command,
        cwd=cwd,
        input=stdin,
        env=os.environ | {name: str(value) for name, value in env.items()},
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )
    assert done.returncode == 0, (
        f"{command} ended with {done.returncode}:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    )
    return done.stdout


def run_shell(script: str, cwd: Path, extension: Path = EXTENSION) -> str:
    """Feeds a script to the real sqlite3 shell, which stops at the first error."""
    return run(SHELL, "-batch", "-bail", "-init", os.devnull, "-cmd", f".load '{extension}'", cwd=cwd, stdin=script)
