"""--by: find what is frequent in any segment, and count it in all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from miner.errors import LimitError
from miner.log import logger
from miner.model.itemsets import Integers, Lattice
from miner.model.record import percent_text
from miner.model.segment_counts import SegmentCounts, part_of, places_of, tag_rows
from miner.model.spec import DEFAULT_SUPPORT, Spec, round_supports
from miner.model.tags import alphabetical
from miner.repositories.apriori import Frequent
from miner.repositories.census import Census
from miner.repositories.named import count_itemsets
from miner.repositories.segments import Places, SegmentRepository
from miner.rules.segment import SegmentRule
from miner.sources.dictionary import Tag

_FEWEST_BY_SHARE = 10  # in a small segment, a share would make rules of one or two projects
_Found = list[tuple[Integers, ...]]


class _Counter:
    """An itemset is a row of places in `tags`."""

    def __init__(self, census: Census, tags: Callable[[Integers], list[Tag]]) -> None:
        """`tags` chooses them, given the projects of each segment."""
        assert census.segmented
        untagged = [each.text for alike in census.singletons.skipped.values() for each in alike]
        self._census, self._places = census, Places(census.snapshot, census.segmented, untagged)
        self.sizes, self.tags = self._places.sizes, tags(self._places.sizes)
        self.repository = SegmentRepository(self._places, self.tags)
        is_split = self.sizes.sum() == census.singletons.num_projects
        self.num_shared = 0 if is_split else self._places.count_shared()
        self.used = np.flatnonzero(self.sizes)  # all the rows of a value may have been skipped
        self.names = [census.segmented.names[number] for number in self.used]

    def count(self, itemsets: list[list[int]], known: Integers) -> tuple[Integers, ...]:
        """In each used segment, in the whole, and among the projects with no row in each."""
        counts = by_project = _filled(known, itemsets, self.repository)
        in_whole, census = counts.sum(axis=0), self._census
        if self.num_shared:
            given = [[self.tags[n] for n in itemset] for itemset in itemsets]
            found = count_itemsets(census.snapshot, census.singletons.num_projects, given)
            everything = SegmentRepository(self._places, self.tags, all_rows=True)
            by_project = _filled(np.full_like(known, -1), itemsets, everything)
            in_whole = np.array(found, int)
        return counts[self.used], in_whole, in_whole - by_project[self.used]


def count_segments(census: Census, whole: Frequent, spec: Spec) -> SegmentCounts:
    logger.info("Counting the segments")
    is_auto = spec.min_support == "auto"
    n, min_count = whole.lattice.num_projects, whole.min_count
    spec = replace(spec, min_support=spec.chosen_support(n, min_count) or spec.min_support)

    def may_be_frequent(sizes: Integers) -> list[Tag]:
        least = _least(sizes, spec)
        lowest = int(least[sizes >= least].min(initial=min_count))
        tags = census.mined.frequent(lowest, spec.exclude, spec.case_sensitive)
        return sorted(tags, key=lambda tag: alphabetical(tag.name))

    counter = _Counter(census, may_be_frequent)
    sizes = counter.sizes

    def within_limit(spec: Spec, min_count: int) -> tuple[_Found, Lattice] | None:
        try:
            found = list(counter.repository.frequent(_least(sizes, spec), spec))
        except LimitError:
            return None
        union = _union(found, whole.lattice, min_count, counter.tags)
        return (found, union) if union.size * len(counter.used) <= spec.max_itemsets else None

    if not (fitting := within_limit(spec, min_count)):
        # With auto, the caller tries the higher supports.
        alternatives = () if is_auto else _higher(spec, n)
        fixes = (fix for fix, each in alternatives if within_limit(each, each.threshold(n)))
        raise LimitError(
            f"The itemsets that are frequent anywhere, counted in each of {len(counter.used):,} "
            f"segments, are more than --max-itemsets {spec.max_itemsets:,} allows. "
            f"Use {next(fixes, 'fewer segments, or a higher limit')}."
        )
    found, union = fitting
    known = np.full((len(sizes), union.size), -1)
    for segments, itemsets, num_projs in found:
        known[segments, places_of(union, itemsets)] = num_projs
    rows = zip(tag_rows(union).tolist(), union.sizes.tolist(), strict=True)
    counts, in_whole, others = counter.count([row[:size] for row, size in rows], known)
    lattice = part_of(union, np.ones(union.size, bool), in_whole, n)
    sizes, shared = sizes[counter.used], counter.num_shared
    least = _least(sizes, spec)
    return SegmentCounts(counter.names, sizes, least, lattice, min_count, counts, others, shared)


def count_rule(census: Census, left: list[Tag], right: list[Tag]) -> tuple[SegmentRule, ...]:
    """One rule in each segment."""
    counter = _Counter(census, lambda _: left + right)
    both = list(range(len(counter.tags)))
    itemsets = [both, both[: len(left)], both[len(left) :]]
    counts, _, others = counter.count(itemsets, np.full((len(counter.sizes), 3), -1))
    one, other = (tuple(tag.name for tag in tags) for tags in (left, right))
    facts = counter.names, counter.sizes[counter.used].tolist(), counts.tolist(), others.tolist()
    return tuple(
        SegmentRule(one, other, xy, x, y, size, None, None, None, name, other_xy, other_x)
        for name, size, (xy, x, y), (other_xy, other_x, _) in zip(*facts, strict=True)
    )


def _least(sizes: Integers, spec: Spec) -> Integers:
    floor = 1 if spec.min_count else _FEWEST_BY_SHARE
    return np.array([max(floor, spec.threshold(size)) for size in sizes.tolist()], int)


def _union(found: _Found, whole: Lattice, min_count: int, tags: Sequence[Tag]) -> Lattice:
    """Its counts are yet to come."""
    names = [tag.name for tag in tags]
    place = {name: n for n, name in enumerate(names)}
    places = np.array([place[name] for name in whole.tags], int)
    parts = [places[layer.tags[layer.num_projs >= min_count]] for layer in whole.layers]
    parts += [itemsets for _, itemsets, _ in found]
    layers = []
    for size in sorted({part.shape[1] for part in parts if len(part)}):
        rows = np.concatenate([part for part in parts if part.shape[1] == size])
        rows = rows[np.lexsort(rows.T)]
        rows = rows[np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)]]
        layers.append(np.pad(rows, ((0, 0), (0, 1))))
    return Lattice(whole.num_projects, names, layers)


def _filled(known: Integers, itemsets: list[list[int]], repository: SegmentRepository) -> Integers:
    """With a count in place of each -1."""
    missing = np.argwhere(known < 0).tolist()
    known[known < 0] = repository.count([(segment, itemsets[n]) for segment, n in missing])
    return known


def _higher(spec: Spec, num_projects: int) -> Iterator[tuple[str, Spec]]:
    """Round thresholds above the spec's, rising."""
    if count := spec.min_count:
        while (count := count * 2) <= num_projects:
            yield f"--min-count {count}", replace(spec, min_count=count)
        return
    for share in sorted(round_supports(num_projects).values()):
        if share > Fraction(spec.min_support or DEFAULT_SUPPORT):
            yield f"--min-support {percent_text(share)}", replace(spec, min_support=share)
