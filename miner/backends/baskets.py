"""A project's sorted tag IDs as one SQL value."""

from typing import Any

import sqlalchemy as sa

from miner.backends.sql import Expression, template


class BasketCodec:
    """Builds and reads baskets. By default a basket is an array of integers."""

    basket_type: sa.types.TypeEngine[Any] = sa.ARRAY(sa.Integer)

    def aggregate_tags(self, tag: Expression, may_repeat: bool) -> Expression:
        """Return the aggregate of a group's distinct tag IDs, in ascending order."""
        distinct = "DISTINCT " if may_repeat else ""
        basket = template(f"array_agg({distinct}{{0}} ORDER BY {{0}})", tag)
        return sa.type_coerce(basket, self.basket_type)

    def count_tags(self, basket: Expression) -> Expression:
        return sa.func.cardinality(basket)

    def generate_steps(self, last_step: Expression) -> sa.FromClause | None:
        """Return a lateral table of `step` from 1 to `last_step`, or None to use a stored one."""
        return None

    def get_tag(self, basket: Expression, position: Expression) -> Expression:
        """Return the tag ID at `position`, which starts from 1."""
        return sa.type_coerce(template("{}[{}]", basket, position), sa.Integer)
