"""Level three, and by the same query every larger size."""

from collections.abc import Sequence

import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.sql import Expression, Query
from miner.repositories.layouts.level import Level, is_extended, labelled, tag_columns
from miner.repositories.layouts.memberships import Layout


class TripleRepository:
    def __init__(self, engine: Engine, min_count: int) -> None:
        self._engine = engine
        self._min_count = min_count

    def select_frequent(self, previous: Level, layout: Layout) -> Query:
        """Join each candidate to its projects, and keep those with `min_count` or more."""
        candidates = self._candidates(previous).subquery("candidates")
        matches = layout.match_itemsets(candidates, previous.size + 1, previous.extensions(2))
        assert matches.itemsets is not None
        num_projs = matches.project_count.label("num_projs")
        prefix_projs = sa.func.min(matches.itemsets.c.num_projs).label("prefix_projs")
        query = (
            sa.select(*matches.tags, num_projs, prefix_projs)
            .select_from(matches.joined)
            .group_by(*matches.tags)
            .having(self._engine.selected(num_projs) >= self._min_count)
        )
        return self._engine.by_sorting(query) if matches.needs_sorting else query

    def has_candidates(self, previous: Level) -> bool:
        return bool(self._engine.fetch(self._candidates(previous).limit(1)))

    def _candidates(self, previous: Level) -> Query:
        """Join itemsets that differ in their last tag; keep those with every subset frequent."""
        size = previous.size
        a, b, *subsets = self._engine.references(previous.table, size + 1)
        *prefix, last = tag_columns(a, size)
        *same_prefix, added = tag_columns(b, size)
        joined = a.join(b, _equal(same_prefix, prefix) & (added > last) & is_extended(b))
        tags = [*prefix, last, added]
        for n, subset in enumerate(subsets):
            joined = joined.join(
                subset, _equal(tag_columns(subset, size), tags[:n] + tags[n + 1 :])
            )
        query = sa.select(*labelled(tags), a.c.num_projs).select_from(joined).where(is_extended(a))
        return self._engine.in_order(query)


def _equal(left: Sequence[Expression], right: Sequence[Expression]) -> Expression:
    return sa.and_(*(a == b for a, b in zip(left, right, strict=True)))
