"""Fit the model on the projects themselves."""

from functools import partial

import numpy as np

from miner.model.itemsets import Integers
from miner.model.spec import Spec
from miner.suggestions.projects import (
    Projects,
    Sparse,
    add_product,
    blocks,
    count_with,
    having,
    hide,
)
from miner.suggestions.regression import NO_PAIRS, Antecedents, Matrix, regress
from miner.suggestions.suggestion import Weight
from miner.suggestions.weights import MOST_ANTECEDENT_TAGS, strongest

MOST_TAGS, MOST_PAIRS, MOST_SAMPLED = 10_000, 1_000, 100_000
# Ridges are tried on a model of so many tags and as many pairs, by hiding so many tags.
_TRIED_TAGS, _TRIALS = 300, 5_000
_RIDGES = [4.0**power for power in range(6, -1, -1)]  # of two that do as well, the first wins


def fit(projects: Projects, min_count: int, spec: Spec) -> list[Weight]:
    projects = projects.commonest(min_count, MOST_TAGS)
    if len(projects.tags) < 2 or spec.max_size == 1:
        return []
    antecedents = choose_antecedents(projects, min_count, spec)
    weights = _regress(projects.matrix, antecedents)
    # The ridge shrinks the weights for rare tags most, and this gives a little back.
    weights *= (projects.counts[0] / projects.counts) ** 0.1
    counts, sizes = count_with(projects, antecedents.tags)
    return strongest(projects.tags, antecedents, weights, counts, sizes, spec)


def choose_antecedents(projects: Projects, min_count: int, spec: Spec) -> Antecedents:
    """The projects' tags come commonest first. No rule is longer than --max-size."""
    num_tags = min(len(projects.tags), MOST_ANTECEDENT_TAGS)
    if spec.max_size in (1, 2):
        return Antecedents(num_tags, NO_PAIRS)
    return Antecedents(num_tags, frequent_pairs(projects, min_count)[:MOST_PAIRS, :2])


def frequent_pairs(projects: Projects, min_count: int) -> Integers:
    """(tag1, tag2, num_projs), commonest first."""
    matrix = projects.matrix[:, :MOST_ANTECEDENT_TAGS]
    counts = np.zeros((matrix.shape[1],) * 2, np.int32)
    for block in blocks(matrix.shape[0], len(counts), 2**23):
        add_product(counts, matrix[block], matrix[block])
    at = np.nonzero(np.triu(counts >= min_count, 1))
    order = np.argsort(-counts[at], kind="stable")
    return np.column_stack([column[order] for column in (*at, counts[at])])


def _regress(matrix: Sparse, antecedents: Antecedents) -> Matrix:
    # RandomState promises the same numbers in every version of NumPy.
    sample = np.random.RandomState(0).permutation(np.flatnonzero(np.diff(matrix.indptr)))
    sample = sample[:MOST_SAMPLED]
    tags, num_tags = antecedents.tags, antecedents.num_tags
    held_out, fitted = np.zeros((2, len(tags), len(tags)))
    rarer = np.zeros((len(tags), matrix.shape[1] - num_tags))
    parts = np.split(sample, [len(sample) // 5])
    for gram, rows in zip((held_out, fitted), parts, strict=True):
        for block in blocks(len(rows), max(len(tags), matrix.shape[1]), 2**23):
            some = matrix[rows[block]]
            has = having(some, tags)
            # A project with many tags is in very many counts, so it weighs less in each.
            shares = np.diff(some.indptr) ** -0.5
            weighted = has.astype(float)
            weighted.data = np.repeat(shares, np.diff(has.indptr))
            add_product(gram, weighted, has)
            add_product(rarer, weighted, some[:, num_tags:])
    ridges = choose_ridges(antecedents, fitted, matrix[parts[0]])
    fitted += held_out
    return regress(antecedents, fitted, ridges, rarer)


def choose_ridges(antecedents: Antecedents, gram: Matrix, held_out: Sparse) -> Matrix:
    """Those that rank a hidden tag best: for tags first, then for pairs.

    The squared error would mislead. On dense data it favours weights that cancel exactly in a
    whole project, and not at all once a tag is missing.
    """
    small, _ = antecedents.first(_TRIED_TAGS, _TRIED_TAGS)
    held_out = held_out[:, : small.num_tags]
    if not len(rows := np.flatnonzero(np.diff(held_out.indptr) > 1)):
        return antecedents.ridges(_RIDGES[-1], _RIDGES[0])
    draws = np.random.RandomState(0).randint(2**31, size=_TRIALS, dtype=np.int64)
    shown, hidden = hide(held_out[np.resize(rows, _TRIALS)], draws)
    has, own = having(shown, small.tags), shown.nonzero()

    def quality(num_pairs: int, of_tags: float, of_pairs: float = 0) -> float:
        tried, places = antecedents.first(_TRIED_TAGS, num_pairs)
        weights = regress(tried, gram[np.ix_(places, places)], tried.ridges(of_tags, of_pairs))
        scores = has[:, np.r_[: len(places) - 1, -1]] @ weights
        scores[own] = -np.inf
        as_good = scores >= scores[np.arange(_TRIALS), hidden, None] - 1e-6
        # Flatter than the reciprocal rank, so that a few first places do not decide.
        return float(np.mean(1 / (np.count_nonzero(as_good, axis=1) + 4)))

    of_tags = max(_RIDGES, key=partial(quality, 0))
    larger = (of_tags * times for times in (1024, 64, 16, 4))
    of_pairs = max(larger, key=partial(quality, _TRIED_TAGS, of_tags))
    return antecedents.ridges(of_tags, of_pairs)
