"""Rows as the text of an INSERT, a column at a time: the driver goes value by value."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import orjson

from miner.backends.sql import Numbers, Row

_SAME_IN_JSON = {int, float, bool, type(None)}
_NEEDS_ESCAPING = re.compile(r"['\\\0]")
_JSON_BATCH_ROWS = 5000
_MAX_JSON_VALUE_BYTES = 28  # a float in quotes, and its delimiters
_SQL_TYPES = {"b": "TINYINT", "i": "BIGINT", "f": "DOUBLE"}  # by NumPy's dtype.kind


def value_lists(rows: Sequence[Row], escape: Callable[[Any], str], most: int) -> Iterator[str]:
    """What follows VALUES, in pieces of at most `most` bytes unless one row is longer."""
    columns = (_literals(column, escape) for column in zip(*rows, strict=True))
    return _fitting(list(map(",".join, zip(*columns, strict=True))), most)


def _literals(values: Sequence[Any], escape: Callable[[Any], str]) -> Iterable[str]:
    value_types = set(map(type, values))
    if value_types <= _SAME_IN_JSON:
        return orjson.dumps(values)[1:-1].decode().split(",")
    if value_types == {str} and not _NEEDS_ESCAPING.search("".join(values)):
        return [f"'{value}'" for value in values]
    return map({value: escape(value) for value in set(values)}.__getitem__, values)


def _fitting(rows: list[str], most: int) -> Iterator[str]:
    text = f"({'),('.join(rows)})"
    if len(rows) == 1 or (size := len(text.encode())) <= most:
        yield text
    else:
        step = max(1, len(rows) // (size // most + 1))
        for start in range(0, len(rows), step):
            yield from _fitting(rows[start : start + step], most)


def build_json_table_queries(columns: Sequence[Numbers], max_bytes: int) -> Iterator[str]:
    """Yield queries of at most `max_bytes` bytes that together return the rows of `columns`.

    The server parses a value in a JSON document several times faster than an SQL literal.
    """
    definitions = ", ".join(
        f"c{index} {_SQL_TYPES[column.dtype.kind]} PATH '$[{index}]' ERROR ON ERROR"
        for index, column in enumerate(columns)
    )
    prefix = "SELECT * FROM JSON_TABLE('"
    suffix = f"', '$[*]' COLUMNS ({definitions})) AS json_rows"
    max_rows = (max_bytes - len(prefix) - len(suffix)) // (_MAX_JSON_VALUE_BYTES * len(columns))
    batch_size = max(1, min(_JSON_BATCH_ROWS, max_rows))
    for start in range(0, len(columns[0]), batch_size):
        batch = (_to_json_values(column[start : start + batch_size]) for column in columns)
        yield prefix + orjson.dumps(list(zip(*batch, strict=True))).decode() + suffix


def _to_json_values(column: Numbers) -> Iterable[int | str]:
    if column.dtype.kind == "f":
        # MySQL's JSON parser can change a number's last bit. A string is converted exactly.
        return orjson.dumps(column.tolist())[1:-1].decode().split(",")
    integers: list[int] = column.astype(int).tolist()
    return integers
