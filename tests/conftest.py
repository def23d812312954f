import os
from collections import Counter
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path

import pytest
from servers import SERVERS
from sites import Site

import miner
from miner.cli import run

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("MINER_TEST_DATA", ROOT.parent / "shared" / "data"))


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run the slow tests too")
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if "slow" in item.keywords])
        items[:] = [item for item in items if "slow" not in item.keywords]


def _skipped(config):
    """How many tests were skipped for each reason."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    reports = reporter.stats.get("skipped", []) if reporter else []
    return Counter(" ".join(each.longrepr[2].removeprefix("Skipped: ").split()) for each in reports)


def pytest_sessionfinish(session):
    if session.config.getoption("--no-skips") and _skipped(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_unconfigure(config):
    if skipped := _skipped(config):
        reasons = "; ".join(f"{why.rstrip('.')} ({n})" for why, n in skipped.most_common())
        print(f"Skipped {skipped.total()}. {reasons}. See docs/testing.md.")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """No test may reach a developer's store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MINER_DB", raising=False)
    monkeypatch.delenv("MINER_SOURCE", raising=False)


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not DATA.is_dir():
        pytest.skip("No real data: set MINER_TEST_DATA.")
    return DATA


@pytest.fixture(scope="session")
def find_server():
    """A function from a name to its server, which starts on first use."""
    with ExitStack() as stack:
        found = {}

        def find(name):
            if name not in found:
                found[name] = stack.enter_context(SERVERS[name]())
            return found[name]

        yield find


@pytest.fixture(params=list(SERVERS))
def server(request, find_server):
    """Each server in turn."""
    return find_server(request.param)


@pytest.fixture
def server_db(server):
    """The URL of an empty database on each server."""
    with server.database() as url:
        yield url


@pytest.fixture
def mysql_db(find_server):
    """The URL of an empty database on MySQL."""
    with find_server("mysql").database() as url:
        yield url


def _database(name, find_server, folder):
    if name in SERVERS:
        return find_server(name).database()
    return nullcontext(f"sqlite:///{folder}/store.db")


@pytest.fixture(params=["sqlite", *SERVERS])
def empty_db(request, find_server, tmp_path):
    """The URL of an empty database of each kind that can be a store."""
    with _database(request.param, find_server, tmp_path) as url:
        yield url


@pytest.fixture(params=["duckdb", *SERVERS])
def site(request, find_server, tmp_path):
    """Each engine, with a migrated store."""
    with _database(request.param, find_server, tmp_path) as url:
        miner.migrate(url)
        yield Site(request.param, url, tmp_path, on_server=request.param in SERVERS)


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run `miner` with these arguments, in this process."""

    def invoke(*arguments):
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capfd.readouterr())

    return invoke
