"""Any source with any store and any engine gives the same tables."""

import random

import pytest
from servers import SERVERS
from servers.base import connect
from sites import create_table, result_tables, rows_of

import miner

TAGS = ["a", "A", "B", "b ", "é", "e", "😀", "😺", "x,y", 'q"t', "100%", "1.10", "back\\slash"]
_rng = random.Random(5)
BASKETS = [_rng.sample(TAGS, _rng.randint(1, 7)) for _ in range(80)]


def tables_from(data, folder, **options):
    """What DuckDB counts and SQLite stores."""
    store = f"sqlite:///{folder}/expected.db"
    miner.mine(data, db=store, **options)
    return result_tables(store)


@pytest.fixture(params=["sqlite", *SERVERS])
def source(request, find_server, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/source.db"
    else:
        with find_server(request.param).database() as url:
            yield url


def test_any_source_with_any_store(source, empty_db, tmp_path):
    options = {"min_count": 4, "max_size": "all"}
    expected = tables_from(BASKETS, tmp_path, **options)
    assert all(expected.values())
    create_table(source, "project_tags", rows_of(BASKETS))
    miner.migrate(empty_db)
    for engine in (None, "duckdb"):
        miner.mine(source=source, db=empty_db, engine=engine, **options)
        assert result_tables(empty_db) == expected
    with connect(source) as connection:
        assert connection.dialect.get_table_names(connection) == ["project_tags"]


@pytest.mark.slow
def test_freecode_gives_identical_tables_on_every_server(server, server_db, data, tmp_path):
    path, options = data / "freecode.csv.gz", {"min_support": "1%", "max_size": "all"}
    miner.migrate(server_db)
    miner.load(path, server_db)
    summary = miner.mine(db=server_db, **options).summary
    assert summary.engine.lower().startswith(server.name)
    assert summary.itemsets_by_size == (100, 398, 397, 162, 20)
    assert result_tables(server_db) == tables_from(path, tmp_path, **options)
