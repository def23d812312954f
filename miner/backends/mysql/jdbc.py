"""The JDBC login for MySQL and MariaDB."""

from pathlib import Path

import sqlalchemy as sa

from miner.backends.database import CONNECT_SECONDS, LOCK_WAIT_SECONDS, Database
from miner.backends.jdbc import Driver, Login, NoJdbcError, host_and_port, refuse_options

DRIVER = Driver(
    "org.mariadb.jdbc.Driver", "libmariadb-java", Path("/usr/share/java/mariadb-java-client.jar")
)


def login(url: sa.URL, database: Database) -> Login:
    refuse_options(url, "charset", "connect_timeout", "ssl_mode")
    if any(mode.upper().startswith("VERIFY") for mode in url.normalized_query.get("ssl_mode", ())):
        raise NoJdbcError("JDBC would not verify the server in the same way")
    if not (url.database or "").replace("_", "").replace("-", "").isalnum():
        raise NoJdbcError("a JDBC URL cannot hold the database's name")
    ((_, cipher),) = database.fetch("SHOW SESSION STATUS LIKE 'Ssl_cipher'")
    is_mariadb = database.dialect == "mariadb"
    # The driver sets these on connecting, so they hold for Spark's look at the columns too.
    session = {
        "tx_read_only" if is_mariadb else "transaction_read_only": 1,
        "lock_wait_timeout": LOCK_WAIT_SECONDS,
        "net_write_timeout": 3600,
        "group_concat_max_len": 2**30,
        "sql_select_limit": 2**64 - 1,
        "sql_big_selects": 1,
    }
    options = {
        "permitMysqlScheme": "true",
        "useSsl": "true" if cipher else "false",
        "trustServerCertificate": "true",
        "allowPublicKeyRetrieval": "true",
        "allowLocalInfile": "false",
        "tinyInt1isBit": "false",
        "connectTimeout": CONNECT_SECONDS * 1000,
        "sessionVariables": ",".join(f"{name}={value}" for name, value in session.items()),
    }
    listed = "&".join(f"{name}={value}" for name, value in options.items())
    address = f"jdbc:mysql://{host_and_port(url.host, url.port or 3306)}/{url.database}?{listed}"
    return Login(DRIVER, address, url.username or "", url.password or "")
