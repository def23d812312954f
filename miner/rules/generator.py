"""From the counts of itemsets of any size to rules, on arrays."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from miner.errors import LimitError
from miner.model.itemsets import Flags, Integers, Lattice
from miner.model.spec import RuleSpec
from miner.model.tags import Vocabulary
from miner.rules.measures import MEASURES
from miner.rules.rule import Rule
from miner.rules.significance import LEVEL, SearchSpace, count_hypotheses, fisher_p

_ROUGHNESS = 0.03  # the most that nine of `_log_factorial` are off by


@dataclass(frozen=True)
class Rules:
    """Rules by consequent and then antecedent, each side as its place in the lattice."""

    lattice: Lattice
    antecedents: Integers
    consequents: Integers
    num_projs: Integers
    is_redundant: Flags  # a more general rule, with some tag on its left, is as confident
    improvement: NDArray[np.float64]  # on the confidence of every more general rule
    is_productive: Flags  # each tag on the left adds more than chance does

    def __len__(self) -> int:
        return len(self.num_projs)

    def __iter__(self) -> Iterator[Rule]:
        return self._at(np.arange(len(self)))

    def has(self, antecedents: Integers, consequents: Integers) -> Flags:
        """Whether each pair of places is a rule here. A place of -1 is none."""
        keys = consequents * self.lattice.size + antecedents
        found: Flags = self._keys.searchsorted(keys) < self._keys.searchsorted(keys, "right")
        return found & (antecedents >= 0)

    @cached_property
    def _keys(self) -> Integers:
        return self.consequents * self.lattice.size + self.antecedents

    def sides(self) -> tuple[Integers, Integers]:
        """For each tag of each itemset that is a side: the tag, and the itemset's place."""
        is_side = np.zeros(self.lattice.size, bool)
        is_side[self.antecedents] = is_side[self.consequents] = True
        parts: list[Integers] = [np.empty((2, 0), int)]
        for size, layer in enumerate(self.lattice.layers, 1):
            rows = is_side[layer.places]
            parts.append(np.stack([layer.tags[rows].ravel(), layer.places[rows].repeat(size)]))
        tags, places = np.concatenate(parts, axis=1)
        return tags, places

    def by_added_value(self, top: int) -> Iterator[Rule]:
        x, y = self.lattice.num_projs[self.antecedents], self.lattice.num_projs[self.consequents]
        ratio = MEASURES["added_value"].ratio(self.num_projs, x, y, self.lattice.num_projects)
        values = np.divide(*ratio)
        least = np.partition(values, -top)[-top] if len(self) > top else -1
        return islice(self._falling(values, values >= least), top)

    def productive(self) -> Iterator[Rule]:
        """By falling improvement."""
        return self._falling(self.improvement, self.is_productive)

    def _falling(self, values: NDArray[Any], chosen: Flags) -> Iterator[Rule]:
        """Ties go as in the store: to the higher confidence, and then alphabetically."""
        rows = np.flatnonzero(chosen)
        left, right = self.antecedents[rows], self.consequents[rows]
        confidence = self.num_projs[rows] / self.lattice.num_projs[left]
        return self._at(rows[np.lexsort((right, left, -confidence, -values[rows]))])

    def _at(self, rows: Integers) -> Iterator[Rule]:
        names, counts = cache(self.lattice.names), self.lattice.num_projs
        left, right, n = self.antecedents[rows], self.consequents[rows], self.lattice.num_projects
        marks = self.is_redundant[rows], self.improvement[rows], self.is_productive[rows]
        columns = left, right, self.num_projs[rows], counts[left], counts[right], *marks
        for one, other, xy, x, y, *rest in zip(*(c.tolist() for c in columns), strict=True):
            yield Rule(names(one), names(other), xy, x, y, n, *rest)


