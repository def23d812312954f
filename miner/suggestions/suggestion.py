"""A suggestion, and the weights that it comes from."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from miner.model.tags import alphabetical
from miner.rules.rule import Rule

SUGGESTION_COLUMNS = (
    "project_id",
    "tag",
    "position",
    "score",
    "because",
    "num_projs",
    "confidence",
    "added_value",
)


@dataclass(frozen=True, slots=True)
class Suggestion:
    project_id: str | None  # None: for a set of tags
    position: int  # from 1
    score: float
    rule: Rule  # of those that may be a reason, the one that added most to the score

    @property
    def tag(self) -> str:
        return self.rule.consequent[0]

    @property
    def because(self) -> str:
        return ", ".join(self.rule.antecedent)

    def as_dict(self) -> dict[str, Any]:
        """The columns of `tag_suggestions`, then the rule's."""
        own, of_rule = SUGGESTION_COLUMNS[:5], SUGGESTION_COLUMNS[5:]
        return {name: getattr(self, name) for name in own} | {
            name: getattr(self.rule, name) for name in of_rule
        }


@dataclass(frozen=True, slots=True)
class StoredSuggestion:
    """A row of `tag_suggestions`."""

    project_id: str
    tag: str
    position: int
    score: float
    because: str

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


class Weight(NamedTuple):
    """A row of `tag_weights`. An antecedent of one tag has no `tag2`, and the constant neither."""

    tag1: str
    tag2: str
    tag: str
    weight: float
    is_reason: bool
    num_projs: int
    antecedent_projs: int
    consequent_projs: int

    @property
    def antecedent(self) -> tuple[str, ...]:
        return tuple(filter(None, self[:2]))

    def rule(self, num_projects: int) -> Rule:
        return Rule(self.antecedent, (self.tag,), *self[5:], num_projects)


def for_draft(weights: Iterable[Weight], own: Collection[str]) -> list[tuple[float, Weight]]:
    """(score, reason), best first. One set of tags takes no matrix, and so no time to load one."""
    scores, reasons, has = defaultdict[str, float](float), dict[str, Weight](), {"", *own}
    matching = (each for each in weights if each.tag1 in has and each.tag2 in has)
    for each in sorted(matching, key=lambda each: (-each.weight, each.tag1, each.tag2)):
        scores[each.tag] += each.weight
        if each.is_reason:
            reasons.setdefault(each.tag, each)
    tags = sorted(reasons.keys() - has, key=lambda tag: (-scores[tag], alphabetical(tag)))
    return [(scores[tag], reasons[tag]) for tag in tags]
