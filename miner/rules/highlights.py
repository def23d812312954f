"""The productive rules that each say something new."""

from collections.abc import Iterable, Iterator

from miner.rules.rule import Rule


def highlights(productive: Iterable[Rule], *, skips_none: bool) -> Iterator[Rule]:
    """Walk rules by falling improvement, past any whose consequent has appeared on either side.

    Someone who has chosen the consequent wants every way to it, so then none is skipped.
    """
    seen: set[str] = set()
    for rule in productive:
        if skips_none or seen.isdisjoint(rule.consequent):
            seen.update(rule.antecedent, rule.consequent)
            yield rule
