"""Every engine against the brute-force oracle."""

import logging
import math
import random
import uuid
from fractions import Fraction
from itertools import product

import oracle
import pytest
from sites import rows_of

import miner
from miner.repositories.layouts import read
from miner.repositories.layouts.planner import Planner

TAGS = ["a", "B", "c d", "é", "e", "Z", "😀", "😺", "x,y", 'q"t', "100%", "1.10"]


def random_baskets(rng, projects=120):
    weights = [rng.uniform(0.05, 0.7) for _ in TAGS]
    baskets = [
        [tag for tag, weight in zip(TAGS, weights, strict=True) if rng.random() < weight]
        for _ in range(projects)
    ]
    return [basket for basket in baskets if basket]


def force_layout(monkeypatch, layout):
    """Make every other layout look too costly."""
    bitmap_cost = 0 if layout == "bitmaps" else math.inf
    monkeypatch.setattr(Planner, "_estimate_bitmap_cost", lambda *_: bitmap_cost)
    monkeypatch.setattr(Planner, "_should_project", lambda *_: layout.startswith("projected"))
    projects_all = layout == "projected at once"
    monkeypatch.setattr(Planner, "_should_project_all_pairs", lambda _: projects_all)


def force_snapshot(monkeypatch, form):
    """Make the sample of every source look "dense" or "sparse"."""
    monkeypatch.setattr(read, "_MIN_ROWS_PER_BLOCK", 0 if form == "dense" else math.inf)


@pytest.fixture(params=list(product(["dense", "sparse"], ["bitmaps", "baskets"])), ids=" ".join)
def layout(request, monkeypatch):
    """Count every level in one layout, from one form of snapshot, whichever are cheaper."""
    force_snapshot(monkeypatch, request.param[0])
    force_layout(monkeypatch, request.param[1])


