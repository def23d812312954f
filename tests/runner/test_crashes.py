"""kill -9, a lost connection, a vanished host, a server restart and a full disk."""

import os
import resource
import signal
import time
from pathlib import Path

import pytest
from servers.base import connect

import miner
from miner.backends import connect as open_database
from miner.runner import lease
from runner.harness import PHASES, at, tag_rows, wait_for, write_csv
from runner.relay import relay

LAST_WRITE = "INSERT INTO miner_current"


def assert_recovers(store):
    assert store.results() == store.first
    miner.mine(db=store.url, replace=True)
    *earlier, last = store.statuses()
    assert (earlier[0], set(earlier[1:]), last) == ("succeeded", {"failed"}, "succeeded")


def test_kill_9_at_any_phase_loses_nothing(store, start):
    for phase in (*PHASES, LAST_WRITE):
        run = start("--db", store.url, "--verbose", pause_at=phase)
        run.signal(signal.SIGKILL)
        assert run.wait() == -signal.SIGKILL
        assert store.results() == store.first
    assert_recovers(store)
    assert miner.read_runs(store.url)[1].error == "The run was killed or cut off."
    if store.server:
        wait_for(lambda: not store.sessions())


def test_the_next_run_ends_a_killed_runs_statement(live, start):
    run = start("--db", live.url, *live.slow())
    wait_for(live.slow_reads)
    run.signal(signal.SIGKILL)
    run.wait()
    assert_recovers(live)
    wait_for(lambda: not live.sessions(), 10)


@pytest.mark.slow
def test_a_kill_during_a_statement_of_publishing_frees_the_lock_at_once(live, start):
    with connect(live.url) as other:
        other.exec_driver_sql("BEGIN")
        other.exec_driver_sql("SELECT * FROM tag_itemsets FOR UPDATE")
        run = start("--db", live.url)
        wait_for(lambda: "DELETE FROM tag_itemsets" in live.sessions().values())
        run.signal(signal.SIGKILL)
        run.wait()
        with at("Writing the itemsets", lambda: other.exec_driver_sql("COMMIT")):
            assert_recovers(live)


@pytest.mark.slow
def test_the_next_run_removes_a_killed_runs_folder_and_no_other(start, tmp_path):
    file = write_csv("tags.csv", tag_rows())
    going = start(file, "--no-publish", pause_at="Counting")
    (kept,) = tmp_path.glob("miner-scratch-*")
    killed = start(file, pause_at="Counting")
    killed.signal(signal.SIGKILL)
    killed.wait()
    assert len(list(tmp_path.glob("miner-scratch-*"))) == 2
    assert start(file).wait() == 0
    assert list(tmp_path.glob("miner-scratch-*")) == [kept]
    going.resume()
    assert going.wait() == 0
    assert not list(tmp_path.glob("miner-scratch-*"))


def test_a_run_ends_well_when_another_takes_its_folder_for_abandoned(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    remove = os.rmdir

    def as_another_run_locks_it(path, **options):
        if Path(path).name.startswith("miner-scratch-"):
            Path(path, "lock").touch()
        remove(path, **options)

    monkeypatch.setattr(os, "rmdir", as_another_run_locks_it)
    assert miner.mine([["a", "b"]] * 2).summary.num_rules == 2
    assert [path.name for path in tmp_path.glob("miner-scratch-*/*")] == ["lock"]


@pytest.mark.slow
def test_losing_every_connection_at_any_phase_is_recorded(live):
    for phase in (*PHASES, LAST_WRITE):
        with (
            at(phase, lambda: [live.kill(session) for session in live.sessions()]),
            pytest.raises(miner.MinerError, match=r"[Rr]un it again"),
        ):
            miner.mine(db=live.url)
        assert "un it again" in live.last_run().error
    assert_recovers(live)


@pytest.mark.parametrize("phase", ["Counting pairs", LAST_WRITE])
@pytest.mark.slow
def test_a_run_that_lost_only_its_lock_does_not_publish(live, phase):
    with (
        at(phase, lambda: live.kill(live.sql(live.dialect.lock_holder)[0][0])),
        pytest.raises(miner.MinerError, match="Lost the lock"),
    ):
        miner.mine(db=live.url)
    assert_recovers(live)


@pytest.mark.slow
def test_losing_the_lock_stops_the_count(live, start):
    run = start("--db", live.url, *live.slow(), idle_seconds=5)
    wait_for(live.slow_reads)
    live.kill(live.sql(live.dialect.lock_holder)[0][0])
    assert run.wait() == 1
    assert "Lost the lock" in run.err
    wait_for(lambda: not live.sessions(), 10)


def test_a_run_whose_lock_file_was_deleted_does_not_overwrite_a_later_one(start):
    miner.migrate()
    file = write_csv("tags.csv", tag_rows())
    first = start(file, pause_at="Counting")
    Path("miner.db.lock").unlink()
    miner.mine(file, db="sqlite:///miner.db")
    first.resume()
    assert first.wait() == 1
    assert "Lost the lock" in first.err
    assert miner.read_current().run_id == 2


@pytest.mark.slow
def test_a_vanished_host_loses_the_lock_and_its_transaction(live, start):
    run = start("--db", live.url, "--verbose", pause_at=LAST_WRITE, idle_seconds=2)
    run.signal(signal.SIGSTOP)  # its connections stay open, and say nothing
    wait_for(lambda: live.sql(live.dialect.lock_holder) == [(None,)])
    assert_recovers(live)
    published = live.results()
    run.signal(signal.SIGCONT)
    run.resume()
    assert run.wait() == 1
    assert live.results() == published


@pytest.mark.slow
def test_the_heartbeat_keeps_the_lock_through_a_long_count(live, monkeypatch):
    monkeypatch.setattr(lease, "IDLE_SECONDS", 2)
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.2)
    with at("Counting pairs", lambda: time.sleep(3)):
        miner.mine(db=live.url)
    assert live.statuses() == ["succeeded", "succeeded"]


