"""A long file for the executors: the one reader picks its columns, and they check every row."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from pyspark.sql import DataFrame

from miner.backends.duckdb.engine import open_duckdb
from miner.backends.engine import Columns
from miner.backends.spark.engine import Spark
from miner.backends.spark.sql import text_literal
from miner.backends.values import PADDING
from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec
from miner.sources.base import SourceRows
from miner.sources.files.cells import packing
from miner.sources.files.header import Table
from miner.sources.files.rows import HEAD_ROWS
from miner.sources.files.tags import FileTags

SAMPLE_ROWS = 2 * HEAD_ROWS
# What a row is. The one reader might make something else of a doubtful one.
DATA, BLANK, HEADER, DOUBTFUL = range(4)

_COLUMNS: Columns = {
    "project": sa.BigInteger(),
    "id": sa.Text(),
    "spelling": sa.Text(),
    "kind": sa.Integer(),
}


class NotPlainError(Exception):
    """Why the executors might not read a file as the one reader does."""


@dataclass(frozen=True)
class Shape:
    table: Table
    project: int
    tag: int
    description: str

    @property
    def has_lists(self) -> bool:
        return any(packing([cell]) for cell in self.table.columns[self.tag])


def recognise(sample: bytes, name: str, options: SourceSpec) -> Shape:
    """`sample` is a small file that starts with the same rows as the file called `name`."""
    with open_duckdb(EngineSpec()) as duck:
        path = (duck.scratch / "sample").with_suffix(Path(name).suffix)
        path.write_bytes(sample)
        try:
            tags = FileTags(duck, path, options)
            description, roles = tags.read().description, tags.roles
        except InputError:  # the reader will say why, of the whole file
            raise NotPlainError("its first rows are not a table") from None
    if (roles.layout, len(roles.projects), len(roles.tags)) != ("long", 1, 1):
        raise NotPlainError("it has not one project column beside one tag column")
    return Shape(tags.grid.table, roles.projects[0], roles.tags[0], description)


def keep_long(
    engine: Spark, cells: Callable[[], DataFrame], shape: Shape, options: SourceSpec
) -> SourceRows:
    """`cells` makes a frame of (id, spelling, kind)."""
    table = engine.keep_frames("source", _COLUMNS, lambda: [_identified(cells(), shape)])
    project, text_id, spelling, kind = table.columns
    summary = sa.select(kind, sa.func.count(), sa.func.count(text_id))
    found = {row[0]: row[1:] for row in engine.fetch(summary.group_by(kind))}
    if DOUBTFUL in found or DATA not in found or (shape.table.header and HEADER not in found):
        engine.drop(table)
        raise NotPlainError(
            "it has an uneven row, a padded tag, a line break in a cell or text that is not UTF-8"
            if DOUBTFUL in found
            else "Spark did not find its rows"
        )
    num_rows, num_text_ids = found[DATA]
    engine.expect(num_rows)
    ids = sa.func.coalesce(text_id, sa.cast(project, sa.Text)) if num_text_ids else project
    query = sa.select(ids.label("project"), spelling).where(kind == DATA)
    if options.tag_separator:
        query = engine.split(query.subquery(), options.tag_separator)
    repeats = found[HEADER][0] - 1 if HEADER in found else 0
    skipped = {"repeated header": repeats} if repeats else {}
    return SourceRows(query, shape.description, skipped=skipped)


def _identified(cells: DataFrame, shape: Shape) -> DataFrame:
    """An id goes into `project` if it is an integer as Spark would write it, and else into `id`."""
    # A cast that fails is slow, so it is not tried where the first rows would fail it.
    are_numbers = all(cell.isdecimal() for cell in shape.table.columns[shape.project])
    number = "try_cast(id AS BIGINT)" if are_numbers else "bigint(NULL)"
    trimmed = f"nullif(btrim(id, {text_literal(PADDING)}), '')"
    kind = "kind"
    if header := shape.table.header:
        project, tag = (text_literal(header.cell(at)) for at in (shape.project, shape.tag))
        is_header = f"id = {project} AND trim(spelling) = {tag} AND kind = {DATA}"
        kind = f"if({is_header}, {HEADER}, kind) AS kind"
    return (
        cells.selectExpr("*", f"{number} AS number")
        .selectExpr("*", "if(string(number) = id, number, NULL) AS project")
        .selectExpr("project", f"if(project IS NULL, {trimmed}, NULL) AS id", "spelling", "kind")
        .selectExpr("project", "id", "spelling", kind)
    )


def is_blank(text: str, id_cell: str, filler: str = "") -> str:
    """SQL for whether `text` is all padding or `filler`. Most ids spare it the slow trimming."""
    is_bare = f"{id_cell} BETWEEN '0' AND 'z'"
    return f"NOT ({is_bare}) AND btrim({text}, {text_literal(PADDING + filler)}) = ''"
