"""Fisher's exact test of a rule, and corrections for testing many."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

LEVEL = 0.05  # for highlights and for changes, before it is divided among the rules
CORRECTIONS = ("holm", "bonferroni", "bh", "none")
ALTERNATIVES = ("greater", "less", "two-sided")
# Caps the selection adjustment, so that a rule that only just reaches a threshold can still be
# significant. The error rate holds for up to a million candidates for each stored rule.
_MIN_SELECTION_PROBABILITY = 1e-6


def fisher_p(xy: int, x: int, y: int, n: int, alternative: str = "greater") -> float:
    """The chance that independent sides meet at least as often (or as seldom, or as oddly)."""
    if alternative == "less":
        return _at_least(x - xy, x, n - y, n)
    if alternative == "greater":
        return _at_least(xy, x, y, n)
    if xy * n < x * y:  # mirror the table, so that what was seen is in the upper tail
        xy, y = x - xy, n - y
    # Find where the lower tail becomes more likely than what was seen, rounding errors aside.
    seen = _log_chance(xy, x, y, n) + 1e-7
    low, high = max(0, x + y - n), (x + 1) * (y + 1) // (n + 2)
    if _log_chance(high, x, y, n) <= seen:
        return 1.0
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _log_chance(middle, x, y, n) <= seen else (low, middle)
    return min(1.0, _at_least(xy, x, y, n) + _at_least(x - low + 1, x, n - y, n))


def _at_least(xy: int, x: int, y: int, n: int) -> float:
    if xy > min(x, y):
        return 0.0
    if xy * n < x * y:  # the other tail is the short one
        return 1.0 - _at_least(x - xy + 1, x, n - y, n)
    term = total = math.exp(_log_chance(xy, x, y, n))
    while term > total * 1e-17:
        term *= (x - xy) * (y - xy) / ((xy + 1) * (n - x - y + xy + 1))
        total += term
        xy += 1
    return min(1.0, total)


def _log_chance(xy: int, x: int, y: int, n: int) -> float:
    return _log_choose(x, xy) + _log_choose(n - x, y - xy) - _log_choose(n, y)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def count_hypotheses(itemset_counts: Sequence[int], max_consequent: int | None) -> int:
    """Return the size of the search space: pairs of a frequent antecedent and consequent.

    A pair that co-occurs often by chance is the most likely to reach the minimum support, so a
    correction for the stored rules alone is too weak (Webb, "Discovering significant patterns").

    Args:
        itemset_counts: The number of frequent itemsets of each size, starting with size 1.
        max_consequent: The largest consequent size, or None for no limit.
    """
    max_size = sum(count > 0 for count in itemset_counts)
    hypothesis_count = 0
    for antecedent_size in range(1, max_size):
        remaining_tag_count = itemset_counts[0] - antecedent_size
        max_consequent_size = min(max_consequent or max_size, max_size - antecedent_size)
        for consequent_size in range(1, max_consequent_size + 1):
            disjoint_count = math.comb(remaining_tag_count, consequent_size)
            consequent_count = min(itemset_counts[consequent_size - 1], disjoint_count)
            hypothesis_count += itemset_counts[antecedent_size - 1] * consequent_count
    return max(1, hypothesis_count)


def get_rule_threshold(antecedent_count: int, min_count: int, min_confidence: Fraction) -> int:
    """Return the smallest n(X∪Y) at which a rule is both frequent and confident."""
    return max(min_count, math.ceil(min_confidence * antecedent_count))


def adjust_for_selection(p_value: float, threshold: int, x: int, y: int, n: int) -> float:
    """Condition Fisher's `p_value` on the tested cell having reached `threshold`.

    A rule is tested only in a sample where it passed the thresholds, which favours counts that
    are high by chance. `x`, `y` and `n` are the margins of the table, as in `fisher_p`.
    """
    selection_probability = _compute_selection_probability(threshold, x, y, n)
    return min(1.0, p_value / max(selection_probability, _MIN_SELECTION_PROBABILITY))


@dataclass(frozen=True)
class SearchSpace:
    """The weights of a multiple-testing correction for rules that thresholds have selected.

    Under Bonferroni's correction, a weighted p-value passes if the p-value is at most
    max(alpha / hypothesis_count, alpha * P(selection) / rule_count). Summed over all candidates,
    each term is about alpha, because `rule_count` estimates the sum of their P(selection). The
    union bound is thus 2 * alpha, but the tests are discrete and both directions of a pair share
    one, so the simulated family-wise error rate is below alpha.

    Attributes:
        hypothesis_count: The number of candidate rules, from `count_hypotheses`.
        rule_count: The number of candidates that reached `min_count` and `min_confidence`.
    """

    hypothesis_count: int
    rule_count: int
    min_count: int
    min_confidence: Fraction = Fraction(0)

    def weight_p_value(self, p_value: float, x: int, y: int, n: int) -> float:
        """Return the p-value to correct for `hypothesis_count` tests. It is at most `p_value`.

        `x`, `y` and `n` are the margins of the table, as in `fisher_p`.
        """
        threshold = get_rule_threshold(x, self.min_count, self.min_confidence)
        selection_probability = _compute_selection_probability(threshold, x, y, n)
        weight = selection_probability * self.hypothesis_count / self.rule_count
        return p_value / max(1.0, weight)


def _compute_selection_probability(threshold: int, x: int, y: int, n: int) -> float:
    """Return P(n(X∪Y) >= `threshold`) for independent sides with the margins `x`, `y` and `n`."""
    if threshold <= max(0, x + y - n):
        return 1.0
    return _at_least(threshold, x, y, n)


def highest_passing(
    tests: Iterable[tuple[float, int]], alpha: float, correction: str, hypothesis_count: int = 0
) -> float:
    """Return the highest p-value that passes, or -1.

    `tests` are (p-value, number of rules with it). If `hypothesis_count` exceeds their number,
    the remaining hypotheses count as tests that failed.
    """
    rising = sorted(tests)
    total = max(hypothesis_count, sum(times for _, times in rising))
    before = 0
    passing = -1.0
    for p, times in rising:
        bound = {
            "none": alpha,
            "bonferroni": alpha / total,
            "holm": alpha / (total - before),
            "bh": alpha * (before + times) / total,
        }[correction]
        if p <= bound:
            passing = p
        elif correction != "bh":  # only Benjamini-Hochberg lets a later p carry earlier ones
            break
        before += times
    return passing
