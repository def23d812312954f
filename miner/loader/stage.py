"""A file's rows, checked and made ready in DuckDB before the table is touched."""

from collections.abc import Iterator
from contextlib import closing

import sqlalchemy as sa

from miner.backends import Database
from miner.backends.database import BATCH_ROWS
from miner.backends.duckdb.engine import DuckDB
from miner.backends.duckdb.ingest import load_batches
from miner.backends.sql import Row, holds_integers
from miner.errors import InputError
from miner.sources.file import FileSource
from miner.sources.files.cells import literal, trimmed
from miner.sources.files.tags import FileTags
from miner.store.schema import project_tags

# Up to this many projects are looked up by id. More are read as one range.
_FEW_PROJECTS = 5000
_TAG = trimmed("spelling")
_IS_FILLED = f"project IS NOT NULL AND {_TAG} <> ''"
_FILLED = f"(SELECT project, {_TAG} AS spelling FROM file_rows WHERE {_IS_FILLED})"


class Staged:
    """The table `staged(project, spelling)`, with each row once."""

    def __init__(self, duck: DuckDB, source: FileSource, integer_ids: bool) -> None:
        self._duck, self._integer_ids = duck, integer_ids
        self._tags, self._offset = FileTags(duck, source.data, source.options), 0
        self.rows, self.has_ids = self._tags.read(), bool(self._tags.roles.projects)
        self.num_rows, self.num_filled = self._count("file_rows"), self._count(_FILLED)
        if not self.num_filled:
            raise InputError(f"{source.name} has no tags, so nothing was changed.")
        if integer_ids and not holds_integers(self.rows.query.selected_columns[0]):
            self._check_ids()
        elif not (integer_ids or self.has_ids):
            raise InputError(
                "project_tags.project_id is not an integer, so baskets cannot be numbered. "
                "Give the file an id column."
            )
        duck.execute(
            f"CREATE TABLE staged AS SELECT DISTINCT project::{'BIGINT' if integer_ids else 'TEXT'}"
            f" AS project, spelling FROM {_FILLED}"
        )

    def _check_ids(self) -> None:
        # 007 would be stored as 7, and so become another project.
        is_odd = "try_cast(project AS BIGINT)::TEXT IS DISTINCT FROM project"
        if self._count(f"{_FILLED} WHERE {is_odd}"):
            place, project, _ = self._tags.first(f"{is_odd} AND {_IS_FILLED}")
            raise InputError(
                f"{place}: the id {project[:40]!r} does not fit the integer column project_id, "
                "so nothing was loaded. Renumber it, or use `miner mine FILE`."
            )

    def place_of(self, row: Row) -> str:
        """The file and line that a staged row came from."""
        project, spelling = row
        written = str(project - self._offset) if self._offset else str(project)
        is_row = f"project::TEXT = {literal(written)} AND {_TAG} = {literal(spelling)}"
        return self._tags.first(is_row)[0]

    def number_after(self, highest: int) -> None:
        self._offset = highest
        self._duck.execute(f"UPDATE staged SET project = project + {int(highest)}")

    def drop_stored(self, store: Database) -> None:
        """Leave out the rows that the table has. It need not have a key that would refuse them."""
        # With no types: an adopted table's are its own.
        table = sa.table(project_tags.name, sa.column("project_id"), sa.column("tag_name"))
        project, tag = table.columns
        stored = sa.select(
            (project if self._integer_ids else store.text.as_id(project, "text")).label("project"),
            store.text.exact(tag, "text").label("spelling"),
        )
        ids = self._duck.execute(f"SELECT DISTINCT project FROM staged LIMIT {_FEW_PROJECTS + 1}")
        if len(ids) <= _FEW_PROJECTS:
            stored = stored.where(project.in_([each for (each,) in ids]))
        elif self._integer_ids:
            (ends,) = self._duck.execute("SELECT min(project), max(project) FROM staged")
            stored = stored.where(project.between(*ends))
        columns = {
            "project": sa.BigInteger() if self._integer_ids else sa.Text(),
            "spelling": sa.Text(),
        }
        with closing(store.stream_batches(stored)) as batches:
            known = load_batches(self._duck, columns, batches)
        self._duck.execute(
            f"DELETE FROM staged USING {known.name} AS known "
            "WHERE known.project = staged.project AND known.spelling = staged.spelling"
        )

    def batches(self) -> Iterator[list[Row]]:
        """In key order, which a table takes quickest."""
        rows = self._duck.connection.execute("SELECT * FROM staged ORDER BY project, spelling")
        while batch := rows.fetchmany(BATCH_ROWS):
            yield batch

    def count_projects(self) -> int:
        return self._count("(SELECT DISTINCT project FROM staged)")

    def _count(self, relation: str) -> int:
        return int(self._duck.execute(f"SELECT count(*) FROM {relation}")[0][0])
