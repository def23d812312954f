"""The share of --server-memory that holds MySQL's MEMORY tables."""

import sqlalchemy as sa

_HASH_ENTRY_BYTES = 24
_MAX_KEY_COLUMNS = 16


class MemoryTableBudget:
    """Admits working tables into the server's memory for as long as their upper bounds fit."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._reserved_bytes: dict[str, int] = {}
        self._row_bytes: dict[str, int] = {}

    def try_reserve(self, table: sa.TableClause, key_count: int, max_rows: int) -> bool:
        """Reserve memory for `max_rows` rows, or return False if `table` must go to disk."""
        # Four bytes cover the NULL flags and the row's marker; a surrogate key takes eight.
        row_bytes = 4 + 8
        for column in table.columns:
            if isinstance(column.type, sa.Integer):
                row_bytes += 8 if isinstance(column.type, sa.BigInteger) else 4
            elif isinstance(column.type, sa.VARBINARY) and column.type.length:
                row_bytes += column.type.length + 2  # a MEMORY table pads it to its full length
            else:
                return False
        row_bytes += -row_bytes % 8 + key_count * _HASH_ENTRY_BYTES
        table_bytes = max_rows * row_bytes
        free_bytes = self._max_bytes - sum(self._reserved_bytes.values())
        if len(table.columns) > _MAX_KEY_COLUMNS or table_bytes > free_bytes:
            return False
        self._reserved_bytes[table.name] = table_bytes
        self._row_bytes[table.name] = row_bytes
        return True

    def shrink_reservation(self, table: sa.TableClause, row_count: int) -> None:
        """Free what `table` did not need, now that it has been filled with `row_count` rows."""
        if table.name in self._reserved_bytes:
            self._reserved_bytes[table.name] = row_count * self._row_bytes[table.name]

    def release_table(self, table: sa.TableClause) -> None:
        self._reserved_bytes.pop(table.name, None)