@pytest.mark.slow
def test_a_silent_network_ends_the_run(live, monkeypatch):
    monkeypatch.setattr(lease, "IDLE_SECONDS", 2)
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.2)
    with (
        relay(live.url) as (url, silent),
        at("Counting pairs", silent.set),
        pytest.raises(miner.MinerError, match="Lost the lock"),
    ):
        miner.mine(db=url)
    assert_recovers(live)


@pytest.mark.slow
def test_a_host_that_accepts_and_never_answers_is_given_up(server, cli):
    with relay(server.url) as (url, silent):
        silent.set()
        time.sleep(0.1)
        outcome = cli("mine", "--db", url)
    assert outcome.code == 1
    assert "Check the host and port" in outcome.err


def restart(server, *options):
    server.process.kill()
    server.process.start(*options)


@pytest.mark.slow
@pytest.mark.parametrize("phase", ["Counting pairs", LAST_WRITE])
def test_a_server_restart_loses_nothing(private, start, phase):
    run = start("--db", private.url, "--verbose", pause_at=phase)
    private.server.process.kill()
    run.resume()
    assert run.wait() == 1
    assert "Traceback" not in run.err
    private.server.process.start()
    assert_recovers(private)


@pytest.mark.slow
@pytest.mark.parametrize("private", ["mysql", "mariadb"], indirect=True)
def test_cancelling_after_a_restart_kills_no_session_that_has_the_same_number(private):
    with open_database(private.url) as database:
        restart(private.server)
        kills = private.sql("SHOW GLOBAL STATUS LIKE 'Com_kill'")
        database.cancel()
        assert private.sql("SHOW GLOBAL STATUS LIKE 'Com_kill'") == kills


def bulky_file():
    """Its rules take tens of megabytes."""
    return write_csv("bulky.csv", [(1, f"{n:03}" * 80) for n in range(48)])


@pytest.mark.slow
def test_a_full_disk_under_sqlite_loses_nothing(start, cli):
    file = write_csv("tags.csv", tag_rows())
    miner.mine(file, db="sqlite:///miner.db")
    before = miner.read_rules()
    run = start(bulky_file(), "--min-count", 1, file_bytes=2**20)
    assert run.wait() == 1
    assert "disk" in run.err
    assert miner.read_rules() == before
    assert cli("mine", file).code == 0
    assert [run.status for run in miner.read_runs()] == ["succeeded", "failed", "succeeded"]


@pytest.mark.slow
def test_a_full_disk_under_a_server_loses_nothing(private, cli, monkeypatch):
    server, most = private.server, 17 * 2**20
    with monkeypatch.context() as patch:
        if server.name == "postgres":

            def limit():
                resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

            patch.setitem(server.process.popen, "preexec_fn", limit)
            restart(server)
        else:
            private.sql(  # into the shared tablespace, which can be capped
                "SET GLOBAL innodb_file_per_table = 0",
                "CREATE TABLE moved LIKE tag_rules",
                "INSERT INTO moved SELECT * FROM tag_rules",
                "DROP TABLE tag_rules",
                "RENAME TABLE moved TO tag_rules",
            )
            size = (server.process.folder / "data" / "ibdata1").stat().st_size // 2**20
            restart(server, f"--innodb-data-file-path=ibdata1:12M:autoextend:max:{size + 8}M")
    try:
        outcome = cli("mine", bulky_file(), "--db", private.url, "--replace", "--min-count", 1)
        assert outcome.code == 1
        assert "Free disk space" in outcome.err or "File too large" in outcome.err
    finally:
        restart(server)
    assert_recovers(private)
