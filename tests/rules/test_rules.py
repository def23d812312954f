"""Measures, filters and order, on every store."""

import math
import random
from fractions import Fraction

import oracle
import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules
from scipy import stats
from servers.base import sql

import miner
from miner.rules.measures import MEASURE_NAMES, MEASURES
from miner.rules.significance import ALTERNATIVES, fisher_p, highest_passing

_rng = random.Random(3)
BASKETS = [
    ["all", *(tag for tag in kind if _rng.random() < 0.75), _rng.choice("aBcdEf")]
    for kind in _rng.choices(["aBc", "dEf", "ad"], k=150)
]


@pytest.fixture
def result(empty_db):
    miner.migrate(empty_db)
    return miner.mine(BASKETS, db=empty_db, min_count=3, max_size=4, max_consequent=2)


def test_measures_agree_with_mlxtend():
    frame = pd.DataFrame([dict.fromkeys(basket, True) for basket in BASKETS]).notna()
    theirs = association_rules(apriori(frame, 0.1, use_colnames=True), len(frame), min_threshold=0)
    ours = miner.mine(BASKETS, min_support=0.1, max_size="all", max_consequent="all").rules()
    by_sides = {(frozenset(r.antecedent), frozenset(r.consequent)): r for r in ours}
    assert len(by_sides) == len(theirs) > 100
    names = {"zhang": "zhangs_metric", "certainty_factor": "certainty"}
    shared = [name for name in MEASURES if names.get(name, name) in theirs]
    assert len(shared) == 9
    for row in theirs.itertuples():
        rule = by_sides[row.antecedents, row.consequents]
        for name in shared:
            assert rule.measure(name) == pytest.approx(
                getattr(row, names.get(name, name)), abs=1e-9
            )


def test_the_other_measures_by_hand():
    # The author's errata: wafers in 5 of 10 baskets, bananas in 8, both in 3.
    rule = miner.Rule(("wafers",), ("bananas",), 3, 5, 8, 10)
    assert (rule.confidence, rule.added_value) == (0.6, -0.2)
    assert rule.measure("cosine") == pytest.approx(3 / math.sqrt(40))
    assert rule.measure("imbalance_ratio") == 0.3
    assert rule.measure("phi") == pytest.approx(-0.5)
    assert miner.Rule(("a",), ("b",), 4, 5, 6, 10).measure("odds_ratio") == 6


@pytest.mark.parametrize("sort", ["added_value", "phi", "p_value"])
def test_the_first_rules_are_those_of_the_whole_order(result, monkeypatch, sort):
    monkeypatch.setattr("miner.store.first_rules._MOST_LOOKED_UP", 12)
    # The tag that every project has makes long ties, and none of its rules is near either end.
    for filters in ({}, {"then_tags": "all"}, {"size": 2}, {"max_p_value": 0.01}, {"min_lift": 99}):
        for ascending in (False, True):
            whole = result.rules(sort=sort, ascending=ascending, **filters)
            for top in (1, 13, 60):
                first = result.rules(sort=sort, ascending=ascending, top=top, **filters)
                assert first == whole[:top], (filters, ascending, top)


