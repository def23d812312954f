"""Kinds of fault that users of other miners have reported."""

import csv
import io
import json
import math
import string

import oracle
import pytest
from sites import result_tables

import miner


def test_float_support_threshold(site):
    result = site.mine(["ab"] * 7 + ["c"] * 93, min_support=0.07)
    assert oracle.itemsets_of(result)[frozenset("ab")] == 7


def test_float_confidence_threshold(site):
    result = site.mine(["ab"] * 3 + ["a"] + ["c"] * 6, min_count=1, min_confidence=0.75)
    assert "a -> b" in map(str, result.rules())
    assert "a -> b" in map(str, result.rules(minimum={"confidence": 0.75}))


def test_item_repeated_in_a_basket(site):
    result = site.mine(["aab", "ab"], min_count=1)
    assert list(oracle.itemsets_of(result).values()) == [2, 2, 2]


def test_padding_is_not_an_item(site):
    result = site.mine_rows([(1, "a"), (1, None), (2, "a"), (3, None), (None, "a")], min_count=1)
    assert oracle.itemsets_of(result) == {frozenset("a"): 2}
    assert result.summary.num_projects == 2
    assert result.summary.skipped == {"no tag or no project": 3}


def test_infinite_conviction(site, cli):
    result = site.mine(["ab", "ab", "c"], min_count=1)
    assert result.rules()[0].conviction == math.inf
    assert site.sql("SELECT conviction FROM tag_rules") == [(None,), (None,)]
    text = cli("rules", "--db", site.db, "--format", "json").out
    assert json.loads(text, parse_constant=pytest.fail)[0]["conviction"] is None
    text = cli("rules", "--db", site.db, "--format", "csv").out
    assert next(csv.DictReader(io.StringIO(text)))["conviction"] == ""


def test_nothing_frequent(site):
    site.mine(["ab", "ab"], min_count=1)
    result = site.mine("abc", min_support=0.5)
    assert not any(result_tables(site.db).values())
    assert "--min-count 1" in result.summary.notes[-1]


@pytest.mark.parametrize("support", ["0", "-1", "10", "nan", "1", "5", "101%", "0,05", ""])
def test_senseless_threshold(cli, tmp_path, support):
    outcome = cli("mine", "absent.csv", "--min-support", support)
    assert outcome.code == 2
    assert "--min-support" in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_wide_one_hot(site):
    result = site.mine([["x", f"item {n}"] for n in range(100_000)], min_count=2)
    assert oracle.itemsets_of(result) == {frozenset("x"): 100_000}


def test_one_huge_basket(site):
    basket = [f"tag {n}" for n in range(40)]
    result = site.mine([basket], min_count=1, rules=False)
    assert sum(result.summary.itemsets_by_size) == 10_700
    with pytest.raises(miner.LimitError, match="--max-size 5"):
        site.mine([basket], min_count=1, max_size="all")
    assert site.sql("SELECT COUNT(*) FROM tag_itemsets") == [(10_700,)]


def test_no_silent_length_cap(site):
    baskets = [string.ascii_lowercase[:12]] * 2
    whole = site.mine(baskets, min_count=2, max_size="all", rules=False).summary
    assert (sum(whole.itemsets_by_size), whole.larger_may_exist) == (4095, False)
    assert site.mine(baskets, min_count=2).summary.larger_may_exist


def test_equal_confidence_is_redundant(site):
    result = site.mine(["abc", "ac", "b"], min_count=1)
    redundant = {str(rule): rule.is_redundant for rule in result.rules()}
    assert (redundant["a, b -> c"], redundant["a -> c"]) == (True, False)
    assert "a, b -> c" not in map(str, result.rules(non_redundant=True))


def test_rules_beside_maximal_sets(site):
    result = site.mine(["abc", "abc", "a"], min_count=2, max_consequent="all")
    assert [each.tags for each in result.itemsets(maximal=True)] == [("a", "b", "c")]
    assert {str(rule): rule.confidence for rule in result.rules()}["a -> b, c"] == 2 / 3
