"""From a source that has been read to all that a run has counted in it."""

from miner.errors import LimitError
from miner.log import logger
from miner.model.spec import Spec, round_supports
from miner.repositories.apriori import Frequent, find_frequent
from miner.repositories.census import Census
from miner.repositories.layouts.limits import ItemsetLimitError
from miner.repositories.limit_advice import find_min_count_within_limits
from miner.rules.generator import count_rules
from miner.rules.segment_rules import SegmentRules, generate_segment_rules
from miner.runner.segments import count_segments
from miner.runner.support import find_fitting
from miner.store.current import Current


def count(
    census: Census, spec: Spec, before: Current | None, *, checks_rules: bool
) -> tuple[Frequent, SegmentRules | None]:
    """With `checks_rules`, too many rules are refused now, and not while they are published."""
    try:
        frequent = _count_itemsets(census, spec, before)
    except ItemsetLimitError as error:
        if error.fitting_size >= 2:
            raise
        raise LimitError(error.format_message(_advise_min_count(census, spec, error))) from None
    if checks_rules and spec.rules:
        count_rules(frequent.lattice, spec, spec.case_sensitive)
    if not (spec.by and census.singletons.tags):
        return frequent, None
    return _count_segments_within_limits(census, frequent, spec)


def _count_itemsets(census: Census, spec: Spec, before: Current | None) -> Frequent:
    if spec.min_support != "auto":
        return find_frequent(census.snapshot, census.mined, spec)
    last = None
    if before:
        last = before.record.spec.chosen_support(before.num_projects, before.min_count)
    return find_fitting(census, spec, last)


def _advise_min_count(census: Census, spec: Spec, error: ItemsetLimitError) -> str:
    """Return options with which the pairs fit. This counts the pairs again."""
    logger.info("Too many itemsets. Finding a --min-count that fits")
    min_count = find_min_count_within_limits(census.snapshot, census.mined, spec, error.min_count)
    advice = f"--min-count {min_count} --max-size {min(2, spec.max_size or 2)}"
    if spec.min_support:
        advice += " instead of --min-support"
    return advice


def _count_segments_within_limits(
    census: Census, frequent: Frequent, spec: Spec
) -> tuple[Frequent, SegmentRules]:
    """With --min-support auto, raise the support until the segments fit the limits too."""
    while True:
        try:
            return frequent, generate_segment_rules(count_segments(census, frequent, spec), spec)
        except LimitError:
            min_counts = round_supports(census.mined.num_projects)
            higher_counts = [count for count in min_counts if count > frequent.min_count]
            if spec.min_support != "auto" or not higher_counts:
                raise
        min_count = min(higher_counts)
        logger.info("The segments exceed a limit. Trying a support of %d projects", min_count)
        frequent = find_frequent(census.snapshot, census.mined, spec, min_count)
