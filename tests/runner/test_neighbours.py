"""The application, analysts and other runs, at the same time as a run."""

import signal
import socket

import pytest
from servers.base import connect
from sites import RESULT_TABLES

import miner
from runner.harness import PHASES, Live, at, tag_rows, wait_for

ENGINES = pytest.mark.parametrize("engine", ["database", "duckdb"])
MYSQLS = ["mysql", "mariadb"]


@ENGINES
def test_the_application_writes_any_row_while_the_source_is_read(live, start, engine):
    run = start("--db", live.url, "--engine", engine, *live.slow())
    wait_for(live.slow_reads)
    live.sql(
        live.dialect.impatient,
        "UPDATE project_tags SET tag_name = CONCAT(tag_name, '!')",
        "DELETE FROM project_tags WHERE project_id = 1",
        "INSERT INTO project_tags VALUES (0, 'first'), (1000, 'last')",
    )
    assert live.slow_reads()
    run.signal(signal.SIGTERM)
    run.wait()


@ENGINES
@pytest.mark.slow
def test_an_uncommitted_write_neither_stops_a_run_nor_is_counted(live, engine):
    with connect(live.url) as application:
        application.exec_driver_sql("BEGIN")
        application.exec_driver_sql("UPDATE project_tags SET tag_name = CONCAT(tag_name, '!')")
        miner.mine(db=live.url, min_support="20%", engine=engine)
    assert live.results()["tag_singletons"] == live.first["tag_singletons"]


@ENGINES
def test_the_source_is_read_once_and_released(live, engine):
    def drop():
        live.sql(live.dialect.impatient, "DROP TABLE project_tags")

    with at("Counting pairs", drop):
        miner.mine(db=live.url, min_support="20%", engine=engine)
    assert live.results()["tag_singletons"] == live.first["tag_singletons"]


@ENGINES
def test_counts_describe_one_instant_whenever_rows_change(live, engine):
    """Every project has every tag, and another project arrives after each statement of the run."""
    live.sql("DELETE FROM project_tags")
    live.add([(project, tag) for project in range(1, 301) for tag in "xyz"])
    numbers = iter(range(301, 10_000))

    with connect(live.url) as application:

        def write():
            n = next(numbers)
            rows = f"({n}, 'x'), ({n}, 'y'), ({n}, 'z')"
            application.exec_driver_sql(f"INSERT INTO project_tags VALUES {rows}")

        with at(" s  ", write, every_time=True):
            result = miner.mine(db=live.url, engine=engine)
    assert 300 < result.summary.num_projects < next(numbers) - 1
    assert [each.num_projs for each in result.itemsets()] == [result.summary.num_projects] * 7
    assert {rule.confidence for rule in result.rules()} == {1}


@pytest.mark.parametrize("server", MYSQLS, indirect=True)
@pytest.mark.slow
def test_myisam_is_named_in_the_summary_and_the_dry_run(live, cli):
    assert "MyISAM" not in cli("mine", "--db", live.url).out
    live.sql("DROP TABLE project_tags")
    live.sql("CREATE TABLE project_tags (project_id INT, tag_name TEXT) ENGINE=MyISAM")
    live.add(tag_rows())
    for options in ([], ["--dry-run"]):
        assert "MyISAM), so its writers wait" in cli("mine", "--db", live.url, *options).out


@pytest.mark.slow
@pytest.mark.parametrize("private", MYSQLS, indirect=True)
def test_working_tables_write_no_binlog(private):
    position = private.sql("SHOW BINARY LOGS")
    assert miner.mine(source=private.url, max_size="all", suggest=2).summary.num_rules
    assert private.sql("SHOW BINARY LOGS") == position
    miner.mine(db=private.url)
    assert private.sql("SHOW BINARY LOGS") != position


def test_an_open_transaction_keeps_the_old_results_and_blocks_no_run(store):
    with connect(store.url) as analyst:
        analyst.exec_driver_sql(store.dialect.snapshot if store.server else "BEGIN")
        assert store.results(analyst) == store.first
        miner.mine(db=store.url)
        assert store.results(analyst) == store.first
        analyst.exec_driver_sql("COMMIT")
        assert store.results(analyst) == store.results() != store.first


@pytest.mark.parametrize("moment", ["Generating the rules", "INSERT INTO miner_current"])
def test_an_analyst_reads_the_old_results_while_the_new_are_written(store, moment):
    seen = []
    with at(moment, lambda: seen.append(store.results())):
        miner.mine(db=store.url)
    assert seen == [store.first]
    assert all(store.results()[table] != store.first[table] for table in RESULT_TABLES[1:6])


@pytest.mark.slow
@pytest.mark.parametrize("table", ["tag_singletons", "project_tags"])
def test_no_lock_is_awaited_for_ever(live, table):
    how = "TABLE {}" if live.server.name == "postgres" else "TABLES {} WRITE"
    with connect(live.url) as other:
        other.exec_driver_sql("BEGIN")
        other.exec_driver_sql(f"LOCK {how.format(table)}")
        with pytest.raises(miner.MinerError, match="Another session holds a lock"):
            miner.mine(db=live.url)
    assert live.results() == live.first
    assert live.statuses() == ["succeeded", "failed"]


@pytest.mark.parametrize("phase", [PHASES[0], PHASES[-1]])
def test_a_second_run_exits_75_and_names_the_holder(store, start, cli, phase):
    first = start("--db", store.url, pause_at=phase)
    second = cli("mine", "--db", store.url)
    assert second.code == 75
    assert f"Run 2 (process {first.pid} on {socket.gethostname()}, since 2" in second.err
    first.resume()
    assert first.wait() == 0
    assert store.statuses() == ["succeeded", "succeeded"]


def test_the_lock_is_the_databases_whoever_connects(live, start):
    start("--db", live.url, pause_at="Reading")
    reader = "GRANT SELECT ON miner_runs TO {user}"
    with live.account(reader) as url, pytest.raises(miner.LockedError, match="Run 2"):
        miner.mine(db=url)


def test_runs_on_different_databases_do_not_collide(live, start):
    first = start("--db", live.url, pause_at="Generating")
    with live.server.database() as url:
        assert Live(url, live.server).statuses() == ["succeeded"]
    first.resume()
    assert first.wait() == 0
