"""How one rule differs between two runs."""

from dataclasses import dataclass
from typing import Any

from miner.rules.rule import Rule

_COMPARED = ("num_projs", "support", "confidence", "added_value")


@dataclass(frozen=True, slots=True)
class Change:
    kind: str  # new, vanished, stronger or weaker
    before: Rule | None  # None: new, and not counted in that run
    after: Rule | None  # None: vanished, and not counted in that run
    is_borderline: bool = False  # for all that is known, chance explains it
    remark: str | None = None  # what else is known of the run that lacks the rule

    @property
    def rule(self) -> Rule:
        """As it was last stored, and so in its latest spelling."""
        rule = self.before if self.kind == "vanished" else self.after
        assert rule is not None
        return rule

    def figure(self, name: str, when: str) -> float | None:
        """A count or a measure, "before" or "after", if it is known and has a value."""
        rule: Rule | None = getattr(self, when)
        if rule is None or not (rule.antecedent_projs or name in _COMPARED[:2]):
            return None
        value: float = getattr(rule, name)
        return value

    @property
    def added_value_change(self) -> float | None:
        before, after = self.figure("added_value", "before"), self.figure("added_value", "after")
        return None if before is None or after is None else after - before

    @property
    def weight(self) -> float:
        """The added value gained or lost, in projects: a large rule outweighs a small one."""
        rule, is_in_both = self.rule, self.kind in ("stronger", "weaker")
        moved = self.added_value_change if is_in_both else rule.added_value
        return abs(moved or 0.0) * rule.antecedent_projs

    def as_dict(self) -> dict[str, Any]:
        rule = self.rule
        return {
            "change": self.kind,
            "antecedent": ", ".join(rule.antecedent),
            "consequent": ", ".join(rule.consequent),
            "antecedent_tags": rule.antecedent,
            "consequent_tags": rule.consequent,
            **{
                f"{name}_{when}": self.figure(name, when)
                for name in _COMPARED
                for when in ("before", "after")
            },
            "added_value_change": self.added_value_change,
            "weight": self.weight,
            "is_borderline": self.is_borderline,
            "remark": self.remark,
        }


CHANGE_COLUMNS = tuple(Change("new", None, Rule((), (), 1, 1, 1, 1)).as_dict())
