from contextlib import ExitStack

import pytest
from servers import SERVERS, mariadb, mysql, postgres

from runner.harness import Child, Live

PRIVATE = {
    "mysql": mysql.private,
    "mariadb": lambda *options: mariadb.private(
        "--log-bin=binlog", "--binlog-format=ROW", *options
    ),
    "postgres": postgres.private,
}


# MySQL is tried every day, and the others with --slow.
NAMES = [n if n == "mysql" else pytest.param(n, marks=pytest.mark.slow) for n in SERVERS]


@pytest.fixture(params=NAMES)
def server(request, find_server):
    return find_server(request.param)


@pytest.fixture
def live(server, server_db):
    """On each server."""
    return Live(server_db, server)


@pytest.fixture(params=["sqlite", *NAMES])
def store(request, find_server, tmp_path):
    """On each server, and in SQLite."""
    if request.param == "sqlite":
        yield Live(f"sqlite:///{tmp_path}/store.db")
        return
    server = find_server(request.param)
    with server.database() as url:
        yield Live(url, server)


@pytest.fixture(scope="package")
def find_private():
    with ExitStack() as stack:
        found = {}

        def find(name):
            if name not in found:
                found[name] = stack.enter_context(PRIVATE[name]())
            return found[name]

        yield find


@pytest.fixture(params=list(SERVERS))
def private(request, find_private):
    """On each kind of server, in one that may be altered and restarted."""
    server = find_private(request.param)
    with server.database() as url:
        yield Live(url, server)


@pytest.fixture
def start():
    """Start `miner mine` with these arguments. With `pause_at`, return when it has paused."""
    with ExitStack() as stack:

        def start(*arguments, pause_at=None, **limits):
            child = Child(arguments, pause_at, **limits)
            stack.callback(child.end)
            if pause_at:
                child.wait_until_paused()
            return child

        yield start
