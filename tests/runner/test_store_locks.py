"""Migrations wait for each other, and stores in different schemas have separate run locks."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from servers.base import sql, with_url

import miner
from runner.harness import at, tag_rows, write_csv

POSTGRES_SERVER = pytest.mark.parametrize("server", ["postgres"], indirect=True)


@pytest.mark.parametrize("second_job", ["first", "second"])
def test_concurrent_first_migrations_both_succeed(server_db, second_job):
    futures = []
    with ThreadPoolExecutor(1) as executor:

        def start_second_migration():
            futures.append(executor.submit(miner.migrate, server_db, job=second_job))
            wait(futures, timeout=1)

        with at("CREATE TABLE", start_second_migration):
            miner.migrate(server_db, job="first")
        futures[0].result()
    assert {status.job for status in miner.status_of_jobs(server_db)} == {"first", second_job}


def set_search_path(url, search_path):
    return with_url(url, query={"options": f"-csearch_path={search_path}"})


@POSTGRES_SERVER
def test_run_lock_belongs_to_the_schema_of_the_store(server_db):
    sql(server_db, "CREATE SCHEMA east", "CREATE SCHEMA west", "CREATE SCHEMA empty")
    east_url = set_search_path(server_db, "east")
    west_url = set_search_path(server_db, "west")
    miner.migrate(east_url)
    miner.migrate(west_url)
    path = write_csv("tags.csv", tag_rows())

    def start_other_runs():
        assert miner.mine(path, db=west_url).summary.num_projects == 300
        with pytest.raises(miner.LockedError):
            miner.mine(path, db=set_search_path(server_db, "empty,east"))

    with at("Writing the itemsets", start_other_runs):
        miner.mine(path, db=east_url)
