"""The mysql client is the oracle: given the same files and options, miner reaches the same server
as safely, or none. Every case names a socket or a port of the two servers that start here."""

import os
import socket
import ssl
import subprocess
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest
import sqlalchemy as sa
from servers import certificates, mariadb, mysql, programs
from servers.base import sql

import miner
from miner.backends import connect

WHERE_AM_I = "SELECT VERSION() LIKE '%MariaDB%'", "SHOW SESSION STATUS LIKE 'Ssl_version'"
MYSQL, MARIADB, REFUSED = "mysql TLSv1.3", "mariadb", "refused"
TCP = "host=127.0.0.1\nport={mysql}\n"
NO_TLS = "host=127.0.0.1\nport={mariadb}\n"
BOTH = "socket={mariadb_socket}\nport={mysql}\n"


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    """MySQL with a certificate, and MariaDB with no TLS at all."""
    programs.client()
    folder = tmp_path_factory.mktemp("login")
    ca = certificates.issue(folder / "ca.pem")
    own = certificates.issue(folder / "server.pem", ca)
    certificates.issue(folder / "client.pem", ca)
    certificates.issue(folder / "wrong.pem")
    certificates.revoke(folder / "revoked.pem", ca, own)
    certificates.revoke(folder / "unrevoked.pem", ca)
    (folder / "conf.d").mkdir()
    (folder / "conf.d" / "tls.cnf").write_text(f"[client]\nssl-ca={folder}/wrong.pem\n")
    (folder / "conf.d" / "tls.cnf.old").write_text("[client]\nssl-mode=DISABLED\n")
    tls = f"--ssl-ca={ca.path}", f"--ssl-cert={own.path}", f"--ssl-key={own.path}"
    with mysql.private(*tls) as first, mariadb.private("--skip-ssl") as second:
        sql(first.url, "CREATE USER holder REQUIRE X509", "GRANT SELECT ON *.* TO holder")
        sql(first.url, "CREATE USER someone", "GRANT SELECT ON *.* TO someone")
        names = {path.stem: path for path in folder.iterdir()}
        for server in (first, second):
            names[server.name] = sa.make_url(server.url).port
            names[f"{server.name}_socket"] = server.process.folder / "mysql.sock"
        yield SimpleNamespace(names=names, url=first.url)


def write_file(places, lines):
    text = f"[client]\nuser=root\n{lines.format(**places.names)}\n"
    Path("my.cnf").write_bytes(text.encode(errors="surrogateescape"))


def reached(is_mariadb, _, version):
    return f"{'mariadb' if int(is_mariadb) else 'mysql'} {version}".strip()


def by_client(arguments):
    command = [programs.client(), "--defaults-file=my.cnf", "--no-login-paths", *arguments]
    command += ["--batch", "--skip-column-names", "--execute", ";".join(WHERE_AM_I)]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, env={})
    if done.returncode:
        return REFUSED
    return reached(*done.stdout.decode().replace("\n", "\t").split("\t")[:3])


def opened(address="", query=""):
    return connect(f"mysql://{address}/mysql?read_default_file=my.cnf&{query}")


def by_miner(address="", query=""):
    try:
        with opened(address, query) as database:
            return reached(database.scalar(WHERE_AM_I[0]), *database.fetch(WHERE_AM_I[1])[0])
    except miner.MinerError:
        return REFUSED


def by_both(places, lines, query):
    write_file(places, lines)
    query = query.format(**places.names)
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in parse_qsl(query, True)]
    return by_client(arguments), by_miner(query=query)


