"""A no-break space is a space in a tag's identity. Version 0.2.0 kept the two apart."""

import re

import pytest

import miner
from miner.model import tags

PLAIN = "oat milk"
NO_BREAK = "oat\u00a0milk"


def mine_as_version_0_2(monkeypatch, baskets):
    with monkeypatch.context() as patch:
        patch.setattr(tags, "NO_BREAK_SPACE", re.compile("(?!)"))
        return miner.mine(baskets, db="store.db", min_count=1)


@pytest.mark.parametrize("case_sensitive", [False, True])
@pytest.mark.parametrize("space", ["\u00a0", "\u2007", "\u202f"])
def test_spellings_with_no_break_space_are_one_tag(space, case_sensitive):
    baskets = [[PLAIN, "bun"], [f"oat{space}milk", "bun"]]
    result = miner.mine(baskets, min_count=2, case_sensitive=case_sensitive)
    assert {itemset.tags for itemset in result.itemsets()} == {("bun",), (PLAIN,), ("bun", PLAIN)}


def test_diff_matches_a_stored_rule_in_the_other_spelling(monkeypatch):
    mine_as_version_0_2(monkeypatch, [[NO_BREAK, "bun"]] * 3 + [["tea"]])
    miner.mine([[PLAIN, "bun"]] * 3 + [["tea"]], db="store.db", min_count=1)
    assert list(miner.diff(db="store.db").changes) == []


def test_diff_reports_no_vanished_rule_when_stored_spellings_merge(monkeypatch):
    baskets = [[PLAIN, "bun"]] * 8 + [[NO_BREAK, "bun"], [PLAIN, NO_BREAK, "bun"]] + [["tea"]] * 10
    for _ in range(2):
        stored = mine_as_version_0_2(monkeypatch, baskets)
    assert {(PLAIN,), (NO_BREAK,)} <= {itemset.tags for itemset in stored.itemsets()}
    assert list(miner.diff(db="store.db").changes) == []

    miner.mine(baskets, db="store.db", min_count=1)
    changes = miner.diff(db="store.db", min_change="0.1%").changes
    assert {change.kind for change in changes} == {"stronger"}
    assert {change.before.counts[0] for change in changes} == {9}


def test_sort_order_of_stored_itemsets_is_unchanged():
    assert sorted([NO_BREAK, "oat syrup"], key=tags.alphabetical) == ["oat syrup", NO_BREAK]
