"""What every kind of database gives the store, and an application's pool."""

import socket
import subprocess
import sys
import uuid

import pytest
import sqlalchemy as sa
from runner.dialects import DIALECTS
from servers.base import sql, with_url

import miner
from miner.backends import connect
from miner.backends.urls import parse_url

CHILD = (
    "CREATE TABLE notes (tag INT, CONSTRAINT about FOREIGN KEY (tag) REFERENCES results (tag) "
    "ON DELETE CASCADE)"
)


def test_an_exhausted_pool_is_named(empty_db):
    miner.migrate(empty_db)
    engine = sa.create_engine(parse_url(empty_db), pool_size=1, max_overflow=0, pool_timeout=0.1)
    with engine.connect(), pytest.raises(miner.MinerError, match="pool_size"):
        miner.read_runs(engine)
    assert not miner.read_runs(engine)
    engine.dispose()


def test_each_job_has_a_lock(empty_db):
    with connect(empty_db, create=True) as first, connect(empty_db, create=True) as second:
        assert [first.try_lock(job) for job in ("", "a")] == [True, True]
        assert [second.try_lock(job) for job in ("", "a", "b")] == [False, False, True]
        assert [second.holds_lock(job) for job in ("", "a", "b")] == [False, False, True]
        assert first.holds_lock("a")


def test_keys_to_a_table_are_named(empty_db):
    sql(empty_db, "CREATE TABLE results (tag INT PRIMARY KEY)", CHILD)
    with connect(empty_db) as database:
        (key,) = database.foreign_keys_to(["results", "absent"])
        assert key.endswith("notes references results")
        assert database.foreign_keys_to(["notes"]) == []


@pytest.fixture
def account(server, server_db):
    """A new account's name, and its URL."""
    dialect, user = DIALECTS[server.name], f"u{uuid.uuid4().hex[:12]}"
    sql(server_db, dialect.create_user.format(user=user, password="secret"))
    yield user, with_url(server_db, username=user, password="secret")
    sql(server_db, *(statement.format(user=user) for statement in dialect.drop_user))


@pytest.mark.parametrize("server", ["mysql", "mariadb"], indirect=True)
def test_publishing_does_not_cascade_through_a_key_that_it_cannot_see(server_db, account):
    user, url = account
    sql(server_db, "CREATE TABLE results (tag INT PRIMARY KEY)", CHILD)
    sql(server_db, "INSERT INTO results VALUES (1)", "INSERT INTO notes VALUES (1)")
    with connect(server_db) as admin:
        admin.execute(admin.grant(user, ["SELECT", "DELETE"], "results"))
    with connect(url) as store:
        assert store.foreign_keys_to(["results"]) == []
        with store.publishing():
            store.execute("DELETE FROM results")
        assert store.scalar("SELECT @@foreign_key_checks") == 1
    assert sql(server_db, "SELECT (SELECT COUNT(*) FROM results), tag FROM notes") == [(0, 1)]


@pytest.mark.parametrize("is_callers", [False, True])
def test_a_silent_connection_is_probed_within_a_minute(server_db, is_callers):
    engine = sa.create_engine(parse_url(server_db), poolclass=sa.NullPool)
    with (
        connect(engine if is_callers else server_db) as database,
        socket.socket(fileno=socket.dup(database.socket_number())) as same,
    ):
        idle = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
        assert same.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert same.getsockopt(socket.IPPROTO_TCP, idle) == 60


HALF_READ = """
import signal, sys
import sqlalchemy as sa
from miner import MinerError
from miner.backends import connect

url, fate = sys.argv[1:]
digits = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(10))
tables = ", ".join(f"({digits}) t{n}" for n in range(6))
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    with connect(url) as database, connect(url) as other:
        own = database.scalar("SELECT CONNECTION_ID()")
        rows = database.stream(sa.text(f"SELECT t0.n, REPEAT('x', 999) FROM {tables}"))
        next(rows)
        if fate == "left":
            raise KeyboardInterrupt
        if fate == "cut and closed":
            other.execute(f"KILL {own}")
            rows.close()
            raise KeyboardInterrupt
        if fate == "interrupted":
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        else:
            other.execute(f"KILL {fate} {own}")
        sum(1 for _ in rows)
except (KeyboardInterrupt, MinerError):
    print("stopped")
"""


@pytest.mark.parametrize("fate", ["left", "cut and closed", "interrupted", "QUERY", "CONNECTION"])
def test_a_half_read_reply_prints_no_traceback(mysql_db, fate):
    command = [sys.executable, "-c", HALF_READ, mysql_db, fate]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("stopped\n", "")