@pytest.mark.parametrize(
    ("lines", "query", "expected"),
    [
        (BOTH, "", MARIADB),
        (BOTH + "host=localhost", "", MARIADB),
        (BOTH + "host=127.0.0.1", "", MYSQL),
        (BOTH + "host=localhost\nprotocol=TCP", "", MYSQL),
        (BOTH + "host=127.0.0.1\nprotocol=socket", "", REFUSED),
        (BOTH + "protocol=pipe", "", REFUSED),
        (BOTH, "host=127.0.0.1", MYSQL),
        (BOTH + "host=127.0.0.1", "host=localhost", MARIADB),
        ("socket={mysql_socket}", "socket={mariadb_socket}", MARIADB),
        (TCP + "[mysql]\nport={mariadb}", "", MARIADB),
        (TCP + "[mysqldump]\nport={mariadb}", "", MYSQL),
        (TCP + "[mysql]\nport={mariadb}\n[CLIENT ] # again\nport={mysql}", "", MYSQL),
        (TCP, "", MYSQL),
        (NO_TLS, "", MARIADB),
        (TCP + "ssl-mode=disabled", "", "mysql"),
        (NO_TLS + "ssl-mode=REQUIRED", "", REFUSED),
        (NO_TLS + "ssl-ca={ca}", "", REFUSED),
        (NO_TLS + "ssl-ca={ca}\nssl-mode=PREFERRED", "", MARIADB),
        (NO_TLS + "tls-version=TLSv1.3", "", MARIADB),
        (TCP + "ssl-ca={ca}", "", MYSQL),
        (TCP + "ssl-ca={wrong}", "", REFUSED),
        (TCP + "ssl\nssl-ca={ca}", "", MYSQL),
        (TCP + "ssl\nssl-ca={wrong}", "", REFUSED),
        (TCP, "ssl=true&ssl_ca={wrong}", REFUSED),
        (TCP + "ssl-ca={wrong}", "ssl=true", REFUSED),
        (TCP + "ssl-ca={wrong}", "ssl_ca={ca}", MYSQL),
        (TCP + "ssl-ca={wrong}", "ssl_mode=REQUIRED", MYSQL),
        (TCP + "ssl-ca=", "", REFUSED),
        (TCP, "ssl_ca=", REFUSED),
        (TCP + "ssl-ca=absent.pem", "", REFUSED),
        (TCP + "ssl-capath={conf}", "", REFUSED),
        (TCP + "loose-ssl-ca={wrong}", "", REFUSED),
        (TCP + "loose-ssl-mode=VERIFY_IDENTITY", "", REFUSED),
        (TCP, "loose_ssl_mode=VERIFY_IDENTITY", REFUSED),
        (TCP + "ssl-mode=VERIFY_CA", "", REFUSED),
        (TCP + "ssl-mode=VERIFY", "", REFUSED),
        (TCP + "ssl-mode=", "", REFUSED),
        (TCP + "ssl-mode=VERIFY_IDENTITY\nssl-ca={ca}", "", MYSQL),
        (TCP + "ssl-ca={ca}\nprotocol=tcp", "host=localhost", MYSQL),
        (TCP + "ssl-ca={ca}\nprotocol=tcp", "host=localhost&ssl_mode=VERIFY_IDENTITY", REFUSED),
        ("socket={mysql_socket}\nssl-ca={wrong}", "", REFUSED),
        (TCP + "ssl-ca={ca}\nssl-crl={unrevoked}", "", MYSQL),
        (TCP + "ssl-ca={ca}\nssl-crl={revoked}", "", REFUSED),
        (TCP + "tls-version=TLSv1.2", "", "mysql TLSv1.2"),
        (TCP + "tls-version=TLSv1.2,TLSv1.3", "", MYSQL),
        (TCP + "tls-version=TLSv1.1", "", REFUSED),
        (TCP + "ssl-cipher=nonsense", "", REFUSED),
        (TCP + "user=holder", "", REFUSED),
        (TCP + "user=holder\nssl-cert={client}\nssl-key={client}", "", MYSQL),
        (TCP + "[mysql]\nssl-ca={wrong}", "", REFUSED),
        (TCP + "!include {conf}/tls.cnf", "", REFUSED),
        (TCP + "!include {conf}/tls.cnf\nssl-ca={ca}", "", MYSQL),
        (TCP + "!includedir {conf}", "", REFUSED),
        (TCP + "!includedir absent", "", REFUSED),
        (TCP + "# caf\udce9\n; note\n  no-beep\r\ndefault-character-set=latin1", "", MYSQL),
    ],
)
def test_miner_goes_where_the_client_goes(places, lines, query, expected):
    assert by_both(places, lines, query) == (expected, expected)


@pytest.mark.parametrize(
    ("lines", "query"),
    [
        (TCP + "ssl-mode=PREFERRED", "ssl_verify_identity=true"),
        (TCP + "ssl-mode=PREFERRED", "ssl_ca={wrong}"),
        (TCP + "ssl-mode=PREFERRED\nssl-ca={wrong}", "ssl_verify_cert=true"),
        (TCP + "ssl-mode=REQUIRED\nssl-verify-server-cert", ""),
        (NO_TLS + "ssl-mode=DISABLED", "ssl=true"),
        (TCP + "SSL-MODE=VERIFY_CA", ""),
        (TCP + "ssl-disabled", ""),
        (TCP + "tls-ciphersuites=TLS_AES_256_GCM_SHA384", ""),
        (TCP, "sslmode=verify-full"),
        (TCP + "!include absent.cnf", ""),
        (TCP + "!include my.cnf", ""),
    ],
)
def test_a_wish_that_the_client_passes_over_is_met_or_refused(places, lines, query):
    write_file(places, lines)
    assert by_miner(query=query.format(**places.names)) == REFUSED


