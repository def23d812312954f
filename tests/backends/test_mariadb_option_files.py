"""MariaDB's option-file groups, on a private MariaDB server that has no TLS."""

from pathlib import Path

import pytest
from servers import mariadb

import miner
from miner.backends import connect

GROUPS = ("client-server", "client-mariadb", "mariadb-client")


@pytest.fixture(scope="module")
def plaintext_url():
    with mariadb.private("--skip-ssl") as server:
        yield server.url


def get_current_user(url, scheme, option_file, query=""):
    Path("my.cnf").write_text(option_file)
    url = url.replace("mysql://root@", f"{scheme}://")
    with connect(f"{url}?read_default_file=my.cnf{query}") as database:
        return database.scalar("SELECT SUBSTRING_INDEX(USER(), '@', 1)")


@pytest.mark.parametrize("scheme", ["mysql", "mariadb"])
@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize(
    "option",
    ["ssl-verify-server-cert", "ssl", "loose-enable-ssl-verify-server-cert", "ssl-fp=00:11"],
)
def test_tls_option_in_mariadb_group_prevents_plaintext(plaintext_url, scheme, group, option):
    with pytest.raises(miner.MinerError, match=r"SSL|ssl_fp"):
        get_current_user(plaintext_url, scheme, f"[client]\nuser=root\nssl=0\n[{group}]\n{option}")


@pytest.mark.parametrize("group", GROUPS)
def test_mariadb_url_reads_login_from_mariadb_group(plaintext_url, group):
    option_file = f"[client]\nuser=absent\n[{group}]\nuser=root"
    assert get_current_user(plaintext_url, "mariadb", option_file) == "root"
    assert get_current_user(plaintext_url, "mariadb", f"[{group}]\nuser=root") == "root"


def test_mysql_url_ignores_login_in_mariadb_group(plaintext_url):
    option_file = "[client]\nuser=root\n[client-mariadb]\nuser=absent"
    assert get_current_user(plaintext_url, "mysql", option_file) == "root"


def test_ssl_mode_in_url_overrides_mariadb_group(plaintext_url):
    option_file = "[client]\nuser=root\n[client-mariadb]\nssl"
    assert get_current_user(plaintext_url, "mysql", option_file, "&ssl_mode=DISABLED") == "root"
