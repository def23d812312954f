"""Numbers in pools of equal size, as one query that any engine runs."""

import sqlalchemy as sa

from miner.backends.sql import Expression, Query, double, integer


def quantile_pools(
    cell: Expression, num_pools: int, num_filled: int, *also_by: Expression
) -> Query:
    """(pool, *also_by, lowest, highest, count) of the `num_filled` cells that are not NULL.

    Pools are numbered in order. Equal values share one, as in pandas's qcut.
    """
    place = sa.func.rank(type_=sa.BigInteger).over(order_by=cell)
    others = (each.label(f"by{n}") for n, each in enumerate(also_by))
    ranked = sa.select(place.label("place"), cell.label("value"), *others).where(cell.is_not(None))
    rank, *rest = ranked.subquery().columns
    steps = (rank - integer(1)) * integer(num_pools)
    pool = sa.case(
        (steps > integer(0), sa.func.floor((steps - integer(1)) / double(num_filled - 1))),
        else_=integer(0),
    )
    number, value, *groups = sa.select(pool.label("pool"), *rest).subquery().columns
    ends = sa.func.min(value), sa.func.max(value)
    return sa.select(number, *groups, *ends, sa.func.count()).group_by(number, *groups)
