"""A job that would run away is refused, and the fix that is named works."""

import random
import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from sites import result_tables

import miner
from miner.model.spec import CountSpec
from miner.repositories.layouts.level import Family, Level
from miner.repositories.layouts.limits import Limits
from miner.repositories.pairs import PairRepository
from miner.runner import counting
from miner.sources.dictionary import Tag

_rng = random.Random(1)
DENSE = [_rng.sample("abcdefghijklmnop", 10) for _ in range(60)]
# One tag implies ten more.
IMPLYING = [[*basket, *("qrstuvwxyz" if "a" in basket else "")] for basket in DENSE]
WIDE = [[f"t{n}" for n in _rng.sample(range(300), 30)] for _ in range(80)]


def named_fix(error):
    fix = re.search(r"Use (--min-count (\d+) )?--max-size (\d+)", str(error))
    return {"max_size": int(fix[3])} | ({"min_count": int(fix[2])} if fix[2] else {})


@pytest.mark.parametrize(
    ("baskets", "options"),
    [
        (DENSE, {"min_count": 2, "max_size": "all", "max_itemsets": 3000}),
        (DENSE, {"min_count": 12, "max_size": "all", "max_itemsets": 200}),
        (IMPLYING, {"min_count": 14, "max_size": "all", "max_itemsets": 20_000, "rules": False}),
        (WIDE, {"min_count": 1, "max_itemsets": 1000}),
        (WIDE, {"min_count": 1, "max_itemsets": 200}),
        (DENSE, {"min_count": 9, "max_size": 4, "max_rules": 2000}),
        (DENSE, {"min_count": 9, "max_size": 4, "max_rules": 2000, "min_confidence": 0.2}),
    ],
)
def test_a_refusal_keeps_the_results_and_names_what_fits(site, baskets, options):
    site.mine(["ab"], min_count=1)
    before = result_tables(site.db)
    with pytest.raises(miner.LimitError, match=r"--max-(itemsets|rules) [0-9]") as refusal:
        site.mine(baskets, **options)
    assert result_tables(site.db) == before
    assert site.mine(baskets, **options | named_fix(refusal.value)).summary.num_projects


def test_a_limit_refuses_nothing_that_fits_it_exactly():
    options = {"min_count": 9, "max_size": "all", "min_confidence": 0.7, "max_consequent": "all"}
    whole = miner.mine(DENSE, **options).summary
    tight = {"max_itemsets": sum(whole.itemsets_by_size), "max_rules": whole.num_rules}
    assert miner.mine(DENSE, **options, **tight).summary.num_rules == whole.num_rules > 0
    for name, limit in tight.items():
        with pytest.raises(miner.LimitError):
            miner.mine(DENSE, **options, **{name: limit - 1})


@pytest.mark.parametrize("max_size", ["all", 5])
def test_implied_itemsets_count_toward_the_limit_exactly(max_size):
    options = {"min_count": 24, "max_size": max_size, "rules": False}
    sizes = miner.mine(IMPLYING, **options).summary.itemsets_by_size
    assert (
        miner.mine(IMPLYING, **options, max_itemsets=sum(sizes)).summary.itemsets_by_size == sizes
    )
    for limit in (sum(sizes) - 1, sum(sizes[:4]), sum(sizes[:3]), sum(sizes[:3]) - 1):
        with pytest.raises(miner.LimitError) as refusal:
            miner.mine(IMPLYING, **options, max_itemsets=limit)
        assert sum(sizes[: named_fix(refusal.value)["max_size"]]) <= limit


def test_a_project_with_every_tag_is_refused_before_its_pairs_are_joined(monkeypatch):
    monkeypatch.setattr(
        PairRepository, "select_frequent", lambda *_: pytest.fail("pairs were joined")
    )
    with pytest.raises(miner.LimitError, match="20,000 frequent tags"):
        miner.mine([[f"t{n}" for n in range(20_000)]] * 2, min_count=2)


def limits(max_itemsets, num_tags, min_count=10, max_size=None):
    """Tag n is in 100 + n projects."""
    tags = [Tag(f"t{n}", (f"t{n}",), 100 + n) for n in range(num_tags)]
    return Limits(CountSpec(max_itemsets=max_itemsets, max_size=max_size), tags, min_count)


