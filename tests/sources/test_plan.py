"""The column types that a read plan gives to the engines."""

import pytest
from servers.base import sql

import miner
from miner.backends import connect
from miner.backends.sql import holds_integers
from miner.model.source_spec import SourceSpec
from miner.sources.table import TableSource

MYSQL_CASES = [
    ("BIGINT", -(2**63), False, True),
    ("INT UNSIGNED", 2**32 - 1, False, True),
    ("BIGINT UNSIGNED", 7, True, True),
    ("BIGINT UNSIGNED", 7, False, False),
    ("BIGINT UNSIGNED", 2**64 - 1, True, False),
]


@pytest.mark.parametrize(
    ("empty_db", "column_type", "value", "is_indexed", "expects_integer"),
    [
        *((name, *case) for name in ("mysql", "mariadb") for case in MYSQL_CASES),
        ("postgres", "bigint", -(2**63), False, True),
    ],
    indirect=["empty_db"],
)
def test_plan_keeps_int64_columns_as_integers(
    empty_db, column_type, value, is_indexed, expects_integer
):
    sql(empty_db, f"CREATE TABLE t (project_id {column_type}, tag_name {column_type})")
    sql(empty_db, f"INSERT INTO t VALUES ({value}, {value}), (1, {value}), (1, 2)")
    if is_indexed:
        sql(empty_db, "CREATE INDEX p ON t (project_id)", "CREATE INDEX n ON t (tag_name)")
    with connect(empty_db) as database:
        plan = TableSource(empty_db, SourceSpec(table="t")).plan(database)
    columns = [*plan.counted.selected_columns, *plan.exported.selected_columns]
    assert [holds_integers(column) for column in columns] == [expects_integer] * 4
    assert count_tags(empty_db) == [{str(value): 2, "2": 1}] * 2


@pytest.mark.parametrize("empty_db", ["mysql", "mariadb"], indirect=True)
def test_zerofill_tag_without_tag_names_keeps_leading_zeros(empty_db):
    sql(empty_db, "CREATE TABLE t (project_id INT, tag_name INT(3) ZEROFILL)")
    sql(empty_db, "INSERT INTO t VALUES (1, 7), (2, 7)")
    assert count_tags(empty_db) == [{"007": 2}] * 2


def count_tags(url):
    """Return the project count of each tag in table t, once for each engine."""
    counts = []
    for engine in ("database", "duckdb"):
        result = miner.mine(source=url, table="t", engine=engine, min_count=1, max_size=1)
        counts.append({itemset.tags[0]: itemset.num_projs for itemset in result.itemsets()})
    return counts
