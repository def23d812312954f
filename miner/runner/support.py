"""`--min-support auto`: the round support that gives some thousands of rules."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from miner.errors import LimitError
from miner.log import logger
from miner.model.spec import Spec, round_supports
from miner.repositories.apriori import Frequent, find_frequent
from miner.repositories.census import Census
from miner.rules.generator import count_rules

# In rules. A choice aims well inside what it may drift to, so that it lasts for many nights.
_AIM, _GOOD, FITTING = 4000, range(1000, 20_001), range(500, 50_001)
# Where a filter leaves few rules, the search goes no lower once it has counted this many.
_MOST_ITEMSETS = 50_000
_FIRST_TAGS, _FIRST_PAIRS = 100, 100


def find_fitting(census: Census, spec: Spec, last: Fraction | None) -> Frequent:
    """Count the one snapshot at a few supports, starting with the `last` run's."""
    n = census.mined.num_projects
    counts = list(round_supports(n))  # those still in question, falling
    count = _nearest(counts, last * n) if last else _first_guess(census, spec, counts)
    wanted = FITTING if last else _GOOD
    tried: list[tuple[int, Frequent]] = []
    while True:
        logger.info("Trying a support of %d projects", count)
        try:
            found = find_frequent(census.snapshot, census.mined, spec, count)
            number = _results(found, spec)
        except LimitError:
            counts = [each for each in counts if each > count]
            if not (counts or tried):
                raise
            guess = 2.0 * count
        else:
            if number in wanted:
                return found
            tried.append((number, found))
            if number > wanted[-1]:
                counts = [each for each in counts if each > count]
            elif found.lattice.size < _MOST_ITEMSETS:
                counts = [each for each in counts if each < count]
            else:
                counts = []
            guess = count * (max(number, _AIM / 30) / _AIM) ** (1 / _steepness(found))
        if not counts:  # the most rules that fit, or else the fewest that do not
            return min(tried, key=lambda each: (each[0] > FITTING[-1], abs(each[0] - FITTING[-1])))[
                1
            ]
        count, wanted = _nearest(counts, guess), _GOOD


def _results(found: Frequent, spec: Spec) -> int:
    if spec.max_size == 1:
        return found.lattice.size
    rules = spec if spec.rules else replace(spec, if_tags=(), then_tags=())
    return count_rules(found.lattice, rules, spec.case_sensitive)


def _first_guess(census: Census, spec: Spec, counts: list[int]) -> int:
    """Where sparse data has enough tags, or before that, dense data enough pairs by chance."""
    singletons = census.mined
    frequent = singletons.frequent(1, spec.exclude, spec.case_sensitive)
    tags = [tag.num_projs for tag in frequent[-_FIRST_TAGS:]]

    def by_chance() -> Iterator[float]:
        for place, x in enumerate(tags):
            yield from (x * y / singletons.num_projects for y in tags[:place])

    pairs = sorted(by_chance())[-_FIRST_PAIRS:]
    enough_tags = tags[0] if len(tags) == _FIRST_TAGS else 1
    return _nearest(counts, max([enough_tags, *pairs[:1]]))


def _steepness(found: Frequent) -> float:
    """Half the support gives about two to this power as many rules."""
    lattice = found.lattice
    counts = lattice.num_projs[lattice.sizes > 1]
    return max(1.4, math.log2((len(counts) + 1) / ((counts >= 2 * found.min_count).sum() + 1)))


def _nearest(counts: list[int], count: float | Fraction) -> int:
    return min(counts, key=lambda each: abs(math.log(each / max(count, 1))))