class _Splits(NamedTuple):
    """Itemsets of one size, each split into two sides: three rows in their layers."""

    whole: Integers
    left: Integers
    right: Integers

    def only(self, chosen: Flags | Integers) -> Self:
        return type(self)(*(column[chosen] for column in self))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def generate_rules(
    lattice: Lattice,
    spec: RuleSpec,
    case_sensitive: bool = False,
    search_space: SearchSpace | None = None,
) -> Rules:
    """The rules that pass the spec's confidence, and have its tags on each side.

    `search_space` corrects the tests of productive rules. It defaults to that of `lattice`.
    """
    by_right: dict[int, dict[int, _Splits]] = defaultdict(dict)
    for num_left, num_right, splits in _within_limit(lattice, spec, case_sensitive):
        by_right[num_right][num_left] = splits

    search_space = search_space or measure_search_space(lattice, spec)
    nothing = (np.empty(0, kind) for kind in (int, int, int, bool, float, bool))
    parts = [
        p for n, by_left in by_right.items() for p in _compared(lattice, n, by_left, search_space)
    ]
    columns = [np.concatenate(each) for each in zip(nothing, *parts, strict=True)]
    order = np.argsort(columns[1] * lattice.size + columns[0])
    return Rules(lattice, *(column[order] for column in columns))


def measure_search_space(lattice: Lattice, spec: RuleSpec) -> SearchSpace:
    """Ignore the confidence and tag filters of `spec`, so that none makes a test easier."""
    itemset_counts = [len(layer.tags) for layer in lattice.layers]
    return SearchSpace(
        hypothesis_count=count_hypotheses(itemset_counts, spec.max_consequent),
        rule_count=max(1, _most_rules(lattice, spec)[-1]),
        # The lowest count selects the same itemsets as the run's minimum count does.
        min_count=int(lattice.num_projs.min(initial=lattice.num_projects)),
    )


def count_rules(lattice: Lattice, spec: RuleSpec, case_sensitive: bool = False) -> int:
    """How many `generate_rules` would make. It raises what that would."""
    if _keeps_all(spec) and (bound := _most_rules(lattice, spec)[-1]) <= spec.max_rules:
        return bound
    return sum(len(splits.whole) for *_, splits in _within_limit(lattice, spec, case_sensitive))


def _keeps_all(spec: RuleSpec) -> bool:
    return not (spec.min_confidence or spec.if_tags or spec.then_tags)


def _within_limit(
    lattice: Lattice, spec: RuleSpec, case_sensitive: bool
) -> Iterator[tuple[int, int, _Splits]]:
    bounds, found = _most_rules(lattice, spec), 0
    if bounds[-1] > spec.max_rules and _keeps_all(spec):
        raise _too_many(bounds, spec)
    for num_left, num_right, splits in _confident(lattice, spec, case_sensitive):
        if (found := found + len(splits.whole)) > spec.max_rules:
            raise _too_many(bounds, spec)
        yield num_left, num_right, splits


def _confident(
    lattice: Lattice, spec: RuleSpec, case_sensitive: bool
) -> Iterator[tuple[int, int, _Splits]]:
    """Move tags to the right one at a time. Confidence only falls, so a weak rule ends there."""
    known, layers = Vocabulary(lattice.tags, case_sensitive), lattice.layers
    on_left, on_right = (
        [np.isin(np.array(lattice.tags, object), known.matching(word)) for word in words]
        for words in (spec.if_tags, spec.then_tags)
    )

    def having(wanted: list[Flags], size: int, rows: Integers) -> Flags:
        has = np.ones(len(rows), bool)
        for is_meant in wanted:
            has &= is_meant[layers[size - 1].tags[rows]].any(axis=1)
        return has

    least = [_least_counts(layer.num_projs, spec) for layer in layers[:-1]]
    for size, layer in enumerate(layers[1:], 2):
        rows = np.arange(len(layer.tags))
        rows = rows[having(on_left + on_right, size, rows)]
        splits = _Splits(rows, rows, np.zeros_like(rows))
        for num_right in range(1, min(spec.max_consequent or size, size - 1) + 1):
            num_left, grown = size - num_right, []
            for each in _moved(lattice, splits, num_left + 1, num_right - 1):
                is_confident = layer.num_projs[each.whole] >= least[num_left - 1][each.left]
                grown.append(each.only(is_confident & having(on_left, num_left, each.left)))
            splits = _Splits.joined(grown)
            yield num_left, num_right, splits.only(having(on_right, num_right, splits.right))