def star(members, num_projs):
    """The pairs of tag 0 with that many others."""
    rows = np.array([(0, n + 1, num_projs) for n in range(members)])
    return Level(2, None, rows, rows[:, 0], [Family(0, members, 1)])


def test_each_level_has_the_room_that_the_others_left():
    room = limits(100, 10)
    assert room.most_rows == 90
    room.admit(2, 45, {})
    room.admit(3, 40, {3: 5})
    assert room.most_rows == 5
    with pytest.raises(miner.LimitError, match=r"up to 4 tags number over 100.*--max-size 3,"):
        room.admit(4, 1, {3: 5})


def test_pairs_are_judged_by_what_the_projects_hold():
    limits(1000, 224).check_pairs(lambda: pytest.fail("24,976 candidates need no count"))
    limits(1000, 225).check_pairs(lambda: 25_000)
    with pytest.raises(miner.LimitError, match="225 frequent tags make up to 25,001 pairs"):
        limits(1000, 225).check_pairs(lambda: 25_001)


def test_long_tail_that_fits_the_limit_is_not_refused():
    options = {"min_count": 3, "max_size": 2, "rules": False}
    sizes = miner.mine(WIDE, **options).summary.itemsets_by_size
    assert miner.mine(WIDE, **options, max_itemsets=sum(sizes)).summary.itemsets_by_size == sizes


def count_frequent(baskets, min_count, size):
    counts = Counter(itemset for tags in baskets for itemset in combinations(sorted(tags), size))
    return sum(count >= min_count for count in counts.values())


def get_refusal(mine, baskets, **options):
    with pytest.raises(miner.LimitError) as refusal:
        mine(baskets, **options)
    return refusal.value


def test_advised_min_count_is_the_lowest_that_fits(site):
    limit = count_frequent(WIDE, 3, 1) + count_frequent(WIDE, 3, 2)
    refusal = get_refusal(site.mine, WIDE, min_count=1, max_itemsets=limit)
    assert named_fix(refusal) == {"min_count": 3, "max_size": 2}
    summary = site.mine(WIDE, min_count=3, max_size=2, max_itemsets=limit, rules=False).summary
    assert sum(summary.itemsets_by_size) == limit


@pytest.mark.parametrize(
    "options",
    [
        {"max_itemsets": 500, "max_size": 2},  # too many pairs to group at low counts
        {"max_itemsets": 200, "max_size": 2},  # too many tags
        {"max_itemsets": 200, "max_size": 1},
        {"max_itemsets": 5000, "max_size": 2, "max_rules": 100},
    ],
)
def test_advised_min_count_fits_and_half_of_it_does_not(options):
    advice = named_fix(get_refusal(miner.mine, WIDE, min_count=1, **options))
    assert advice["max_size"] == options["max_size"]
    assert miner.mine(WIDE, **options | advice).summary.itemsets_by_size
    with pytest.raises(miner.LimitError):
        miner.mine(WIDE, **options, min_count=advice["min_count"] // 2)


def test_advice_says_that_min_count_replaces_min_support():
    refusal = get_refusal(miner.mine, WIDE, min_support="1%", max_itemsets=5000)
    assert "--max-size 2 instead of --min-support" in str(refusal)


def test_automatic_support_computes_no_advice_for_a_refusal_that_it_handles(monkeypatch):
    monkeypatch.setattr(counting, "find_min_count_within_limits", lambda *_: pytest.fail("called"))
    assert miner.mine(DENSE, min_support="auto", max_itemsets=20).summary.min_count > 24


def test_a_level_may_have_five_candidates_for_each_itemset_allowed():
    limits(1000, 102).check_next(star(100, 10))
    with pytest.raises(miner.LimitError, match=r"Size 3 has up to 5,050 candidates.*--max-size 2"):
        limits(1000, 102).check_next(star(101, 10))


def test_a_run_is_refused_early_only_if_it_is_sure_to_overflow():
    limits(1000, 21).check_next(star(20, 50))  # no two of the others need meet
    limits(1000, 21, max_size=3).check_next(star(20, 99))
    with pytest.raises(miner.LimitError, match=r"Over 1,000 itemsets.*--max-size 3,"):
        limits(1000, 21).check_next(star(20, 99))  # all 20 are in 80 of the first's 100
