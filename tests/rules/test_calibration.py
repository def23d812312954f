"""False positive rates of every significance test, on seeded data with no effect."""

import csv
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

import miner
from miner.rules.chance import Judge
from miner.rules.segment import SegmentRule, distinctive
from miner.rules.significance import ALTERNATIVES, LEVEL, fisher_p

TRIAL_COUNT = 1000
DATASET_COUNT = 6
PROJECT_COUNT = 1200
# N, P(X), P(Y | X) and P(Y | not X).
DISTRIBUTIONS = [
    (5000, 0.9, 0.9, 0.1),
    (5000, 0.5, 0.99, 0.01),
    (5000, 0.98, 0.1, 0.9),
    (5000, 0.02, 0.6, 0.05),
    (5000, 0.3, 0.4, 0.4),
    (200, 0.8, 0.9, 0.2),
]


def get_max_false_positives(trial_count):
    """Return the 99.5th percentile of the false positives of a calibrated test."""
    return binom.ppf(0.995, trial_count, LEVEL)


def sample_counts(rng, project_count, p_x, p_y_with_x, p_y_without_x):
    x = int(rng.binomial(project_count, p_x))
    xy = int(rng.binomial(x, p_y_with_x))
    y = xy + int(rng.binomial(project_count - x, p_y_without_x))
    return xy, x, y, project_count


def sample_count_pairs(distribution, size_ratio=1):
    rng = np.random.default_rng(0)
    project_count, *probabilities = distribution
    for _ in range(TRIAL_COUNT):
        first = sample_counts(rng, project_count, *probabilities)
        yield first, sample_counts(rng, project_count * size_ratio, *probabilities)


@pytest.mark.parametrize("size_ratio", [1, 10])
@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=str)
def test_added_value_change_is_calibrated(distribution, size_ratio):
    judge = Judge(1, Fraction(0))
    pairs = sample_count_pairs(distribution, size_ratio)
    false_positives = sum(judge.has_moved(*pair) for pair in pairs)
    # The lower bound fails a test that overestimates the variance and so loses its power.
    assert TRIAL_COUNT * LEVEL / 5 <= false_positives <= get_max_false_positives(TRIAL_COUNT)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=str)
def test_support_or_confidence_decrease_is_calibrated(distribution):
    judge = Judge(1, Fraction(0))
    false_positives = sum(
        judge.has_fallen(first, second, 1) or judge.has_fallen(second, first, 1)
        for first, second in sample_count_pairs(distribution)
    )
    assert 0 < false_positives <= get_max_false_positives(TRIAL_COUNT)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=str)
def test_distinctive_rule_is_calibrated(distribution):
    false_positives = 0
    for counts, (other_xy, other_x, _, _) in sample_count_pairs(distribution, size_ratio=3):
        rule = SegmentRule(("x",), ("y",), *counts, False, 0.0, True, "a", other_xy, other_x)
        false_positives += len(distinctive([rule], LEVEL, "holm", 1, Fraction(0)))
    assert 0 < false_positives <= get_max_false_positives(TRIAL_COUNT)


@pytest.mark.parametrize(("min_count", "min_confidence"), [(14, Fraction(0)), (1, Fraction(7, 50))])
def test_distinctive_rule_near_a_threshold_is_calibrated(min_count, min_confidence):
    rng = np.random.default_rng(0)
    # Both thresholds select the samples in which at least 14 of 100 projects have Y.
    counts = rng.binomial(100, 0.08, 40 * TRIAL_COUNT)
    selected_counts = counts[counts >= 14].tolist()
    false_positives = 0
    for xy in selected_counts:
        other_xy = int(rng.binomial(1000, 0.08))
        rule = SegmentRule(("x",), ("y",), xy, 100, 200, 500, False, 0.0, True, "a", other_xy, 1000)
        false_positives += len(distinctive([rule], LEVEL, "holm", min_count, min_confidence))
    assert 0 < false_positives <= get_max_false_positives(len(selected_counts))


def test_rule_at_the_threshold_can_still_vanish_significantly():
    judge = Judge(10_000, Fraction(1, 10))
    assert judge.has_fallen((50, 100, 200, 5000), (0, 100, 200, 5000), threshold=50)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("distribution", [(5000, 0.9, 0.9, 0.9), (300, 0.1, 0.2, 0.2)], ids=str)
