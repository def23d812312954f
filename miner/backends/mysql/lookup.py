"""MySQL statements for lookup tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa

from miner.backends.sql import Expression, Query, template
from miner.errors import MinerError

if TYPE_CHECKING:
    from miner.backends.mysql.connection import MySQL

_MAX_CONCATENATED_BYTES = 2**24


def fetch_concatenated(database: MySQL, rows: Query) -> bytes | None:
    """Implement `Database.fetch_concatenated` with one unsorted GROUP_CONCAT."""
    key, value = rows.selected_columns
    cells = template("GROUP_CONCAT({}, CAST(x'FF' AS BINARY), {} SEPARATOR x'FF')", key, value)
    max_bytes = min(_MAX_CONCATENATED_BYTES, database.max_packet // 2)
    session_limit = database.scalar("SELECT @@group_concat_max_len")
    # Bound the server's memory: the lookup may select from a table of any size.
    database.execute(f"SET SESSION group_concat_max_len = {max_bytes}")
    with database.reading():
        data: bytes = database.scalar(rows.with_only_columns(cells)) or b""
    database.execute(f"SET SESSION group_concat_max_len = {session_limit}")
    is_truncated = len(data) > max_bytes - 4  # truncation may stop before a 4-byte character
    return None if is_truncated else data


def select_collated(
    database: MySQL, json_array: str, columns: Sequence[Expression]
) -> Query | None:
    """Implement `Database.select_collated`."""
    samples = [sa.select(column).where(sa.false()).scalar_subquery() for column in columns]
    # CONCAT resolves a mix of collations by the same rules as `=`.
    combined = sa.func.concat(*samples)
    probe = sa.select(
        sa.func.charset(combined), sa.func.collation(combined), sa.func.coercibility(combined)
    )
    try:
        with database.reading():
            ((charset, collation, coercibility),) = database.fetch(probe)
    except MinerError as error:
        if "mix of collations" in str(error):
            return None
        raise
    if coercibility == 1:  # no collation takes precedence, so `=` would fail
        return None
    statement = sa.text(
        "SELECT n - 1 AS text_index,"
        f" CONVERT(element USING {charset}) COLLATE {collation} AS collated"
        " FROM JSON_TABLE(:texts, '$[*]' COLUMNS"
        " (n FOR ORDINALITY, element VARCHAR(255) CHARSET utf8mb4 PATH '$')) AS elements"
    )
    elements = statement.bindparams(texts=json_array)
    return sa.select(elements.columns(sa.column("text_index"), sa.column("collated")).subquery())
