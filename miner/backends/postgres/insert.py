"""Numeric columns as array parameters, for the input of an INSERT ... SELECT."""

from collections.abc import Iterator, Sequence

import orjson

from miner.backends.sql import Numbers

_BATCH_ROWS = 250_000
_SQL_TYPES = {"b": "boolean", "i": "bigint", "f": "double precision"}  # by NumPy's dtype.kind


def build_unnest_queries(columns: Sequence[Numbers]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield a query and its parameters for each batch of rows."""
    arrays = (f"CAST(%s AS {_SQL_TYPES[column.dtype.kind]}[])" for column in columns)
    query = f"SELECT * FROM unnest({', '.join(arrays)})"
    for start in range(0, len(columns[0]), _BATCH_ROWS):
        yield query, tuple(_format_array(column[start : start + _BATCH_ROWS]) for column in columns)


def _format_array(values: Numbers) -> str:
    """Return an array literal. psycopg would adapt each element in Python."""
    return "{" + orjson.dumps(values.tolist())[1:-1].decode() + "}"
