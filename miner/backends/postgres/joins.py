"""Joins that PostgreSQL runs as written, by looking each row up in an index.

Left to itself, the planner takes seconds over a dozen self-joins, and doubles that with each
further one. Then it expects one row from the candidates, and picks a plan that suits only one.
"""

from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.visitors import replacement_traverse

from miner.backends.sql import Query


class _LookUp(sa.Join):
    inherit_cache = True


@compiles(_LookUp)
def _look_up(join: _LookUp, compiler: SQLCompiler, **options: Any) -> str:
    assert isinstance(join.right, sa.Alias) and join.onclause is not None
    options.pop("asfrom", None)
    left, right = (compiler.process(s, asfrom=True, **options) for s in (join.left, join.right))
    name = right.rpartition(" AS ")[2]
    # OFFSET keeps the planner from merging the subquery back into the join.
    found = f"SELECT * FROM {right} WHERE {compiler.process(join.onclause, **options)} OFFSET 0"
    return f"{left} {'LEFT ' * join.isouter}JOIN LATERAL ({found}) AS {name} ON true"


def with_look_ups(query: Query) -> Query:
    """Rewrite a chain of joins to `Engine.references`. A single join is left to the planner."""

    def chained(joined: sa.FromClause) -> sa.FromClause:
        if not (isinstance(joined, sa.Join) and isinstance(joined.right, sa.Alias)):
            return joined
        return _LookUp(chained(joined.left), joined.right, joined.onclause, joined.isouter)

    def replace(element: Any, **_: Any) -> Any:
        if isinstance(element, sa.Join) and isinstance(element.left, sa.Join):
            return chained(element)
        return element if isinstance(element, sa.FromClause) else None

    return cast(Query, replacement_traverse(query, {}, replace))
