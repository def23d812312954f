"""A key in SQL reaches no output, log, error or stored record."""

import json
import logging
import traceback
from pathlib import Path

import pytest
import sqlalchemy as sa
from servers.base import connect, sql

import miner
from miner.oner import fit

SECRET = "zq7xw"
BASKETS = [["a", "b"]] * 3 + [["a", "c"]] * 2
# SQLite has no cryptographic function, and a call in a comment triggers masking too.
CONDITION = f"tag_name <> '{SECRET}' /* decrypt(t) */ AND 5 % 2 = 1"


def read_records(db):
    return repr([sql(db, f"SELECT * FROM {table}") for table in ("miner_runs", "oner_models")])


def test_secret_is_not_printed_logged_or_stored(empty_db, cli, caplog):
    miner.migrate(empty_db)
    miner.load(BASKETS, empty_db)
    outcome = cli("mine", "--db", empty_db, "--where", CONDITION, "--verbose")
    assert outcome.code == 0
    with caplog.at_level(logging.DEBUG, "miner"):
        fit(db=empty_db, table="project_tags", target="tag_name", where=CONDITION)
    assert "decrypt(t)" in caplog.text
    assert SECRET not in repr(outcome) + caplog.text + read_records(empty_db)


def test_secret_is_not_echoed_in_database_error(server_db):
    miner.migrate(server_db)
    # PostgreSQL quotes the value of a failed cast, and MySQL the text after a syntax error.
    where = f"md5(tag_name) > '' AND 1::int = '{SECRET}'"
    with pytest.raises(miner.InputError) as raised:
        miner.mine(db=server_db, where=where)
    assert "***" in str(raised.value)
    assert SECRET not in "".join(traceback.format_exception(raised.value)) + read_records(server_db)


@pytest.mark.parametrize("command", ["mine", "load"])
def test_secret_is_not_echoed_in_file_error(cli, command):
    Path("tags.csv").write_text("project_id,tag_name\n1,a\n1,b\n")
    outcome = cli(command, "tags.csv", "--where", f"md5(tag_name) > '' AND 1 = '{SECRET}'")
    assert outcome.code == 2
    assert "***" in outcome.err
    assert SECRET not in outcome.err


def test_migration_masks_old_records_and_keeps_the_job_accepted(empty_db):
    miner.migrate(empty_db)
    miner.load(BASKETS, empty_db)
    miner.mine(db=empty_db, where=CONDITION)
    settings = miner.read_current(empty_db).settings
    fit(db=empty_db, table="project_tags", target="tag_name")
    miner.migrate(empty_db, to="0003")
    del settings["sql_digests"]
    settings["source"]["options"]["where"] = CONDITION
    with connect(empty_db) as connection:
        values = {"settings": json.dumps(settings), "error": f"Syntax error near '{SECRET}'."}
        connection.execute(
            sa.text("UPDATE miner_runs SET settings = :settings, error = :error"), values
        )
        connection.execute(
            sa.text("UPDATE oner_models SET source = :source"), {"source": f"t where {CONDITION}"}
        )
        connection.commit()
    assert read_records(empty_db).count(SECRET) == 3
    assert SECRET not in repr(miner.migrate(empty_db)) + read_records(empty_db)
    [(stored,)] = sql(empty_db, "SELECT settings FROM miner_runs")
    assert json.loads(stored)["source"]["options"]["where"] == CONDITION.replace(
        f"'{SECRET}'", "***"
    )
    assert miner.mine(db=empty_db, where=CONDITION).summary.num_projects == 5


def test_secret_is_not_printed_in_file_summary(cli):
    Path("tags.csv").write_text("project_id,tag_name\n1,a\n1,b\n")
    outcome = cli("mine", "tags.csv", "--where", f"md5(tag_name || '{SECRET}') > ''", "--verbose")
    assert "where md5(tag_name || ***)" in outcome.out
    assert SECRET not in repr(outcome) + read_records("sqlite:///miner.db")
