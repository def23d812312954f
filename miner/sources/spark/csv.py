"""A plain CSV file, read by the executors: UTF-8, a row a line, and as many cells in each."""

from pyspark.sql import DataFrame

from miner.backends.spark.engine import Spark
from miner.backends.spark.sql import exactly, text_literal
from miner.model.source_spec import SourceSpec
from miner.sources.base import SourceRows
from miner.sources.files.rows import HEAD_ROWS
from miner.sources.spark.long import (
    BLANK,
    DATA,
    DOUBTFUL,
    SAMPLE_ROWS,
    NotPlainError,
    Shape,
    is_blank,
    keep_long,
    recognise,
)

SAMPLE_BYTES = 2**20


def read_csv(
    engine: Spark, pattern: str, start: bytes, name: str, options: SourceSpec
) -> SourceRows:
    """`start` is the file's first `SAMPLE_BYTES`."""
    shape = recognise(_whole_rows(start), name, options)
    is_utf8 = shape.table.rows.form.lower().endswith(("utf-8", "utf8"))
    if not is_utf8 or shape.table.rows.separator not in (",", ";", "\t", "|"):
        raise NotPlainError("it is not UTF-8 CSV")
    if shape.table.num_titles or shape.table.rows.head[0].line != 1:
        raise NotPlainError("it has lines above its table")
    if shape.has_lists:
        raise NotPlainError("its cells hold lists of tags")
    return keep_long(
        engine, lambda: _cells(engine.session.read.text(pattern), shape), shape, options
    )


def _whole_rows(start: bytes) -> bytes:
    lines = start.splitlines(keepends=True)
    if len(start) == SAMPLE_BYTES:
        lines.pop()
        if len(lines) <= HEAD_ROWS:
            raise NotPlainError("it is not a table of short lines")
    sample = b"".join(lines[:SAMPLE_ROWS])
    if b"\0" in sample or sample.decode(errors="ignore").encode() != sample:
        raise NotPlainError("it is not UTF-8 CSV")
    if sample.count(b'"') % 2:
        raise NotPlainError("a cell holds a line break or a lone quote")
    return sample


def _cells(lines: DataFrame, shape: Shape) -> DataFrame:
    """Spark's own CSV reader mends what it cannot parse, so the lines are split here."""
    separator, width = shape.table.rows.separator or "", len(shape.table.names)
    mark, between = text_literal(separator), exactly(separator)
    cell = f'("(?:[^"]++|"")*+"|[^" {between}][^{between}]*+|)'
    row = text_literal(rf"\A{between.join([cell] * width)}\z")

    def raw(position: int) -> str:
        return (
            f"if(has_quote, regexp_extract(value, {row}, {position + 1}), "
            f"substring_index(substring_index(value, {mark}, {position + 1}), {mark}, -1))"
        )

    num_marks = f"octet_length(value) - octet_length(replace(value, {mark}))"
    fits = f"if(has_quote, value RLIKE {row}, {num_marks} = {width - 1})"
    # Whether a space after the separator is part of the tag depends on the rest of the file.
    is_sure = f"is_valid_utf8(value) AND {fits} AND NOT startswith(tag, ' ')"
    return (
        lines.selectExpr("value", """contains(value, '"') AS has_quote""")
        .selectExpr("*", f"{raw(shape.project)} AS id", f"{raw(shape.tag)} AS tag")
        .selectExpr(
            f"{_unquoted('id')} AS id",
            f"{_unquoted('tag')} AS spelling",
            f"CASE WHEN {is_blank('value', 'id', separator)} THEN {BLANK} "
            f"WHEN {is_sure} THEN {DATA} ELSE {DOUBTFUL} END AS kind",
        )
    )


def _unquoted(cell: str) -> str:
    inside = f"""replace(substr({cell}, 2, length({cell}) - 2), '""', '"')"""
    return f"""if(startswith({cell}, '"'), {inside}, {cell})"""
