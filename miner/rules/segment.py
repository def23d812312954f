"""A segment of the source's rows, and a rule within one."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

from miner.rules.measures import STORED
from miner.rules.rule import Rule
from miner.rules.significance import (
    adjust_for_selection,
    fisher_p,
    get_rule_threshold,
    highest_passing,
)

_MISSING_LABEL = "(no value)"
type Sides = tuple[tuple[str, ...], tuple[str, ...]]


def format_segment_label(name: str | None) -> str:
    """Return a label that is unique to `name`. None is the segment of the missing values."""
    if name is None:
        return _MISSING_LABEL
    return f"'{name}'" if name.strip("'") == _MISSING_LABEL else name


@dataclass(frozen=True)
class Segment:
    segment_id: int
    name: str | None
    num_projects: int
    min_count: int
    num_rules: int

    @property
    def label(self) -> str:
        return format_segment_label(self.name)

    @property
    def is_too_small(self) -> bool:
        return self.num_projects < self.min_count

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class SegmentRule(Rule):
    """The others are the projects with no row in the segment."""

    segment: str | None = None
    other_projs: int = 0  # others that have both sides
    other_antecedent_projs: int = 0

    @property
    def is_rule(self) -> bool:
        """Whether the stored run found it frequent and confident there."""
        return self.improvement is not None

    @property
    def other_confidence(self) -> float | None:
        x = self.other_antecedent_projs
        return self.other_projs / x if x else None

    @property
    def difference(self) -> float | None:
        """Its confidence minus the others'. One division, so that equal fractions tie."""
        xy, x, other_x = self.num_projs, self.antecedent_projs, self.other_antecedent_projs
        return (xy * other_x - self.other_projs * x) / (x * other_x) if x and other_x else None

    def as_dict(self, measures: Iterable[str] = ()) -> dict[str, Any]:
        own = Rule.as_dict(self, measures)
        if not self.antecedent_projs:  # all but the support are shares of nothing
            own |= dict.fromkeys(STORED[1:])
        others = "other_projs", "other_antecedent_projs", "other_confidence", "difference"
        names = "num_projects", *others
        return {"segment": self.segment, **own, **{name: getattr(self, name) for name in names}}


def distinctive(
    rules: Sequence[SegmentRule],
    alpha: float,
    correction: str,
    min_count: int,
    min_confidence: Fraction,
) -> set[Sides]:
    """Of a segment's rules, those whose confidence is not the others', by Fisher's two-sided test.

    A rule that differs passes that on to all that add a tag to its left, some of which then
    differ further by chance. Such a rule stays only if the tag adds something.
    `min_count` and `min_confidence` are the thresholds that selected the segment's rules.
    """

    @cache
    def compute_p_value(xy: int, x: int, other_xy: int, other_x: int) -> float:
        margins = x, xy + other_xy, x + other_x
        threshold = get_rule_threshold(x, min_count, min_confidence)
        return adjust_for_selection(fisher_p(xy, *margins, "two-sided"), threshold, *margins)

    def p(rule: SegmentRule) -> float:
        xy, x, other_x = rule.num_projs, rule.antecedent_projs, rule.other_antecedent_projs
        return compute_p_value(xy, x, rule.other_projs, other_x) if other_x else 1.0

    highest = highest_passing(((p(rule), 1) for rule in rules), alpha, correction)
    differing = {(r.antecedent, r.consequent): r for r in rules if r.difference and p(r) <= highest}
    return {
        (left, right)
        for (left, right), rule in differing.items()
        if rule.is_productive
        or not any((shorter, right) in differing for shorter in combinations(left, len(left) - 1))
    }


def segment_rule_columns(measures: Iterable[str] = ()) -> tuple[str, ...]:
    return tuple(SegmentRule((), (), 1, 1, 1, 1).as_dict(measures))
