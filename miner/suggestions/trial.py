"""Fit on most projects, and see where each ranking puts the hidden tags of the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from hashlib import blake2b

import numpy as np

from miner.errors import InputError
from miner.model.itemsets import Integers, Texts
from miner.model.spec import Spec
from miner.model.tags import alphabetical
from miner.suggestions.model import MOST_TAGS, choose_antecedents, fit, frequent_pairs
from miner.suggestions.projects import Projects, blocks, count_with, having, hide
from miner.suggestions.regression import NO_PAIRS, Antecedents, Matrix, regress
from miner.suggestions.scorer import Scorer
from miner.suggestions.suggestion import Weight
from miner.suggestions.weights import MOST_ANTECEDENT_TAGS, fit_counts, reasons

type Figures = list[float]  # hit at 1, hit at 5, MRR and coverage


def run_trial(
    projects: Projects, spec: Spec, holdout: Fraction, seed: int
) -> tuple[int, dict[str, Figures]]:
    """The number tested, and each ranking's figures. The projects' tags are alphabetical."""
    rest, test = _split(projects, holdout, seed)
    min_count = spec.threshold(rest.num_projects)
    frequent = rest.commonest(min_count, MOST_TAGS)
    tags = dict(zip(frequent.tags, frequent.counts.tolist(), strict=True))
    found = frequent_pairs(frequent, min_count).tolist() if spec.max_size != 1 else []
    pairs = [(frequent.tags[a], frequent.tags[b], count) for a, b, count in found]
    return len(test.hidden), {
        "miner": test.of(fit(frequent, min_count, spec)),
        "best confidence": test.best_confidence(frequent, min_count, spec),
        "most popular": test.most_popular(rest.commonest(1).tags),
        "EASE": test.ease(frequent),
        "stored counts": test.of(fit_counts(tags, pairs, rest.num_projects, min_count, spec)),
    }


@dataclass(frozen=True)
class _Test:
    shown: Projects
    hidden: Texts

    def of(self, weights: list[Weight]) -> Figures:
        scorer = Scorer(weights, self.shown)
        return self._ranked(scorer.tags, lambda block: scorer.scores(block)[0])

    def best_confidence(self, rest: Projects, min_count: int, spec: Spec) -> Figures:
        antecedents = choose_antecedents(rest, min_count, spec)
        counts, sizes = count_with(rest, sides := antecedents.tags)
        is_rule = reasons(rest.tags, antecedents, counts, sizes, spec) & (counts >= min_count)
        values = np.where(is_rule & (spec.max_size != 1), counts / sizes[:, None], -np.inf)
        matrix = self.shown.with_tags(rest.tags).matrix

        def best(block: slice) -> Matrix:
            has = having(matrix[block], sides)
            return np.array([values[own].max(0) for own in np.split(has.indices, has.indptr[1:-1])])

        return self._ranked(rest.tags, best)

    def most_popular(self, tags: list[str]) -> Figures:
        """Tags come by popularity. A hidden one moves up past those that its project has."""
        (rows, own), hidden = self.shown.with_tags(tags).matrix.nonzero(), self._hidden_in(tags)
        passed = np.bincount(rows[own < hidden[rows]], minlength=len(hidden))
        num_full = int(np.sum(np.bincount(rows) == len(tags)))
        return _figures(np.where(hidden < 0, np.inf, hidden + 1 - passed), len(hidden) - num_full)

    def ease(self, rest: Projects) -> Figures:
        """With the ridge that does best on the tested projects themselves, which flatters it."""
        singles = Antecedents(size := min(len(rest.tags), MOST_ANTECEDENT_TAGS), NO_PAIRS)
        gram, rarer = np.hsplit(count_with(rest, singles.tags[:-1])[0].astype(float), [size])
        matrix = self.shown.with_tags(rest.tags[:size]).matrix

        def figures(ridge: float) -> Figures:
            weights = regress(singles, gram, np.full(size, ridge), rarer).copy()
            return self._ranked(rest.tags, lambda block: matrix[block] @ weights)

        return max(map(figures, (1, 10, 100, 1000)), key=lambda each: each[1])

    def _hidden_in(self, tags: list[str]) -> Integers:
        places = {tag: place for place, tag in enumerate(tags)}
        return np.array([places.get(tag, -1) for tag in self.hidden])

    def _ranked(self, tags: list[str], score: Callable[[slice], Matrix]) -> Figures:
        """`score` gives a block of projects a score for each of the tags, or -inf."""
        own, hidden = self.shown.with_tags(tags).matrix, self._hidden_in(tags)
        order = np.argsort(sorted(range(len(tags)), key=lambda place: alphabetical(tags[place])))
        positions, num_covered = np.full(len(hidden), np.inf), 0
        for block in blocks(len(hidden) if tags else 0, MOST_ANTECEDENT_TAGS):
            scores, wanted = score(block), hidden[block, None]
            scores[own[block].nonzero()] = -np.inf
            bar = np.take_along_axis(scores, wanted, axis=1)
            ahead = (scores > bar) | ((scores == bar) & (order < order[wanted]))
            is_found = ((wanted >= 0) & (bar > -np.inf))[:, 0]
            positions[block][is_found] = ahead.sum(axis=1)[is_found] + 1
            num_covered += int(np.sum(scores.max(axis=1) > -np.inf))
        return _figures(positions, num_covered)


def _figures(positions: Matrix, num_covered: int) -> Figures:
    sums = np.sum([positions <= 1, positions <= 5, 1 / positions], axis=1).tolist()
    return [each / len(positions) for each in (*sums, num_covered)]


def _split(projects: Projects, holdout: Fraction, seed: int) -> tuple[Projects, _Test]:
    """A project's fate depends on its id and the seed alone, so every engine splits alike."""
    digests = (blake2b(f"{seed}:{id_}".encode(), digest_size=8).digest() for id_ in projects.ids)
    chance, draw = np.frombuffer(b"".join(digests), ">u4").reshape(-1, 2).astype(int).T
    is_held, sizes = chance < int(holdout * 2**32), np.diff(projects.matrix.indptr)
    tested, num_held = np.flatnonzero(is_held & (sizes > 1)), int(is_held.sum())
    if is_held.all() or not len(tested):
        lacking = "to mine" if len(tested) else "with two tags to test"
        raise InputError(
            f"Holding out {num_held:,} of {projects.num_projects:,} projects leaves none "
            f"{lacking}. Change --holdout, or give more projects."
        )
    whole = projects.only(tested, len(tested))
    shown, hidden = hide(whole.matrix, draw[tested])
    rest = projects.only(np.flatnonzero(~is_held), projects.num_projects - num_held)
    return rest, _Test(replace(whole, matrix=shown), np.array(projects.tags, object)[hidden])
