"""Counting inside a server: which releases may, and what their settings can do to it."""

import random

import oracle
import pytest
import sqlalchemy as sa
from servers import mysql
from servers.base import sql
from sites import create_table, rows_of

import miner
from miner.backends.mysql.codecs import BinaryBaskets, DecimalPostingLists
from miner.backends.mysql.engine import MySQLEngine
from miner.backends.mysql.mariadb import MariaDBEngine
from miner.backends.postgres.engine import PostgresEngine
from miner.backends.sql import integer

ENGINES = {"mysql": MySQLEngine, "mariadb": MariaDBEngine, "postgres": PostgresEngine}
MYSQLS = pytest.mark.parametrize("server", ["mysql", "mariadb"], indirect=True)
BASKETS = ["abc", "ab", "a"]


def itemsets(url, **options):
    return oracle.itemsets_of(miner.mine(source=url, min_count=1, **options))


def refusal(cli, url):
    """What both a run and a dry run say."""
    command = "mine", "--source", url, "--db", "sqlite:///miner.db"
    outcomes = [cli(*command, *extra) for extra in ([], ["--dry-run"])]
    assert [outcome.code for outcome in outcomes] == [1, 1]
    assert outcomes[0].err == outcomes[1].err
    return outcomes[0].err


def test_a_release_below_the_floor_is_refused(server, server_db, monkeypatch, cli):
    create_table(server_db, "project_tags", rows_of(BASKETS))
    monkeypatch.setattr(ENGINES[server.name], "oldest", (99, 1))
    message = refusal(cli, server_db)
    assert "needs 99.1 or later" in message
    assert "--engine duckdb" in message
    assert itemsets(server_db, engine="duckdb") == oracle.frequent(BASKETS, 1)


def test_an_untested_release_counts_only_if_it_counts_right(server, server_db, monkeypatch, cli):
    create_table(server_db, "project_tags", rows_of(BASKETS))
    engine = ENGINES[server.name]
    monkeypatch.setattr(engine, "tested", ((1,), (2,)))
    assert itemsets(server_db) == oracle.frequent(BASKETS, 1)
    # As MariaDB does with a binary string.
    monkeypatch.setattr(engine, "count_bits", lambda *_: integer(0))
    message = refusal(cli, server_db)
    assert "failed a check of its counting" in message
    assert "--engine duckdb" in message


@pytest.mark.parametrize(
    ("codec", "method"), [(BinaryBaskets, "get_tag"), (DecimalPostingLists, "count_projects")]
)
def test_untested_release_with_wrong_string_function_is_refused(
    mysql_db, monkeypatch, codec, method
):
    create_table(mysql_db, "project_tags", rows_of(BASKETS))
    monkeypatch.setattr(MySQLEngine, "tested", ((1,), (2,)))
    monkeypatch.setattr(codec, method, lambda _, value, *__: sa.func.length(value))
    with pytest.raises(miner.MinerError, match="failed a check of its counting"):
        itemsets(mysql_db)


@MYSQLS
@pytest.mark.parametrize("id_type", ["INT", "VARCHAR(9)"])
@pytest.mark.parametrize("where", ["likes / views > 0.1", "status = 1"])
def test_a_filter_gives_what_a_plain_select_gives(server_db, where, id_type):
    miner.migrate(server_db)
    sql(
        server_db,
        f"CREATE TABLE posts (project_id {id_type}, tag_name TEXT, likes INT, views INT, "
        "status VARCHAR(9), KEY (project_id))",
        "INSERT INTO posts VALUES (1, 'a', 1, 2, '1'), (1, 'b', 1, 2, '1'), "
        "(2, 'a', 1, 0, 'draft'), (3, 'a', 5, 5, '1')",
        f"CREATE VIEW liked AS SELECT * FROM posts WHERE {where}",
    )
    for options in ({"table": "posts", "where": where}, {"table": "liked", "suggest": 1}):
        result = miner.mine(db=server_db, min_count=1, replace=True, **options)
        assert oracle.itemsets_of(result) == oracle.frequent(["ab", "a"], 1)


@MYSQLS
def test_long_ids_are_never_cut_into_one(server_db):
    miner.migrate(server_db)
    sql(
        server_db,
        "CREATE TABLE posts (project_id TEXT, tag_name TEXT)",
        "INSERT INTO posts VALUES (CONCAT(REPEAT('p', 1100), 1), 'a'), "
        "(CONCAT(REPEAT('p', 1100), 2), 'b')",
    )
    assert itemsets(server_db, table="posts") == oracle.frequent(["a", "b"], 1)
    with pytest.raises(miner.LimitError, match="over 1,024 bytes"):
        miner.mine(db=server_db, table="posts", min_count=1, suggest=1)


def test_max_execution_time_stops_the_read(mysql_db):
    create_table(mysql_db, "project_tags", rows_of(BASKETS))
    limited = f"{mysql_db}?init_command=SET max_execution_time = 1000"
    assert itemsets(limited) == oracle.frequent(BASKETS, 1)
    with pytest.raises(miner.MinerError, match=r"1,000 ms\. Raise max_execution_time"):
        itemsets(limited, where="SLEEP(project_id) = 0")


@MYSQLS
@pytest.mark.parametrize("separator", [",", "||", "n", '"', "\\", "ÿ", "😀", "\n"])
def test_cells_are_split_as_python_splits_them(server_db, separator):
    rng, letters = random.Random(1), [*'ab|n"\\ÿ😀\n\t\0,\x81%', separator, separator]
    cells = ["".join(rng.choices(letters, k=rng.randint(0, 12))) for _ in range(60)]
    create_table(server_db, "cells", [*enumerate(cells), (60, None)])
    pieces = [(n, piece) for n, cell in enumerate(cells) for piece in cell.split(separator)]
    create_table(server_db, "pieces", [*pieces, (60, None)])
    split, expected = (
        miner.mine(source=server_db, min_count=1, max_size=2, **options)
        for options in ({"table": "cells", "tag_separator": separator}, {"table": "pieces"})
    )
    assert oracle.itemsets_of(split) == oracle.itemsets_of(expected)
    assert split.summary.skipped == expected.summary.skipped


@pytest.mark.slow
def test_a_reader_whose_temporary_tables_are_myisam_counts():
    with mysql.private("--disabled-storage-engines=InnoDB") as server, server.database() as url:
        # Ids and tags that differ only past what a key of MyISAM holds.
        rows = [(f"{'😀' * 252}{n}", f"{'😀' * 252}{tag}") for n, tag in rows_of(BASKETS)]
        sql(
            url,
            "CREATE TABLE project_tags (project_id TEXT, tag_name TEXT) "
            "ENGINE=MyISAM CHARSET=utf8mb4",
            f"INSERT INTO project_tags VALUES {', '.join(map(str, rows))}",
        )
        result = miner.mine(source=url, db="sqlite:///miner.db", min_count=1, suggest=1)
        assert result.summary.engine == "MySQL"
        baskets = [[f"{'😀' * 252}{tag}" for tag in basket] for basket in BASKETS]
        assert oracle.itemsets_of(result) == oracle.frequent(baskets, 1)
