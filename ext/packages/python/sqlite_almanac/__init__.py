"""almanac for SQLite: time series reports, temporal joins, derived series and durable keys."""

import sqlite3
import sys
from pathlib import Path

__all__ = ["load", "loadable_path"]


def loadable_path() -> str:
    """The absolute path of the loadable extension, for `.load` and for other drivers."""
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    return str(Path(__file__).absolute().with_name(f"almanac.{suffix}"))


def load(connection: sqlite3.Connection) -> None:
    """Adds almanac's operators and functions to the connection.

    Extension loading is off afterwards, so that SQL on this connection cannot load libraries.
    """
    if not hasattr(connection, "execute"):
        raise TypeError(f"load() needs an open connection, as sqlite3.connect() returns, not {connection!r}")
    if not hasattr(connection, "enable_load_extension"):
        raise sqlite3.NotSupportedError(
            f"{sys.executable} cannot load SQLite extensions: it was built without "
            "--enable-loadable-sqlite-extensions. Use the Python of Debian, Ubuntu, Homebrew or conda-forge, "
            "or build it again with that option (for pyenv, put it in PYTHON_CONFIGURE_OPTS)."
        )
    connection.enable_load_extension(True)
    try:
        connection.load_extension(loadable_path())
    finally:
        connection.enable_load_extension(False)
