"""Ridge regression of each tag on the antecedents that do not contain it, from their counts.

With single tags alone, this is EASE (Steck, 2019).
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from miner.model.itemsets import Integers

type Matrix = NDArray[Any]

NO_PAIRS = np.empty((0, 2), int)


@dataclass(frozen=True)
class Antecedents:
    """The commonest tags, then pairs of them, then the empty set. Tag 0 is the commonest."""

    num_tags: int
    pairs: Integers

    @property
    def tags(self) -> Integers:
        """Two for each antecedent, with -1 for none."""
        singles = np.column_stack([np.arange(self.num_tags), np.full(self.num_tags, -1)])
        return np.vstack([singles, self.pairs, [-1, -1]])

    def ridges(self, of_tags: float, of_pairs: float = 0) -> Matrix:
        return np.repeat([of_tags, of_pairs, 0], [self.num_tags, len(self.pairs), 1])

    def first(self, num_tags: int, num_pairs: int) -> tuple[Self, Integers]:
        """A smaller model, and where its antecedents are in this one."""
        num_tags = min(num_tags, self.num_tags)
        some = np.flatnonzero(self.pairs.max(axis=1) < num_tags)[:num_pairs]
        places = np.r_[:num_tags, self.num_tags + some, -1]
        return type(self)(num_tags, self.pairs[some]), places


def regress(
    antecedents: Antecedents, gram: Matrix, ridges: Matrix, rarer: Matrix | None = None
) -> Matrix:
    """A weight for each antecedent and tag. `gram` counts the projects of each two antecedents,
    and `rarer` those of each antecedent with each tag that is not one.
    """
    inverse, num_tags = _inverse(gram, ridges), antecedents.num_tags
    weights = np.empty((num_tags + (0 if rarer is None else rarer.shape[1]), len(gram)), np.float32)
    containing = [[tag] for tag in range(num_tags)]
    for place, tag in enumerate(antecedents.pairs.ravel().tolist()):
        containing[tag].append(num_tags + place // 2)
    # One inverse serves every tag: Lagrange multipliers hold its own antecedents at zero.
    for tag, own in enumerate(containing):
        rows = inverse[own]
        weights[tag] = -np.linalg.solve(rows[:, own], np.eye(1, len(own))[0]) @ rows
        weights[tag, own] = 0
    if rarer is not None:
        np.matmul(rarer.T, inverse, out=weights[num_tags:])
    return weights.T


def _inverse(gram: Matrix, ridges: Matrix) -> Matrix:
    """In less memory than `np.linalg.inv`. Guessed counts need not be positive definite, and
    SciPy 1.17's own `inv` crashes when it overwrites such a matrix.
    """
    matrix = gram.copy()
    matrix[np.diag_indices_from(matrix)] += ridges
    factors = linalg.lu_factor(matrix.T, overwrite_a=True)  # LAPACK works in place on columns
    inverse: Matrix = linalg.lu_solve(factors, np.eye(len(gram)).T, overwrite_b=True).T
    return inverse
