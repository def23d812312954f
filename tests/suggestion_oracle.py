"""The model and the ranking as docs/suggestions.md defines them, by brute force; and twins."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import oracle
from servers.base import sql

import miner


def written(antecedent):
    return ", ".join(sorted(antecedent, key=str.casefold))


def count(baskets, tags):
    return sum(set(tags) <= set(basket) for basket in baskets)


def fitted(baskets, min_count, of_tags, of_pairs):
    """{(antecedent, tag): weight}, by a least-squares problem of its own for each tag."""
    counts = oracle.frequent(baskets, min_count, 2)
    tags, weights = {tag for itemset in counts for tag in itemset}, {}
    baskets = [tags & set(basket) for basket in baskets if tags & set(basket)]
    roots = np.array([len(basket) ** -0.25 for basket in baskets])
    for tag in tags:
        sides = [frozenset(), *(side for side in counts if tag not in side)]
        has = np.array([[side <= basket for side in sides] for basket in baskets]) * roots[:, None]
        penalty = np.diag([(0, of_tags, of_pairs)[len(side)] ** 0.5 for side in sides])
        wanted = [*(roots * [tag in basket for basket in baskets]), *len(sides) * [0]]
        solved = np.linalg.lstsq(np.vstack([has, penalty]), wanted)[0]
        solved *= (max(counts.values()) / counts[frozenset([tag])]) ** 0.1
        weights |= {(side, tag): weight for side, weight in zip(sides, solved, strict=True)}
    return weights


def fitted_on_counts(baskets, min_count):
    counts, n, weights = oracle.frequent(baskets, min_count, 2), len(baskets), {}
    counts[frozenset()] = n
    tags = {tag for itemset in counts if len(itemset) == 2 for tag in itemset}

    def both(a, b):
        return counts.get(a | b, min(counts[a] * counts[b] / n, (min_count - 1) / 2))

    for tag in tags:
        sides = [frozenset(), *(frozenset([other]) for other in tags - {tag})]
        gram = [[both(a, b) + (a == b) * len(a) * min_count for b in sides] for a in sides]
        solved = np.linalg.solve(gram, [both(side, frozenset([tag])) for side in sides])
        weights |= {(side, tag): weight for side, weight in zip(sides, solved, strict=True)}
    return weights


def stored_weights(db):
    rows = sql(db, "SELECT tag1, tag2, tag, weight FROM tag_weights")
    return {(frozenset({a, b} - {""}), tag): weight for a, b, tag, weight in rows}


class Ranking:
    """Takes the weights as given, and works out from the baskets which rules are reasons."""

    def __init__(self, baskets, weights, min_confidence=0, min_count=1):
        self.weights, self.confidence = weights, {}
        for side, tag in weights:
            both = count(baskets, {*side, tag})
            confidence = Fraction(both, count(baskets, side))
            is_positive = confidence > Fraction(count(baskets, [tag]), len(baskets))
            if is_positive and confidence >= min_confidence and both >= min_count:
                self.confidence[side, tag] = confidence

    def _rules(self, basket):
        sides = [frozenset(side) for size in range(3) for side in combinations(basket, size)]
        for tag in sorted({tag for _, tag in self.weights} - set(basket), key=str.casefold):
            rules = [(side, tag) for side in sides if (side, tag) in self.weights]
            if reasons := [rule for rule in rules if rule in self.confidence]:
                yield tag, rules, reasons

    def _heft(self, rule):
        return -self.weights[rule], sorted(rule[0], key=str.casefold)

    def suggest(self, basket):
        """(tag, score, because), best first."""
        found = [
            (tag, sum(map(self.weights.get, rules)), written(min(reasons, key=self._heft)[0]))
            for tag, rules, reasons in self._rules(basket)
        ]
        return sorted(found, key=lambda each: -each[1])

    def by_confidence(self, basket):
        best = {tag: max(map(self.confidence.get, r)) for tag, _, r in self._rules(basket)}
        return sorted(best, key=lambda tag: -best[tag])


def count_twins(baskets, seed, db="sqlite:///twins.db"):
    """Split 20 of the 100 commonest tags at random, and count those that are found again."""
    rng, sizes = random.Random(seed), Counter(tag for each in baskets for tag in sorted(each))
    split = rng.sample([tag for tag, _ in sizes.most_common(100)], 20)
    baskets = [[t + rng.choice("¹²") if t in split else t for t in sorted(b)] for b in baskets]
    miner.mine(baskets, db=db, min_support="0.1%", max_size=1, related=1, replace=True)

    def is_first(tag, other):
        return other in (each.other for each in miner.related(tag, db) if each.kind == "alike")

    return sum(is_first(f"{t}¹", f"{t}²") or is_first(f"{t}²", f"{t}¹") for t in split)
