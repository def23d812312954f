"""Ways to a SQLite connection where simply opening one would fail, or do harm."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa


class Loan:
    """A caller's connection, which SQLAlchemy can neither end, nor reset, nor set up anew."""

    def __init__(self, driver: sqlite3.Connection) -> None:
        self.driver = driver

    def __getattr__(self, name: str) -> Any:
        return getattr(self.driver, name)

    def _ignore(self, *arguments: object, **options: object) -> None:
        return

    commit = rollback = close = create_function = _ignore


def apart_from(given: sa.Engine) -> sa.Engine:
    """Some pools give everyone the same connection, and roll it back when it is returned."""
    if isinstance(given.pool, sa.StaticPool):
        driver: Any = given.pool.connection.driver_connection
    elif isinstance(given.pool, sa.SingletonThreadPool):
        with closing(given.raw_connection()) as shared:  # the last user's closing resets it
            driver = shared.driver_connection
    else:
        return given
    return sa.create_engine(given.url, poolclass=sa.NullPool, creator=lambda: Loan(driver))


def needs_no_log(file: Path) -> bool:
    """Whether SQLite fails only because it cannot create the empty log that any reader needs."""
    if os.access(file.parent, os.W_OK) or any(
        Path(f"{file}-{log}").exists() for log in ("wal", "journal")
    ):
        return False
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=0)) as trial:
            trial.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN"))
    return False


def without_log(file: Path) -> sqlite3.Connection:
    """It takes no lock, so check afterwards that nobody has written to the file."""
    return sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True, check_same_thread=False)
