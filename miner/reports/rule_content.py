"""Which rules the page holds, and in what form."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

from miner.model.tags import alphabetical
from miner.rules.filters import RuleFilter
from miner.rules.rule import Rule
from miner.store.current import Current
from miner.store.job import Store
from miner.store.rules import select_rules


class Places(dict[str, int]):
    """Numbers the tags as they come, so that the page holds each name once."""

    def __missing__(self, tag: str) -> int:
        return self.setdefault(tag, len(self))

    def of(self, tags: Iterable[str]) -> list[int]:
        return [self[tag] for tag in tags]


def has_highlights(rules: Sequence[Rule]) -> bool:
    return bool(rules) and rules[0].improvement is not None


def chosen_rules(store: Store, current: Current, among: RuleFilter, top: int) -> list[Rule]:
    """The best by added value can be all long variations, so those that readers seek go first."""
    best = list(select_rules(store, current, replace(among, top=top + 1)))
    if len(best) <= top:
        return best
    sought = [replace(among, highlights=True, top=top)] if has_highlights(best) else []
    sought.append(replace(among, size=2, top=(top + 1) // 2))
    found = chain(*(list(select_rules(store, current, each)) for each in sought), best)
    return list({sides_of(rule): rule for rule in found}.values())[:top]


def sides_of(rule: Rule) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return rule.antecedent, rule.consequent


def rule_columns(rules: Sequence[Rule], places: Places) -> dict[str, Any]:
    """In columns, with each side written once: 50,000 rules take two megabytes."""
    counts = {rule.antecedent: rule.antecedent_projs for rule in rules}
    counts |= {rule.consequent: rule.consequent_projs for rule in rules}
    of_tag = cache(alphabetical)
    sides = sorted(counts, key=lambda side: tuple(map(of_tag, side)))
    number = {side: n for n, side in enumerate(sides)}
    return {
        "sides": [(places.of(side), counts[side]) for side in sides],
        "left": [number[rule.antecedent] for rule in rules],
        "right": [number[rule.consequent] for rule in rules],
        "both": [rule.num_projs for rule in rules],
        "redundant": [int(bool(rule.is_redundant)) for rule in rules],
        "productive": [int(bool(rule.is_productive)) for rule in rules],
        "improvement": [rule.improvement for rule in rules],
    }
