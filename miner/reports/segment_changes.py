"""The rules that differ between two segments of one run. Each was counted in both."""

from collections.abc import Iterator

from miner.model.tags import Vocabulary
from miner.reports.change import Change
from miner.reports.matches import kind_of_move
from miner.reports.options import ChangeFilter
from miner.rules.chance import Judge
from miner.rules.segment import Segment, SegmentRule
from miner.rules.significance import get_rule_threshold
from miner.store.current import read_current
from miner.store.job import Store
from miner.store.segments import counted_in


def segment_changes(
    store: Store, earlier: Segment, later: Segment, wanted: ChangeFilter, case_sensitive: bool
) -> Iterator[Change]:
    judge = Judge(max(earlier.num_rules, later.num_rules), wanted.margin)
    current = read_current(store)
    assert current
    min_confidence = current.record.spec.min_confidence

    def is_borderline(segment: Segment, rule: SegmentRule, other: SegmentRule) -> bool:
        """Test a rule of `segment` against its counts in the segment where it is not a rule."""
        threshold = get_rule_threshold(rule.antecedent_projs, segment.min_count, min_confidence)
        return not judge.has_fallen(rule.counts, other.counts, threshold)

    rules, least = counted_in(store, earlier), wanted.min_change.as_integer_ratio()
    known = dict.fromkeys(tag for rule in rules for tag in rule.antecedent + rule.consequent)
    vocabulary = Vocabulary(known, case_sensitive)
    tag_groups = [
        set(vocabulary.require_matching(word, "the segments' rules")) for word in wanted.tags
    ]
    for before, after in zip(rules, counted_in(store, later), strict=True):
        if any(group.isdisjoint(before.antecedent + before.consequent) for group in tag_groups):
            continue
        if before.is_rule and after.is_rule:
            if kind := kind_of_move(*least, before.counts, after.counts):
                yield Change(kind, before, after, not judge.has_moved(before.counts, after.counts))
        elif after.is_rule:
            yield Change("new", before, after, is_borderline(later, after, before))
        elif before.is_rule:
            yield Change("vanished", before, after, is_borderline(earlier, before, after))
