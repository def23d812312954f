"""Load the CSV batches of `Database.stream_batches` into DuckDB while the server sends more."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import duckdb
import sqlalchemy as sa

from miner.backends.duckdb.engine import DuckDB
from miner.backends.engine import Columns
from miner.backends.sql import Expression, holds_integers
from miner.errors import InputError, MinerError

if TYPE_CHECKING:
    from miner.model.itemsets import Integers

_CHUNK_BYTES = 3 * 2**20  # loading more at once would fill the socket buffers and stall the server
_CSV_OPTIONS = (
    "auto_detect = false, header = false, delim = ',', quote = '\"', escape = '\"', "
    "new_line = '\\n', parallel = false"
)
_COMMA_TO_SPACE = bytes.maketrans(b",", b" ")
_MIN_INT32 = -(2**31)
_MAX_INT32 = 2**31 - 1
_MAX_INT64 = 2**63 - 1


def load_batches(engine: DuckDB, columns: Columns, batches: Iterable[bytes]) -> sa.TableClause:
    """Return a table of the rows in `batches`. An empty value becomes NULL.

    An integer column is stored as INTEGER until a value needs BIGINT.
    """
    narrow_types = {
        name: sa.Integer() if isinstance(column_type, sa.Integer) else column_type
        for name, column_type in columns.items()
    }
    table = engine.create("source", narrow_types)
    for chunk in _join_batches(batches):
        if (arrays := _parse_integers(table, chunk)) is not None:
            table = _insert_arrays(engine, table, arrays)
            continue
        try:
            _insert_chunk(engine, table, chunk)
        except duckdb.ConversionException:
            table = _insert_wide_chunk(engine, table, columns, chunk)
    return table


def parse_integer_column(engine: DuckDB, table: sa.TableClause, name: str) -> sa.TableClause:
    """Convert the text column `name` to integers, if each value is an integer's canonical text."""
    if holds_integers(table.c[name]):
        return table
    round_trip = f"CAST(TRY_CAST({name} AS BIGINT) AS VARCHAR)"
    if engine.execute(f"FROM {table.name} WHERE {round_trip} IS DISTINCT FROM {name} LIMIT 1"):
        return table
    return _convert_to_bigint(engine, table, name)


def select_column(table: sa.TableClause, name: str) -> Expression:
    """Return the column `name`, as BIGINT if it holds integers, so that no sum overflows."""
    column = table.c[name]
    return sa.cast(column, sa.BigInteger).label(name) if holds_integers(column) else column


def _join_batches(batches: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for batch in batches:
        chunk += batch
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)


def _parse_integers(table: sa.TableClause, chunk: bytes) -> Integers | None:
    """Return one array for each column, or None unless every value is an unquoted integer.

    This and the insert together take a third of the time of DuckDB's CSV reader.
    """
    if not all(map(holds_integers, table.columns)) or b'"' in chunk:
        return None
    import numpy as np  # a load of text tags does without it

    values = np.fromstring(chunk.translate(_COMMA_TO_SPACE), np.int64, sep=" ")
    column_count = len(table.columns)
    row_count = np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))
    has_null = len(values) != column_count * row_count
    if has_null or values.max() == _MAX_INT64:  # a larger value is parsed as the maximum
        return None
    return values.reshape(-1, column_count).T.copy()


def _insert_arrays(engine: DuckDB, table: sa.TableClause, arrays: Integers) -> sa.TableClause:
    """Insert `arrays` after converting the columns that they overflow to BIGINT."""
    for column, values in zip(list(table.columns), arrays, strict=True):
        if values.min() < _MIN_INT32 or values.max() > _MAX_INT32:
            table = _convert_to_bigint(engine, table, column.name)
    engine.add_arrays(table, list(arrays))
    return table


def _insert_chunk(engine: DuckDB, table: sa.TableClause, chunk: bytes) -> None:
    """Raise duckdb.ConversionException, and insert nothing, if an integer exceeds its column."""
    max_line_size = len(chunk) + 2**10  # the chunk may be a single line
    options = f"{_CSV_OPTIONS}, max_line_size = {max_line_size}, buffer_size = {2 * max_line_size}"
    try:
        engine.add_file(table, chunk, "read_csv", options)
    except MinerError as error:
        if isinstance(error.__cause__, duckdb.ConversionException):
            raise error.__cause__ from None
        if isinstance(error.__cause__, duckdb.InvalidInputException):
            raise InputError(
                "A value read from the database is not UTF-8. Choose another column, or convert "
                "it to text in a view or a query."
            ) from None
        raise


def _insert_wide_chunk(
    engine: DuckDB, table: sa.TableClause, columns: Columns, chunk: bytes
) -> sa.TableClause:
    """Insert `chunk` after converting the columns that it overflows to BIGINT."""
    staging = engine.create("staging", columns)
    try:
        _insert_chunk(engine, staging, chunk)
    except duckdb.ConversionException:
        raise MinerError(
            f"An ID over {_MAX_INT64} was inserted into the source after its key range was read. "
            "Run it again."
        ) from None
    for column in filter(holds_integers, staging.columns):
        overflows = f"{column.name} NOT BETWEEN {_MIN_INT32} AND {_MAX_INT32}"
        if engine.execute(f"FROM {staging.name} WHERE {overflows} LIMIT 1"):
            table = _convert_to_bigint(engine, table, column.name)
    engine.execute(f"INSERT INTO {table.name} FROM {staging.name}")
    engine.drop(staging)
    return table


def _convert_to_bigint(engine: DuckDB, table: sa.TableClause, name: str) -> sa.TableClause:
    if isinstance(table.c[name].type, sa.BigInteger):
        return table
    engine.execute(f"ALTER TABLE {table.name} ALTER {name} TYPE BIGINT")
    columns = [
        sa.column(column.name, sa.BigInteger() if column.name == name else column.type)
        for column in table.columns
    ]
    return sa.table(table.name, *columns)
