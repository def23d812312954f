"""Spark's executors list a directory themselves, and must skip what the driver would."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import miner
from miner.backends import open_engine
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec
from miner.sources.file import FileSource

SPARK_CONF = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


@pytest.mark.slow
def test_export_in_parquet_directory_is_skipped(cli, monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    Path("sales").mkdir()
    table = pa.table({"project_id": ["p", "p", "q", "q"], "tag": ["a", "b", "a", "b"]})
    pq.write_table(table, "sales/part.parquet")
    miner.mine("sales", db="sqlite:///miner.db")
    assert cli("rules", "-o", "sales/rules.parquet").code == 0
    settings = EngineSpec(engine="spark", spark_master="local[1]", spark_conf=SPARK_CONF)
    with open_engine(settings, None) as engine:
        rows = FileSource("sales", SourceSpec()).rows(engine)
        assert len(list(engine.fetch(rows.query))) == 4
        assert "holds an export" in rows.notes[-1]
