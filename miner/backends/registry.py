"""The kinds of database. Each has a folder, whose modules are imported when they are needed."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sa

from miner.errors import InputError

if TYPE_CHECKING:
    from miner.backends.database import Database
    from miner.backends.text import Text


class Backend(NamedTuple):
    folder: str
    name: str  # of `connection.NAME`, a Database, and of `text.NAMEText`
    driver: str | None = None  # SQLAlchemy's, if it is reached by a URL
    engine: str | None = None  # what counts there, if it is a server

    def load(self, name: str) -> Any:
        """`module:name` in its folder."""
        return resolve_name(f"miner.backends.{self.folder}.{name}")

    @property
    def database(self) -> type[Database]:
        found: type[Database] = self.load(f"connection:{self.name}")
        return found


BACKENDS = {
    "mysql": Backend("mysql", "MySQL", "mysql+pymysql", "engine:MySQLEngine"),
    "mariadb": Backend("mysql", "MySQL", "mysql+pymysql", "mariadb:MariaDBEngine"),
    "postgresql": Backend("postgres", "Postgres", "postgresql+psycopg", "engine:PostgresEngine"),
    "sqlite": Backend("sqlite", "SQLite", "sqlite"),
    "duckdb": Backend("duckdb", "DuckDB"),
}


def backend_of(url: sa.URL) -> Backend:
    return BACKENDS[url.get_backend_name()]


def text_for(dialect: str) -> Text:
    if (backend := BACKENDS.get(dialect)) is None:
        raise InputError(f"--dialect is one of {', '.join(BACKENDS)}; got {dialect!r}.")
    text: Text = backend.load(f"text:{backend.name}Text")()
    return text
