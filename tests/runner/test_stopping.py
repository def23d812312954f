"""SIGTERM, Ctrl-C and --timeout."""

import importlib
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from servers.base import connect

import miner
from miner.backends import connect as open_database
from miner.runner import counting, session
from miner.runner.watchdog import Watchdog
from miner.store import runs
from miner.store.job import Store
from runner.harness import PHASES, at, tag_rows, wait_for, write_csv

SIGNALS = {signal.SIGTERM: "Stopped by SIGTERM.", signal.SIGINT: "Stopped by Ctrl-C."}
# Minutes of counting in one statement, and no result to keep.
ENDLESS = "SELECT COUNT(*) FROM range(1000000000000) t(n) WHERE hash(n) = 8"


def assert_stopped(live, error):
    wait_for(lambda: not live.sessions(), 10)
    assert (live.last_run().status, live.last_run().error) == ("failed", error)
    assert live.results() == live.first


@pytest.mark.parametrize(
    ("number", "engine"),
    [(signal.SIGTERM, "database"), (signal.SIGINT, "database"), (signal.SIGTERM, "duckdb")],
)
def test_a_signal_cancels_the_statement_on_the_server(live, start, number, engine):
    run = start("--db", live.url, "--quiet", "--engine", engine, *live.slow())
    wait_for(live.slow_reads)
    run.signal(number)
    run.signal(number)  # as `timeout` sends it, and an impatient person
    assert run.wait() == 1
    assert run.err == f"Error: {SIGNALS[number]}\n"
    assert_stopped(live, SIGNALS[number])


@pytest.mark.slow
def test_a_signal_at_any_phase_is_recorded(store, start):
    for phase in (*PHASES, "INSERT INTO miner_current"):
        run = start("--db", store.url, "--verbose", pause_at=phase)
        run.signal(signal.SIGHUP)
        assert run.wait() == 1
        assert store.last_run().error == "Stopped by SIGHUP."
    assert store.results() == store.first


@pytest.mark.slow
def test_a_signal_cancels_a_statement_of_publishing(live, start):
    with connect(live.url) as other:
        other.exec_driver_sql("BEGIN")
        other.exec_driver_sql("SELECT * FROM tag_itemsets FOR UPDATE")
        run = start("--db", live.url)
        wait_for(lambda: "DELETE FROM tag_itemsets" in live.sessions().values())
        run.signal(signal.SIGTERM)
        assert run.wait() == 1
        wait_for(lambda: len(live.sessions()) == 1, 5)
    assert_stopped(live, "Stopped by SIGTERM.")


def test_a_signal_during_the_commit_leaves_a_success(store):
    terminate = at("COMMIT", lambda: os.kill(os.getpid(), signal.SIGTERM))
    with ExitStack() as later, at("INTO miner_current", lambda: later.enter_context(terminate)):
        result = miner.mine(db=store.url)
    assert miner.read_current(store.url).run_id == result.summary.run_id == 2


def test_an_interrupted_connection_frees_its_lock_though_the_caller_keeps_it(server_db):
    with open_database(server_db) as first:
        runs.lock(Store(first))
        first.connection.invalidate()  # as SQLAlchemy does on Ctrl-C
    with open_database(server_db) as second:
        wait_for(lambda: second.try_lock(Store(second).lock_name), 5)


def test_timeout_cancels_the_statement_on_the_server(live, cli):
    outcome = cli("mine", "--db", live.url, "--timeout", "1s", *live.slow())
    assert outcome.code == 1
    assert_stopped(live, "Stopped after 1s. Raise --timeout, or the support.")


@pytest.mark.slow
def test_timeout_stops_a_half_read_export(live, start):
    options = "--verbose", "--engine", "duckdb", "--timeout", "3s"
    run = start("--db", live.url, *options, pause_at="Reading")
    assert run.wait() == 1
    reason = "Stopped after 3s. Raise --timeout, or the support."
    assert [line for line in run.err.splitlines() if not line[0].isdigit()] == [f"Error: {reason}"]
    assert_stopped(live, reason)


