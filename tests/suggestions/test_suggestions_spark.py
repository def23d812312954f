"""Spark suggests and evaluates as DuckDB does."""

import pytest
from sites import Site

import miner
from miner.backends import open_engine
from miner.model.spec import EngineSpec
from suggestions.test_suggestions import stored_rows, themed_baskets

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def session():
    """Runs take up a session that is already open, which saves starting one for each."""
    loopback = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with open_engine(
            EngineSpec(engine="spark", spark_master="local[2]", spark_conf=loopback), None
        ):
            yield


def test_spark_agrees_with_duckdb(session, tmp_path):
    rows = [(f"é{n}", tag) for n, basket in enumerate(themed_baskets(6)) for tag in basket]
    answers = []
    for engine in ("duckdb", "spark"):
        site = Site(engine, f"sqlite:///{engine}.db", tmp_path, on_server=False, engine=engine)
        source = site.put(rows)
        miner.mine(db=site.db, min_count=4, suggest=3, related=2, **source)
        answers.append(
            (
                stored_rows(site),
                miner.related("a", site.db),
                miner.suggest_projects("a", site.db, top=5, engine=engine),
                miner.evaluate(min_count=4, max_size=2, **source).rankings,
            )
        )
    assert all(answers[0])
    assert answers[1] == answers[0]
