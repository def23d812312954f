"""Choose the layout that counts a level soonest, from the counts already known.

Costs are in joins: the time that an engine takes to join one row of a working table.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from miner.repositories.layouts.baskets import BasketLayout
from miner.repositories.layouts.bitmaps import BitmapLayout, build_bitmaps, build_candidate_pairs
from miner.repositories.layouts.level import Level
from miner.repositories.layouts.memberships import Layout, Memberships
from miner.repositories.layouts.projection import Projection

_JOINS_PER_WRITE = 8  # of a row of a working table
# Bitmaps take tags × projects of space. Past both of these limits, baskets are used however slow.
_MAX_BITMAP_BYTES = 256 * 2**20
_MAX_BITMAP_BYTES_PER_ROW = 32
# Bitmaps of more tags than this are built again once three quarters of the tags are unused.
_MIN_REBUILT_TAGS = 500
_MAX_PROJECTED_PAIRS = 1_000_000  # each takes a block or more
_MAX_BLOCKS_OF_ALL_PAIRS = 500_000
_MAX_ENUMERATED_SIZE = 25  # each tag takes two tables of a join, and MySQL joins 61
# The pairs that projects hold, over those that they would hold if all had the mean size.
_DEFAULT_SIZE_DISPERSION = 1.5


class Planner:
    """Follows one run level by level, and builds each layout when it is first chosen."""

    def __init__(self, memberships: Memberships, max_size: int | None = None) -> None:
        self._memberships = memberships
        self._engine = memberships.engine
        self._max_size = max_size
        self._statistics = memberships.snapshot.get_statistics()
        self._projection = Projection(memberships)
        self._levels: list[Level] = []
        self._baskets: BasketLayout | None = None
        self._bitmaps: BitmapLayout | None = None
        self._bitmap_tag_count = 0

    def count_pair_occurrences(self) -> int:
        """Return the sum of the support counts of all pairs, which bounds their number."""
        return self._get_baskets().count_pair_occurrences()

    def choose_for_pairs(self, partner_counts: Sequence[int] | None = None) -> Layout:
        """With `partner_counts`, a tag pairs only with that many of the tags that follow it."""
        tag_ids = range(len(self._memberships.tags))
        candidate_count = math.comb(len(tag_ids), 2)
        if partner_counts is not None:
            candidate_count = sum(partner_counts)
        bitmap_cost = self._estimate_bitmap_cost(2, tag_ids, candidate_count)
        if bitmap_cost <= self._estimate_basket_cost(self._pair_occurrences):
            bitmaps = self._get_bitmaps(tag_ids)
            if partner_counts is None:
                return bitmaps
            return replace(bitmaps, pairs=build_candidate_pairs(self._engine, partner_counts))
        if self._should_project_all_pairs():
            return self._projection.build_layout(None)
        return self._get_baskets()

    def choose_for_next(self, level: Level) -> Layout:
        """Return the layout for the itemsets that are one tag larger than those of `level`."""
        self._levels.append(level)
        layout = self._choose_cheapest(level)
        if isinstance(layout, BitmapLayout) and len(level.rows) < self._engine.thread_rows:
            # A join that starts with so few itemsets would run on one thread.
            return replace(layout, leads_join=True)
        return layout

    def choose_for_itemsets(self, size: int, itemsets: Sequence[Sequence[int]]) -> Layout:
        """Return the layout for `itemsets`, each of which has `size` ascending tag IDs."""
        tags = self._memberships.tags
        tag_ids = range(len(tags))
        bitmap_cost = self._estimate_bitmap_cost(size, tag_ids, len(itemsets))
        # A prefix is in no more projects than its first and rarest tag.
        prefixes = {tuple(itemset[:length]) for itemset in itemsets for length in range(2, size)}
        prefix_occurrences = sum(tags[prefix[0]].num_projs for prefix in prefixes)
        steps = self._estimate_steps(min(prefix_occurrences, self._pair_occurrences * (size - 2)))
        if size > _MAX_ENUMERATED_SIZE or bitmap_cost <= self._estimate_basket_cost(steps):
            return self._get_bitmaps(tag_ids)
        return self._get_baskets()

    def _choose_cheapest(self, level: Level) -> Layout:
        if self._projection.layout:
            return self._projection.narrow_layout(level)
        size = level.size + 1
        tag_ids = set(level.rows[:, :-1].ravel().tolist())
        bitmap_cost = self._estimate_bitmap_cost(size, tag_ids, level.extensions(2))
        prefix_occurrences = sum(int(earlier.rows[:, -1].sum()) for earlier in self._levels)
        basket_cost = self._estimate_basket_cost(self._estimate_steps(prefix_occurrences))
        if self._should_project(min(bitmap_cost, basket_cost), size):
            return self._projection.build_layout(self._levels[0])
        if size > _MAX_ENUMERATED_SIZE or bitmap_cost <= basket_cost:
            return self._get_bitmaps(tag_ids)
        return self._get_baskets()

    def _get_baskets(self) -> BasketLayout:
        if self._baskets is None:
            self._baskets = BasketLayout(self._memberships)
        return self._baskets

    def _get_bitmaps(self, tag_ids: Collection[int]) -> BitmapLayout:
        """Return bitmaps for `tag_ids`, which are among those of any earlier call."""
        built_count = self._bitmap_tag_count
        if self._bitmaps and built_count > _MIN_REBUILT_TAGS and len(tag_ids) < built_count / 4:
            self._engine.drop(self._bitmaps.table)
            self._bitmaps = None
        if self._bitmaps is None:
            self._bitmaps = build_bitmaps(self._memberships, tag_ids)
            self._bitmap_tag_count = len(tag_ids)
        return self._bitmaps

    @cached_property
    def _pair_occurrences(self) -> float:
        """An estimate of the sum of the support counts of all pairs."""
        memberships = self._memberships
        size_counts = self._statistics.size_counts
        dispersion = _DEFAULT_SIZE_DISPERSION
        if size_counts and not memberships.is_segmented:
            row_count = sum(size * count for size, count in size_counts.items())
            ordered_pairs = sum(size * (size - 1) * count for size, count in size_counts.items())
            dispersion = ordered_pairs * self._statistics.project_count / row_count**2
        return dispersion * memberships.row_count**2 / max(1, memberships.num_projects) / 2

    def _estimate_steps(self, prefix_occurrences: float) -> float:
        """Estimate the steps through all pairs, and then through the tags after each prefix."""
        tags_after_prefix = self._pair_occurrences / max(1, self._memberships.row_count)
        return self._pair_occurrences + prefix_occurrences * tags_after_prefix

    def _estimate_basket_cost(self, steps: float) -> float:
        costs = self._engine.costs
        cost = steps * costs.joins_per_step
        if self._baskets is None:
            cost += self._memberships.row_count * costs.joins_per_basket_row
            if self._memberships.snapshot.has_bitmaps:
                cost += self._memberships.row_count * costs.joins_per_unpacked_row
        return cost

    def _estimate_bitmap_cost(
        self, size: int, tag_ids: Collection[int], candidate_count: int
    ) -> float:
        memberships = self._memberships
        costs = self._engine.costs
        bytes_per_tag = self._statistics.bitmap_length // 8 + 1
        max_bytes = max(_MAX_BITMAP_BYTES, _MAX_BITMAP_BYTES_PER_ROW * memberships.row_count)
        if len(tag_ids) * bytes_per_tag > max_bytes:
            return math.inf
        joins_per_tag = 1 + bytes_per_tag / costs.bytes_per_join
        cost = joins_per_tag * (candidate_count * (size - 1) + len(tag_ids) * _JOINS_PER_WRITE)
        if self._bitmaps is None:
            block_count = (self._statistics.bitmap_length >> self._engine.block_shift) + 1
            project_counts = [memberships.tags[tag_id].num_projs for tag_id in tag_ids]
            cost += _JOINS_PER_WRITE * sum(min(count, block_count) for count in project_counts)
            if not memberships.snapshot.has_bitmaps:
                cost += sum(project_counts) * costs.joins_per_packed_row
        return cost

    def _can_project(self) -> bool:
        return self._engine.can_project and not self._memberships.is_segmented

    def _should_project_all_pairs(self) -> bool:
        """Return whether to project before the pairs are known, and count those from it too."""
        if self._max_size == 2 or self._baskets is not None or not self._can_project():
            return False
        return self._projection.count_blocks_of_all_pairs() <= _MAX_BLOCKS_OF_ALL_PAIRS

    def _should_project(self, level_cost: float, size: int) -> bool:
        """Projecting costs one self-join of the rows, and then every later level is quick."""
        if not self._can_project() or len(self._levels[0].rows) > _MAX_PROJECTED_PAIRS:
            return False
        projection_cost = 4 * self._pair_occurrences + 20 * self._memberships.row_count
        remaining_levels = 1 if size == self._max_size else 3
        return projection_cost < level_cost * remaining_levels