def _moved(lattice: Lattice, splits: _Splits, num_left: int, num_right: int) -> Iterator[_Splits]:
    """With one more tag on the right. Tags move in their order, so each split comes once."""
    last = lattice.layers[num_right - 1].tags[splits.right, -1] if num_right else -1
    for position, without in enumerate(lattice.subsets[num_left - 1]):
        tags = lattice.layers[num_left - 1].tags[splits.left, position].astype(int)
        some, tags = splits.only(tags > last), tags[tags > last]
        yield _Splits(some.whole, without[some.left], lattice.extended(num_right, some.right, tags))


def _least_counts(num_projs: Integers, spec: RuleSpec) -> Integers:
    """For each antecedent, the fewest projects that make a rule confident enough."""
    counts, places = np.unique(num_projs, return_inverse=True)
    above, below = spec.min_confidence.as_integer_ratio()
    min_counts: Integers = np.array([-(-n * above // below) for n in counts.tolist()], int)
    return min_counts[places]


def _compared(
    lattice: Lattice, num_right: int, by_left: dict[int, _Splits], search_space: SearchSpace
) -> Iterator[tuple[NDArray[np.generic], ...]]:
    """The columns of `Rules`, from comparing each rule with all that are more general."""
    layers, n = lattice.layers, lattice.num_projects

    def key(splits: _Splits) -> Integers:
        keys: Integers = splits.right.astype(int) * lattice.size + splits.left
        return keys

    def general(splits: _Splits, num_left: int) -> Iterator[_Splits]:
        right_tags = layers[num_right - 1].tags[splits.right]
        for position, without in enumerate(lattice.subsets[num_left - 1]):
            tags = layers[num_left - 1].tags[splits.left, position]
            in_whole = position + (right_tags < tags[:, None]).sum(axis=1)
            whole = lattice.subsets[num_left + num_right - 1][in_whole, splits.whole]
            yield _Splits(whole, without[splits.left], splits.right)

    # A general rule counts even if it was not kept, so gather those, from the longest down.
    needed: dict[int, tuple[_Splits, Integers]] = {}
    for num_left in range(max(by_left), 0, -1):
        longer = general(needed[num_left + 1][0], num_left + 1) if needed else ()
        splits = _Splits.joined([by_left[num_left], *longer])
        firsts: Integers = np.unique(key(splits), return_index=True)[1]
        needed[num_left] = splits.only(firsts), firsts

    # Confidences stay pairs of integers, which compare exactly.
    own = best = np.empty((2, 0), int)
    keys: Integers = np.empty(0, int)
    for num_left, (splits, firsts) in sorted(needed.items()):
        left, right = layers[num_left - 1], layers[num_right - 1]
        xy = layers[num_left + num_right - 1].num_projs[splits.whole]
        overall = np.stack([right.num_projs[splits.right], np.full(len(xy), n)])
        shorter = general(splits, num_left) if num_left > 1 else ()
        places = [np.searchsorted(keys, key(each)) for each in shorter]
        without_a_tag = [own[:, each] for each in places] or [overall]
        below = reduce(_higher, (best[:, each] for each in places), np.tile([[0], [1]], len(xy)))
        own = np.stack([xy, left.num_projs[splits.left]])
        best, keys, beaten = _higher(own, below), key(splits), _higher(below, overall)

        is_kept = firsts < len(by_left[num_left].whole)
        is_productive = is_kept.copy()
        for each in without_a_tag:  # only a rule that has passed so far is tested again
            rows = np.flatnonzero(is_productive & (_excess(own, each) > 0))
            is_productive[:] = False
            tables = np.concatenate([own[:, rows], each[:, rows]])
            is_productive[rows] = _test_significance(tables, search_space)
        columns = (
            *(left.places[splits.left], right.places[splits.right], xy),
            _excess(own, below) <= 0,
            _excess(own, beaten) / (own[1] * beaten[1]),
            is_productive,
        )
        yield tuple(column[is_kept] for column in columns)


def _test_significance(tables: Integers, search_space: SearchSpace) -> Flags:
    """Return whether each weighted p-value passes Bonferroni's correction.

    `tables` has the rows xy, x, y and n. Only a p-value between the levels of the lowest and the
    highest possible weight needs its own weight, which is not vectorised.
    """
    level = LEVEL / search_space.hypothesis_count
    is_significant = _passes(tables, max(level, LEVEL / search_space.rule_count))
    candidates = np.flatnonzero(is_significant)
    borderline = candidates[~_passes(tables[:, candidates], level)]
    is_significant[borderline] = False
    borderline = borderline[~_has_min_weight(tables[:, borderline], search_space)]

    @cache
    def test_table(xy: int, x: int, y: int, n: int) -> bool:
        return search_space.weight_p_value(fisher_p(xy, x, y, n), x, y, n) <= level

    is_significant[borderline] = [test_table(*table) for table in tables[:, borderline].T.tolist()]
    return is_significant


def _has_min_weight(tables: Integers, search_space: SearchSpace) -> Flags:
    """Return whether P(selection) is known to be too low to raise each table's weight above 1."""
    xy, x, y, n = tables
    # P(selection) is at most the p-value of a table with this joint count and the same margins.
    threshold = np.minimum(xy, search_space.min_count)
    is_upper_tail = threshold * n > x * y
    threshold_tables = np.stack([threshold, x, y, n])[:, is_upper_tail]
    max_probability = search_space.rule_count / search_space.hypothesis_count
    has_min_weight = np.zeros(len(xy), bool)
    has_min_weight[is_upper_tail] = _passes(threshold_tables, max_probability)
    return has_min_weight


def _passes(counts: Integers, level: float) -> Flags:
    """Whether `fisher_p` is at most the level, for rows xy, x, y and n of sides that attract.

    The p-value is a sum of ever faster falling terms, so its first two bound it from both sides.
    The test itself is left for the few that lie between.
    """
    xy, x, y, n = counts.astype(float)
    cells = xy, x - xy, y - xy, n - x - y + xy
    first = sum(map(_log_factorial, (x, n - x, y, n - y))) - sum(map(_log_factorial, (n, *cells)))
    ratio = cells[1] * cells[2] / ((cells[0] + 1) * (cells[3] + 1))
    above = first - math.log(level)
    passes: Flags = above - np.log1p(-ratio) < -_ROUGHNESS
    for row in np.flatnonzero(~passes & (above + np.log1p(ratio) < _ROUGHNESS)):
        passes[row] = fisher_p(*counts[:, row].tolist()) <= level
    return passes


def _log_factorial(n: NDArray[Any]) -> Any:
    """By Stirling's series, to within 0.003."""
    n = n + 1
    return (n - 0.5) * np.log(n) - n + 1 / (12 * n) + math.log(2 * math.pi) / 2


def _excess(a: Integers, b: Integers) -> Integers:
    """The numerator of the difference of two fractions."""
    excess: Integers = a[0] * b[1] - b[0] * a[1]
    return excess


def _higher(a: Integers, b: Integers) -> Integers:
    return np.where(_excess(a, b) > 0, a, b)


def _most_rules(lattice: Lattice, spec: RuleSpec) -> list[int]:
    """How many rules the itemsets of up to each size can make."""
    bounds = [0]
    for size, layer in enumerate(lattice.layers[1:], 2):
        rights = range(1, min(spec.max_consequent or size, size - 1) + 1)
        bounds.append(bounds[-1] + len(layer.tags) * sum(math.comb(size, n) for n in rights))
    return bounds


def _too_many(bounds: list[int], spec: RuleSpec) -> LimitError:
    size_that_fits = sum(bound <= spec.max_rules for bound in bounds)
    return LimitError(
        f"These itemsets make up to {bounds[-1]:,} rules, which is more than --max-rules "
        f"{spec.max_rules:,} allows. Use --max-size {size_that_fits} or --no-rules, or raise "
        "--min-confidence."
    )
