"""Lookup tables when Spark's executors read the rows."""

import oracle
import pytest
from sources.test_lookups import BASKETS, OPTIONS, RENUMBER, create_blog, execute_before

import miner
from backends.test_spark import _loopback, cluster  # noqa: F401 (fixtures)
from miner.sources.table import TableSource


@pytest.mark.slow
@pytest.mark.usefixtures("cluster")
def test_renumbering_before_the_jdbc_read_fails_the_run(mysql_db, monkeypatch):
    create_blog(mysql_db)
    execute_before(monkeypatch, TableSource, "_planned", mysql_db, RENUMBER)
    with pytest.raises(miner.MinerError, match="--tag-names changed while"):
        miner.mine(source=mysql_db, engine="spark", **OPTIONS)
    result = miner.mine(source=mysql_db, engine="spark", max_size=1, **OPTIONS)
    assert oracle.itemsets_of(result) == oracle.frequent(BASKETS, 1, 1)
