"""--tag-parents on every engine, against the oracle."""

import csv
import random
from itertools import permutations
from pathlib import Path

import oracle
import pytest

import miner
from repositories.test_counting import force_layout
from repositories.test_segments import baskets_of, put, random_rows

# Two parents, three levels, a parent that is itself a tag, and one with a single child.
PARENTS = [("a", "X"), ("b", "x"), ("b", "Y"), ("c", "Y"), ("X", "Top"), ("d", "e"), ("f", "F1")]
ANCESTORS = {"a": {"X", "Top"}, "b": {"X", "Y", "Top"}, "c": {"Y"}, "d": {"e"}, "f": {"F1"}}
ANCESTORS["X"] = {"Top"}


def write(pairs, name="parents.csv"):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(pairs)
    return name


def expected(baskets, min_count, max_size=None):
    full = [set(tags).union(*(ANCESTORS.get(tag, ()) for tag in tags)) for tags in baskets]
    return {
        itemset: n
        for itemset, n in oracle.frequent(full, min_count, max_size).items()
        if not any(b in ANCESTORS.get(a, ()) for a, b in permutations(itemset, 2))
    }


@pytest.mark.parametrize("layout", ["bitmaps", "baskets"])
def test_ancestors_match_the_oracle(site, monkeypatch, layout):
    force_layout(monkeypatch, layout)
    rng = random.Random(layout)
    baskets = [[tag for tag in "abcdegh" if rng.random() < 0.4] or ["h"] for _ in range(150)]
    baskets = [[*tags, *"f" * ("g" in tags)] for tags in baskets]  # so itemsets are implied
    parents = write(PARENTS)
    if site.on_server:
        site.sql(
            "CREATE TABLE tree (tag VARCHAR(9), parent VARCHAR(9))",
            f"INSERT INTO tree VALUES {str(PARENTS)[1:-1]}, ('Top', NULL)",
        )
        parents = "SELECT tag, parent FROM tree"
    result = site.mine(baskets, tag_parents=parents, min_count=4, max_size="all")
    assert oracle.itemsets_of(result) == expected(baskets, 4)
    assert oracle.rules_of(result) == oracle.rules(expected(baskets, 4))
    assert (result.summary.skipped, result.summary.merged, result.summary.num_tags) == ({}, {}, 8)
    live = miner.explain("a", "top", site.db).forward
    assert live.confidence == 1


def test_segments_have_the_ancestors_too(site):
    rows = random_rows(1, 0.1)
    options = {"tag_parents": write(PARENTS), "min_count": 8, "max_size": 4}
    result = miner.mine(db=site.db, by="region", **put(site, rows), **options)
    south = baskets_of(row for row in rows if row[2] == "south").values()
    found = {
        (frozenset(r.antecedent), frozenset(r.consequent)): (*r.counts[:3], r.is_redundant)
        for r in result.rules(segment="south")
    }
    assert found == oracle.rules(expected(south, 8, 4))


@pytest.mark.parametrize("header", [[], [("tag", "parent")]])
def test_a_rule_too_rare_among_products_shows_among_categories(header):
    baskets = [[f"wine{n % 9}", f"cheese{n % 7}"] for n in range(60)] + [["soap"]] * 40
    pairs = [(tag, tag[:-1]) for tag in sorted({t for tags in baskets[:60] for t in tags})]
    assert not miner.mine(baskets, min_count=20).rules()
    found = miner.mine(baskets, min_count=20, tag_parents=write(header + pairs)).rules()
    assert [(str(rule), rule.num_projs) for rule in found] == [
        ("cheese -> wine", 60),
        ("wine -> cheese", 60),
    ]


@pytest.mark.parametrize("run", [miner.mine, miner.dry_run])
def test_a_cycle_is_named(run):
    with pytest.raises(miner.InputError, match="cycle: 'a' -> 'b' -> 'c' -> 'a'"):
        run([["a"]], tag_parents=write([("a", "b"), ("b", "c"), ("c", "a"), ("z", "a")]))


def test_suggestions_and_related_tags_leave_the_ancestors_out():
    rng = random.Random(1)
    baskets = [[tag for tag in "abcfg" if rng.random() < 0.5] or ["g"] for _ in range(200)]
    baskets = [[*tags, *"b" * ("a" in tags and rng.random() < 0.8)] for tags in baskets]
    for options in ({}, {"suggest": 2, "related": 2}):
        plain = miner.mine(baskets, **options)
        full = miner.mine(baskets, tag_parents=write(PARENTS), **options)
        assert miner.suggest("a", full.db) == miner.suggest("a", plain.db) != []
    assert full.suggestions() == plain.suggestions() != []
    assert miner.related("a", full.db) == miner.related("a", plain.db) != []
    with pytest.raises(miner.InputError, match="'X'"):
        miner.related("X", full.db)


def test_a_server_guards_the_hierarchy_and_the_segments(mysql_db, tmp_path):
    miner.migrate(mysql_db)
    (path := tmp_path / "tags.csv").write_text("project,tag,region\n1,a,x\n1,b,x\n")
    options = {"tag_parents": write(PARENTS), "by": "region"}
    miner.mine(path, db=mysql_db, **options)
    for name, value in options.items():
        with pytest.raises(miner.InputError, match=r"(--by|--tag-parents) was .* not given"):
            miner.dry_run(path, db=mysql_db, **{name: value})
