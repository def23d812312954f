"""Right answers by brute force, sharing no code with miner."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import comb


def frequent(baskets, min_count, max_size=None):
    counts = Counter()
    for basket in map(set, baskets):
        for size in range(1, min(max_size or len(basket), len(basket)) + 1):
            counts.update(map(frozenset, combinations(basket, size)))
    return {itemset: n for itemset, n in counts.items() if n >= min_count}


def frequent_by_intersection(baskets, min_count, max_size=None):
    """The same for real data, where listing every subset would never end."""
    projects = {}
    for number, basket in enumerate(baskets):
        for tag in basket:
            projects.setdefault(tag, set()).add(number)
    found = {}

    def extend(prefix, options):
        options = [(tag, having) for tag, having in options if len(having) >= min_count]
        for place, (tag, having) in enumerate(options):
            found[prefix | {tag}] = len(having)
            if len(prefix) + 1 != max_size:
                extend(prefix | {tag}, [(t, having & h) for t, h in options[place + 1 :]])

    extend(frozenset(), sorted(projects.items(), key=lambda item: len(item[1])))
    return found


def subsets(itemset, most=None):
    """The non-empty proper subsets."""
    sizes = range(1, min(most or len(itemset), len(itemset) - 1) + 1)
    return [frozenset(tags) for size in sizes for tags in combinations(itemset, size)]


def rules(counts, min_confidence=0, max_consequent=1):
    """{(antecedent, consequent): (both, left, right, is_redundant)}."""
    found = {}
    for itemset, n in counts.items():
        for right in subsets(itemset, max_consequent):
            left = itemset - right
            confidence = Fraction(n, counts[left])
            if confidence >= min_confidence:
                general = (Fraction(counts[part | right], counts[part]) for part in subsets(left))
                redundant = any(other >= confidence for other in general)
                found[left, right] = (n, counts[left], counts[right], redundant)
    return found


def improvement(counts, n, left, right):
    general = [Fraction(counts[part | right], counts[part]) for part in subsets(left)]
    return Fraction(counts[left | right], counts[left]) - max(
        [Fraction(counts[right], n), *general]
    )


def compute_upper_tail(threshold, x, y, n):
    """Return the hypergeometric probability of a joint count of at least `threshold`."""
    return sum(comb(y, k) * comb(n - y, x - k) for k in range(threshold, x + 1)) / comb(n, x)


def build_level_function(counts, max_consequent):
    """Return the function from the margins x, y and n of a test to its significance level."""
    min_level = 0.05 / count_hypotheses(counts, max_consequent)
    max_level = 0.05 / len(rules(counts, 0, max_consequent))
    min_count = min(counts.values())
    return lambda *margins: max(min_level, max_level * compute_upper_tail(min_count, *margins))


def is_productive(counts, n, left, right, compute_level):
    """Among the projects with the other tags, each tag passes Fisher's test, in whole numbers."""
    both, drawn = counts[left | right], counts[left]
    for tag in left:
        among, good = counts.get(left - {tag}, n), counts[left - {tag} | right]
        if compute_upper_tail(both, drawn, good, among) > compute_level(drawn, good, among):
            return False
    return True


def count_hypotheses(counts, max_consequent):
    """Count the pairs of a frequent antecedent and a frequent consequent, size by size."""
    sizes = [len(itemset) for itemset in counts]
    return sum(
        min(sizes.count(right_size), comb(sizes.count(1) - left_size, right_size))
        for left_size in sizes
        for right_size in range(1, max(sizes) - left_size + 1)
        if max_consequent is None or right_size <= max_consequent
    )


def highlights(counts, n, max_consequent=1, wanted=lambda left, right: True, skips=True):
    every = rules(counts, 0, max_consequent)
    compute_level = build_level_function(counts, max_consequent)

    def order(sides):
        confidence = Fraction(*every[sides][:2])
        return -improvement(counts, n, *sides), -confidence, *map(sorted, sides)

    found = []
    for left, right in sorted(every, key=order):
        is_new = not (skips and any(right & (a | b) for a, b in found))
        is_tested = is_new and wanted(left, right)
        if is_tested and is_productive(counts, n, left, right, compute_level):
            found.append((left, right))
    return found


def itemsets_of(result):
    return {frozenset(each.tags): each.num_projs for each in result.itemsets()}


def rules_of(result):
    return {
        (frozenset(rule.antecedent), frozenset(rule.consequent)): (
            *rule.counts[:3],
            rule.is_redundant,
        )
        for rule in result.rules()
    }
