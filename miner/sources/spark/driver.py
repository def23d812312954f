"""Rows that the executors cannot read themselves: DuckDB reads them, and the driver sends them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pyarrow
import sqlalchemy as sa
from pyspark.sql import DataFrame

from miner.backends.duckdb.engine import DuckDB, open_duckdb
from miner.backends.engine import columns_of
from miner.backends.spark.engine import Spark
from miner.model.spec import EngineSpec
from miner.sources.base import SourceRows

# What the driver's JVM holds at a time.
_BATCH_ROWS = 500_000


def through_driver(engine: Spark, read: Callable[[DuckDB], SourceRows]) -> SourceRows:
    with open_duckdb(EngineSpec()) as duck:
        rows = read(duck)
        columns = columns_of(rows.query)
        engine.expect(duck.scalar(sa.select(sa.func.count()).select_from(rows.query.subquery())))
        batches = duck.connection.sql(duck.render(rows.query)).to_arrow_reader(_BATCH_ROWS)

        def frames() -> Iterator[DataFrame]:
            # The first is there for a source with no rows.
            yield engine.from_arrow(batches.schema.empty_table(), columns)
            for batch in batches:
                yield engine.from_arrow(pyarrow.Table.from_batches([batch]), columns)

        table = engine.keep_frames("source", columns, frames)
    return replace(rows, query=sa.select(table))
