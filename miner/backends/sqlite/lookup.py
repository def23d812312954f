"""SQLite statements for lookup tables."""

from collections.abc import Sequence

import sqlalchemy as sa

from miner.backends.sql import Expression, Query


def select_collated(json_array: str, columns: Sequence[Expression]) -> Query:
    """Implement `Database.select_collated`. `=` uses the collation of its left operand."""
    elements = sa.func.json_each(json_array).table_valued("key", "value")
    # A compound SELECT takes each column's collation from its first, here empty, term.
    sample = sa.select(
        sa.null().label("text_index"), sa.cast(columns[0], sa.Text).label("collated")
    )
    texts = sa.select(elements.c.key, elements.c.value)
    return sa.select(sa.union_all(sample.where(sa.false()), texts).subquery())
