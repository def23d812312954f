"""Which layout the planner picks for each level."""

import random

import pytest
from sites import rows_of

import miner
from miner.repositories import census
from miner.repositories.layouts import planner
from miner.repositories.layouts.baskets import BasketLayout
from miner.repositories.pairs import PairRepository
from miner.repositories.triples import TripleRepository

_rng = random.Random(1)
DENSE = [_rng.sample("abcdefghijkl", 6) for _ in range(2000)]
# Three tags a project, of 900, and always the same three together.
SPARSE = [[f"{letter}{n % 300}" for letter in "abc"] for n in range(2000)]
LONG_TAIL = [[f"{letter}{n % 1000}" for letter in "abc"] for n in range(2000)]


@pytest.fixture
def chosen_layouts(monkeypatch):
    """The layout of each level that has been counted."""
    names = []

    def wrap_method(select_frequent):
        def record_layout(*arguments):
            layout = arguments[-1]
            if isinstance(layout, BasketLayout):
                names.append("baskets")
            else:
                names.append("projected" if layout.is_projected else "bitmaps")
            return select_frequent(*arguments)

        return record_layout

    for repository in (PairRepository, TripleRepository):
        monkeypatch.setattr(repository, "select_frequent", wrap_method(repository.select_frequent))
    return names


@pytest.fixture
def snapshots(monkeypatch):
    """The snapshots that have been taken."""
    taken = []
    take_snapshot = census.take_snapshot

    def record_snapshot(*arguments, **options):
        taken.append(take_snapshot(*arguments, **options))
        return taken[-1]

    monkeypatch.setattr(census, "take_snapshot", record_snapshot)
    return taken


def test_few_common_tags_are_read_and_counted_as_bitmaps(site, snapshots, chosen_layouts):
    site.mine(DENSE, min_count=100, rules=False)
    assert [snapshot.has_bitmaps for snapshot in snapshots] == [True]
    assert chosen_layouts == ["bitmaps", "bitmaps"]


def test_long_tail_is_never_packed_into_bitmaps(site, snapshots, chosen_layouts):
    site.mine(LONG_TAIL, min_count=2, rules=False)
    assert [snapshot.has_bitmaps for snapshot in snapshots] == [False]
    assert chosen_layouts[0] == "baskets"


def test_few_common_tags_with_sparse_ids_are_counted_as_bitmaps(site, snapshots, chosen_layouts):
    rows = [(project * 10**5, tag) for project, tag in rows_of(DENSE)]
    site.mine_rows(rows, min_count=100, rules=False)
    assert [snapshot.has_bitmaps for snapshot in snapshots] == [False]
    assert chosen_layouts == ["bitmaps", "bitmaps"]


def test_hundreds_of_rare_tags_are_projected_unless_only_pairs_are_counted(chosen_layouts):
    miner.mine(SPARSE, min_count=2, rules=False)
    miner.mine(SPARSE, min_count=2, max_size=2, rules=False)
    assert chosen_layouts == ["projected", "projected", "baskets"]


def test_too_many_pairs_are_not_projected(chosen_layouts, monkeypatch):
    monkeypatch.setattr(planner, "_MAX_BLOCKS_OF_ALL_PAIRS", 100)
    monkeypatch.setattr(planner, "_MAX_PROJECTED_PAIRS", 100)
    miner.mine(SPARSE, min_count=2, rules=False)
    assert chosen_layouts == ["baskets", "baskets"]


def test_bitmaps_that_would_take_too_much_space_are_not_used(chosen_layouts, monkeypatch):
    monkeypatch.setattr(planner, "_MAX_BITMAP_BYTES", 1000)
    monkeypatch.setattr(planner, "_MAX_BITMAP_BYTES_PER_ROW", 0)
    miner.mine(DENSE, min_count=100, max_size=2, rules=False)
    assert chosen_layouts == ["baskets"]
