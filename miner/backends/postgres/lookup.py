"""PostgreSQL statements for lookup tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa

from miner.backends.postgres.text import CLIPPED_LENGTH
from miner.backends.sql import Expression, Query, integer, template

if TYPE_CHECKING:
    from miner.backends.postgres.connection import Postgres

# With cells of CLIPPED_LENGTH characters, the aggregate stays near the 1 GB limit of a bytea.
_MAX_CONCATENATED_ROWS = 120_000


def fetch_concatenated(database: Postgres, rows: Query) -> bytes | None:
    """Implement `Database.fetch_concatenated` with one string_agg."""
    limited = rows.limit(_MAX_CONCATENATED_ROWS + 1).subquery()
    key, value = (sa.func.left(column, integer(CLIPPED_LENGTH)) for column in limited.columns)
    cells = template(
        "string_agg(textsend({}) || decode('ff', 'hex') || textsend({}), decode('ff', 'hex'))",
        key,
        value,
    )
    with database.reading():
        ((row_count, data),) = database.fetch(sa.select(sa.func.count(), cells))
    if row_count > _MAX_CONCATENATED_ROWS:
        return None
    return bytes(data or b"")


def select_collated(database: Postgres, json_array: str, columns: Sequence[Expression]) -> Query:
    """Implement `Database.select_collated`."""
    array = sa.cast(sa.literal(json_array, sa.Text), sa.JSON)
    elements = (
        sa.func.json_array_elements_text(array)
        .table_valued("element", with_ordinality="n")
        .render_derived()
    )
    text: Expression = elements.c.element
    type_names = {database.type_of(column).name for column in columns}
    if type_names == {"citext"}:
        text = sa.func.lower(text)
    elif "bpchar" in type_names and "text" not in type_names:
        text = sa.func.rtrim(text)
    # Each sample is NULL, and only contributes its column's collation to COALESCE.
    samples = [
        sa.select(sa.cast(column, sa.Text)).where(sa.false()).scalar_subquery()
        for column in columns
    ]
    collated = sa.func.coalesce(*samples, text)
    return sa.select((elements.c.n - integer(1)).label("text_index"), collated.label("collated"))
