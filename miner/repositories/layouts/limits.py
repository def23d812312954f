"""Bounds on a level's work, from the counts already known, and the refusals that follow."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

import numpy as np

from miner.errors import LimitError
from miner.model.spec import CountSpec
from miner.repositories.layouts.level import Level
from miner.sources.dictionary import Tag

# For each itemset that may be stored: candidates in one level, and pairs grouped in one statement.
_CANDIDATES_EACH = 5
_GROUPS_EACH = 25


class ItemsetLimitError(LimitError):
    """The itemsets at `min_count` exceed `max_itemsets`.

    Attributes:
        fitting_size: The largest --max-size that is known to fit at `min_count`, or 0.
    """

    def __init__(self, cause: str, max_itemsets: int, min_count: int, fitting_size: int) -> None:
        super().__init__(cause, max_itemsets, min_count, fitting_size)
        self._problem = f"{cause}, which is more than --max-itemsets {max_itemsets:,} allows."
        self.min_count = min_count
        self.fitting_size = fitting_size

    def __str__(self) -> str:
        fix = f"--max-size {self.fitting_size}" if self.fitting_size else "a higher limit"
        return self.format_message(f"{fix}, or raise --min-support")

    def format_message(self, advice: str) -> str:
        return f"{self._problem} Use {advice}."


class Limits:
    """Follows a run level by level. `tags` are the frequent ones, rarest first."""

    def __init__(self, spec: CountSpec, tags: Sequence[Tag], min_count: int) -> None:
        self._limit = spec.max_itemsets
        self._max_size = spec.max_size
        self._tags = tags
        self._min_count = min_count
        self.most_rows = self._limit  # that a level's statement need find
        self._room = self._limit  # for itemsets that are not yet known
        self.admit(1, len(tags), {})

    def admit(self, size: int, counted: int, implied: Mapping[int, int]) -> None:
        """`implied` is how many itemsets of each size are known without being counted."""
        self.most_rows -= counted
        self._room = self.most_rows - sum(implied.values())
        if self.most_rows < sum(n for each, n in implied.items() if each <= size):
            self._refuse(f"Itemsets of up to {size} tags number over {self._limit:,}", size - 1)
        if self._room < 0:
            self._refuse_total(size)

    def check_pairs(self, count_occurrences: Callable[[], int]) -> None:
        """How many pairs the projects hold is asked only where the tags alone allow too many."""
        # Occurrences say little about how many pairs are frequent, so `admit` checks that.
        max_groups = self._limit * _GROUPS_EACH
        candidates = math.comb(len(self._tags), 2)
        if candidates <= max_groups:
            return
        groups = min(candidates, count_occurrences())
        if groups > max_groups:
            self._refuse(f"{len(self._tags):,} frequent tags make up to {groups:,} pairs", 1)

    def check_next(self, level: Level) -> None:
        """Refuse a next level with too many candidates, or a run that is sure to overflow."""
        candidates = level.extensions(2)
        if candidates > self._limit * _CANDIDATES_EACH:
            self._refuse(f"Size {level.size + 1} has up to {candidates:,} candidates", level.size)
        # A family of 64 overflows any limit, so there is no need to look further.
        most_added = min(64, self._max_size - level.size + 1) if self._max_size else 64
        bound = 0
        for added in range(2, most_added + 1):
            bound += level.extensions(added)
            if bound > self._room:
                if self._surely_frequent(level, most_added) > self._room:
                    # The bound leaves out what implied tags would add to the larger itemsets.
                    fitting = added - 2 if self._room == self.most_rows else 0
                    self._refuse_total(level.size + fitting)
                return

    def _surely_frequent(self, level: Level, most_added: int) -> int:
        """A floor on the itemsets still to come.

        Adding a tag to a prefix loses some of its projects. While the losses of several tags
        together leave `min_count`, the prefix is frequent with any choice of those tags.
        """
        prefixes, whole = level.rows[:, :-2], level.prefix_projs
        if level.size == 2:
            whole = np.array([tag.num_projs for tag in self._tags])[prefixes[:, 0]]
        losses = whole - level.rows[:, -1]
        order = np.lexsort((losses, *prefixes.T))
        prefixes, whole, losses = prefixes[order], whole[order], losses[order]
        is_first = np.r_[True, (prefixes[1:] != prefixes[:-1]).any(axis=1)]
        family, lost = np.cumsum(is_first) - 1, np.cumsum(losses)
        lost -= (lost - losses)[is_first][family]  # now within each family
        safe = np.bincount(family[lost <= whole - self._min_count])
        return sum(
            times * math.comb(members, added)
            for members, times in enumerate(np.bincount(safe).tolist())
            for added in range(2, min(members, most_added) + 1)
            if times
        )

    def _refuse_total(self, size_that_fits: int) -> NoReturn:
        self._refuse(f"Over {self._limit:,} itemsets are frequent", size_that_fits)

    def _refuse(self, cause: str, size_that_fits: int) -> NoReturn:
        raise ItemsetLimitError(cause, self._limit, self._min_count, size_that_fits)
