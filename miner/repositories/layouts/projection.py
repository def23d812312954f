"""Bitmaps that cover only the projects of an itemset's rarest tag, and so are short."""

import numpy as np
import sqlalchemy as sa

from miner.backends.engine import Hint
from miner.backends.sql import Query, integer
from miner.model.itemsets import Integers
from miner.repositories.layouts.bitmaps import BitmapLayout
from miner.repositories.layouts.level import Level, tag_columns
from miner.repositories.layouts.memberships import Memberships

_BLOCK_SHIFTS = range(6, 12)
_BITS_PER_ROW = 2048  # that take as long to join as a row's key does


class Projection:
    """(rarest, tag, block, bits): which of the rarer tag's projects have the other."""

    def __init__(self, memberships: Memberships) -> None:
        self._memberships = memberships
        self._engine = memberships.engine
        self._project_counts = np.array([tag.num_projs for tag in memberships.tags], int)
        self.layout: BitmapLayout | None = None
        self._pair_count = 0  # that `layout` covers

    def count_blocks_of_all_pairs(self) -> int:
        """Return the minimum number of bitmap blocks needed to project all tag pairs."""
        return self._count_blocks(self._count_partners(None), _BLOCK_SHIFTS[-1])

    def build_layout(self, pairs: Level | None) -> BitmapLayout:
        """Project the frequent `pairs`, or with None all pairs."""
        engine = self._engine
        table = engine.keep("tag_rows", self._select_distinct_rows())
        rows, other = engine.references(table, 2)
        offset = sa.func.row_number().over(partition_by=rows.c.tag).label("bit_offset")
        first = sa.select(rows.c.tag, rows.c.project, offset).subquery()
        is_later = (other.c.project == first.c.project) & (other.c.tag > first.c.tag)
        joined = first.join(other, is_later)
        if pairs:
            tag1, tag2 = tag_columns(pairs.table, 2)
            joined = joined.join(pairs.table, (tag1 == first.c.tag) & (tag2 == other.c.tag))

        partner_counts = self._count_partners(pairs)

        def estimate_cost(shift: int) -> int:
            return self._count_blocks(partner_counts, shift) * ((1 << shift) + _BITS_PER_ROW)

        shift = min(_BLOCK_SHIFTS, key=estimate_cost)
        block = first.c.bit_offset.op(">>")(integer(shift))
        bits = engine.pack_string(first.c.bit_offset.op("&")(integer(2**shift - 1)), 2**shift)
        key = first.c.tag.label("rarest"), other.c.tag, block.label("block")
        query = sa.select(*key, bits.label("bits")).select_from(joined)
        query = query.group_by(first.c.tag, other.c.tag, block)
        layout = self._materialize_layout(query, int(partner_counts.sum()))
        engine.drop(table)
        return layout

    def narrow_layout(self, level: Level) -> BitmapLayout:
        """Drop the pairs that `level` no longer has, since each join reads the whole table."""
        assert self.layout
        table = self.layout.table
        tags = level.rows[:, :-1]
        pair_count = len(np.unique(tags[:, :1] * len(self._project_counts) + tags[:, 1:]))
        if pair_count < self._pair_count / 2:
            first, *others = tag_columns(level.table, level.size)
            used_pairs = sa.union_all(*(sa.select(first, other) for other in others))
            is_used = sa.tuple_(table.c.rarest, table.c.tag).in_(used_pairs)
            self._materialize_layout(sa.select(table).where(is_used), pair_count)
            self._engine.drop(table)
        return self.layout

    def _select_distinct_rows(self) -> Query:
        snapshot = self._memberships.snapshot
        tags = dict(enumerate(self._memberships.tags))
        repeated = {tag_id: tag for tag_id, tag in tags.items() if tag.may_repeat}
        unique = {tag_id: tag for tag_id, tag in tags.items() if not tag.may_repeat}
        # DISTINCT takes three times as long as the rest, and few tags need it.
        parts = snapshot.select_tag_rows(unique), snapshot.select_tag_rows(repeated).distinct()
        return sa.select(sa.union_all(*parts).subquery())

    def _count_partners(self, pairs: Level | None) -> Integers:
        """Return the number of pairs in which each tag is the rarer."""
        if pairs is None:
            return np.arange(len(self._project_counts))[::-1]
        return np.bincount(pairs.rows[:, 0], minlength=len(self._project_counts))

    def _count_blocks(self, partner_counts: Integers, shift: int) -> int:
        return int(partner_counts @ ((self._project_counts >> shift) + 1))

    def _materialize_layout(self, query: Query, pair_count: int) -> BitmapLayout:
        table = self._engine.keep("projected", query, hint=Hint.COSTLY)
        self.layout = BitmapLayout(self._engine, table, ["bits"], is_projected=True)
        self._pair_count = pair_count
        return self.layout
