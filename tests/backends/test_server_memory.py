"""--server-memory, and the settings of a server that bear on its working tables."""

import random
import uuid
from contextlib import contextmanager
from itertools import batched

import oracle
import pytest
from servers import mysql
from servers.base import sql, with_url
from sites import create_table, rows_of

import miner
from miner.model.spec import EngineSpec


def generate_long_tail(project_count):
    """Return baskets of up to four of 3,000 tags, whose frequencies follow Zipf's law."""
    rng = random.Random(project_count)
    tags = [f"t{rank}" for rank in range(3000)]
    weights = [1 / rank for rank in range(1, 3001)]
    draws = rng.choices(tags, weights, k=4 * project_count)
    return [sorted(set(draws[start : start + 4])) for start in range(0, len(draws), 4)]


def create_sparse_table(url, baskets):
    """Without an index the table is not sampled, and so is never read as bitmaps."""
    create_table(url, "project_tags", rows_of(baskets), indexed=False)


@contextmanager
def create_account(url):
    name = f"miner_{uuid.uuid4().hex[:12]}"
    sql(url, f"CREATE USER {name}", f"GRANT SELECT, CREATE TEMPORARY TABLES ON * TO {name}")
    try:
        yield name
    finally:
        sql(url, f"DROP USER {name}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("256MB", 2**28), ("16 MiB", 2**24), ("1.5g", 3 * 2**29), (2**25, 2**25)],
)
def test_server_memory_accepts_usual_units(text, expected):
    assert EngineSpec(server_memory=text).server_memory == expected


@pytest.mark.parametrize("text", ["256", "15MB", "much", "-1GB", "2TB", True])
def test_server_memory_outside_its_range_is_refused(text):
    with pytest.raises(miner.InputError, match="--server-memory takes a size from 16MB"):
        miner.mine([["a"]], server_memory=text)


def test_server_memory_without_server_engine_is_refused():
    with pytest.raises(miner.InputError, match="--server-memory is for counting inside a server"):
        miner.mine([["a"]], server_memory="1GB")


def test_minimum_server_memory_matches_the_oracle(server_db):
    baskets = generate_long_tail(3000)
    create_sparse_table(server_db, baskets)
    result = miner.mine(source=server_db, min_count=3, rules=False, server_memory="16MB")
    assert oracle.itemsets_of(result) == oracle.frequent(baskets, 3, 3)


@pytest.mark.slow
def test_mysql_session_stays_within_server_memory(mysql_db):
    create_sparse_table(mysql_db, generate_long_tail(100_000))
    peak_bytes = {}
    counts = {}
    for limit in ("16MB", "256MB"):
        with create_account(mysql_db) as account:
            url = with_url(mysql_db, username=account)
            result = miner.mine(source=url, min_count=5, rules=False, server_memory=limit)
            counts[limit] = oracle.itemsets_of(result)
            [(peak_bytes[limit],)] = sql(
                mysql_db,
                "SELECT MAX_SESSION_TOTAL_MEMORY FROM performance_schema.users "
                f"WHERE USER = '{account}'",
            )
    assert counts["16MB"] == counts["256MB"]
    assert peak_bytes["16MB"] <= 16 * 2**20 < peak_bytes["256MB"]


@pytest.mark.slow
def test_restrictive_mysql_counts_long_tail():
    options = (
        "--disabled-storage-engines=MEMORY",
        "--sql-require-primary-key=ON",
        "--max-allowed-packet=4096",
    )
    baskets = generate_long_tail(3000)
    with mysql.private(*options) as server, server.database() as url:
        sql(url, "CREATE TABLE links (id SERIAL PRIMARY KEY, project_id INT, tag_name TEXT)")
        for rows in batched(rows_of(baskets), 100, strict=False):
            values = ", ".join(map(str, rows))
            sql(url, f"INSERT INTO links (project_id, tag_name) VALUES {values}")
        result = miner.mine(source=url, table="links", min_count=3, rules=False)
    assert oracle.itemsets_of(result) == oracle.frequent(baskets, 3, 3)
