"""The example on the MySQL releases beside 8.4, which every other test uses."""

import pytest
from conftest import ROOT
from servers import mysql
from servers.base import sql
from sites import create_table

import miner

pytestmark = pytest.mark.slow
EXAMPLE = ROOT / "examples" / "tags.csv"
RESULTS = (
    "SELECT tag, num_projs FROM tag_singletons",
    "SELECT tag1, tag2, num_projs FROM tag_pairs",
    "SELECT tag1, tag2, tag3, num_projs FROM tag_triples",
    "SELECT COUNT(*) FROM tag_rules",
)


def results(db):
    return [sorted(sql(db, query)) for query in RESULTS]


@pytest.fixture
def expected():
    miner.mine(EXAMPLE, db="sqlite:///expected.db")
    found = results("sqlite:///expected.db")
    assert all(found)
    return found


@pytest.mark.parametrize("version", ["8.0", "9"])
def test_the_example_is_loaded_counted_and_stored(version, expected, cli):
    with mysql.private(version=version) as server, server.database() as db:
        assert sql(db, "SELECT VERSION()")[0][0].startswith(f"{version}.")
        for command in (["migrate"], ["load", EXAMPLE], ["mine", "--dry-run"]):
            assert cli(*command, "--db", db).code == 0
        for engine in ("database", "duckdb"):
            outcome = cli("mine", "--db", db, "--engine", engine, "--suggest", "2")
            assert outcome.code == 0, outcome.err
            assert results(db) == expected


def test_5_7_is_refused_with_advice_that_works(expected, cli):
    miner.load(EXAMPLE, db="sqlite:///rows.db")
    rows = sql("sqlite:///rows.db", "SELECT project_id, tag_name FROM project_tags")
    with mysql.private(version="5.7") as server, server.database() as source:
        create_table(source, "project_tags", rows)
        command = "mine", "--source", source, "--db", "sqlite:///miner.db"
        assert cli(*command, "--engine", "duckdb").code == 0
        assert results("sqlite:///miner.db") == expected

        sql(source, "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
        for extra in ([], ["--dry-run"]):
            refused = cli(*command, *extra)
            assert refused.code != 0
            assert "5.7" in refused.err
            assert "--engine duckdb" in refused.err
        statements = [str(row) for row in sql(source, "SELECT argument FROM mysql.general_log")]
        assert [each for each in statements if "project_tags" in each] == []
        assert results("sqlite:///miner.db") == expected
