"""The JDBC login for PostgreSQL."""

import os
from pathlib import Path
from urllib.parse import quote, urlencode

import sqlalchemy as sa

from miner.backends.database import CONNECT_SECONDS, LOCK_WAIT_SECONDS, Database
from miner.backends.jdbc import Driver, Login, NoJdbcError, host_and_port, refuse_options

DRIVER = Driver(
    "org.postgresql.Driver", "libpostgresql-jdbc-java", Path("/usr/share/java/postgresql.jar")
)
_LIBPQ_ROOTS = ("~/.postgresql/root.crt", "%APPDATA%/postgresql/root.crt")
_LIBPQ_ONLY = ("ssl", "gss", "channel_binding", "require", "options", "target_session_attrs")
_LIBPQ_LENIENT = ("allow", "prefer", "disable")


def login(url: sa.URL, database: Database) -> Login:
    refuse_options(url, "connect_timeout", "application_name", "sslmode")
    # The connection also knows what came from the environment and from ~/.pgpass.
    info, given = database.driver.info, database.driver.info.get_parameters()
    mode = given.get("sslmode", "prefer")
    is_encrypted = database.driver.pgconn.ssl_in_use
    # Where it finds a root certificate of the user's, libpq verifies the server in any mode.
    has_root = any(Path(os.path.expandvars(each)).expanduser().exists() for each in _LIBPQ_ROOTS)
    if mode.startswith("verify") or (is_encrypted and has_root):
        raise NoJdbcError("JDBC would not verify the server in the same way")
    for name, value in given.items():
        if name.startswith(_LIBPQ_ONLY) and name != "sslmode" and value not in _LIBPQ_LENIENT:
            raise NoJdbcError(f"JDBC does not take the connection's option {name}")
    # JDBC would otherwise use each executor's own time zone.
    zone = str(info.parameter_status("TimeZone")).replace("'", "''")
    # The executors' sessions must treat row security and long reads as the run's own session does.
    settings = database.fetch(
        "SELECT name, setting FROM pg_settings "
        "WHERE name IN ('row_security', 'transaction_timeout')"
    )
    inherited_options = " ".join(f"-c {name}={value}" for name, value in settings)
    options = {
        "sslmode": "require" if is_encrypted else mode,
        "ApplicationName": "miner",
        "connectTimeout": CONNECT_SECONDS,
        "options": f"{inherited_options} -c default_transaction_read_only=on "
        f"-c lock_timeout={LOCK_WAIT_SECONDS}s -c client_connection_check_interval=1s",
    }
    place = f"{host_and_port(info.host, info.port)}/{quote(info.dbname, safe='')}"
    address = f"jdbc:postgresql://{place}?{urlencode(options)}"
    return Login(DRIVER, address, info.user, info.password, f"SET TIME ZONE '{zone}'")
