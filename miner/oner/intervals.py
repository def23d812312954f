"""Where to cut a numeric feature."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from miner.oner.counts import Classes, Pool, Spread


def holte(
    pools: Sequence[Pool], min_buckets: Mapping[str, int], best: Callable[[Classes], str]
) -> list[Pool]:
    """Holte's supervised intervals, from pools in order.

    An interval grows until its majority class has `min_buckets[class]` rows in it, then while the
    next value favours that class too. Neighbours that predict the same class are joined.
    """
    buckets: list[Pool] = []
    for pool in pools:
        if buckets and not _is_complete(buckets[-1], pool, min_buckets, best):
            buckets[-1] = _joined(buckets[-1], pool)
        else:
            buckets.append(pool)
    intervals = buckets[:1]
    for bucket in buckets[1:]:
        if best(bucket.classes) == best(intervals[-1].classes):
            intervals[-1] = _joined(intervals[-1], bucket)
        else:
            intervals.append(bucket)
    return intervals


def _is_complete(
    bucket: Pool, following: Pool, min_buckets: Mapping[str, int], best: Callable[[Classes], str]
) -> bool:
    label = best(bucket.classes)
    is_favoured = following.classes[label] == max(following.classes.values())
    return bucket.classes[label] >= min_buckets[label] and not is_favoured


def _joined(low: Pool, high: Pool) -> Pool:
    return Pool(low.lowest, high.highest, low.classes + high.classes)


def cuts_between(pools: Sequence[Pool]) -> list[float]:
    return [_midpoint(low.highest, high.lowest) for low, high in pairwise(pools)]


def _midpoint(low: float, high: float) -> float:
    """2.45 rather than 2.4499999999999997. Neighbouring floats have nothing between them."""
    middle = (low + high) / 2
    return next(cut for cut in (float(f"{middle:.14g}"), middle, low) if low <= cut < high)


def mean_of(summary: Spread) -> float:
    """Rounded at a billionth of the range, since the last digits of a sum depend on its order."""
    digits = 9 - math.floor(math.log10(summary.highest - summary.lowest))
    mean = round(summary.total / summary.num_filled, digits)
    return min(max(mean, summary.lowest), math.nextafter(summary.highest, -math.inf))
