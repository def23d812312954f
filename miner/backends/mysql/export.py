"""Stream a query's rows out of MySQL or MariaDB.

The read is one plain SELECT. It therefore sees one instant, even on MyISAM, and the server needs
no index, sort or aggregate, and builds no value that max_allowed_packet would limit.
"""

import selectors
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pymysql
from pymysql.constants import CR

from miner.backends.mysql import login
from miner.backends.sql import Query, holds_integers
from miner.log import timed

if TYPE_CHECKING:
    from miner.backends.mysql.connection import MySQL

_BUFFER_BYTES = 2**19
_FILL_TIMEOUT_SECONDS = 0.002


def stream_batches(database: MySQL, rows: Query) -> Generator[bytes]:
    """Implement `Database.stream_batches`."""
    driver = database.driver
    compiled = rows.compile(database.connection, compile_kwargs={"render_postcompile": True})
    parameters: Any = compiled.params
    if compiled.positiontup is not None:
        parameters = tuple(parameters[name] for name in compiled.positiontup)
    with database.reading(), database.translating(), timed(lambda: str(compiled)):
        cursor = driver.cursor(pymysql.cursors.SSCursor)
        try:
            cursor.execute(str(compiled), parameters)
            yield b""  # the caller can do other work while the server starts its scan
            final_packet = yield from _receive_rows(driver, rows)
        except BaseException:
            if login.has_unread_rows(driver):
                # The protocol has no way to skip the remaining rows.
                with suppress(pymysql.Error):
                    driver.close()
            raise
        login.finish_result(driver)
        if final_packet.is_error_packet():
            final_packet.raise_for_error()


def _receive_rows(driver: Any, rows: Query) -> Generator[bytes, None, Any]:
    """Yield the rows of the open result as CSV, and return the packet that ends it."""
    from miner.backends.mysql.row_packets import decode_packets  # imports NumPy

    column_count = len(rows.selected_columns)
    quotes_values = not all(map(holds_integers, rows.selected_columns))
    buffer = bytearray()
    socket_number = login.socket_number(driver)
    assert socket_number is not None
    with selectors.DefaultSelector() as selector:
        selector.register(socket_number, selectors.EVENT_READ)
        while True:
            _fill_buffer(driver, selector, buffer)
            decoded = decode_packets(buffer, column_count, quotes_values)
            del buffer[: decoded.byte_count]
            yield decoded.csv
            if decoded.final_packet is not None:
                return decoded.final_packet


def _fill_buffer(driver: Any, selector: selectors.BaseSelector, buffer: bytearray) -> None:
    """Append at least one byte to `buffer`, and more for as long as the server keeps sending."""
    # Doubling keeps the total work linear for a row that is longer than _BUFFER_BYTES.
    max_size = max(_BUFFER_BYTES, 2 * len(buffer))
    received = login.receive_bytes(driver, _BUFFER_BYTES)
    if not received:
        raise pymysql.OperationalError(
            CR.CR_SERVER_LOST, "Lost connection to MySQL server during query"
        )
    while received:
        buffer += received
        if len(buffer) >= max_size or not selector.select(_FILL_TIMEOUT_SECONDS):
            return
        received = login.receive_bytes(driver, _BUFFER_BYTES)