@pytest.mark.parametrize(
    ("lines", "address", "query", "expected"),
    [
        ("socket={mysql_socket}", "", "unix_socket={mariadb_socket}", MARIADB),
        (TCP + "protocol=tcp", "", "unix_socket={mariadb_socket}", MARIADB),
        (BOTH, "127.0.0.1", "", MYSQL),
        (BOTH, "localhost", "", MARIADB),
        (BOTH + "protocol=socket", "localhost:{mysql}", "", MYSQL),
        (NO_TLS, "127.0.0.1:{mysql}", "", MYSQL),
        ("", "127.0.0.1:{mysql}", "unix_socket={mariadb_socket}", REFUSED),
        ("[job]\nport={mariadb}\n[client]\n" + TCP, "", "read_default_group=job", MARIADB),
    ],
)
def test_the_url_overrules_the_file(places, lines, address, query, expected):
    write_file(places, lines)
    assert by_miner(address.format(**places.names), query.format(**places.names)) == expected


@pytest.mark.parametrize(
    ("written", "password"),
    [
        ('"abc"  # note', "abc"),
        (r'"a\\b"', "a\\b"),
        ("a#b", "a"),
        ('"a#b"', "a#b"),
        ("'a\"#b' # note", 'a"#b'),
        ('a"b#c', 'a"b#c'),
        (r'"a\"#b" #c', 'a"#b'),
        (r'"a\\"#b"', "a\\"),
        (r"a\sb\tc\qd", "a b\tc\\qd"),
        ('"a" "b"', 'a" "b'),
        ('"', '"'),
        ("  a ;b=c:%(d)s ", "a ;b=c:%(d)s"),
        ("pässwörd", "pässwörd"),
    ],
)
def test_a_password_is_read_as_the_client_reads_it(places, written, password):
    escaped = password.replace("\\", "\\\\")
    sql(places.url, f"ALTER USER someone IDENTIFIED BY '{escaped}'")
    assert by_both(places, f"{TCP}user=someone\npassword={written}", "") == (MYSQL, MYSQL)


def test_the_systems_authorities_count_only_with_the_hosts_name(places, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(places.names["ca"]))
    write_file(places, TCP + "protocol=tcp")
    assert by_miner(query="ssl_mode=VERIFY_IDENTITY") == MYSQL
    assert by_miner("localhost", "ssl_mode=VERIFY_IDENTITY") == REFUSED
    with (
        pytest.raises(miner.InputError, match="Add ssl_ca=PATH"),
        opened(query="ssl_mode=VERIFY_CA"),
    ):
        pass


def test_a_file_that_anyone_can_change_is_refused(places):
    write_file(places, TCP)
    Path("my.cnf").chmod(0o666)
    with pytest.raises(miner.InputError, match="chmod o-w"), opened():
        pass


def test_a_named_public_key_is_the_only_one_used(places):
    data = places.names["mysql_socket"].parent / "data"
    sql(places.url, "ALTER USER someone IDENTIFIED BY 'abc'")
    lines = f"{TCP}user=someone\npassword=abc\nssl-mode=DISABLED\nserver-public-key-path="
    write_file(places, lines + "{wrong}")
    assert by_miner() == REFUSED
    write_file(places, f"{lines}{data}/public_key.pem")
    assert by_miner() == "mysql"


def test_a_plain_login_loads_no_authorities(places, monkeypatch):
    """Fails when PyMySQL stops calling _create_ssl_ctx."""
    monkeypatch.delattr(ssl.SSLContext, "load_default_certs")
    write_file(places, TCP)
    assert by_miner() == MYSQL


@pytest.mark.parametrize("lines", [TCP, NO_TLS])
def test_a_silent_connection_is_probed_within_a_minute(places, lines):
    """Fails when PyMySQL drops _sock."""
    write_file(places, lines)
    with opened() as database, socket.socket(fileno=os.dup(database.socket_number())) as own:
        idle = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
        assert own.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert own.getsockopt(socket.IPPROTO_TCP, idle) == 60


def test_a_statement_may_outlast_the_logins_time_limit(places):
    """Fails when PyMySQL drops _read_timeout."""
    write_file(places, TCP)
    with opened(query="connect_timeout=1") as database:
        assert database.scalar("SELECT SLEEP(1.2)") == 0
