"""What a run's settings say of a rule that it neither stored nor counted."""

import math
from functools import cache

from miner.model.record import percent_text
from miner.model.tags import Vocabulary
from miner.rules.chance import Judge
from miner.rules.rule import Rule
from miner.store.history import KeptRun


class Absence:
    def __init__(self, run: KeptRun, case_sensitive: bool, judge: Judge) -> None:
        """`case_sensitive` is how the run that has the rules told its tags apart."""
        self._run, self._spec, self._judge = run, run.record.spec, judge
        self._is_comparable = self._spec.case_sensitive == case_sensitive
        excluded = self._spec.exclude

        @cache
        def fits(side: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
            if excluded and Vocabulary(side, case_sensitive).match_any(excluded):
                return False
            return not wanted or all(map(Vocabulary(side, case_sensitive).matching, wanted))

        self._fits = fits
        self._bound = f"under {run.min_count:,} projects" if run.min_count > 1 else "no project"
        if self._spec.min_confidence:
            self._bound += f", or C under {percent_text(self._spec.min_confidence)}"

    def explain(self, rule: Rule, threshold: int) -> tuple[str, bool]:
        """Return what is known of `rule` in this run, and whether the difference is significant.

        `threshold` is the smallest count at which the other run would have stored the rule.
        """
        if not self._looked_for(rule):
            return "ruled out by the settings", False
        run, is_higher, least = self._run, self._judge.is_higher, self._spec.min_confidence
        (xy, x, _, n), most = rule.counts, min(run.min_count - 1, run.num_projects)
        is_real = is_higher(xy, n, most, run.num_projects, threshold)
        if is_real and least:  # it may have been frequent there, and just short of confident
            other_x = max(run.min_count, x * run.num_projects // n)
            is_real = is_higher(xy, x, math.ceil(least * other_x) - 1, other_x, threshold)
        return self._bound, is_real

    def _looked_for(self, rule: Rule) -> bool:
        spec, left, right = self._spec, rule.antecedent, rule.consequent
        return (
            self._is_comparable
            and len(left) + len(right) <= (spec.max_size or math.inf)
            and len(right) <= (spec.max_consequent or math.inf)
            and self._fits(left, spec.if_tags)
            and self._fits(right, spec.then_tags)
        )
