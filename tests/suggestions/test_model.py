"""The weights, against a regression of each tag by itself."""

import random

import numpy as np
import pytest
from suggestion_oracle import Ranking, fitted, fitted_on_counts, stored_weights

import miner
from miner.suggestions import model, regression, weights
from suggestions.test_suggestions import DB, brief, themed_baskets

MANY = [f"t{n:02}" for n in range(24)]


@pytest.fixture
def ridges(monkeypatch):
    monkeypatch.setattr(model, "choose_ridges", lambda antecedents, *_: antecedents.ridges(3, 20))
    return 3, 20


def weights_of(baskets, min_count):
    baskets = list(map(list, baskets))
    return stored_weights(
        miner.mine(baskets, db=DB, min_count=min_count, suggest=1, allow_shrink=True).db
    )


def sparse_baskets():
    rng = random.Random(1)
    return [{f"t{(n + rng.choice([0, 1, 2])) % 140}" for _ in "ab"} for n in range(1400)]


@pytest.mark.parametrize(
    ("baskets", "min_count"),
    [([*themed_baskets(0, 200, MANY), ["rare"]], 5), (sparse_baskets(), 8)],
    ids=["dense", "sparse"],
)
def test_each_tag_is_regressed_on_the_antecedents_without_it(ridges, baskets, min_count):
    expected, found = fitted(baskets, min_count, *ridges), weights_of(baskets, min_count)
    assert found.keys() >= {rule for rule, weight in expected.items() if abs(weight) > 1e-5}
    assert found == pytest.approx({rule: expected[rule] for rule in found}, abs=3e-6)


def test_past_the_caps_rare_tags_are_only_suggested_and_then_not_at_all(ridges, monkeypatch):
    monkeypatch.setattr(model, "MOST_ANTECEDENT_TAGS", 3)
    monkeypatch.setattr(model, "MOST_TAGS", 4)
    monkeypatch.setattr(model, "MOST_PAIRS", 1)
    baskets = 9 * ["abc"] + 8 * ["abd"] + 7 * ["ae"] + 6 * ["c"] + 5 * ["b"] + 4 * ["a"]
    found = weights_of(baskets, 2)
    assert {"".join(sorted(side)) for side, _ in found} == {"", "a", "b", "c", "ab"}
    assert {tag for _, tag in found} == set("abcd")
    sides, known = ["", "a", "b", "c", "ab"], [set(basket) - {"e"} for basket in baskets]
    has = np.array([[set(side) <= basket for side in sides] for basket in known], float)
    weighted = has.T * [len(basket) ** -0.5 for basket in known]
    gram = weighted @ has + np.diag([0, 3, 3, 3, 20])
    expected = np.linalg.solve(gram, weighted @ ["d" in b for b in known]) * (28 / 8) ** 0.1
    assert [found[frozenset(side), "d"] for side in sides] == pytest.approx(expected, abs=3e-6)


def test_the_strongest_weights_are_kept_and_each_antecedent_keeps_a_reason(monkeypatch):
    baskets = themed_baskets(0, 200, MANY)
    every = weights_of(baskets, 20)
    monkeypatch.setattr(weights, "_KEPT", 1)
    monkeypatch.setattr(weights, "_KEPT_EACH", 3)
    kept, sides = weights_of(baskets, 20), {side for side, _ in every}
    assert len(kept) == 3 * len(sides)
    assert kept.items() <= every.items()
    assert max(every, key=every.get) in kept
    assert {side for side, _ in Ranking(baskets, kept).confidence} == sides - {frozenset()}


def records(seed, num_columns, num_kinds, noise, size):
    """Dense: each project has one value of every column, mostly that of its kind."""
    rng = random.Random(seed)
    kinds = [[rng.randrange(4) for _ in range(num_columns)] for _ in range(num_kinds)]
    return [
        [f"{n}={rng.randrange(4) if rng.random() < noise else v}" for n, v in enumerate(kind)]
        for kind in rng.choices(kinds, k=size)
    ]


@pytest.mark.parametrize(
    "baskets",
    [records(0, 12, 12, 0.1, 2000), records(1, 8, 4, 0.5, 600)],
    ids=["dense", "noisy"],
)
def test_the_chosen_ridges_keep_up_with_ease(baskets):
    found = miner.evaluate(baskets, min_count=5, splits=3).rankings
    hits = {each.ranking: each.hit_rate_at_5 for each in found}
    assert hits["miner"] >= hits["EASE"] - 0.01


def test_a_plain_run_is_fitted_on_its_counts():
    baskets = themed_baskets(4, 200, MANY)
    db = miner.mine(baskets, min_count=15).db
    ranking = Ranking(baskets, fitted_on_counts(baskets, 15), min_count=15)
    for basket in baskets[:10]:
        expected = [(t, pytest.approx(s, abs=1e-4), b) for t, s, b in ranking.suggest(basket)]
        assert brief(miner.suggest(basket, db, top=None)) == expected != []


def test_counts_that_no_projects_could_have_are_regressed_too():
    counts = np.random.RandomState(0).rand(201, 201)
    counts += counts.T
    antecedents = regression.Antecedents(200, regression.NO_PAIRS)
    ridges = antecedents.ridges(1)
    expected = np.linalg.solve((counts + np.diag(ridges))[1:, 1:], counts[1:, 0])
    found = regression.regress(antecedents, counts, ridges)[:, 0]
    assert found == pytest.approx([0, *expected], abs=1e-5)
