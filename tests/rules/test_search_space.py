"""A rule's significance level depends on its probability of reaching the thresholds by chance."""

import pandas as pd
import pytest

import miner

PROJECT_COUNT = 2000
MIN_COUNT = 10


def build_baskets():
    """Return two pairs with similar p-values, among 150 frequent tags that never co-occur."""
    baskets = [[f"filler{index % 150}"] for index in range(1500)]
    baskets += [[f"unique{index}"] for index in range(PROJECT_COUNT - len(baskets))]
    # Independent tags would co-occur in 45 projects, so this pair is frequent in any case.
    for index in range(300):
        baskets[1500 + index].append("common1")
    for index in [*range(1500, 1566), *range(234)]:
        baskets[index].append("common2")
    # Independent tags would co-occur in 2.8 projects, so this pair is frequent only by excess.
    for index in range(300, 375):
        baskets[index].append("rare1")
    for index in range(365, 440):
        baskets[index].append("rare2")
    return baskets


@pytest.mark.parametrize("segment", [None, "all"])
def test_significance_level_depends_on_selection_probability(segment):
    rows = [
        {"project_id": project, "tag_name": tag, "group": "all"}
        for project, basket in enumerate(build_baskets())
        for tag in basket
    ]
    result = miner.mine(pd.DataFrame(rows), min_count=MIN_COUNT, by="group")
    rules = result.rules(segment=segment)
    assert len(rules) == 4
    assert all(1e-4 < rule.p_value() < 1e-3 for rule in rules)
    expected = {"common1 -> common2", "common2 -> common1"}
    assert {str(rule) for rule in rules if rule.is_productive} == expected
    assert set(map(str, result.rules(segment=segment, significant=True))) == expected
    assert result.rules(segment=segment, significant=True, correction="none") == rules
