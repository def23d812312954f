"""Score many projects by matrix products, a block at a time."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from miner.model.itemsets import Integers
from miner.model.tags import alphabetical
from miner.suggestions.projects import Projects, Sparse, blocks, having
from miner.suggestions.regression import Matrix
from miner.suggestions.suggestion import Suggestion, Weight

# Of each suggestion: the project's row, the position, the score, and which weight is the reason.
type Best = tuple[Integers, Integers, Matrix, Integers]

_MOST_THREADS = 4
_BARRED = np.array([-np.inf, 0], np.float32)


class Scorer:
    """The columns of its scores are `tags`, which are alphabetical."""

    def __init__(self, weights: Sequence[Weight], projects: Projects) -> None:
        self.tags = sorted({each.tag for each in weights}, key=alphabetical)
        used = sorted({tag for each in weights for tag in each[:3]} - {""})
        self._projects = projects = projects.with_tags(used)
        sides = sorted({each[:2] for each in weights})
        places = {tag: place for place, tag in enumerate(projects.tags)} | {"": -1}
        self._antecedents = np.array([(places[a], places[b]) for a, b in sides], int).reshape(-1, 2)
        self._own = projects.with_tags(self.tags).matrix

        row, column = ({key: n for n, key in enumerate(keys)} for keys in (sides, self.tags))
        rows = np.array([row[each[:2]] for each in weights], int)
        columns = np.array([column[each.tag] for each in weights], int)
        values = np.array([each.weight for each in weights])
        self._weights = np.zeros((len(sides), len(self.tags)), np.float32)
        self._weights[rows, columns] = values
        # Reasons are numbered from 1 up to the heaviest, so a project's highest is its best.
        order = np.lexsort((-rows, values))
        self._order = order[np.array([each.is_reason for each in weights], bool)[order]]
        self._numbers = np.zeros(self._weights.shape, np.int32)
        self._numbers[rows[self._order], columns[self._order]] = np.arange(len(self._order)) + 1
        bits = np.packbits(self._numbers > 0, axis=1)
        self._reason_words = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 8)]).view(np.uint64)

    def scores(self, block: slice) -> tuple[Matrix, Sparse]:
        """With -inf where a tag may not be suggested. Then the antecedents of each project."""
        has = having(self._projects.matrix[block], self._antecedents)
        # No project's run of antecedents is empty, since each has the constant.
        words = np.bitwise_or.reduceat(self._reason_words[has.indices], has.indptr[:-1])
        has_reason = np.unpackbits(words.view(np.uint8), axis=1, count=len(self.tags))
        scores = has @ self._weights
        scores += _BARRED.take(has_reason)
        scores[self._own[block].nonzero()] = -np.inf
        return scores, has

    def best(self, top: int) -> list[Best]:
        """For each block. Products leave the interpreter free, so threads can share them."""
        width = max(len(self._antecedents), len(self._projects.tags))
        cut = blocks(len(self._projects.ids) if self.tags else 0, width)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            return list(pool.map(partial(self._best, top), cut))

    def _best(self, top: int, block: slice) -> Best:
        scores, has = self.scores(block)
        tags, values = highest(scores, top)
        numbers = np.empty(tags.shape, np.int32)
        starts, lengths = has.indices * len(self.tags), np.diff(has.indptr)
        for place, tag in enumerate(tags.T):
            matching = self._numbers.take(starts + np.repeat(tag, lengths))
            numbers[:, place] = np.maximum.reduceat(matching, has.indptr[:-1])
        rows, places = at = np.nonzero(values > -np.inf)
        return rows + block.start, places + 1, values[at], self._order[numbers[at] - 1]


def highest(scores: Matrix, top: int) -> tuple[Integers, Matrix]:
    """The columns of each row's highest scores, and those. Ties go left. It spoils `scores`."""
    if top > 30:
        columns = np.argsort(-scores, kind="stable")[:, :top]
        return columns, np.take_along_axis(scores, columns, axis=1)
    rows, found, values = np.arange(len(scores)), [], []
    for _ in range(min(top, scores.shape[1])):
        found.append(scores.argmax(axis=1))
        values.append(scores[rows, found[-1]])
        scores[rows, found[-1]] = -np.inf
    return np.column_stack(found), np.column_stack(values)


def best_projects(
    weights: Sequence[Weight], projects: Projects, top: int | None, num_projects: int
) -> list[Suggestion]:
    """For the weights of one tag. Equal scores go by id, as text."""
    if not (found := Scorer(weights, projects).best(1)):
        return []
    rows, _, scores, reasons = map(np.concatenate, zip(*found, strict=True))
    rules = {n: weights[n].rule(num_projects) for n in np.unique(reasons)}
    return [
        Suggestion(projects.ids[rows[n]], position, float(scores[n]), rules[reasons[n]])
        for position, n in enumerate(np.argsort(-scores, kind="stable")[:top], 1)
    ]