def test_every_measure_sorts_and_filters_as_python_computes_it(result):
    rules = result.rules()

    def ties(rule):
        folded = [[tag.casefold() for tag in side] for side in (rule.antecedent, rule.consequent)]
        return -Fraction(rule.num_projs, rule.antecedent_projs), folded

    for name in MEASURE_NAMES:
        for ascending, sign in ((False, -1), (True, 1)):
            expected = sorted(rules, key=lambda rule: (sign * rule.measure(name), ties(rule)))
            assert result.rules(sort=name, ascending=ascending) == expected, name
            assert result.rules(sort=name, ascending=ascending, top=7) == expected[:7], name
        bound = expected[len(expected) // 3].measure(name)
        at_least = [rule for rule in rules if rule.measure(name) >= bound]
        assert result.rules(minimum={name: bound}) == at_least, name
        at_most = [rule for rule in rules if rule.measure(name) <= bound]
        assert result.rules(maximum={name: bound}) == at_most, name


def test_filters_by_tag(result):
    rules = result.rules()
    assert result.rules(if_tags=["A", "b"], then_tags="c") == [
        rule for rule in rules if {"a", "B"} <= set(rule.antecedent) and "c" in rule.consequent
    ]
    assert result.rules(tags="e", size=2) == [
        rule
        for rule in rules
        if "E" in (tags := rule.antecedent + rule.consequent) and len(tags) == 2
    ]
    assert result.rules(exclude=["e", "al*"], if_tags="a") == [
        rule
        for rule in result.rules(if_tags="a")
        if {"E", "all"}.isdisjoint(rule.antecedent + rule.consequent)
    ]
    assert result.itemsets(tags=["e", "f"], min_support="10%") == [
        each for each in result.itemsets() if {"E", "f"} <= set(each.tags) and each.support >= 0.1
    ]
    with pytest.raises(miner.InputError, match="Nearest: 'all'"):
        result.rules(if_tags="alll")


@pytest.mark.parametrize(
    "sides", [{"if_tags": ["a"]}, {"then_tags": ["b"]}, {"if_tags": "a", "then_tags": ["B", "c"]}]
)
def test_constraints_generate_what_filters_would_keep(sides):
    options = {"min_count": 3, "max_size": "all", "max_consequent": "all", "min_confidence": 0.1}
    whole, constrained = miner.mine(BASKETS, **options), miner.mine(BASKETS, **options, **sides)
    assert constrained.rules() == whole.rules(**sides) != []
    assert oracle.itemsets_of(constrained) == oracle.itemsets_of(whole)


def test_the_first_highlights_are_a_table(empty_db):
    miner.migrate(empty_db)
    baskets = [[f"a{n}", f"b'{n}"] for n in range(120) for _ in range(5 + n % 7)]
    result = miner.mine(baskets, db=empty_db, layout="baskets", min_count=2)
    found = result.rules(highlights=True)
    assert len(found) == 120
    names = "support", "confidence", "added_value", "improvement", "p_value"
    rows = sql(empty_db, "SELECT * FROM tag_highlights ORDER BY position")
    for position, (row, rule) in enumerate(zip(rows, found[:100], strict=True), 1):
        (left,), (right,) = rule.antecedent, rule.consequent
        assert row[:6] == (position, left, right, f'["{left}"]', f'["{right}"]', rule.num_projs)
        assert row[6:] == pytest.approx(tuple(map(rule.measure, names)), rel=1e-12, abs=0)
    # A sort orders the highlights, and chooses no others.
    by_support = sorted(found, key=lambda rule: -rule.support)
    assert result.rules(highlights=True, sort="support", top=30) == by_support[:30] != found[:30]
    assert result.rules(highlights=True, ascending=True)[-1].improvement == found[0].improvement


def test_rules_stored_without_improvement_still_open(result, cli):
    expected = result.rules()
    sql(result.db, "UPDATE tag_rules SET improvement = NULL, is_productive = NULL")
    assert result.rules() == expected
    assert cli("rules", "--db", result.db, "--measure", "all").code == 0
    for asked in ("--highlights", "--sort=improvement", "--min-improvement=0"):
        outcome = cli("rules", "--db", result.db, asked)
        assert (outcome.code, outcome.out, "Mine again" in outcome.err) == (2, "", True)


def test_a_constraint_that_no_rule_can_meet_is_explained():
    result = miner.mine([["a", "b"], ["a", "b", "rare"]], min_count=2, if_tags="rare")
    assert (result.rules(), result.summary.notes) == (
        [],
        ("'rare' is not frequent, so no rule has it.",),
    )
    with pytest.raises(miner.InputError, match="both sides"):
        miner.mine(BASKETS, if_tags="a", then_tags="a")
    with pytest.raises(miner.InputError, match="Nearest: 'all'"):
        miner.mine(BASKETS, if_tags="alll")
    with pytest.raises(miner.InputError, match="--max-consequent 2"):
        miner.mine(BASKETS, then_tags=["a", "c"])


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_fisher_agrees_with_scipy(alternative):
    rng = random.Random(5)
    for _ in range(300):
        n = rng.choice([2, 6, 20, 300, 50_000])
        x, y = rng.randint(1, n), rng.randint(1, n)
        near = x * y // n + round(rng.gauss(0, n**0.5))
        xy = min(x, y, max(near, 0, x + y - n))
        table = [[xy, x - xy], [y - xy, n - x - y + xy]]
        expected = stats.fisher_exact(table, alternative=alternative).pvalue
        assert fisher_p(xy, x, y, n, alternative) == pytest.approx(expected, rel=1e-7, abs=1e-290)


def test_significant_rules_pass_after_correction(result):
    rules = result.rules()
    hypothesis_count = oracle.count_hypotheses(oracle.itemsets_of(result), 2)
    p = []
    for rule in rules:
        selection_probability = oracle.compute_upper_tail(3, *rule.counts[1:])
        p.append(rule.p_value() / max(1, selection_probability * hypothesis_count / len(rules)))
    padded = p + [1.0] * (hypothesis_count - len(p))
    adjusted = {
        "bonferroni": [p_value * hypothesis_count for p_value in p],
        "bh": stats.false_discovery_control(padded)[: len(p)],
    }
    for correction, values in adjusted.items():
        expected = [rule for rule, value in zip(rules, values, strict=True) if value <= 0.05]
        assert 0 < len(expected) < len(rules)
        assert result.rules(significant=True, correction=correction) == expected
        for top in (2, len(expected), len(rules)):
            assert result.rules(significant=True, correction=correction, top=top) == expected[:top]
    assert all(rule.added_value < 0 for rule in result.rules(significant=True, alternative="less"))


def test_holm_steps_down_and_stops():
    tests = [(0.01, 1), (0.016, 1), (0.03, 1), (0.04, 1)]  # against 0.0125, 0.0167, 0.025, 0.05
    assert highest_passing(tests, 0.05, "holm") == 0.016
