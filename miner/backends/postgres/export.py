"""Stream a query's rows out of PostgreSQL with one COPY, which needs no index and no sort.

The driver takes longer to receive a row than the server takes to send it. So where the query
scans a whole table, the server joins the rows of each range of pages into one value.
"""

import selectors
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

import psycopg
import sqlalchemy as sa
from psycopg.pq.abc import PGconn
from sqlalchemy.sql.visitors import replacement_traverse

from miner.backends.postgres.text import CLIPPED_LENGTH, EXACT
from miner.backends.sql import Expression, Query, holds_integers, integer, template
from miner.log import timed

if TYPE_CHECKING:
    from miner.backends.postgres.connection import Postgres

_BATCH_BYTES = 2**19
_PAGES_PER_BATCH = 32
_MAX_JOINED_COLUMNS = 25  # `concat` takes 100 arguments, and each column needs four
_END_OF_COPY = -1
# Reading ctid needs SELECT on the whole table. A child table's pages are not counted here.
_PAGE_COUNT = sa.text(
    "SELECT pg_relation_size(oid) / CAST(current_setting('block_size') AS BIGINT) FROM pg_class "
    "WHERE oid = to_regclass(:table) AND relkind IN ('r', 'm') AND NOT relhassubclass "
    "AND has_table_privilege(oid, 'SELECT')"
)


def stream_batches(database: Postgres, rows: Query) -> Generator[bytes]:
    """Implement `Database.stream_batches`."""
    with database.reading(), database.translating():
        # COPY cannot be prepared, so this proves that the query is a single statement. It also
        # takes the snapshot, so no visible row is on a page that is added later.
        database.execute(rows.limit(0))
        if (batches := _select_page_batches(database, rows)) is not None:
            with _open_copy(database, batches, "FORMAT binary") as copy:
                yield b""  # the caller can do other work while the server starts its scan
                copy.set_types(["bytea"])
                yield from (batch for (batch,) in copy.rows() if batch)
            return
        has_only_integers = all(map(holds_integers, rows.selected_columns))
        options = "FORMAT csv" if has_only_integers else "FORMAT csv, FORCE_QUOTE *"
        with _open_copy(database, rows, options) as copy:
            yield b""
            yield from _receive_rows(copy, database.driver.pgconn)


def truncate_text(text: Expression) -> Expression:
    """Return at most CLIPPED_LENGTH characters. Testing the byte length first is faster."""
    is_long = sa.func.octet_length(text) > integer(CLIPPED_LENGTH)
    truncated = sa.func.left(text, integer(CLIPPED_LENGTH), type_=EXACT)
    return sa.case((is_long, truncated), else_=text)


def _render_query(database: Postgres, query: Query) -> str:
    compiled = query.compile(database.connection, compile_kwargs={"render_postcompile": True})
    return psycopg.ClientCursor(database.driver).mogrify(str(compiled), compiled.params)


@contextmanager
def _open_copy(database: Postgres, query: Query, options: str) -> Iterator[psycopg.Copy]:
    statement = f"COPY ({_render_query(database, query)}) TO STDOUT ({options})"
    with timed(lambda: statement), database.driver.cursor().copy(statement) as copy:
        yield copy


def _select_page_batches(database: Postgres, rows: Query) -> Query | None:
    """Select `rows` as CSV, one value for each range of pages. Return None if that cannot be."""
    scan = _find_table_scan(rows)
    if scan is None or len(rows.selected_columns) > _MAX_JOINED_COLUMNS:
        return None
    (table,) = scan.get_final_froms()
    table_name = database.connection.dialect.identifier_preparer.format_table(table)
    page_count = database.scalar(_PAGE_COUNT.bindparams(table=table_name.replace("%%", "%")))
    if not page_count:
        return None
    is_in_range: Expression = sa.literal_column(
        "ctid >= CAST('(' || miner_pages.miner_page || ',0)' AS tid) AND "
        f"ctid < CAST('(' || miner_pages.miner_page + {_PAGES_PER_BATCH} || ',0)' AS tid)"
    )

    def add_range_condition(element: Any, **_: Any) -> Any:
        return scan.where(is_in_range) if element is scan else None

    range_rows = cast("Query", replacement_traverse(rows, {}, add_range_condition)).subquery()
    line = _format_line(list(range_rows.columns))
    batch = sa.select(template("string_agg({}, chr(10)) || chr(10)", line)).select_from(range_rows)
    pages = sa.func.generate_series(integer(0), integer(page_count), integer(_PAGES_PER_BATCH))
    first_pages = pages.table_valued("miner_page").render_derived("miner_pages")
    query = sa.select(batch.scalar_subquery()).select_from(first_pages)
    # With any other plan, as under enable_tidscan = off, each range would scan the whole table.
    plan = database.fetch(f"EXPLAIN {_render_query(database, query)}")
    return query if any("Tid Range Scan" in step for (step,) in plan) else None


def _find_table_scan(rows: Query) -> Query | None:
    """Return the only subquery of `rows`, if it selects every row of one table."""
    match rows.get_final_froms():
        case [sa.Subquery(element=sa.Select(whereclause=None) as scan)]:
            match scan.get_final_froms():
                case [sa.TableClause()]:
                    return scan
    return None


def _format_line(columns: list[Expression]) -> Expression:
    """Return an expression for a line of CSV. `concat` writes NULL as an empty value."""
    fields = [
        "{}" if holds_integers(column) else """'"', replace({}, '"', '""'), '"'"""
        for column in columns
    ]
    return template(f"concat({", ',', ".join(fields)})", *columns)


def _receive_rows(copy: psycopg.Copy, connection: PGconn) -> Iterator[bytes]:
    """`Copy.read` costs 1 µs a row, so it only waits. Buffered rows come straight from libpq."""
    batch = bytearray()
    get_copy_data = connection.get_copy_data
    while line := copy.read():
        size = len(line)
        while size > 0:
            batch += line
            size, line = get_copy_data(1)  # 1 means non-blocking
        if size == _END_OF_COPY:
            _check_result(connection)
            break
        if len(batch) >= _BATCH_BYTES:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)


def _check_result(connection: PGconn) -> None:
    """Raise the error that ended the COPY, if any."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.socket, selectors.EVENT_READ)
        results = []
        while True:
            while connection.is_busy():  # get_result would block without releasing the GIL
                selector.select()
                connection.consume_input()
            if (result := connection.get_result()) is None:
                break
            results.append(result)
    for result in results:
        if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result)
