"""The generator and the highlights against brute force."""

import random
from fractions import Fraction

import numpy as np
import oracle
import pytest

import miner
from miner.model.itemsets import Lattice
from miner.model.spec import RuleSpec
from miner.rules.generator import _passes, count_rules, generate_rules
from miner.rules.significance import fisher_p

TAGS = "abcdefg"


def random_baskets(seed, number=400):
    """Each tag follows one or two earlier ones, or chance."""
    chance = random.Random(seed)
    causes = {tag: set(chance.sample(TAGS[:n], min(n, 1 + n % 2))) for n, tag in enumerate(TAGS)}
    baskets = [set() for _ in range(number)]
    for basket in baskets:
        for tag in TAGS:
            if chance.random() < (0.8 if causes[tag] and causes[tag] <= basket else 0.3):
                basket.add(tag)
    return [basket for basket in baskets if basket]


def lattice_of(counts, num_projects):
    tags = sorted(set().union(*counts))
    rows = [[*map(tags.index, itemset), n] for itemset, n in counts.items()]
    sizes = sorted(set(map(len, rows)))
    return Lattice(num_projects, tags, [np.array([r for r in rows if len(r) == n]) for n in sizes])


def sides(rule):
    return frozenset(rule.antecedent), frozenset(rule.consequent)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_consequent": None},
        {"max_consequent": 2, "min_confidence": Fraction(1, 2)},
        {"max_consequent": None, "if_tags": ("a", "c")},
        {"max_consequent": 3, "then_tags": ("d", "e"), "min_confidence": Fraction(1, 5)},
        {"if_tags": ("b",), "then_tags": ("f",)},
    ],
    ids=str,
)
def test_rules_and_their_marks(seed, options):
    baskets, spec = random_baskets(seed), RuleSpec(**options)
    counts, n = oracle.frequent(baskets, 12), len(baskets)
    expected = {
        (left, right): figures
        for (left, right), figures in oracle.rules(
            counts, spec.min_confidence, spec.max_consequent
        ).items()
        if left >= set(spec.if_tags) and right >= set(spec.then_tags)
    }
    found = list(generate_rules(lattice := lattice_of(counts, n), spec))
    assert len(found) == count_rules(lattice, spec) == len(expected) > 0
    assert {sides(r): (*r.counts[:3], r.is_redundant) for r in found} == expected
    compute_level = oracle.build_level_function(counts, spec.max_consequent)
    for rule in found:
        assert rule.improvement == float(oracle.improvement(counts, n, *sides(rule)))
        assert rule.is_productive == oracle.is_productive(counts, n, *sides(rule), compute_level)
        assert len(rule.antecedent) > 1 or rule.improvement == rule.added_value


def test_the_bounds_decide_as_the_test_does():
    chance, tables = random.Random(1), []
    while len(tables) < 3000:
        n = chance.choice([5, 30, 400, 50_000, 30_000_000])
        x, y = (max(1, int(n ** chance.random())) for _ in range(2))
        xy = min(x, y, int(x * y / n + chance.uniform(0, 7) * (x * y / n) ** 0.5) + 1)
        if xy * n > x * y:
            tables.append((xy, x, y, n))
    p = np.array([fisher_p(*table) for table in tables])
    for level in (0.025, 1e-4, 1e-8, p[p < 0.01][0]):
        assert 0 < (p <= level).sum() < len(p)
        assert _passes(np.array(tables).T, level).tolist() == (p <= level).tolist()


@pytest.mark.parametrize("options", [{}, {"min_confidence": "50%"}, {"then_tags": "g"}], ids=str)
def test_the_limit_counts_the_rules_that_are_kept(options):
    baskets = random_baskets(0)
    lattice = lattice_of(oracle.frequent(baskets, 12), len(baskets))
    number = len(generate_rules(lattice, RuleSpec(**options)))
    assert len(generate_rules(lattice, RuleSpec(**options, max_rules=number))) == number
    for attempt in (generate_rules, count_rules):
        with pytest.raises(miner.LimitError, match=f"--max-rules {number - 1}"):
            attempt(lattice, RuleSpec(**options, max_rules=number - 1))


def test_patterns_in_a_run_and_in_the_store():
    chance = random.Random(2)
    kinds = ["survived=yes", "survived=no"], ["sex=f", "sex=m"], ["c*", "c++", "cobol"]
    baskets = [[chance.choice(kind) for kind in kinds] for _ in range(80)]
    whole = miner.mine(baskets, min_count=1)
    for wanted, holds in (
        ({"then_tags": "SURVIVED=*"}, lambda rule: rule.consequent[0] in kinds[0]),
        ({"if_tags": "c*"}, lambda rule: "c*" in rule.antecedent),  # the real tag wins
        (
            {"if_tags": ["*=f", "co*"], "then_tags": "s*=no"},
            lambda rule: str(rule) == "cobol, sex=f -> survived=no",
        ),
    ):
        expected = list(filter(holds, whole.rules()))
        assert whole.rules(**wanted) == expected != []
        assert miner.mine(baskets, min_count=1, **wanted).rules() == expected
    with pytest.raises(miner.InputError, match="No tag 'age="):
        whole.rules(then_tags="age=*")


@pytest.mark.parametrize("seed", range(4))
def test_highlights_agree_with_brute_force(seed):
    baskets = random_baskets(seed, 1500)
    counts, n, most = oracle.frequent(baskets, 20, 4), len(baskets), 1 + seed % 2
    options = {"min_count": 20, "max_size": 4, "max_consequent": most}
    result = miner.mine(baskets, **options)
    expected = oracle.highlights(counts, n, most)
    assert list(map(sides, result.summary.highlights)) == expected
    assert list(map(sides, result.rules(highlights=True))) == expected
    assert len(expected) > 1
    assert list(result.summary.best_rules) == result.rules(top=10)

    # Filters apply before the walk, and make no test easier.
    lacking = oracle.highlights(counts, n, most, lambda left, right: "c" not in left | right)
    assert list(map(sides, result.rules(highlights=True, exclude="C"))) == lacking != expected
    for_e = oracle.highlights(counts, n, most, lambda _, right: "e" in right, skips=False)
    assert list(map(sides, result.rules(highlights=True, then_tags="e"))) == for_e
    assert len(for_e) > 1
    targeted = miner.mine(baskets, **options, then_tags="e")
    assert list(map(sides, targeted.summary.highlights)) == for_e[:10]
    assert list(map(sides, targeted.rules(highlights=True))) == for_e


@pytest.mark.parametrize("seed", range(5))
def test_independent_tags_give_no_highlights(seed):
    chance = random.Random(seed)
    baskets = [
        [f"one of {chance.randrange(200)}"]  # no project is empty, which would tie the others
        + [f"t{n}" for n in range(30) if chance.random() < 1.5 / (n + 3)]
        for _ in range(3000)
    ]
    summary = miner.mine(baskets, min_count=3).summary
    assert (summary.num_rules > 5000, summary.highlights) == (True, ())
