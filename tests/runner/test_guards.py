"""A failed import, or a try-out with MINER_DB set, must not replace good results."""

from pathlib import Path

import pytest
from servers.base import with_url
from sites import create_table

import miner
from runner.harness import tag_rows, write_csv


@pytest.mark.parametrize("left", [0, 149])
def test_a_source_under_half_its_size_fails_unless_allowed(store, cli, left):
    store.sql(f"DELETE FROM project_tags WHERE project_id > {left}")
    refused = cli("mine", "--db", store.url, "--replace")
    assert refused.code == 1
    assert f"has {left} projects, under half of the 300" in refused.err
    assert "--allow-shrink" in refused.err
    assert store.results() == store.first
    assert (store.last_run().status, store.last_run().num_projects) == ("failed", left)

    assert cli("mine", "--db", store.url, "--allow-shrink").code == 0
    assert miner.read_current(store.url).num_projects == left
    assert bool(miner.read_rules(store.url)) == bool(left)
    assert cli("mine", "--db", store.url).code == (0 if left else 1)


def test_exactly_half_is_accepted(store):
    store.sql("DELETE FROM project_tags WHERE project_id > 150")
    assert miner.mine(db=store.url).summary.num_projects == 150


def test_a_server_refuses_another_source_or_filter_and_names_it(live, cli, monkeypatch):
    monkeypatch.setenv("MINER_DB", live.url)
    create_table(live.url, "other", tag_rows())
    file = write_csv("tags.csv", tag_rows())
    changes = {
        (file,): f"and is now {file}",
        ("--table", "other"): "--table was 'project_tags', and is now 'other'",
        ("--where", "project_id < 9"): "--where was not given, and is now 'project_id < 9'",
        ("--query", "SELECT * FROM other"): "--query was not given",
        ("--tag-separator", ","): "--tag-separator was not given",
        ("--exclude", "a"): "--exclude was not given, and is now 'a'",
        ("--if", "a"): "--if was not given",
        ("--then", "a"): "--then was not given",
    }
    for options, difference in changes.items():
        refused = cli("mine", *options)
        assert refused.code == 2
        assert all(words in refused.err for words in (difference, "--no-publish", "--replace"))
    assert cli("mine", "--where", "project_id < 9", "--no-publish").code == 0
    assert live.results() == live.first

    assert cli("mine", "--where", "project_id < 9", "--replace").code == 0
    assert cli("mine", "--where", "project_id < 9").code == 0
    assert "--where was 'project_id < 9', and is now not given" in cli("mine").err


def test_another_database_is_another_source(live):
    with live.server.database() as other:
        create_table(other, "project_tags", tag_rows())
        with pytest.raises(miner.InputError, match=other.rpartition("/")[2]):
            miner.mine(db=live.url, source=other)


def test_thresholds_sizes_hosts_and_spelled_out_defaults_are_no_change(live):
    miner.mine(db=live.url, min_count=2, max_size="all", min_confidence=0.5, max_consequent=2)
    miner.mine(db=live.url, table="project_tags", tag_column="TAG_NAME", engine="duckdb")
    with live.account(*live.dialect.read_only_grants) as url:
        elsewhere = with_url(url, host="localhost") if "127.0.0.1" in url else url
        miner.mine(db=live.url, source=elsewhere, engine="duckdb")
    miner.mine(db=live.url, exclude=["a", "B"], replace=True)
    miner.mine(db=live.url, exclude=["b", "a"])
    assert set(live.statuses()) == {"succeeded"}


def test_sqlite_takes_any_source_and_guards_only_the_same_one(cli):
    large, small = write_csv("large.csv", tag_rows()), write_csv("small.csv", tag_rows([1]))
    assert [cli("mine", file).code for file in (large, small, large)] == [0, 0, 0]
    write_csv(large, tag_rows([1]))
    assert cli("mine", large).code == 1
    miner.mine([["a"]] * 10, db="sqlite:///miner.db")
    assert miner.mine([["a"]], db="sqlite:///miner.db").summary.num_projects == 1


@pytest.mark.parametrize(
    ("variable", "command"),
    [("MINER_DB", "mine"), ("MINER_SOURCE", "mine"), ("MINER_DB", "status")],
)
def test_an_empty_variable_is_an_error(cli, monkeypatch, variable, command):
    monkeypatch.setenv(variable, "")
    outcome = cli(command)
    assert (outcome.code, f"{variable} is empty" in outcome.err) == (2, True)
    assert not Path("miner.db").exists()


def test_a_job_that_lost_its_store_fails(live, cli):
    assert cli("mine").code == 2
    assert "needs a stated store" in cli("mine", "--source", live.url).err
    assert not Path("miner.db").exists()
