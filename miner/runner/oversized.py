"""Keep oversized projects from making rules productive on their own."""

from dataclasses import dataclass, replace
from itertools import islice

from miner.log import logger
from miner.model.itemsets import Flags, Lattice
from miner.model.spec import Spec
from miner.repositories.census import Census
from miner.repositories.oversized import OversizedSegmentProjects, find_dominant_projects
from miner.rules.generator import generate_rules
from miner.rules.robustness import RobustnessTest
from miner.rules.segment_rules import SegmentRules
from miner.sources.dictionary import Tag

_MAX_NAMED_SEGMENTS = 3


@dataclass(frozen=True)
class RetestedRules:
    """What the retest without oversized projects changes in a run.

    Attributes:
        is_productive: For each rule of the whole source, in the generator's order, or None if
            the generator's flags stand.
        segments: The segments' rules, with their final flags.
    """

    is_productive: Flags | None
    segments: SegmentRules | None
    notes: tuple[str, ...]


def retest_rules(
    census: Census, lattice: Lattice, segments: SegmentRules | None, spec: Spec
) -> RetestedRules:
    """Retest the whole source, and each segment, if oversized projects supply most of its pairs."""
    is_productive = None
    notes: tuple[str, ...] = ()
    if spec.rules and len(lattice.layers) > 1:
        is_productive, notes = _retest_whole_source(census, lattice, spec)
    if segments and any(rules.is_productive.any() for _, rules in segments.own):
        segments, segment_notes = _retest_segments(census, segments, spec)
        notes += segment_notes
    return RetestedRules(is_productive, segments, notes)


def _retest_whole_source(
    census: Census, lattice: Lattice, spec: Spec
) -> tuple[Flags | None, tuple[str, ...]]:
    oversized = find_dominant_projects(census.snapshot, census.singletons.tags)
    if oversized is None:
        return None, ()
    outliers = oversized.outliers
    subject = "project" if outliers.project_count == 1 else "projects"
    note = (
        f"{outliers.pair_share:.0%} of all pairs come from {outliers.project_count:,} oversized "
        f"{subject}, with over {outliers.max_size:,} tags. "
    )
    rules = generate_rules(lattice, spec, spec.case_sensitive)
    is_productive = rules.is_productive
    if is_productive.any():
        logger.info("Retesting the productive rules without oversized projects")
        test = RobustnessTest(rules, spec)
        counts = oversized.count_itemsets(_get_tags(census, lattice), test.itemsets)
        is_productive = test.find_robust_rules(counts, outliers.project_count)
        note += (
            "A rule is productive only if it also holds without those: "
            f"{is_productive.sum():,} of {rules.is_productive.sum():,} do. "
        )
    note += f"--max-project-size {outliers.max_size} leaves them out of the counts."
    return is_productive, (note,)


def _retest_segments(
    census: Census, segments: SegmentRules, spec: Spec
) -> tuple[SegmentRules, tuple[str, ...]]:
    """Judge each segment by its own project sizes, as a run on its rows alone would."""
    assert census.segmented
    oversized = OversizedSegmentProjects(census.snapshot, census.segmented, census.singletons.tags)
    names = census.segmented.names
    # `segments` omits those with no project, so its indexes differ from those of `names`.
    result_indexes = {name: index for index, name in enumerate(segments.counts.names)}
    tests = {}
    for segment in oversized.outliers:
        _, rules = segments.own[result_indexes[names[segment]]]
        if rules.is_productive.any():
            tests[segment] = RobustnessTest(rules, spec)
    if not tests:
        return segments, ()

    logger.info("Retesting the segments' productive rules without oversized projects")
    itemsets = [(segment, itemset) for segment, test in tests.items() for itemset in test.itemsets]
    counts = iter(oversized.count_itemsets(_get_tags(census, segments.counts.lattice), itemsets))
    segment_rules = list(segments.own)
    for segment, test in tests.items():
        segment_counts = list(islice(counts, len(test.itemsets)))
        project_count = oversized.outliers[segment].project_count
        is_productive = test.find_robust_rules(segment_counts, project_count)
        index = result_indexes[names[segment]]
        positions, rules = segment_rules[index]
        segment_rules[index] = (positions, replace(rules, is_productive=is_productive))
    note = _describe_segments([names[segment] for segment in tests])
    return replace(segments, own=segment_rules), (note,)


def _describe_segments(names: list[str | None]) -> str:
    listed = ", ".join(
        "no value" if name is None else repr(name) for name in names[:_MAX_NAMED_SEGMENTS]
    )
    if len(names) > _MAX_NAMED_SEGMENTS:
        listed += f" and {len(names) - _MAX_NAMED_SEGMENTS:,} more"
    subject = "segment" if len(names) == 1 else "segments"
    return (
        f"Oversized projects supply over half of all pairs in the {subject} {listed}. "
        "A rule is productive there only if it also holds without them."
    )


def _get_tags(census: Census, lattice: Lattice) -> list[Tag]:
    tags_by_name = {tag.name: tag for tag in census.mined.tags}
    return [tags_by_name[name] for name in lattice.tags]
