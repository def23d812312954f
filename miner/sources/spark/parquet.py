"""A Parquet file, or a folder of them, read by the executors."""

import io

import pyarrow.parquet
from pyspark.sql import DataFrame

from miner.backends.spark.engine import Spark
from miner.model.source_spec import SourceSpec
from miner.sources.base import SourceRows
from miner.sources.spark.long import (
    BLANK,
    DATA,
    DOUBTFUL,
    SAMPLE_ROWS,
    NotPlainError,
    is_blank,
    keep_long,
    recognise,
)
from miner.store.export_schema import has_export_signature

# Spark writes other types, such as floats and times, differently from the one reader.
_PLAIN = ("string", "tinyint", "smallint", "int", "bigint", "decimal(20,0)")
_LISTS = tuple(f"array<{kind}>" for kind in _PLAIN)


def read_parquet(engine: Spark, pattern: str, name: str, options: SourceSpec) -> SourceRows:
    sample = io.BytesIO()

    def open_files() -> tuple[DataFrame, list[tuple[str, str]]]:
        frame = engine.session.read.parquet(pattern, mergeSchema=True)
        pyarrow.parquet.write_table(frame.limit(SAMPLE_ROWS).toArrow(), sample)
        return frame, frame.dtypes

    frame, columns = engine.call(open_files, f"Sample {name}")
    if has_export_signature(column for column, _ in columns):
        raise NotPlainError("it holds a file that miner exported")
    shape = recognise(sample.getvalue(), name, options)
    names, header = [column.strip() for column, _ in columns], shape.table.rows.names or ()
    project, tag = names.index(header[shape.project]), names.index(header[shape.tag])
    project_type, tag_type = columns[project][1], columns[tag][1]
    if project_type not in _PLAIN or tag_type not in _PLAIN + _LISTS:
        raise NotPlainError(f"its columns are of {project_type} and {tag_type}")
    if options.tag_separator if tag_type in _LISTS else shape.has_lists:
        raise NotPlainError("its cells hold lists of tags as text")

    def cells() -> DataFrame:
        tags = f"explode_outer(c{tag})" if tag_type in _LISTS else f"c{tag}"
        both = "concat_ws('', id, spelling)"
        kind = (
            f"CASE WHEN {len(header)} = 2 AND {is_blank(both, 'id')} THEN {BLANK} "
            f"WHEN is_valid_utf8({both}) THEN {DATA} ELSE {DOUBTFUL} END"
        )
        return (
            frame.toDF(*(f"c{at}" for at in range(len(columns))))
            .selectExpr(f"coalesce(string(c{project}), '') AS id", f"{tags} AS tag")
            .selectExpr("id", "string(tag) AS spelling")
            .selectExpr("*", f"{kind} AS kind")
        )

    return keep_long(engine, cells, shape, options)
