"""Copy the rows of a read plan from their database into DuckDB."""

import re
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

import sqlalchemy as sa

from miner.backends import Database
from miner.backends.engine import NOT_UTF8
from miner.backends.sql import holds_integers
from miner.sources.base import SourceRows
from miner.sources.files.cells import trimmed
from miner.sources.plan import Plan

if TYPE_CHECKING:
    from miner.backends.duckdb.engine import DuckDB

_QUOTED_VALUE = re.compile(rb'(?:"[^"]*")+(\n?)')


class RowStream:
    """The rows of `plan`. Creating the stream starts the query, so DuckDB may load meanwhile."""

    def __init__(self, plan: Plan, database: Database) -> None:
        self.plan = plan
        self._batches = database.stream_batches(plan.exported)
        self._first_batch = next(self._batches, b"")

    def load_into(self, engine: DuckDB) -> SourceRows:
        """Consume the stream, and return its rows as a query on a table in `engine`."""
        from miner.backends.duckdb import ingest  # imports DuckDB

        plan = self.plan
        columns = {
            name: sa.BigInteger() if holds_integers(column) else sa.Text()
            for name, column in plan.exported.selected_columns.items()
        }
        batches = chain([self._first_batch], self._batches)
        with closing(self):
            table = ingest.load_batches(engine, columns, map(repair_utf8, batches))
        if plan.are_tags:
            # Integers arrive as text from SQLite, and from an unindexed BIGINT UNSIGNED column.
            for name in columns:
                table = ingest.parse_integer_column(engine, table, name)
        project = ingest.select_column(table, "project")
        if plan.is_padded and not holds_integers(project):
            project = sa.literal_column(trimmed("project"), sa.Text).label("project")
        query = sa.select(project, ingest.select_column(table, "spelling"))
        return SourceRows(query, plan.description, notes=plan.notes)

    def close(self) -> None:
        self._batches.close()


def repair_utf8(batch: bytes) -> bytes:
    """Replace each invalid value: a tag with NOT_UTF8, and an ID with its escaped bytes."""
    return batch if _is_utf8(batch) else _QUOTED_VALUE.sub(_repair_value, batch)


def _repair_value(match: re.Match[bytes]) -> bytes:
    is_last_column = bool(match[1])
    if is_last_column and not _is_utf8(match[0]):
        return f'"{NOT_UTF8}"\n'.encode()
    return match[0].decode(errors="backslashreplace").encode()


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True
