"""Retest productive rules without some of their projects."""

import sys

import numpy as np

from miner.model.itemsets import Flags
from miner.model.segment_counts import find_unions, part_of, tag_rows
from miner.model.spec import RuleSpec
from miner.rules.generator import Rules, generate_rules, measure_search_space

_MIN_RETAINED_IMPROVEMENT = 1 / 2


class RobustnessTest:
    """Tests whether the productive `rules` stay productive, with half of their improvement.

    Attributes:
        itemsets: The itemsets whose counts that takes, as indexes of the lattice's tags.
    """

    def __init__(self, rules: Rules, spec: RuleSpec) -> None:
        self._rules = rules
        self._spec = spec
        self._is_needed = _mark_productive_itemsets(rules)
        rows = tag_rows(rules.lattice)[self._is_needed].tolist()
        sizes = rules.lattice.sizes[self._is_needed].tolist()
        self.itemsets: list[list[int]] = [row[:size] for row, size in zip(rows, sizes, strict=True)]

    def find_robust_rules(self, removed_counts: list[int], removed_project_count: int) -> Flags:
        """Return whether each rule passes, given how many removed projects have each itemset."""
        rules = self._rules
        lattice = rules.lattice
        counts = np.zeros(lattice.size, int)
        counts[self._is_needed] = lattice.num_projs[self._is_needed] - np.array(removed_counts, int)
        project_count = lattice.num_projects - removed_project_count
        remaining = part_of(lattice, counts > 0, counts, project_count)

        # The thresholds and filters have chosen the rules already, and apply no second time.
        unfiltered = RuleSpec(max_consequent=self._spec.max_consequent, max_rules=sys.maxsize)
        search_space = measure_search_space(lattice, self._spec)
        retested = generate_rules(remaining, unfiltered, search_space=search_space)

        indexes = np.flatnonzero(counts > 0)
        antecedents = indexes[retested.antecedents[retested.is_productive]]
        consequents = indexes[retested.consequents[retested.is_productive]]
        _, rule_indexes, retested_indexes = np.intersect1d(
            rules.consequents * lattice.size + rules.antecedents,
            consequents * lattice.size + antecedents,
            assume_unique=True,
            return_indices=True,
        )
        improvement = retested.improvement[retested.is_productive][retested_indexes]
        original = rules.improvement[rule_indexes]
        # A long rule's improvement can be negative, and then need only not fall.
        min_improvement = np.minimum(_MIN_RETAINED_IMPROVEMENT * original, original)
        is_robust = np.zeros(len(rules), bool)
        is_robust[rule_indexes] = improvement >= min_improvement
        return is_robust & rules.is_productive


def _mark_productive_itemsets(rules: Rules) -> Flags:
    """Return whether each itemset is a subset of the tags of a productive rule."""
    lattice = rules.lattice
    is_marked = np.zeros(lattice.size, bool)
    antecedents = rules.antecedents[rules.is_productive]
    consequents = rules.consequents[rules.is_productive]
    is_marked[find_unions(lattice, antecedents, consequents)] = True
    for index in range(len(lattice.layers) - 1, 0, -1):
        subsets = lattice.subsets[index][:, is_marked[lattice.layers[index].places]]
        is_marked[lattice.layers[index - 1].places[subsets]] = True
    return is_marked
