"""Lay narrow blocks side by side in wide ones."""

import math

import sqlalchemy as sa

from miner.backends.engine import Engine
from miner.backends.sql import Expression, Query, integer


def side_by_side(
    engine: Engine, block: Expression, most: int
) -> tuple[Expression, Expression, int]:
    """Each block's wide block and its slot there, and the number of slots.

    There are as few wide blocks as will do, and none has more slots than it needs.
    """
    (ends,) = engine.fetch(sa.select(sa.func.min(block), sa.func.max(block)))
    first, last = (end or 0 for end in ends)
    num_blocks = last - first + 1
    num_slots = math.ceil(num_blocks / math.ceil(num_blocks / most))
    offset = block - integer(first)
    return offset // integer(num_slots), offset % integer(num_slots), num_slots


def in_columns(
    engine: Engine, narrow: sa.FromClause, block: Expression, slot: Expression, num_slots: int
) -> Query:
    """A column for each slot's word, so that one join serves them all."""
    # With ELSE 0, MariaDB would make the word a decimal and lose its top bit.
    words = [
        engine.merge(sa.case((slot == integer(n), narrow.c.bits))).label(f"bits{n or ''}")
        for n in range(num_slots)
    ]
    return sa.select(narrow.c.tag, block.label("block"), *words).group_by(narrow.c.tag, block)
