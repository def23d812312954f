"""A run's record holds no secret, and lets a later command read just what the run read."""

import signal
import time

import pytest
from servers.base import sql
from sites import create_table

import miner
from runner.harness import rows_everywhere, tag_rows, wait_for, write_csv

RARE = [(1, "x"), (1, "y"), (2, "x")]


@pytest.mark.parametrize(
    "typed",
    [
        "jdbc:mysql://127.0.0.1:1/db?user=u&password=hunter2",
        "mysql:/u:hunter2@127.0.0.1:1/db",
        "mysql+mysql-connector://u:hunter2@127.0.0.1:1/db",
        "u:hunter2@127.0.0.1:1/db",
    ],
)
def test_a_mistyped_url_is_neither_shown_nor_recorded(cli, typed):
    cli("mine", write_csv("tags.csv", tag_rows()))
    outcome = cli("mine", typed, "--db", "sqlite:///miner.db")
    assert (outcome.code, "hunter2" in outcome.out + outcome.err) == (2, False)
    assert len(miner.read_runs()) == 1


def test_a_secret_in_sql_is_masked_and_asked_for_again(store, cli):
    store.add(RARE)
    query = "SELECT * FROM project_tags WHERE 'host=h password={}' <> ''".format
    said = cli("mine", "--db", store.url, "--query", query("hunter2"), "--replace", "--verbose")
    assert said.code == 0
    shown = [
        said,
        *(cli(each, "--db", store.url, "--format", "json") for each in ("runs", "status")),
    ]
    assert "hunter2" not in repr((shown, rows_everywhere(store.url)))

    refused = cli("explain", "x", "y", "--db", store.url)
    assert (refused.code, "Give --query again" in refused.err) == (2, True)
    assert miner.explain("x", "y", store.url, query=query("hunter2")).forward.confidence == 0.5
    assert cli("mine", "--db", store.url, "--query", query("hunter2")).code == 0
    assert cli("mine", "--db", store.url, "--query", query("rotated"), "--replace").code == 0


def test_a_secret_that_an_earlier_version_stored_is_not_shown(cli):
    miner.load([["a", "b"]] * 2)
    cli("mine", "--where", "'was=hunter2' <> ''")
    sql("sqlite:///miner.db", "UPDATE miner_runs SET settings = replace(settings, 'was=', 'pwd=')")
    assert "pwd=***" in cli("runs").out
    assert "hunter2" not in cli("status", "--format", "json").out


def test_a_later_read_uses_the_runs_own_schema(find_server):
    with find_server("postgres").database() as db:
        miner.migrate(db)
        sql(db, "CREATE SCHEMA a", "CREATE SCHEMA b")
        a, b = (f"{db}?options=-csearch_path%3D{schema}" for schema in "ab")
        create_table(db, "tags", [*tag_rows(), (1, "x"), (1, "y")])
        for url in (a, b):
            create_table(url, "tags", [*tag_rows(), *RARE])
        miner.mine(db=db, source=a, table="tags")
        assert miner.explain("x", "y", db).forward.confidence == 0.5
        with pytest.raises(miner.InputError, match=r"schema a, and is now .*schema b"):
            miner.mine(db=db, source=b, table="tags")


def test_a_later_read_keeps_the_runs_tls_options(mysql_db):
    store = "sqlite:///miner.db"
    create_table(mysql_db, "project_tags", [*tag_rows(), *RARE])
    miner.mine(db=store, source=f"{mysql_db}?ssl_mode=REQUIRED")
    assert miner.read_current(store).settings["source"]["connection"] == {"ssl_mode": "REQUIRED"}
    stricter = "replace(settings, '\"REQUIRED\"', '\"VERIFY_IDENTITY\"')"
    sql(store, f"UPDATE miner_runs SET settings = {stricter}")
    for source in (None, mysql_db):  # the server's certificate is its own, so a check must fail
        with pytest.raises(miner.MinerError, match=r"TLS|ssl"):
            miner.explain("x", "y", store, source=source)


QUESTIONS = [("explain", "a", "x"), ("suggest", "--project", "1"), ("suggest", "--projects", "a")]


def is_reading(live):
    """Whether some statement is still running a moment later."""
    running = {each for each in live.sessions().items() if each[1]}
    time.sleep(0.3)
    return bool(running & live.sessions().items())


def slowly(live):
    return (
        "--db",
        live.url,
        "--query",
        f"SELECT * FROM project_tags WHERE {live.dialect.slow_rows.replace('0.1', '9')}",
    )


@pytest.mark.parametrize("question", QUESTIONS, ids=" ".join)
def test_a_live_question_has_a_timeout(live, cli, question):
    outcome = cli(*question, *slowly(live), "--timeout", "1s")
    assert (outcome.code, "Stopped after 1s" in outcome.err) == (1, True)
    wait_for(lambda: not is_reading(live), 5)


@pytest.mark.parametrize("question", QUESTIONS, ids=" ".join)
def test_a_hangup_cancels_a_live_question(live, start, question):
    child = start(*question[1:], *slowly(live), command=question[0])
    wait_for(lambda: is_reading(live))
    child.signal(signal.SIGHUP)
    assert child.wait() == 1
    wait_for(lambda: not is_reading(live), 5)
