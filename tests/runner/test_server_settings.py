"""However a server is set up: the same results, or a message that names the setting."""

import datetime
import ipaddress
import re
import shutil
import time
from contextlib import ExitStack, contextmanager

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from nights import mine_night
from servers.base import connect, with_url
from sites import create_table, result_tables

import miner
from runner.harness import at, tag_rows

pytestmark = pytest.mark.slow

HARMLESS = {
    "sql_require_primary_key": "ON",
    "sql_mode": "'ONLY_FULL_GROUP_BY,ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT'",
    "tmp_table_size": 1024,
    "max_heap_table_size": 16384,
    "group_concat_max_len": 4,
    "max_sort_length": 8,
    "sql_select_limit": 1,
    "sql_safe_updates": "ON",
    "autocommit": "OFF",
    "completion_type": "CHAIN",
    "wait_timeout": 1,
}
POSTGRES = {
    "idle_session_timeout": "1s",
    "idle_in_transaction_session_timeout": "1s",
    "standard_conforming_strings": "off",
    "work_mem": "64kB",
    "default_transaction_isolation": "serializable",
}
ENGINES = ("database", "duckdb")
MYSQLS = pytest.mark.parametrize("private", ["mysql", "mariadb"], indirect=True)


@contextmanager
def globally(live, settings):
    with connect(live.url) as admin:
        execute = admin.exec_driver_sql
        before = {name: execute(f"SELECT @@GLOBAL.{name}").scalar() for name in settings}
        try:
            for name, value in settings.items():
                execute(f"SET GLOBAL {name} = {value}")
            yield
        finally:
            for name, value in before.items():
                execute(f"SET GLOBAL {name} = %s", (value,))


def mine_many(live, engine):
    """Several blocks of projects, long tags, and results longer than a small packet."""
    miner.mine(db=live.url, table="many", min_count=2, suggest=1, engine=engine, replace=True)


@pytest.fixture
def expected(private):
    rows = [(p, f"it's \\ {tag * 90} {p % 4}") for p, tag in tag_rows(range(0, 2400, 3))]
    create_table(private.url, "many", rows)
    mine_many(private, "duckdb")
    return result_tables(private.url)


@pytest.mark.parametrize("engine", ENGINES)
def test_settings_that_change_nothing(private, expected, engine):
    with ExitStack() as stack:
        if private.server.name == "postgres":
            database = private.url.rpartition("/")[2]
            private.sql(
                *(f"ALTER DATABASE {database} SET {k} = '{v}'" for k, v in POSTGRES.items())
            )
        else:
            known = {name for name, _ in private.sql("SHOW GLOBAL VARIABLES")}
            stack.enter_context(
                globally(private, {k: v for k, v in HARMLESS.items() if k in known})
            )
        with at("Counting pairs", lambda: time.sleep(1.5)):
            mine_many(private, engine)
    assert result_tables(private.url) == expected


@MYSQLS
@pytest.mark.parametrize("size", [1024, 2**14, 2**17])
def test_a_small_max_allowed_packet(private, expected, size):
    for engine in ENGINES:
        with globally(private, {"max_allowed_packet": size}):
            try:
                mine_many(private, engine)
            except miner.MinerError as error:
                assert "max_allowed_packet" in str(error)
                assert size < 2**14
        assert result_tables(private.url) == expected


@MYSQLS
def test_derived_rules_are_split_to_fit_max_allowed_packet(private):
    tags = "abcdefghijklmnop"  # JSON escapes none, so the store derives every rule
    baskets = [tags[:size] for size in range(2, len(tags) + 1)]
    reference = "sqlite:///reference.db"
    # The JSON must also exceed net_buffer_length (16 kB), below which any packet is accepted.
    assert mine_night(reference, baskets).summary.num_rules == 1920
    with globally(private, {"max_allowed_packet": 4096}):
        mine_night(private.url, baskets)
    assert result_tables(private.url) == result_tables(reference)


@MYSQLS
def test_statement_binlog_is_named_and_duckdb_works(private, expected):
    with globally(private, {"binlog_format": "STATEMENT"}):
        with pytest.raises(miner.MinerError, match=r"binlog_format=STATEMENT.*--engine duckdb"):
            mine_many(private, "database")
        mine_many(private, "duckdb")
    assert result_tables(private.url) == expected


@MYSQLS
def test_a_read_only_store_is_found_by_the_dry_run(private, cli):
    with (
        private.account("GRANT ALL ON {database}.* TO {user}") as url,
        globally(private, {"read_only": "ON"}),
    ):
        for options in ([], ["--dry-run"]):
            assert "The store must be writable" in cli("mine", "--db", url, *options).err


def test_a_socket_in_the_url(private):
    folder = private.server.process.folder
    is_postgres = private.server.name == "postgres"
    query = {"host": str(folder)} if is_postgres else {"unix_socket": f"{folder}/mysql.sock"}
    url = with_url(private.url, query=query).replace("127.0.0.1", "")
    if not is_postgres:
        url = re.sub(r"@:\d+/", "@/", url)
    condition = "inet_client_addr() IS NULL" if is_postgres else "USER() LIKE '%@localhost'"
    assert miner.mine(db=url, where=condition, replace=True).summary.num_projects == 300


def certificate(folder, name):
    """Self-signed, for the address 127.0.0.1 and for no host name."""
    key = rsa.generate_private_key(65537, 2048)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    signed = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
        .add_extension(address, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, folder / f"{name}.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + secret)
    path.chmod(0o600)
    shutil.chown(path, folder.owner())
    return path


def test_tls_options_in_the_url(private):
    process = private.server.process
    right, wrong = (certificate(process.folder, name) for name in ("right", "wrong"))
    if private.server.name == "postgres":
        options = ["--ssl=on", f"--ssl-cert-file={right}", f"--ssl-key-file={right}"]
        verified = f"sslmode=verify-full&sslrootcert={right}"
        good, bad = ["sslmode=require", verified], [f"sslmode=verify-ca&sslrootcert={wrong}"]
    else:
        options = [f"--ssl-cert={right}", f"--ssl-key={right}", "--require-secure-transport=ON"]
        verified = f"ssl_mode=VERIFY_IDENTITY&ssl_ca={right}"
        good = ["ssl-mode=required", verified, f"ssl_ca={right}&ssl_verify_cert=true"]
        good += ["ssl_disabled=false"]
        bad = [
            f"ssl_ca={wrong}",
            "ssl_mode=VERIFY_CA",
            "ssl_verify_identity=true",
            "ssl_mode=DISABLED",
        ]
    if private.server.name != "mysql":  # which makes a certificate for itself
        with pytest.raises(miner.MinerError, match="SSL"):
            miner.mine(db=f"{private.url}?{good[0]}")
    process.kill()
    process.start(*options)
    try:
        for query in good:
            assert miner.mine(db=f"{private.url}?{query}").summary.num_projects == 300
        urls = [f"{private.url}?{query}" for query in bad]
        for url in (*urls, f"{with_url(private.url, host='localhost')}?{verified}"):
            with pytest.raises(miner.MinerError, match=r"SSL|certificate|insecure|Access denied"):
                miner.mine(db=url)
    finally:
        process.kill()
        process.start()
