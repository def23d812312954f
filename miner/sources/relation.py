"""The table, view or query that a user names. Only --where and --query are taken as SQL."""

from collections.abc import Sequence

import sqlalchemy as sa

from miner.backends import Database
from miner.backends.database import ColumnType, KeyRange
from miner.backends.sql import Expression, Query, template
from miner.model.source_spec import DEFAULT_TABLE, SourceSpec


class Relation:
    """Its columns are known by their positions in `names`. Making it reads no row."""

    def __init__(self, database: Database, options: SourceSpec) -> None:
        self.database, self._options = database, options
        self.name = name_of(options)
        self.table = None if options.query else database.table(self.name)
        self.notes: list[str] = []
        self._types: dict[int, ColumnType] = {}
        with database.reading():
            self.names = database.column_names(self._with_columns(()))
            if self.table is not None and not database.can_roll_back(self.table):
                self.notes.append(
                    f"{self.name} has no transactions (as with MyISAM), so its writers wait "
                    "while it is read. Convert it to InnoDB, or read a replica."
                )

    def select(self, positions: Sequence[int], keys: KeyRange | None = None) -> sa.Subquery:
        """These columns of the rows that pass --where, as c0, c1, ….

        No other is touched, so none needs a privilege. `keys` tell the table's size.
        """
        query = self.select_unfiltered(positions)
        if self._options.where:
            condition: Expression = sa.sql.expression.Grouping(_as_typed(self._options.where))
            if keys and self.database.looks_most_up(query.where(condition), keys):
                condition = template("CASE WHEN {} THEN 1 END = 1", condition)  # fits no index
            query = query.where(condition)
        return query.subquery("source_rows")

    def select_unfiltered(self, positions: Sequence[int]) -> Query:
        """Return a query of these columns of all rows, as c0, c1, …."""
        names = [self.names[position] for position in positions]
        # Naming the relation keeps SQLite from taking a missing column for a string.
        columns = self._with_columns(names).columns
        return sa.select(*(columns[name].label(f"c{n}") for n, name in enumerate(names)))

    def type_of(self, position: int) -> ColumnType:
        if position not in self._types:
            with self.database.reading():
                self._types[position] = self.database.type_of(self.select([position]).c.c0)
        return self._types[position]

    def key_range(self, position: int) -> KeyRange | None:
        """The range of a column, if it is a table's indexed integer."""
        if self.table is None or self.type_of(position).kind != "integer":
            return None
        with self.database.reading():
            return self.database.key_range(self.table, self.names[position])

    def _with_columns(self, names: Sequence[str]) -> sa.FromClause:
        columns: list[sa.ColumnClause[object]] = [
            sa.column(sa.quoted_name(name, quote=True)) for name in dict.fromkeys(names)
        ]
        if self.table is None:
            return _as_typed(self._options.query or "").columns(*columns).subquery("given")
        return sa.table(self.table.name, *columns, schema=self.table.schema)


def name_of(options: SourceSpec) -> str:
    return "a query" if options.query else options.table or DEFAULT_TABLE


def _as_typed(text: str) -> sa.TextClause:
    """The line break ends any comment that closes the SQL."""
    return sa.text(text.strip().rstrip(";").replace(":", r"\:") + "\n")
