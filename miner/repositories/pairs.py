"""Level two. Any two frequent tags are a candidate."""

import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.sql import Query, integer
from miner.repositories.layouts.level import labelled
from miner.repositories.layouts.memberships import Layout


class PairRepository:
    def __init__(self, engine: Engine, min_count: int) -> None:
        self._engine = engine
        self._min_count = min_count

    def select_frequent(self, layout: Layout) -> Query:
        """Join each pair of tags to its projects, and keep those with `min_count` or more."""
        matches = layout.match_pairs()
        num_projs = matches.project_count.label("num_projs")
        # No pair is treated as a perfect extension, so every triple is counted.
        prefix_projs = integer(0).label("prefix_projs")
        query = (
            sa.select(*labelled(matches.tags), num_projs, prefix_projs)
            .select_from(matches.joined)
            .group_by(*matches.tags)
            .having(self._engine.selected(num_projs) >= self._min_count)
        )
        return self._engine.by_sorting(query) if matches.needs_sorting else query
