"""A table of integer ranges, for an engine that cannot generate one for each row cheaply."""

import sqlalchemy as sa

from miner.backends.engine import Engine
from miner.backends.sql import Expression, integer

# A longer range is rounded up to a multiple of this, or one long basket would make the table
# quadratic in its length.
_MAX_EXACT_SPAN = 64


class StepTable:
    """Rows of (span, step), with the steps from 1 to each span up to `max_step`."""

    def __init__(self, engine: Engine, max_step: int) -> None:
        self._engine = engine
        self._is_exact = max_step <= _MAX_EXACT_SPAN
        spans = [
            *range(1, min(max_step, _MAX_EXACT_SPAN) + 1),
            *range(2 * _MAX_EXACT_SPAN, max_step + _MAX_EXACT_SPAN, _MAX_EXACT_SPAN),
        ]
        rows = [(span, step) for span in spans for step in range(1, span + 1)]
        columns = dict.fromkeys(("span", "step"), sa.Integer())
        keys = ["span", "step"], ["span"]
        self._table = engine.upload("steps", columns, rows, *keys, max_rows=len(rows))

    def get_reference(self, index: int) -> sa.FromClause:
        """Return the table under a name that no reference with another `index` has."""
        return self._engine.references(self._table, index + 1)[index]

    def build_condition(self, steps: sa.FromClause, last_step: Expression) -> Expression:
        """Return the equi-join to the rows of `steps` from 1 to `last_step`."""
        if self._is_exact:
            return steps.c.span == last_step
        multiple = integer(_MAX_EXACT_SPAN)
        rounded_up = last_step + multiple - integer(1) - (last_step - integer(1)) % multiple
        span = sa.case((last_step <= multiple, last_step), else_=rounded_up)
        return (steps.c.span == span) & (steps.c.step <= last_step)
