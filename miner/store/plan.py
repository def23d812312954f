"""The statements of a migration. Each step looks first, so an interrupted one can be run again."""

import io
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command, op
from alembic.config import Config
from alembic.script import ScriptDirectory

from miner.backends import Database
from miner.errors import InputError
from miner.store.schema import MARK


def scripts_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "migrations"
    return installed if installed.is_dir() else package.parent / "migrations"


class Plan(io.StringIO):
    """What the scripts in `migrations/` are handed, and what Alembic writes to."""

    # Of the job at hand
    prefix: str
    version_table: str
    has_other_jobs: bool

    def __init__(self, database: Database) -> None:
        super().__init__()
        self.statements: list[str] = []
        self.connection = database.connection
        self._inspector = sa.inspect(database.connection)
        self._planned: dict[str, bool] = {}  # whether a table or column will be there
        self._config = Config(attributes={"plan": self})
        self._config.set_main_option("script_location", str(scripts_folder()).replace("%", "%%"))
        scripts = ScriptDirectory.from_config(self._config).walk_revisions()
        self.revisions = ["base", *reversed([script.revision for script in scripts])]

    def move(self, start: str, end: str) -> None:
        if start != end:
            is_up = self.revisions.index(end) > self.revisions.index(start)
            (command.upgrade if is_up else command.downgrade)(self._config, f"{start}:{end}", True)

    def write(self, text: str) -> int:
        """Alembic writes each statement, and each comment, with one call."""
        # The caller records the revision itself, to mark a removal that has begun.
        if not (text.startswith("--") or re.search(rf"\b{self.version_table}\b", text)):
            self.statements.append(text.strip().removesuffix(";"))
        return len(text)

    def add(self, statement: sa.ClauseElement) -> None:
        compiled = statement.compile(self.connection, compile_kwargs={"literal_binds": True})
        self.statements.append(str(compiled).strip())

    def has(self, table: str) -> bool:
        return self._planned[table] if table in self._planned else self._inspector.has_table(table)

    # For the scripts

    def create(self, tables: Iterable[sa.Table], adopt: Collection[str] = ()) -> None:
        """Create what is missing. A table in `adopt` that exists is left as it is."""
        own = [table for table in tables if not (table.name in adopt and self.has(table.name))]
        if foreign := [t.name for t in own if self.has(t.name) and not self._is_ours(t.name)]:
            raise InputError(
                f"This database already has {', '.join(sorted(foreign))}, not made by miner, so "
                "nothing was changed. Rename it, or keep the results under another name with "
                "--job, or in another database with --db."
            )
        for table in own:
            indexes = set()
            if self.has(table.name):
                indexes = {index["name"] for index in self._inspector.get_indexes(table.name)}
            else:
                self._create(table)
            for index in sorted(table.indexes, key=lambda index: str(index.name)):
                if index.name not in indexes:
                    op.execute(sa.schema.CreateIndex(index))

    def drop(self, tables: Iterable[sa.Table]) -> None:
        for table in reversed(list(tables)):
            can_tell = self.connection.dialect.supports_comments
            if self.has(table.name) and (not can_tell or self._is_ours(table.name)):
                op.drop_table(table.name)
                self._planned[table.name] = False

    def add_column(self, table: str, column: sa.Column[Any]) -> None:
        if not self._has_column(table, column.name):
            op.add_column(table, column)

    def drop_column(self, table: str, name: str) -> None:
        if self.has(table) and self._has_column(table, name):
            op.drop_column(table, name)
            self._planned[f"{table}.{name}"] = False

    def _has_column(self, table: str, name: str) -> bool:
        if table in self._planned or f"{table}.{name}" in self._planned:
            return False
        return any(each["name"] == name for each in self._inspector.get_columns(table))

    def _create(self, table: sa.Table) -> None:
        self._planned[table.name] = True
        op.execute(sa.schema.CreateTable(table))
        dialect = self.connection.dialect
        if dialect.supports_comments and not dialect.inline_comments:
            op.execute(sa.schema.SetTableComment(table))
            for column in table.columns:
                op.execute(sa.schema.SetColumnComment(column))

    def _is_ours(self, name: str) -> bool:
        # SQLite has no comments and needs none: there, an interrupted migration leaves nothing.
        inspector = self._inspector
        if not inspector.dialect.supports_comments or name in inspector.get_view_names():
            return False
        return (inspector.get_table_comment(name)["text"] or "").startswith(MARK)
