"""What is particular to MariaDB."""

from pathlib import Path

import oracle
import pytest
from servers import mariadb
from servers.base import sql, with_url
from sites import create_table, rows_of

import miner


@pytest.fixture
def db(find_server):
    with find_server("mariadb").database() as url:
        yield url


@pytest.mark.parametrize("scheme", ["mysql", "mariadb"])
def test_it_is_recognised_from_either_url(db, scheme):
    create_table(db, "project_tags", rows_of(["ab", "a"]))
    result = miner.mine(with_url(db, drivername=scheme), min_count=1)
    assert result.summary.engine == "MariaDB"
    assert oracle.itemsets_of(result) == oracle.frequent(["ab", "a"], 1)


@pytest.mark.parametrize("num_projects", [63, 64, 2047, 2048, 4200])
def test_every_bit_of_every_word_counts(db, num_projects):
    create_table(db, "project_tags", rows_of(["abc"] * num_projects))
    counts = oracle.itemsets_of(miner.mine(db, min_count=1))
    assert list(counts.values()) == [num_projects] * 7


@pytest.mark.parametrize("engine", ["database", "duckdb"])
def test_a_json_column_is_told_from_the_longtext_that_it_is(db, engine):
    cell = """'["a", "😀"]'"""
    sql(
        db,
        "CREATE TABLE project_tags (project_id INT, listed JSON, plain LONGTEXT) CHARSET utf8mb4",
        f"INSERT INTO project_tags VALUES (1, {cell}, {cell})",
    )

    def tags(column):
        result = miner.mine(db, tag_column=column, min_count=1, max_size=1, engine=engine)
        return {each.tags[0] for each in result.itemsets()}

    assert tags("listed") == {"a", "😀"}
    assert tags("plain") == {'["a", "😀"]'}


@pytest.mark.parametrize("engine", ["database", "duckdb"])
def test_uuid_ids(db, engine):
    sql(
        db,
        "CREATE TABLE project_tags (project_id UUID, tag_name TEXT, KEY (project_id))",
        "INSERT INTO project_tags VALUES (UUID(), 'a'), (UUID(), 'a')",
    )
    assert oracle.itemsets_of(miner.mine(db, min_count=1, engine=engine)) == {frozenset("a"): 2}


def test_max_statement_time_is_named(db):
    query = "SELECT seq, 'a' FROM seq_1_to_100000000"
    limited = f"{db}?init_command=SET max_statement_time = 0.5"
    with pytest.raises(miner.MinerError, match="Raise max_statement_time"):
        miner.mine(limited, query=query)


@pytest.mark.slow
def test_working_tables_stay_out_of_a_mixed_binlog():
    with mariadb.private("--log-bin", "--binlog-format=MIXED") as server, server.database() as db:
        create_table(db, "project_tags", rows_of(["abc", "ab"]))
        for engine in ("InnoDB", "MyISAM"):
            before = sql(db, f"ALTER TABLE project_tags ENGINE={engine}", "SHOW MASTER STATUS")
            assert miner.mine(db, min_count=1).summary.itemsets_by_size == (3, 3, 1)
            assert sql(db, "SHOW MASTER STATUS") == before


def test_a_wide_key_does_not_swell_the_sort_on_disk():
    def bytes_written():
        counters = Path(f"/proc/{server.process.running.pid}/io").read_text().split()
        return int(counters[counters.index("wchar:") + 1])

    with mariadb.private() as server, server.database() as url:
        miner.migrate(url)
        rows = "SELECT seq DIV 5, seq MOD 7 FROM seq_1_to_100000"
        sql(url, f"INSERT INTO project_tags {rows}", "ANALYZE TABLE project_tags")
        before = bytes_written()
        assert miner.mine(source=url).summary.num_rows == 100_000
        assert bytes_written() - before < 300 * 100_000
