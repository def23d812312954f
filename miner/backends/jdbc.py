"""How Spark's executors connect to a source's database: as the run itself did, but read-only."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from miner.backends.database import Database
from miner.backends.registry import backend_of


class NoJdbcError(Exception):
    """Why the executors cannot connect as the run did."""


@dataclass(frozen=True)
class Driver:
    java_class: str
    debian_package: str
    debian_jar: Path


@dataclass(frozen=True)
class Login:
    driver: Driver
    url: str  # with no secret in it
    user: str
    password: str = field(repr=False)
    first_statement: str | None = None


def login_for(url: sa.URL, database: Database, is_one_machine: bool) -> Login:
    if not database.is_server:
        raise NoJdbcError("SQLite has no server")
    if not url.host or url.host.startswith("/"):
        raise NoJdbcError("the URL names no host")
    if _is_loopback(url.host) and not is_one_machine:
        raise NoJdbcError(f"{url.host} is another machine to each executor")
    login: Login = backend_of(url).load("jdbc:login")(url, database)
    return login


def refuse_options(url: sa.URL, *harmless: str) -> None:
    """To drop an option might be to drop a certificate, or to read another schema."""
    if others := sorted(url.query.keys() - set(harmless)):
        raise NoJdbcError(f"JDBC does not take the URL's option {others[0]}")


def host_and_port(host: str | None, port: int) -> str:
    return f"[{host}]:{port}" if ":" in str(host) else f"{host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
