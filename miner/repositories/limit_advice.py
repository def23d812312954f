"""The minimum count to advise when a run's singletons or pairs exceed --max-itemsets."""

import math
from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa

from miner.model.spec import CountSpec, Spec
from miner.repositories.layouts.kinship import Kinship
from miner.repositories.layouts.limits import ItemsetLimitError, Limits
from miner.repositories.layouts.memberships import Memberships
from miner.repositories.layouts.planner import Planner
from miner.repositories.layouts.snapshot import Snapshot
from miner.repositories.pairs import PairRepository
from miner.repositories.singletons import Singletons
from miner.sources.dictionary import Tag


def find_min_count_within_limits(
    snapshot: Snapshot, singletons: Singletons, spec: Spec, refused_count: int
) -> int:
    """Return a count above `refused_count` at which itemsets of up to two tags fit the limits.

    It is the lowest such count if the pairs can be grouped at `refused_count + 1`, and otherwise
    less than twice the lowest.
    """
    min_count = refused_count + 1
    while True:
        tags = singletons.frequent(min_count, spec.exclude, spec.case_sensitive)
        memberships = Memberships(snapshot, tags, singletons.num_projects)
        try:
            pair_histogram = _count_pairs_by_support(memberships, spec, min_count)
        except ItemsetLimitError:
            min_count *= 2
        else:
            return _find_lowest_count(tags, pair_histogram, spec, min_count)


def _count_pairs_by_support(
    memberships: Memberships, spec: CountSpec, min_count: int
) -> Counter[int]:
    """Return the number of pairs with each support count of `min_count` or more.

    Raises:
        ItemsetLimitError: A run at `min_count` would be refused before it counted the pairs.
    """
    tags = memberships.tags
    limits = Limits(spec, tags, min_count)
    if len(tags) < 2 or spec.max_size == 1:
        return Counter()
    engine = memberships.engine
    planner = Planner(memberships, max_size=2)
    limits.check_pairs(planner.count_pair_occurrences)
    pairs = PairRepository(engine, min_count).select_frequent(planner.choose_for_pairs())
    pairs = Kinship(tags).without_pairs(engine, pairs)
    support_count = engine.in_order(pairs).subquery().c.num_projs
    histogram = sa.select(support_count, sa.func.count()).group_by(support_count)
    return Counter(dict(engine.fetch(histogram)))


def _find_lowest_count(
    tags: Sequence[Tag], pair_histogram: Counter[int], spec: Spec, min_count: int
) -> int:
    """Return the lowest count from `min_count` up that keeps within both limits of `spec`."""
    tag_histogram = Counter(tag.num_projs for tag in tags)
    max_pairs = spec.max_rules // 2 if spec.rules else math.inf
    tag_count = 0
    pair_count = 0
    for support_count in sorted(tag_histogram.keys() | pair_histogram.keys(), reverse=True):
        tag_count += tag_histogram[support_count]
        pair_count += pair_histogram[support_count]
        if tag_count + pair_count > spec.max_itemsets or pair_count > max_pairs:
            return support_count + 1
    return min_count
