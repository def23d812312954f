"""From a regression to the weights that are kept, and the model that stored counts allow."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from miner.backends.sql import Row
from miner.model.itemsets import Flags, Integers
from miner.model.spec import Spec
from miner.model.tags import Vocabulary, alphabetical
from miner.suggestions.regression import NO_PAIRS, Antecedents, Matrix, regress
from miner.suggestions.suggestion import Weight

MOST_ANTECEDENT_TAGS = 4_000
# A model keeps this many weights, or that many for each antecedent if those are more.
_KEPT, _KEPT_EACH = 60_000, 30
# Multiples of this add up exactly in any order, in single precision too.
_UNIT = 2.0**-18


def commonest_first(counts: Mapping[str, int]) -> list[str]:
    return sorted(counts, key=lambda tag: (-counts[tag], alphabetical(tag)))


def fit_counts(
    tags: Mapping[str, int], pairs: Sequence[Row], num_projects: int, min_count: int, spec: Spec
) -> list[Weight]:
    """From the frequent tags and (tag1, tag2, num_projs) alone. The ridge is the threshold."""
    paired = {tag: tags[tag] for pair in pairs for tag in pair[:2]}
    if not (names := commonest_first(paired)[:MOST_ANTECEDENT_TAGS]):
        return []
    places = {name: place for place, name in enumerate(names)}
    sizes = np.array([*map(tags.__getitem__, names), num_projects])
    counts = np.diag(sizes)
    counts[-1] = counts[:, -1] = sizes
    for first, second, count in pairs:
        if first in places and second in places:
            counts[places[first], places[second]] = counts[places[second], places[first]] = count
    # A pair that is not stored is below the threshold, and otherwise unknown.
    guesses = np.minimum(np.outer(sizes, sizes / num_projects), (min_count - 1) / 2)
    antecedents = Antecedents(len(names), NO_PAIRS)
    weights = regress(antecedents, np.where(counts, counts, guesses), antecedents.ridges(min_count))
    return strongest(names, antecedents, weights, counts[:, :-1], sizes, spec)


def strongest(
    names: Sequence[str],
    antecedents: Antecedents,
    weights: Matrix,
    counts: Integers,
    sizes: Integers,
    spec: Spec,
) -> list[Weight]:
    """`counts` has the projects of each antecedent with each tag, and `sizes` of each alone."""
    is_reason = reasons(names, antecedents, counts, sizes, spec)
    # A weight matters by its size, and by how often its tag is the right one to suggest.
    strength = np.sqrt(counts + 1, dtype=np.float32)
    strength *= np.abs(weights)
    best = (strength * is_reason).argmax(axis=1)  # so that each antecedent still suggests
    strength[np.arange(len(best)), best] *= np.where(is_reason.any(axis=1), 1e9, 1)
    strength[-1] = np.inf
    strength[:, ~is_reason.any(axis=0)] = 0
    most = min(max(_KEPT, _KEPT_EACH * len(sizes)), strength.size)
    least = max(np.partition(strength, -most, axis=None)[-most], np.finfo(np.float32).tiny)
    kept = np.flatnonzero(strength >= least)
    kept = kept[np.argsort(-strength.flat[kept], kind="stable")[:most]]

    left, right = at = np.unravel_index(kept, strength.shape)
    named = np.array([*names, ""], object)
    sides = np.array([_in_order(each) for each in named[antecedents.tags]], object)
    # Adding zero turns -0.0, which databases print differently, into 0.0.
    rounded = np.round(weights[at] / _UNIT) * _UNIT + 0.0
    columns = [*sides[left].T, named[right], rounded, is_reason[at], counts[at]]
    columns += [sizes[left], counts[-1, right]]
    return list(map(Weight._make, zip(*(column.tolist() for column in columns), strict=True)))


def _in_order(tags: Iterable[str]) -> list[str]:
    return sorted(tags, key=lambda tag: (not tag, alphabetical(tag)))


def reasons(
    names: Sequence[str], antecedents: Antecedents, counts: Integers, sizes: Integers, spec: Spec
) -> Flags:
    """Which rules have a positive added value, and pass the run's filters."""
    sides, totals = antecedents.tags, counts[-1].astype(np.int64)
    found = np.empty(counts.shape, bool)
    for row, size in enumerate(sizes.tolist()):
        is_confident = counts[row] >= math.ceil(spec.min_confidence * size)
        found[row] = is_confident & (counts[row] > size * totals // sizes[-1])
    for tags in sides.T:
        found[np.flatnonzero(tags >= 0), tags[tags >= 0]] = False
    known, named = Vocabulary(names, spec.case_sensitive), np.array([*names, ""], object)
    for word in spec.if_tags:
        found[~np.isin(named, known.matching(word))[sides].any(axis=1)] = False
    for word in spec.then_tags:
        found[:, ~np.isin(named[:-1], known.matching(word))] = False
    return found