def test_fisher_p_is_calibrated(distribution, alternative):
    p_values = [fisher_p(*counts, alternative) for counts, _ in sample_count_pairs(distribution)]
    assert 0 < sum(p <= LEVEL for p in p_values) <= get_max_false_positives(TRIAL_COUNT)


def write_sample(rng, tag_count, tag_probability, has_strong_rule):
    """Write independent tags and a random segment. Only x and y, if present, are associated."""
    matrix = rng.random((PROJECT_COUNT, tag_count)) < tag_probability
    with Path("sample.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["project_id", "tag_name", "half"])
        for project, row in enumerate(matrix):
            # Dropping empty projects would make all tags negatively associated.
            tags = ["anchor", *(f"t{index}" for index in np.flatnonzero(row))]
            if has_strong_rule:
                has_x = rng.random() < 0.9
                if has_x:
                    tags.append("x")
                if rng.random() < (0.95 if has_x else 0.05):
                    tags.append("y")
            half = rng.choice(["a", "b"])
            writer.writerows((project, tag, half) for tag in tags)


def has_false_association(rules):
    """Return whether any rule, other than those with x and y on opposite sides, is listed."""
    for rule in rules:
        tags = {*rule.antecedent, *rule.consequent}
        if not (tags >= {"x", "y"} and rule.consequent[0] in "xy"):
            return True
    return False


def find_false_positives(db):
    """Return, for each test, whether it reports an effect that the data does not have."""
    productive = [rule for rule in miner.read_rules(db) if rule.is_productive]
    segment_productive = [rule for rule in miner.read_rules(db, segment="a") if rule.is_productive]
    significant = miner.read_rules(db, significant=True)
    return {
        "productive": any(str(rule) not in ("x -> y", "y -> x") for rule in productive),
        "segment productive": any(
            str(rule) not in ("x -> y", "y -> x") for rule in segment_productive
        ),
        "significant": has_false_association(significant),
        "significant, top": has_false_association(
            miner.read_rules(db, significant=True, sort="p_value", ascending=True, top=1)
        ),
        "significant, bh": not any("x" in rule.antecedent for rule in significant)
        and has_false_association(miner.read_rules(db, significant=True, correction="bh")),
        "segment significant": has_false_association(
            miner.read_rules(db, segment="a", significant=True)
        ),
        "distinctive": bool(miner.read_rules(db, segment="a", distinctive=True)),
        "run diff": bool(miner.diff(db=db, borderline=False).changes),
        "segment diff": bool(miner.diff_segments("a", "b", db=db, borderline=False).changes),
        "related": any(tag.kind != "alike" for tag in miner.related("t0", db=db)),
    }


@pytest.mark.parametrize(
    ("tag_count", "tag_probability", "has_strong_rule", "thresholds"),
    [
        pytest.param(3, 0.6, True, {"min_count": 10}, id="strong rule, common antecedent"),
        # Few of the candidates reach the threshold, and those do so by chance.
        pytest.param(120, 0.065, False, {"min_count": 10, "max_size": 2}, id="min_count 10"),
        pytest.param(120, 0.06, False, {"min_count": 13, "max_size": 2}, id="min_count 13"),
        pytest.param(
            40,
            0.25,
            False,
            {"min_count": 10, "max_size": 2, "min_confidence": "31%"},
            id="min_confidence",
        ),
    ],
)
def test_commands_control_the_familywise_error_rate(
    tmp_path, tag_count, tag_probability, has_strong_rule, thresholds
):
    rng = np.random.default_rng(1)
    db = f"sqlite:///{tmp_path}/store.db"
    options = {"db": db, "by": "half", "exclude": "anchor", "allow_shrink": True, **thresholds}
    false_positives = Counter()
    for index in range(DATASET_COUNT + 1):
        write_sample(rng, tag_count, tag_probability, has_strong_rule)
        miner.mine("sample.csv", related=3, **options)
        if index:
            false_positives.update(find_false_positives(db))
    limit = get_max_false_positives(DATASET_COUNT)
    assert {name: count for name, count in false_positives.items() if count > limit} == {}
