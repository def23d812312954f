"""From a MySQL URL and its option file to a connection. Only this file uses PyMySQL's internals."""

import re
import ssl
from pathlib import Path
from typing import Any

import pymysql
import sqlalchemy as sa

from miner.backends.database import CONNECT_SECONDS, keep_alive
from miner.backends.mysql import tls
from miner.backends.mysql.option_file import FileOptions, option_name, read_options
from miner.errors import InputError

_LOGIN = {"user", "password", "host", "port", "socket", "protocol", "server_public_key_path"}
_LOGIN |= tls.OPTIONS


def pymysql_engine(url: sa.URL) -> sa.Engine:
    given = {option_name(key): values[-1] for key, values in url.normalized_query.items()}
    named = {"user": url.username, "password": url.password, "host": url.host, "port": url.port}
    named["socket"] = given.pop("unix_socket", None)
    given |= {key: str(value) for key, value in named.items() if value}
    path, group = given.pop("read_default_file", None), given.pop("read_default_group", None)
    client = given.pop("read_default_client", "mysql")
    if client not in ("mysql", "mariadb"):
        raise InputError("read_default_client in the URL must be mysql or mariadb.")
    file_options = FileOptions({}, {})
    if path is not None:
        file_options = read_options(path, group, is_mariadb=client == "mariadb")
    filed = file_options.mariadb_tls | file_options.client
    known = _LOGIN | {"ssl_disabled"}
    for key in [*(filed.keys() - _LOGIN), *(given.keys() - known)]:
        # To pass over it might be to connect less safely than its author meant.
        if key.lower() in known or key.lower().startswith(("ssl", "tls")):
            where = "the URL" if key in given else path
            raise InputError(
                f"miner does not take the option {re.split(r'[^A-Za-z_]', key)[0]} in {where}. "
                "Remove it, or write one that docs/connections.md lists."
            )

    options = filed | given
    mode = tls.mode_of(file_options.client, given)
    if file_options.mariadb_tls:
        mode = max(mode, tls.mode_of(file_options.mariadb_tls, given))
    context = tls.context_for(mode, options)
    seconds = int(given.get("connect_timeout", CONNECT_SECONDS))
    arguments = {
        **_address(filed, given),
        "user": options.get("user"),
        # The driver would send Latin-1, where the mysql client sends the bytes that it was given.
        "password": options.get("password", "").encode(errors="surrogateescape"),
        "ssl": context if mode >= tls.Mode.REQUIRED else None,
        "ssl_disabled": mode == tls.Mode.DISABLED,
        "charset": "utf8mb4",
        "connect_timeout": seconds,
        "read_timeout": seconds,  # for a host that accepts and never greets; lifted on connecting
        "program_name": "miner",
    }
    if key_path := options.get("server_public_key_path"):
        arguments["server_public_key"] = Path(key_path).read_bytes()
    rest = {key: value for key, value in given.items() if key not in known}
    plain = sa.URL.create(
        url.drivername, url.username, None, url.host, url.port, url.database, rest
    )
    engine = sa.create_engine(plain, connect_args=arguments, poolclass=sa.NullPool)
    sa.event.listen(engine, "do_connect", lambda *call: _Connection(context, **call[-1]))
    return engine


def _address(filed: dict[str, str], given: dict[str, str]) -> dict[str, Any]:
    """As in the mysql client, only localhost has a socket. What the URL names comes first."""
    options = filed | given
    if "socket" in given:
        options |= {"host": "", "protocol": "socket"} | given
    elif "port" in given or given.get("host", "localhost") != "localhost":
        options |= {"protocol": "tcp"} | given
    host, protocol = options.get("host") or "localhost", options.get("protocol", "").lower()
    if host == "localhost" and options.get("socket") and protocol in ("", "socket"):
        return {"host": host, "unix_socket": options["socket"]}
    if protocol not in ("", "tcp") or "socket" in given:
        raise InputError(
            "The host, socket and protocol do not name one server. "
            "Give either a host, or a socket with no host other than localhost."
        )
    return {"host": host, "port": int(options.get("port", 0))}


class _Connection(pymysql.Connection):
    def __init__(self, context: ssl.SSLContext, **arguments: Any) -> None:
        self._miner_context = context
        super().__init__(**arguments)

    def _create_ssl_ctx(self, _: object) -> ssl.SSLContext:
        # No public argument gives PREFERRED a context, and the driver's own takes 20 ms to load
        # authorities that it never asks. The stricter modes do not rest on this method.
        return self._miner_context


def allow_long_statements(driver: Any) -> None:
    """Lift the login's time limit, and keep a NAT from forgetting the silent connection."""
    driver._read_timeout = None
    keep_alive(driver._sock.fileno())


def socket_number(driver: Any) -> int | None:
    return None if driver._sock is None else int(driver._sock.fileno())


def receive_bytes(driver: Any, max_size: int) -> bytes:
    """Return the next bytes of an unbuffered result, or b"" if the connection is lost."""
    try:
        received: bytes = driver._rfile.read1(max_size)
    except OSError:
        return b""
    return received


def has_unread_rows(driver: Any) -> bool:
    return driver._result is not None and bool(driver._result.unbuffered_active)


def finish_result(driver: Any) -> None:
    """Tell the driver that `receive_bytes` has consumed the whole unbuffered result."""
    driver._result.unbuffered_active = False
