"""Leaving an option out loses nothing, and miner changes nothing that is not its own."""

import os
import pty
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from servers.base import connect, sql

import miner
from runner.harness import tag_rows, write_csv


def num_kept(db):
    return sql(db, "SELECT COUNT(DISTINCT run_id) FROM tag_rule_history")[0][0]


def nights(db, number, **options):
    for _ in range(number):
        summary = miner.mine([["a", "b"]] * 2, db=db, **options).summary
    return summary


def test_the_last_stated_history_stays_in_force():
    db = "sqlite:///miner.db"
    nights(db, 12, keep_runs=13)
    nights(db, 3)
    assert num_kept(db) == 13
    nights(db, 1, keep_runs=2)
    nights(db, 1)
    assert num_kept(db) == 2


def test_a_long_history_with_no_recorded_number_is_not_pruned():
    db = "sqlite:///miner.db"
    nights(db, 12, keep_runs=90)
    sql(db, "UPDATE miner_runs SET settings = json_remove(settings, '$.keep_runs')")
    assert "No history is pruned until a run states --keep-runs." in nights(db, 2).notes
    assert num_kept(db) == 14


@pytest.mark.parametrize("way_out", [("--suggest", "0"), ("--replace",)])
def test_a_server_keeps_its_suggestions_unless_told(live, cli, way_out):
    live.add([(project, tag) for project in range(301, 400) for tag in "xy"] + [(400, "x")])
    miner.mine(db=live.url, suggest=3)
    suggested = miner.read_suggestions(live.url)
    assert suggested
    for more in ((), ("--dry-run",)):
        refused = cli("mine", "--db", live.url, *more)
        assert (refused.code, "Add --suggest 3" in refused.err) == (2, True)
    assert miner.read_suggestions(live.url) == suggested
    assert cli("mine", "--db", live.url, *way_out).code == 0
    assert miner.read_suggestions(live.url) == []
    assert cli("mine", "--db", live.url).code == 0


def test_sqlite_says_that_its_suggestions_went(cli):
    file = write_csv("tags.csv", tag_rows())
    cli("mine", file, "--suggest", 3)
    assert "Without --suggest, tag_suggestions is emptied." in cli("mine", file).out


def test_the_summary_and_a_dry_run_name_each_changed_setting(store, cli):
    for more in (("--dry-run",), ()):
        said = cli("mine", "--db", store.url, "--min-support", "30%", "--max-size", 2, *more).out
        assert "--min-support was 20%, and is now 30%; --max-size was 3, and is now 2." in said
    assert "Unlike" not in cli("mine", "--db", store.url, "--min-support", 0.3, "--max-size", 2).out


def test_a_half_finished_reload_is_not_published(store, cli):
    store.sql("DELETE FROM project_tags WHERE tag_name > 'b'")
    assert store.sql("SELECT COUNT(DISTINCT project_id) FROM project_tags")[0][0] > 150
    refused = cli("mine", "--db", store.url)
    assert (refused.code, "rows, under half of the 900" in refused.err) == (1, True)
    assert store.results() == store.first


def test_a_refused_stranger_is_no_failure_of_the_job(live, cli):
    assert cli("mine", "--db", live.url, "--table", "other").code == 2
    assert live.statuses() == ["succeeded"]
    assert "miner_last_run_failed" in (
        gauges := cli("status", "--db", live.url, "--format", "prometheus").out
    )
    assert [line[-1] for line in gauges.splitlines() if line.startswith("miner_last_run_f")] == [
        "0"
    ]


@pytest.mark.parametrize(
    "mistake",
    [
        ("--table", "typo"),
        ("--table", "tags", "--if", "typo"),
        ("--table", "tags", "--max-rules", "1"),
        ("--table", "tags", "--max-itemsets", "1"),
        ("absent.csv",),
    ],
    ids=" ".join,
)
def test_bad_input_leaves_an_applications_file_as_it_was(cli, mistake):
    with closing(sqlite3.connect("app.db")) as connection, connection:
        connection.execute("CREATE TABLE tags (project_id, tag_name)")
        connection.executemany("INSERT INTO tags VALUES (?, ?)", tag_rows())
    before = Path("app.db").read_bytes()
    assert cli("mine", "--db", "sqlite:///app.db", *mistake).code == 2
    assert Path("app.db").read_bytes() == before


@pytest.mark.parametrize("done", [1, 2, 6, -2, -1])
@pytest.mark.parametrize("then", ["head", "base"])
def test_an_interrupted_removal_is_finished_by_the_next_migration(mysql_db, done, then):
    """MySQL commits each statement by itself."""
    miner.migrate(mysql_db)
    nights(mysql_db, 2)
    sql(mysql_db, *miner.migration_sql(mysql_db, to="base")[:done])
    with pytest.raises(miner.InputError, match="Run `miner migrate`"):
        nights(mysql_db, 1)
    assert miner.migrate(mysql_db, to=then)
    if then == "base":
        assert sql(mysql_db, "SHOW TABLES") == [("project_tags",)]
    else:
        assert (nights(mysql_db, 1).run_id, num_kept(mysql_db)) == (1, 1)


@pytest.mark.slow
def test_a_removal_behind_an_analysts_transaction_can_be_finished(mysql_db):
    miner.migrate(mysql_db)
    with connect(mysql_db) as analyst:
        analyst.exec_driver_sql("BEGIN")
        analyst.exec_driver_sql("SELECT * FROM tag_pairs").all()
        with pytest.raises(miner.MinerError, match="holds a lock"):
            miner.migrate(mysql_db, to="base")
    miner.migrate(mysql_db)
    assert nights(mysql_db, 1).num_rules == 2


@pytest.mark.parametrize(("answer", "code"), [(b"n\n", 2), (b"y\n", 0)])
def test_a_removal_asks_at_a_terminal(answer, code):
    nights("sqlite:///miner.db", 1)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "miner", "migrate", "--to", "base"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=False)
    for end in (keyboard, terminal):
        os.close(end)
    assert (done.returncode, "DROP TABLE tag_rules" in done.stderr) == (code, True)
    has_rules = sql("sqlite:///miner.db", "SELECT 1 FROM sqlite_master WHERE name = 'tag_rules'")
    assert bool(has_rules) == bool(code)
