"""Restore the stores that released versions wrote, from the fixtures in `format_N/`."""

import json
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from servers.base import connect, sql

from miner.backends.urls import parse_url, shown

# The fixtures have this in place of the URL of the database in which they were written.
PLACEHOLDER_URL = "mysql://miner@db.example.com/app"


@dataclass(frozen=True)
class ReleasedFormat:
    """The fixtures of one storage format.

    Attributes:
        name: The directory of the fixtures.
        revision: The schema revision of that release.
        jobs: The names of the stored jobs. The unnamed job is "".
        ignored_keys: The keys of the JSON output whose values a later release changed.
    """

    name: str
    revision: str
    jobs: tuple[str, ...]
    ignored_keys: frozenset[str] = frozenset()

    @property
    def directory(self):
        return Path(__file__).with_name(self.name)

    def read_json(self, file_name, db):
        """Parse a fixture, with the URL of `db` substituted for PLACEHOLDER_URL."""
        text = (self.directory / file_name).read_text("utf-8")
        escaped_url = json.dumps(shown(parse_url(db)))[1:-1]
        return json.loads(text.replace(PLACEHOLDER_URL, escaped_url))

    def execute_script(self, file_name, db):
        script = (self.directory / file_name).read_text("utf-8")
        sql(db, *script.split(";\n")[:-1])

    def insert_rows(self, db):
        """Insert rows.json, after creating the source tables if the format has any."""
        if (self.directory / "source.sql").exists():
            self.execute_script("source.sql", db)
        with connect(db) as connection:
            for table_name, dump in self.read_json("rows.json", db).items():
                _insert_table_rows(connection, table_name, dump["columns"], dump["rows"])

    def select_rows(self, db):
        """Return the sorted rows of each table, restricted to the columns of this format."""
        rows_by_table = {}
        with connect(db) as connection:
            for table_name, dump in self.read_json("rows.json", db).items():
                query = f"SELECT {', '.join(dump['columns'])} FROM {table_name}"
                rows_by_table[table_name] = sorted(connection.exec_driver_sql(query), key=repr)
        return rows_by_table


def _insert_table_rows(connection, table_name, columns, rows):
    if not rows:
        return
    table = sa.table(table_name, *map(sa.column, columns))
    values = [tuple(map(_build_literal, columns, row, strict=True)) for row in rows]
    connection.execute(table.insert().values(values))
    if connection.dialect.name == "postgresql" and table_name.endswith("miner_runs"):
        # An explicit run_id does not advance the sequence.
        connection.exec_driver_sql(
            f"SELECT setval('{table_name}_run_id_seq', MAX(run_id)) FROM {table_name}"
        )


def _build_literal(column, value):
    if value is not None and column.startswith(("is_", "has_")):
        value = bool(value)
    # NullType omits the cast, so that PostgreSQL converts a string to the column's type.
    return sa.literal(value, sa.types.NullType())