@pytest.mark.parametrize("projects", [120, 9000])
@pytest.mark.parametrize("layout", ["projected", "projected at once"])
def test_projected_bits_match_the_oracle(monkeypatch, projects, layout):
    force_layout(monkeypatch, layout)
    baskets = random_baskets(random.Random(projects), projects)
    result = miner.mine(baskets, min_count=projects // 40, max_size="all", rules=False)
    assert oracle.itemsets_of(result) == oracle.frequent(baskets, projects // 40)


@pytest.mark.parametrize("longest", [64, 65, 128, 129])
def test_baskets_longer_than_the_exact_steps_match_the_oracle(site, monkeypatch, longest):
    force_layout(monkeypatch, "baskets")
    rng = random.Random(longest)
    tags = [f"t{n}" for n in range(longest)]
    baskets = [tags, *(rng.sample(tags, size) for size in (2, 3, 9, 30, 30, 63))]
    # Each tag is frequent, so that the long basket keeps them all.
    baskets += [[tag] for tag in tags] * 2
    result = site.mine(baskets, min_count=3, rules=False)
    assert oracle.itemsets_of(result) == oracle.frequent(baskets, 3, 3)


def test_partitions_by_project_match_the_oracle(monkeypatch, layout):
    monkeypatch.setattr("miner.backends.duckdb.engine._ROWS_PER_PARTITION", 150)
    baskets = [[*basket, basket[0]] for basket in random_baskets(random.Random(5))]
    result = miner.mine(baskets, min_count=3, max_size=4, rules=False)
    assert result.summary.num_projects == len(baskets)
    assert result.summary.skipped == {"repeated in a project": len(baskets)}
    assert oracle.itemsets_of(result) == oracle.frequent(baskets, 3, 4)


def test_random_baskets_match_the_oracle(site, layout):
    for seed in range(4):
        rng = random.Random(seed)
        baskets = random_baskets(rng)
        min_count, max_size = rng.randint(2, 9), [3, None, 2, 4][seed]
        confidence, max_consequent = Fraction(rng.randint(0, 6), 10), [1, None, 1, 2][seed]
        result = site.mine(
            baskets,
            min_count=min_count,
            max_size=max_size,
            min_confidence=confidence,
            max_consequent=max_consequent,
        )
        counts = oracle.frequent(baskets, min_count, max_size)
        assert result.summary.num_projects == len(baskets)
        assert oracle.itemsets_of(result) == counts
        assert oracle.rules_of(result) == oracle.rules(counts, confidence, max_consequent)


@pytest.mark.parametrize(
    "make_id",
    [
        lambda n: n + 2**40 - 3000,
        lambda n: 2**62 if n == 9 else n,
        lambda n: (n - 3000) * 3_000_000_000_000_001,
        lambda n: str(uuid.UUID(int=n * 2**100 + n)),
        lambda n: ["p", "P", "0", "00"][n % 4] + str(n // 4 + 1),
    ],
    ids=[
        "dense",
        "one outlier",
        "sparse and negative",
        "uuid",
        "text that a collation would merge",
    ],
)
def test_ids_of_any_kind_over_several_blocks(site, layout, make_id):
    baskets = random_baskets(random.Random(7), projects=5000)
    rows = [(make_id(project), tag) for project, tag in rows_of(baskets)]
    result = site.mine_rows(rows, min_count=150, rules=False)
    assert result.summary.num_projects == len(baskets)
    assert oracle.itemsets_of(result) == oracle.frequent(baskets, 150, 3)


def test_closed_and_maximal_match_their_definitions(site):
    baskets = random_baskets(random.Random(11), projects=25)
    counts = oracle.frequent(baskets, 3)
    for each in site.mine(baskets, min_count=3, max_size="all", rules=False).itemsets():
        above = [n for itemset, n in counts.items() if itemset > frozenset(each.tags)]
        assert (each.is_closed, each.is_maximal) == (each.num_projs not in above, not above)


def implying_baskets(rng):
    """Some tags always bring others, as in a taxonomy, and some come only in pairs."""
    baskets = [set(rng.sample("abcdefg", rng.randint(1, 5))) for _ in range(30)]
    for tag in "hijk":
        cause = set(rng.sample("abcdefg", rng.randint(0, 2)))
        for basket in baskets:
            if cause <= basket or rng.random() < 0.2:
                basket.add(tag)
    return [sorted(basket) for basket in baskets]


def check_implied(mine, seed):
    rng = random.Random(seed)
    baskets, min_count, max_size = (
        implying_baskets(rng),
        rng.randint(2, 8),
        [None, 3, 4, 6][seed % 4],
    )
    result = mine(baskets, min_count=min_count, max_size=max_size, rules=False)
    counts = oracle.frequent(baskets, min_count, max_size)
    assert oracle.itemsets_of(result) == counts

    # Larger ones may exist exactly where Apriori would have a candidate.
    largest = [itemset for itemset in counts if len(itemset) == max_size]
    grown = {itemset | {tag} for itemset in largest for tag in "abcdefghijk" if tag not in itemset}
    is_cut = any(all(each - {tag} in counts for tag in each) for each in grown)
    assert result.summary.larger_may_exist == is_cut
    stored = result.itemsets(sort="tags")
    assert [each.tags for each in stored] == sorted(tuple(sorted(each)) for each in counts)
    for each in stored:
        above = {
            counts.get(frozenset((*each.tags, tag))) for tag in {*"abcdefghijk"} - {*each.tags}
        }
        flags = each.num_projs not in above, above <= {None}
        is_unknown = is_cut and len(each.tags) == max_size
        assert (each.is_closed, each.is_maximal) == ((None, None) if is_unknown else flags)


def test_implied_itemsets_match_the_oracle(site, layout):
    for seed in range(4):
        check_implied(site.mine, seed)


@pytest.mark.parametrize("is_projected", [False, True])
def test_implied_itemsets_of_many_shapes(monkeypatch, is_projected):
    monkeypatch.setattr(Planner, "_should_project", lambda *_: is_projected)
    for seed in range(4, 24):
        check_implied(miner.mine, seed)


def test_implied_itemsets_are_not_counted(caplog):
    caplog.set_level("INFO", "miner")
    result = miner.mine([list("abcdefghijkl")] * 2, min_count=2, max_size="all", rules=False)
    assert sum(result.summary.itemsets_by_size) == 2**12 - 1
    assert [message for message in caplog.messages if message.startswith("Counting")] == [
        "Counting pairs of 12 frequent tags",
        "Counting size 3 from 66 frequent itemsets",
    ]


@pytest.mark.parametrize("num_tags", [255, 256, 257])
def test_tag_numbers_at_the_end_of_a_byte(site, num_tags):
    baskets = [[f"t{n:03}", f"t{(n + 1) % num_tags:03}", "t000"] for n in range(num_tags)]
    assert oracle.itemsets_of(site.mine(baskets, min_count=1)) == oracle.frequent(baskets, 1, 3)


def test_repeats_count_once_beside_tags_without_any(site, layout):
    baskets = [["a", "a", "b", "c"], ["a", "B", "b", "c", "d"], ["a", "c", "d"]]
    clean = [sorted({tag.lower() for tag in basket}) for basket in baskets]
    assert oracle.itemsets_of(site.mine(baskets, min_count=1)) == oracle.frequent(clean, 1, 3)


def test_flags_claim_nothing_about_sizes_not_counted(site):
    cut = site.mine(["abcd", "abcd", "ef", "ef"], min_count=2)
    flags = {"".join(x.tags): (x.is_closed, x.is_maximal) for x in cut.itemsets()}
    assert (flags["abc"], flags["ab"], flags["ef"]) == ((None, None), (False, False), (True, True))
    assert [x.tags for x in cut.itemsets(maximal=True)] == [("e", "f")]
    assert cut.summary.larger_may_exist

    whole = site.mine(["abc", "abc", "abd", "abd"], min_count=2)
    assert len(whole.itemsets(maximal=True, size=3)) == 2
    assert not whole.summary.larger_may_exist


@pytest.mark.slow
def test_itemsets_wider_than_an_index(site):
    tags = "abcdefghijklmnopq"
    # Each tag is missing from one basket, so that none is implied and every size is counted.
    baskets = [tags, *(tags.replace(tag, "") for tag in tags)]
    result = site.mine(baskets, min_count=1, max_size="all", rules=False)
    assert sum(result.summary.itemsets_by_size) == 2**17 - 1


def test_spellings_merge_before_the_threshold(site):
    baskets = [["Web", "web"], ["web "], ["WEB"], ["web"], ["Café"], ["cafe\u0301"], ["cafe"]]
    baskets += [["Straße"], ["STRASSE"], ["\u00a0", ""]]
    result = site.mine(baskets, min_count=2)
    assert {x.tags[0]: x.num_projs for x in result.itemsets()} == {
        "web": 4,
        "Café": 2,
        "STRASSE": 2,
    }
    assert result.summary.num_projects == 9
    assert set(result.summary.merged) == {"web", "Café", "STRASSE"}
    assert result.summary.skipped == {"no tag or no project": 2, "repeated in a project": 1}
    assert {("WEB", "web"), ("Web", "web")} < set(site.sql("SELECT * FROM tag_spellings"))

    apart = site.mine(baskets, min_count=1, case_sensitive=True, max_size=1)
    counts = {x.tags[0]: x.num_projs for x in apart.itemsets()}
    assert (counts["web"], counts["Web"], counts["WEB"]) == (3, 1, 1)


def test_pairs_are_in_case_folded_order(site):
    site.mine([["b", "A", "Z", "é"]], min_count=1, max_size=2)
    expected = [("A", "Z"), ("A", "b"), ("A", "é"), ("Z", "é"), ("b", "Z"), ("b", "é")]
    assert sorted(site.sql("SELECT tag1, tag2 FROM tag_pairs")) == expected


def test_exclude_drops_a_tag_and_keeps_n(site):
    result = site.mine(["ab", "ab", "x", "ax"], min_count=1, exclude=["X", "nope"])
    assert result.summary.num_projects == 4
    assert oracle.itemsets_of(result) == oracle.frequent(["ab", "ab", "a"], 1)
    assert any("no tag 'nope'" in note for note in result.summary.notes)


def test_statements_do_not_grow_with_candidates(site, layout, caplog):
    def statements(tags):
        caplog.clear()
        with caplog.at_level(logging.DEBUG, "miner"):
            site.mine([tags, tags], min_count=2)
        return [
            text for text in caplog.messages if "AS num_projs" in text and "HAVING" in text
        ], len(caplog.messages)

    (few, total), (many, more) = statements("abcd"), statements("abcdefghijklmnop")
    assert len(few) == len(many) == 2  # one for the pairs, one for the triples
    assert abs(more - total) < 20  # against 670 more candidates


def test_the_longest_tag_fits(site):
    longest = [letter * 255 for letter in "😀😺🙂"]
    assert site.mine([longest], min_count=1).itemsets(size=3)[0].tags == tuple(longest)


@pytest.mark.parametrize(
    "odd", ["007", "7.0", "+7", "7e0", "0x7", "0_7", "-7", "seven", str(2**70)]
)
def test_an_id_far_down_a_file_stays_apart_from_the_number_it_resembles(tmp_path, odd):
    rows = "".join(f"{n},a\n" for n in range(3000))
    (tmp_path / "tags.csv").write_text(f"project_id,tag_name\n{rows}{odd},b\n 8 ,c\n,d\n")
    result = miner.mine("tags.csv", min_count=1)
    assert result.summary.num_projects == 3001
    assert [each.tags for each in result.itemsets(size=2)] == [("a", "c")]
    assert result.summary.skipped == {"no tag or no project": 1}
