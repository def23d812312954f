"""Significance tests for the change in a rule between two sets of projects."""

import math
from fractions import Fraction
from functools import cache

from miner.rules.measures import MEASURES
from miner.rules.significance import LEVEL, adjust_for_selection, fisher_p

type Counts = tuple[int, int, int, int]  # n(X∪Y), n(X), n(Y) and N


class Judge:
    """Two-sided tests, with a Bonferroni correction for `num_rules`."""

    def __init__(self, num_rules: int, margin: Fraction) -> None:
        self._level = LEVEL / max(1, num_rules) / 2  # for each direction
        self._above, self._below = (1 + margin).as_integer_ratio()
        self.is_higher = cache(self._is_higher)

    def _is_higher(
        self, part: int, whole: int, other_part: int, other_whole: int, threshold: int
    ) -> bool:
        """Return whether part / whole exceeds the other share, by the margin and Fisher's test.

        `threshold` is the smallest `part` at which the rule would have been stored.
        """
        odds = part * (other_whole - other_part)
        other_odds = other_part * (whole - part)
        if odds <= other_odds or odds * self._below < other_odds * self._above:
            return False
        level = self._level / 2  # support and confidence are two tests of one rule
        margins = whole, part + other_part, whole + other_whole
        p_value = fisher_p(part, *margins)
        return p_value <= level and adjust_for_selection(p_value, threshold, *margins) <= level

    def has_fallen(self, counts: Counts, to: Counts, threshold: int) -> bool:
        """Return whether support or confidence is lower in `to`.

        `threshold` is the smallest n(X∪Y) in `counts` at which the rule would have been stored.
        """
        xy, x, _, n = counts
        other_xy, other_x, _, other_n = to
        if self.is_higher(xy, n, other_xy, other_n, threshold):
            return True
        return self.is_higher(xy, x, other_xy, other_x, threshold)

    def has_moved(self, one: Counts, other: Counts) -> bool:
        """Return whether the added value differs, by a z-test."""
        move = MEASURES["added_value"].value(*one) - MEASURES["added_value"].value(*other)
        variance = _estimate_variance(one, other) + _estimate_variance(other, one)
        return not variance or math.erfc(abs(move) / math.sqrt(2 * variance)) / 2 <= self._level


def _estimate_variance(counts: Counts, other_counts: Counts) -> float:
    """Return the delta-method variance of AV = (1 - P(X)) * (P(Y | X) - P(Y | not X))."""
    xy, x, y, n = counts
    other_xy, other_x, other_y, other_n = other_counts
    p_x = x / n
    gap_variance = _estimate_proportion_variance(xy, x, other_xy, other_x)
    gap_variance += _estimate_proportion_variance(
        y - xy, n - x, other_y - other_xy, other_n - other_x
    )
    gap = xy / x - (y - xy) / (n - x) if 0 < x < n else 0.0
    return (1 - p_x) ** 2 * gap_variance + gap**2 * p_x * (1 - p_x) / n


def _estimate_proportion_variance(
    successes: int, trials: int, other_successes: int, other_trials: int
) -> float:
    """Use the larger of two estimates, since a few unanimous trials have no sample variance."""
    if not trials:
        return 0.0
    smoothed = (successes + 1) / (trials + 2)
    pooled = (successes + other_successes) / (trials + other_trials)
    return max(smoothed * (1 - smoothed), pooled * (1 - pooled)) / trials
