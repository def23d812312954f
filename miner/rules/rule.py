"""A rule and an itemset, as the API returns them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from miner.rules.measures import MEASURES, STORED, measure_name, measure_names
from miner.rules.significance import fisher_p


class _Measured:
    """A stored measure as an attribute."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._measure = MEASURES[name]

    def __get__(self, rule: Rule, owner: type) -> float:
        return self if rule is None else self._measure.value(*rule.counts)


@dataclass(frozen=True, slots=True)
class Rule:
    """Projects with every tag of the antecedent tend to have the consequent."""

    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    num_projs: int
    antecedent_projs: int
    consequent_projs: int
    num_projects: int
    is_redundant: bool | None = None  # None: not a stored rule
    # Its confidence minus the highest of any more general rule's. None: not stored.
    improvement: float | None = field(default=None, compare=False)
    # Each tag of the antecedent adds more than chance does. None: not stored.
    is_productive: bool | None = field(default=None, compare=False)

    support = _Measured()
    confidence = _Measured()
    added_value = _Measured()
    lift = _Measured()
    leverage = _Measured()
    conviction = _Measured()

    @property
    def counts(self) -> tuple[int, int, int, int]:
        return self.num_projs, self.antecedent_projs, self.consequent_projs, self.num_projects

    def measure(self, name: str) -> float:
        """An improvement that is not known is NaN."""
        name = measure_name(name)
        if name == "improvement":
            return math.nan if self.improvement is None else self.improvement
        return self.p_value() if name == "p_value" else MEASURES[name].value(*self.counts)

    def p_value(self, alternative: str = "greater") -> float:
        """Fisher's exact test, uncorrected."""
        return fisher_p(*self.counts, alternative)

    def as_dict(self, measures: Iterable[str] = ()) -> dict[str, Any]:
        """The columns of `tag_rules`, and any further measures: their names, or "all"."""
        counts = self.counts
        return {
            "antecedent": ", ".join(self.antecedent),
            "consequent": ", ".join(self.consequent),
            "antecedent_tags": self.antecedent,
            "consequent_tags": self.consequent,
            "size": len(self.antecedent) + len(self.consequent),
            "num_projs": self.num_projs,
            "antecedent_projs": self.antecedent_projs,
            "consequent_projs": self.consequent_projs,
            **{name: MEASURES[name].value(*counts) for name in STORED},
            "is_redundant": self.is_redundant,
            **{name: self.measure(name) for name in measure_names(measures)},
            "improvement": self.improvement,
            "is_productive": self.is_productive,
        }

    def __str__(self) -> str:
        return f"{', '.join(self.antecedent)} -> {', '.join(self.consequent)}"


@dataclass(frozen=True, slots=True)
class FrequentItemset:
    tags: tuple[str, ...]
    num_projs: int
    support: float
    is_closed: bool | None  # None: at the size limit, where supersets were not counted
    is_maximal: bool | None

    def as_dict(self) -> dict[str, Any]:
        return {
            "size": len(self.tags),
            "tags": self.tags,
            "num_projs": self.num_projs,
            "support": self.support,
            "is_closed": self.is_closed,
            "is_maximal": self.is_maximal,
        }


def rule_columns(measures: Iterable[str] = ()) -> tuple[str, ...]:
    return tuple(Rule((), (), 1, 1, 1, 1).as_dict(measures))


RULE_COLUMNS = rule_columns()
ITEMSET_COLUMNS = tuple(FrequentItemset((), 1, 1.0, None, None).as_dict())
