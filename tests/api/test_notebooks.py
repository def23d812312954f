"""Results as a notebook uses them."""

import html
import re

import pandas as pd
import pytest
from conftest import ROOT

import miner
from miner.rules.measures import MEASURE_NAMES


@pytest.fixture(scope="module")
def result():
    return miner.mine(ROOT / "examples" / "tags.csv")


def test_a_slice_of_results_is_results(result):
    rules = result.rules()
    assert rules[:3].to_pandas().equals(rules.to_pandas()[:3])
    assert list(rules[:0].to_pandas()) == list(rules.to_pandas())
    assert "2 of 2 rows" in rules[::100]._repr_html_()


def test_each_bound_is_a_keyword(result):
    rules = result.rules()
    expected = [rule for rule in rules if rule.lift >= 2 and rule.confidence <= 0.5]
    assert result.rules(min_lift=2, max_confidence="50%") == expected != []
    assert result.rules(min_lift=2, maximum={"confidence": 0.5}) == expected


def test_all_measures_can_be_asked_for(result):
    frame = result.rules().to_pandas(measures="all")
    assert set(MEASURE_NAMES) <= set(frame)
    assert result.rules(measures="all")[:].to_pandas().equals(frame)
    assert "jaccard" in result.rules().to_pandas(measures="jaccard")


@pytest.mark.parametrize(
    ("method", "wrong", "nearest"),
    [
        ("rules", "min_lif", "min_lift"),
        ("rules", "if_tag", "if_tags"),
        ("itemsets", "close", "closed"),
    ],
)
def test_a_wrong_keyword_names_the_nearest(result, method, wrong, nearest):
    with pytest.raises(TypeError, match=f"did you mean '{nearest}'"):
        getattr(result, method)(**{wrong: 1})


def test_polars_has_what_pandas_has(result):
    for found in (result.rules(), result.itemsets(), result.rules()[:0]):
        frame, expected = found.to_polars(), found.to_pandas()
        assert (frame.columns, len(frame)) == (list(expected), len(expected))
    first, rule = result.rules().to_polars().row(0, named=True), result.rules()[0]
    assert (first["antecedent_tags"], first["lift"]) == (list(rule.antecedent), rule.lift)


def test_the_report_shows_inline(result):
    frame = result.report()._repr_html_()
    assert frame.startswith("<iframe")
    assert "containers" in html.unescape(re.search(r'srcdoc="([^"]*)"', frame)[1])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_page_for_users_of_mlxtend_gives_its_frames():
    page, names = (ROOT / "docs" / "other-miners.md").read_text("utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)

    def in_order(frame):
        sides = frame.select_dtypes(object).map(sorted).apply(repr_row, axis=1)
        return frame.loc[sides.sort_values().index].reset_index(drop=True)

    def repr_row(row):
        return repr(list(row))

    for name in ("itemsets", "rules", "lifted"):
        assert len(names[name]) > 1
        pd.testing.assert_frame_equal(in_order(names[name]), in_order(names[f"their_{name}"]))
