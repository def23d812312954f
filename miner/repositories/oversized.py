"""Oversized projects: outliers by their number of tags, which can supply most of all pairs."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa

from miner.backends.engine import Engine
from miner.repositories.layouts.read import take_snapshot
from miner.repositories.layouts.snapshot import Snapshot
from miner.repositories.named import count_itemsets
from miner.repositories.project_sizes import (
    copy_rows_within,
    measure_projects,
    measure_segmented_projects,
)
from miner.repositories.segments import Places, SegmentRepository
from miner.repositories.singletons import SingletonRepository
from miner.sources.base import SourceRows
from miner.sources.dictionary import Dictionary, Tag
from miner.sources.segments import Segmented

# Tukey's outer fence, Q3 + 3 × IQR. The minimum IQR serves data in which most sizes are equal.
_FENCE_IQRS = 3
_MIN_IQR = 2
_LOWEST_FENCE = 1 + _FENCE_IQRS * _MIN_IQR
_DOMINANT_SHARE = 1 / 2
# The screen works on approximate sizes, so its fence and its share both have a margin.
_SCREEN_UPPER_QUANTILE = 0.72
_SCREEN_SHARE = 1 / 3
# If sizes in rows differ from sizes in tags by more than this fraction, they cannot screen.
_MAX_SIZE_ERROR = 0.2


@dataclass(frozen=True)
class SizeOutliers:
    """`project_count` projects have over `max_size` tags, and `pair_share` of all pairs."""

    max_size: int
    project_count: int
    pair_share: float


class OversizedProjects:
    """The oversized projects of a snapshot."""

    def __init__(self, snapshot: Snapshot, table: sa.TableClause, outliers: SizeOutliers) -> None:
        self._snapshot = snapshot
        self._table = table
        self.outliers = outliers

    def count_itemsets(self, tags: Sequence[Tag], itemsets: Sequence[Sequence[int]]) -> list[int]:
        """Return the number of oversized projects of each itemset, given as indexes of `tags`."""
        engine = self._snapshot.engine
        used_tags = {tag_id: tags[tag_id] for itemset in itemsets for tag_id in itemset}
        table = copy_rows_within(engine, self._snapshot.select_tag_rows(used_tags), self._table)
        rows = sa.select(table.c.project, table.c.tag.label("spelling"))
        snapshot = take_snapshot(engine, SourceRows(rows, ""))
        singletons = SingletonRepository(snapshot).count(Dictionary(case_sensitive=True))
        present_tags = {int(tag.name): tag for tag in singletons.tags}
        present_itemsets = {
            index: [present_tags[tag_id] for tag_id in itemset]
            for index, itemset in enumerate(itemsets)
            if all(tag_id in present_tags for tag_id in itemset)
        }
        supports = count_itemsets(
            snapshot, singletons.num_projects, list(present_itemsets.values())
        )
        counts = dict(zip(present_itemsets, supports, strict=True))
        return [counts.get(index, 0) for index in range(len(itemsets))]


def find_dominant_projects(snapshot: Snapshot, tags: Sequence[Tag]) -> OversizedProjects | None:
    """Return the oversized projects if they supply over half of all pairs of `tags`."""
    if len(tags) <= _LOWEST_FENCE or not _passes_size_screen(snapshot, tags):
        return None
    sizes = measure_projects(snapshot, tags)
    outliers = find_size_outliers(sizes.count_by_size())
    if outliers.pair_share <= _DOMINANT_SHARE:
        return None
    return OversizedProjects(snapshot, sizes.find_larger(outliers.max_size), outliers)


class OversizedSegmentProjects:
    """The oversized projects of each segment in which they supply over half of all pairs.

    Attributes:
        outliers: Those of each such segment, by its index in `segmented.names`.
    """

    def __init__(self, snapshot: Snapshot, segmented: Segmented, tags: Sequence[Tag]) -> None:
        self._snapshot = snapshot
        self._segmented = segmented
        self._sizes = measure_segmented_projects(self._engine, segmented, tags, by_segment=True)
        self.outliers: dict[int, SizeOutliers] = {}
        for segment, histogram in sorted(self._sizes.count_by_segment_and_size().items()):
            outliers = find_size_outliers(histogram)
            if outliers.pair_share > _DOMINANT_SHARE:
                self.outliers[segment] = outliers

    def count_itemsets(
        self, tags: Sequence[Tag], itemsets: Sequence[tuple[int, Sequence[int]]]
    ) -> list[int]:
        """Return the number of oversized projects of each (segment, indexes of `tags`)."""
        max_sizes = {segment: outliers.max_size for segment, outliers in self.outliers.items()}
        projects = self._sizes.find_larger_by_segment(max_sizes)
        table = copy_rows_within(self._engine, sa.select(self._segmented.rows), projects)
        oversized = replace(self._segmented, rows=sa.select(table).subquery())
        return SegmentRepository(Places(self._snapshot, oversized, ()), tags).count(itemsets)

    @property
    def _engine(self) -> Engine:
        return self._snapshot.engine


def find_size_outliers(histogram: Mapping[int, int]) -> SizeOutliers:
    """`histogram` is the number of projects with each number of tags."""
    max_size = _compute_fence(histogram, 0.75)
    project_count = sum(count for size, count in histogram.items() if size > max_size)
    return SizeOutliers(max_size, project_count, _compute_pair_share(histogram, max_size))


def _passes_size_screen(snapshot: Snapshot, tags: Sequence[Tag]) -> bool:
    """Screen on approximate sizes, since exact ones take another pass over every row."""
    if size_counts := snapshot.get_statistics().size_counts:
        row_count = sum(size * count for size, count in size_counts.items())
        membership_count = sum(tag.num_projs for tag in tags)
        if abs(row_count - membership_count) > _MAX_SIZE_ERROR * membership_count:
            return True
    typical, *extremes = snapshot.sample_project_sizes()
    max_size = _compute_fence(typical, _SCREEN_UPPER_QUANTILE)
    return _compute_pair_share(sum(extremes, Counter(typical)), max_size) > _SCREEN_SHARE


def _compute_fence(histogram: Mapping[int, int], upper_quantile: float) -> int:
    """Return the largest size that is not an outlier."""
    sizes = list(histogram)
    weights = list(histogram.values())
    quantiles = np.quantile(sizes, [0.25, upper_quantile], weights=weights, method="inverted_cdf")
    lower, upper = map(int, quantiles)
    return upper + _FENCE_IQRS * max(upper - lower, _MIN_IQR)


def _compute_pair_share(histogram: Mapping[int, int], max_size: int) -> float:
    """Return the fraction of all pairs that is in projects of more than `max_size` tags."""
    pair_counts = {size: math.comb(size, 2) * count for size, count in histogram.items()}
    outlier_pairs = sum(count for size, count in pair_counts.items() if size > max_size)
    return outlier_pairs / max(1, sum(pair_counts.values()))