@pytest.mark.slow
def test_timeout_works_in_another_thread(live):
    options = {"db": live.url, "where": live.dialect.slow_rows, "replace": True, "timeout": 1}
    with ThreadPoolExecutor() as pool, pytest.raises(miner.CancelledError):
        pool.submit(miner.mine, **options).result()
    assert_stopped(live, "Stopped after 1s. Raise --timeout, or the support.")


@pytest.mark.slow
def test_the_default_timeout_is_for_a_server_that_counts(live, monkeypatch):
    monkeypatch.setattr(session, "SERVER_TIMEOUT", 0.01)
    with pytest.raises(miner.CancelledError):
        miner.mine(db=live.url, where=live.dialect.slow_rows, replace=True)
    for options in ({"engine": "duckdb"}, {"timeout": 0}):
        with at("Counting pairs", lambda: time.sleep(0.2)):
            assert miner.mine(db=live.url, **options).summary.num_rules


@pytest.fixture
def endless_count(monkeypatch):
    monkeypatch.setattr(
        counting, "find_frequent", lambda snapshot, *_: snapshot.engine.execute(ENDLESS)
    )


@pytest.mark.usefixtures("endless_count")
def test_timeout_interrupts_duckdb_in_any_thread():
    options = {"db": "sqlite:///miner.db", "timeout": "1s", "threads": 1}
    with ThreadPoolExecutor() as pool, pytest.raises(miner.CancelledError):
        pool.submit(miner.mine, [["a", "b"]], **options).result()
    with pytest.raises(miner.CancelledError):
        miner.mine([["a", "b"]], **options)
    assert [run.error[:16] for run in miner.read_runs()] == ["Stopped after 1s"] * 2


@pytest.mark.usefixtures("endless_count")
@pytest.mark.parametrize(
    ("number", "raised"),
    [(signal.SIGTERM, miner.CancelledError), (signal.SIGINT, KeyboardInterrupt)],
)
def test_a_signal_interrupts_duckdb_and_the_callers_handlers_return(number, raised):
    original = signal.signal(number, signal.default_int_handler)
    try:
        timer = threading.Timer(0.5, os.kill, (os.getpid(), number))
        with at("Reading", timer.start), pytest.raises(raised):
            miner.mine([["a", "b"]], db="sqlite:///miner.db", threads=1)
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, original)
    assert miner.read_runs()[0].error == SIGNALS[number]


def test_a_callers_own_handler_is_left_alone():
    def handler(*_):
        raise AssertionError

    original = signal.signal(signal.SIGTERM, handler)
    try:
        with Watchdog().watching():
            assert signal.getsignal(signal.SIGTERM) is handler
    finally:
        signal.signal(signal.SIGTERM, original)


@pytest.mark.slow
def test_timeout_ends_a_wait_for_a_pipe(start):
    os.mkfifo("tags.csv")
    run = start("tags.csv", "--timeout", "0.2")
    assert run.wait() == 1
    assert "Stopped after 0.2s" in miner.read_runs()[0].error


def test_a_fault_in_miner_itself_is_recorded(monkeypatch):
    monkeypatch.setattr(counting, "find_frequent", lambda *_: {}["x://me:secret@h \0 \udc80"])
    with pytest.raises(KeyError):
        miner.mine(write_csv("tags.csv", tag_rows()), db="sqlite:///miner.db")
    assert miner.read_runs()[0].error.startswith("KeyError: 'x://me:***@h")


def test_signal_inside_finalizer_stops_without_traceback(monkeypatch):
    class RaisesSignal:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    class RaisesError:
        def __del__(self):
            raise ValueError

    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda details: reported.append(details.exc_type))
    watchdog = Watchdog()
    with pytest.raises(miner.MinerError, match="SIGTERM"), watchdog.watching():
        RaisesSignal()
        RaisesError()
        watchdog.check()
    assert reported == [ValueError]


def test_signal_during_import_stops_after_the_import(tmp_path, monkeypatch):
    source = "import signal\nsignal.raise_signal(signal.SIGTERM)\nIS_COMPLETE = True\n"
    (tmp_path / "signalling_module.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    watchdog = Watchdog()
    with pytest.raises(miner.MinerError, match="SIGTERM"), watchdog.watching():
        importlib.import_module("signalling_module")
        watchdog.check()
    assert sys.modules.pop("signalling_module").IS_COMPLETE
