"""Match the rules of two runs by tag identity, and find those that changed."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import orjson

from miner.model.tags import Vocabulary, identity
from miner.reports.absence import Absence
from miner.reports.change import Change
from miner.reports.options import ChangeFilter
from miner.reports.stored_rules import read_distinct_rules
from miner.rules.chance import Counts, Judge
from miner.rules.measures import MEASURES
from miner.rules.rule import Rule
from miner.rules.significance import get_rule_threshold
from miner.store.history import KeptRun, vanished_rules
from miner.store.job import Store

_added_value = MEASURES["added_value"].ratio
_SIDES = 2**32  # a rule's key is two side numbers in one integer, which keeps a million small


class _Sides(dict[str, tuple[int, tuple[str, ...]]]):
    """From a side's JSON to its number, which all its spellings share, and its tags."""

    def __init__(self, case_sensitive: bool) -> None:
        self._case_sensitive = case_sensitive
        self._numbers: dict[tuple[str, ...], int] = {}
        self._spellings: dict[str, str] = {}
        self.identity = cache(partial(identity, case_sensitive=case_sensitive))

    def __missing__(self, text: str) -> tuple[int, tuple[str, ...]]:
        tags = tuple([self._spellings.setdefault(tag, tag) for tag in orjson.loads(text)])
        same = tuple(sorted(map(self.identity, tags)))
        return self.setdefault(text, (self._numbers.setdefault(same, len(self._numbers)), tags))

    def match_identities(self, word: str) -> set[str]:
        """Return the identities of the tags that `word` matches, once all sides are read."""
        vocabulary = Vocabulary(self._spellings, self._case_sensitive)
        return set(map(self.identity, vocabulary.require_matching(word, "the rules of these runs")))

    def may_match(self, word: str, tag: str) -> bool:
        return bool(Vocabulary([tag], self._case_sensitive).matching(word))


def find_changes(
    store: Store, earlier: KeptRun, later: KeptRun, wanted: ChangeFilter
) -> Iterator[Change]:
    """Every change that has the wanted tags, in no order."""
    # A run that keeps Web and web apart has rules that would otherwise match the same one.
    sides = _Sides(any(run.record.spec.case_sensitive for run in (earlier, later)))
    changes = _changes(store, earlier, later, wanted, sides)
    if not wanted.tags:
        yield from changes
        return
    # Whether a word is a pattern depends on all tags, which are known only after the last rule.
    may_match = cache(sides.may_match)
    candidates = [
        change
        for change in changes
        if all(any(may_match(word, tag) for tag in _list_tags(change)) for word in wanted.tags)
    ]
    tag_groups = [sides.match_identities(word) for word in wanted.tags]
    for change in candidates:
        identities = set(map(sides.identity, _list_tags(change)))
        if all(identities & group for group in tag_groups):
            yield change


def _list_tags(change: Change) -> tuple[str, ...]:
    return change.rule.antecedent + change.rule.consequent


def _changes(
    store: Store, earlier: KeptRun, later: KeptRun, wanted: ChangeFilter, sides: _Sides
) -> Iterator[Change]:
    """Only the earlier run is held, as one count a rule. The later one streams past it."""
    together: dict[int, int] = {}
    old_sides: dict[int, tuple[tuple[str, ...], int]] = {}
    for left_text, right_text, xy, x, y in read_distinct_rules(store, earlier):
        (left, antecedent), (right, consequent) = sides[left_text], sides[right_text]
        together[left * _SIDES + right] = xy
        old_sides[left], old_sides[right] = (antecedent, x), (consequent, y)

    def old_rule(left: int, right: int, xy: int) -> Rule:
        (antecedent, x), (consequent, y) = old_sides[left], old_sides[right]
        return Rule(antecedent, consequent, xy, x, y, earlier.num_projects)

    old_n, n = earlier.num_projects, later.num_projects
    move = partial(kind_of_move, *wanted.min_change.as_integer_ratio())
    judge = Judge(max(earlier.num_rules, later.num_rules), wanted.margin)
    in_earlier = _lacking(store, earlier, later, sides, judge)
    in_later = _lacking(store, later, earlier, sides, judge)
    for left_text, right_text, xy, x, y in read_distinct_rules(store, later):
        (left, antecedent), (right, consequent) = sides[left_text], sides[right_text]
        old_xy = together.pop(key := left * _SIDES + right, None)
        if old_xy is None:
            rule = Rule(antecedent, consequent, xy, x, y, n)
            before, is_real, remark = in_earlier(key, rule)
            yield Change("new", before, rule, not is_real, remark)
            continue
        if kind := move((old_xy, old_sides[left][1], old_sides[right][1], old_n), (xy, x, y, n)):
            before, rule = old_rule(left, right, old_xy), Rule(antecedent, consequent, xy, x, y, n)
            is_real = judge.has_moved(before.counts, rule.counts)
            yield Change(kind, before, rule, not is_real)

    for key, xy in together.items():
        rule = old_rule(*divmod(key, _SIDES), xy)
        after, is_real, remark = in_later(key, rule)
        yield Change("vanished", rule, after, not is_real, remark)


def kind_of_move(least: int, scale: int, before: Counts, after: Counts) -> str | None:
    """If the added value moved by least / scale. In whole numbers, so that just that counts."""
    (old_above, old_below), (above, below) = _added_value(*before), _added_value(*after)
    rise = above * old_below - old_above * below
    if rise and abs(rise) * scale >= least * below * old_below:
        return "stronger" if rise > 0 else "weaker"
    return None


def _lacking(
    store: Store, run: KeptRun, other: KeptRun, sides: _Sides, judge: Judge
) -> Callable[[int, Rule], tuple[Rule | None, bool, str | None]]:
    """For a rule of the other run alone: its counts here, whether it really moved, a remark."""
    absence = Absence(run, other.record.spec.case_sensitive, judge)
    min_confidence = other.record.spec.min_confidence
    counted = {
        sides[left][0] * _SIDES + sides[right][0]: figures
        for left, right, *figures in vanished_rules(store, run.run_id)
    }

    def find(key: int, rule: Rule) -> tuple[Rule | None, bool, str | None]:
        threshold = get_rule_threshold(rule.antecedent_projs, other.min_count, min_confidence)
        if key not in counted:
            remark, is_real = absence.explain(rule, threshold)
            return None, is_real, remark
        xy, x, y, missing_tag = counted[key]
        here = Rule(rule.antecedent, rule.consequent, xy, x, y, run.num_projects)
        if missing_tag:
            return here, True, f"no project with {missing_tag}"
        return here, judge.has_fallen(rule.counts, here.counts, threshold), None

    return find
