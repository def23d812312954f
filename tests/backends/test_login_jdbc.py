"""The executors' login is as safe as the run's own, or the rows pass through the driver."""

import shutil

import pytest
from servers import certificates, postgres
from servers.base import private_folder

from miner.backends import connect
from miner.backends.jdbc import NoJdbcError, login_for
from miner.backends.urls import parse_url


@pytest.fixture(scope="module")
def encrypting():
    """A PostgreSQL with a certificate: its URL, and its authority's file."""
    with private_folder() as folder:
        ca = certificates.issue(folder / "ca.pem")
        own = certificates.issue(folder / "server.pem", ca).path
        for path in (folder, own) if postgres.ACCOUNT else ():
            shutil.chown(path, postgres.ACCOUNT["user"])
        files = f"--ssl-cert-file={own}", f"--ssl-key-file={own}"
        with postgres.private("--ssl=on", *files) as server:
            yield server.url, ca.path


def jdbc_url(text):
    with connect(text) as database:
        return login_for(parse_url(text), database, is_one_machine=True).url


def test_executors_encrypt_where_the_run_did(mysql_db, encrypting):
    assert "useSsl=true" in jdbc_url(mysql_db)
    assert "sslmode=require" in jdbc_url(encrypting[0])


@pytest.mark.parametrize("query", ["ssl_mode=VERIFY_IDENTITY", "ssl_mode=x&ssl_mode=verify_ca"])
def test_a_verified_mysql_is_not_left_to_jdbc(mysql_db, query):
    with connect(mysql_db) as database, pytest.raises(NoJdbcError, match="verify"):
        login_for(parse_url(f"{mysql_db}?{query}"), database, is_one_machine=True)


@pytest.mark.parametrize(
    ("name", "value"), [("PGSSLMINPROTOCOLVERSION", "TLSv1.3"), ("PGSSLCRL", "revoked.pem")]
)
def test_libpqs_environment_is_not_dropped(encrypting, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(NoJdbcError, match="option ssl"):
        jdbc_url(encrypting[0])


def test_the_users_root_certificate_is_not_dropped(encrypting, monkeypatch, tmp_path):
    url, ca = encrypting
    (tmp_path / ".postgresql").mkdir()
    shutil.copy(ca, tmp_path / ".postgresql" / "root.crt")
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(NoJdbcError, match="verify"):
        jdbc_url(f"{url}?sslmode=require")
