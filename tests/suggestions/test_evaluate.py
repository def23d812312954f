"""Hiding tags, and the hit rates on real data."""

import json
from collections import Counter
from hashlib import blake2b
from pathlib import Path
from statistics import fmean
from tempfile import mkdtemp

import numpy as np
import pytest
from sites import Site, create_table, result_tables, rows_of
from suggestion_oracle import Ranking, fitted_on_counts, stored_weights

import miner
from suggestions.test_suggestions import themed_baskets

EXAMPLE = Path(__file__).parents[2] / "examples" / "tags.csv"
RANKINGS = ["miner", "best confidence", "most popular", "EASE", "stored counts"]


def mine_elsewhere(baskets, min_count):
    rows = [(project, tag) for project, basket in baskets.items() for tag in basket]
    site = Site("file", "sqlite:///rest.db", Path(mkdtemp(dir=".")), on_server=False)
    return site.mine_rows(rows, min_count=min_count, suggest=1).db


def ease(baskets, counts, min_count, ridge):
    tags = [tag for tag in counts if counts[tag] >= min_count]
    has = np.array([[tag in basket for tag in tags] for basket in baskets], float)
    inverse = np.linalg.inv(has.T @ has + ridge * np.eye(len(tags)))

    def rank(shown):
        scores = dict(
            zip(tags, [t in shown for t in tags] @ -inverse / inverse.diagonal(), strict=True)
        )
        return sorted(set(tags) - set(shown), key=lambda tag: (-scores[tag], tag.casefold()))

    return rank


def expected_split(baskets, seed, min_count):
    """The number tested, and for each ranking (at 1, at 5, MRR, coverage)."""
    rest, tests = {}, []
    for project, basket in baskets.items():
        digest = blake2b(f"{seed}:{project}".encode(), digest_size=8).digest()
        if int.from_bytes(digest[:4]) >= 2**32 // 4:
            rest[project] = basket
        elif len(basket) > 1:
            shown = sorted(basket, key=str.casefold)
            tests.append((shown, shown.pop(int.from_bytes(digest[4:]) % len(shown))))
    weights = stored_weights(mine_elsewhere(rest, min_count))
    counts = Counter(tag for basket in rest.values() for tag in basket)
    rest = list(rest.values())
    ours, frequent = Ranking(rest, weights), Ranking(rest, weights, min_count=min_count)
    on_counts = Ranking(rest, fitted_on_counts(rest, min_count), min_count=min_count)

    def at_5(rank):
        return sum(hidden in rank(shown)[:5] for shown, hidden in tests)

    figures = []
    for rank in (
        lambda shown: [tag for tag, *_ in ours.suggest(shown)],
        frequent.by_confidence,
        lambda shown: sorted(counts.keys() - shown, key=lambda t: (-counts[t], t.casefold())),
        max((ease(rest, counts, min_count, ridge) for ridge in (1, 10, 100, 1000)), key=at_5),
        lambda shown: [tag for tag, *_ in on_counts.suggest(shown)],
    ):
        lists = [(rank(shown), hidden) for shown, hidden in tests]
        figures += [
            fmean(hidden in tags[:1] for tags, hidden in lists),
            fmean(hidden in tags[:5] for tags, hidden in lists),
            fmean(1 / (tags.index(hidden) + 1) if hidden in tags else 0 for tags, hidden in lists),
            fmean(bool(tags) for tags, _ in lists),
        ]
    return len(tests), figures


@pytest.mark.parametrize("make_id", [int, "é{}".format], ids=["integers", "text"])
def test_every_engine_splits_and_scores_as_the_oracle(site, make_id):
    baskets = themed_baskets(5, projects=200)
    for n, basket in enumerate(baskets[:60]):
        basket.append(f"rare{n // 2}")
    baskets += [[f"only{n}", f"other{n}"] for n in range(20)]
    named = {make_id(n): basket for n, basket in enumerate(baskets, 1)}
    source = site.put([(project, tag) for project, tags in named.items() for tag in tags])
    if site.on_server:
        source["source"] = site.db
    found = miner.evaluate(**source, min_count=4, holdout="25%", seed=3, splits=2)

    sizes, figures = zip(*(expected_split(named, seed, 4) for seed in (3, 4)), strict=True)
    assert (found.seeds, found.num_tested, found.num_projects) == ((3, 4), sizes, 220)
    assert [each.ranking for each in found.rankings] == RANKINGS
    values = [value for each in found.rankings for value in list(each.as_dict().values())[1:]]
    assert values == pytest.approx([fmean(pair) for pair in zip(*figures, strict=True)])


def test_stored_results_are_left_alone(cli, mysql_db):
    miner.migrate(mysql_db)
    miner.load(EXAMPLE, db=mysql_db)
    miner.mine(db=mysql_db)
    before = result_tables(mysql_db), miner.read_runs(mysql_db)
    on_server = cli("evaluate", "--db", mysql_db, "--format", "json")
    assert (result_tables(mysql_db), miner.read_runs(mysql_db)) == before
    assert on_server.out == cli("evaluate", EXAMPLE, "--format", "json").out
    assert len(json.loads(on_server.out)) == 5


def test_a_slow_server_meets_the_timeout(mysql_db):
    create_table(mysql_db, "project_tags", rows_of(300 * ["ab"]))
    with pytest.raises(miner.CancelledError, match="Raise --timeout"):
        miner.evaluate(source=mysql_db, where="SLEEP(1) = 0", timeout="2s")


def test_the_command_makes_no_store(cli, tmp_path):
    lines = cli("evaluate", EXAMPLE, "--splits", 2).out.splitlines()
    assert lines[1].endswith("in 2 splits, seeds 0 to 1")
    assert [line.split("  ")[0] for line in lines[3:]] == ["ranking", *RANKINGS]
    assert not list(tmp_path.iterdir())


def test_an_excluded_tag_is_never_hidden():
    baskets = 50 * [["a", "b", "Noise"], ["c", "d", "Noise"]]
    assert miner.evaluate(baskets, exclude="noise").rankings[0].hit_rate_at_1 == 1
    assert miner.evaluate(baskets).rankings[0].hit_rate_at_1 < 1


def test_no_rule_is_no_coverage():
    ours, confidence, popular, *_ = miner.evaluate(50 * [["a", "b"]]).rankings
    assert (ours.coverage, confidence.coverage, popular.hit_rate_at_1) == (0, 0, 1)


@pytest.mark.parametrize(
    ("baskets", "options", "message"),
    [
        (50 * [["a"]], {}, "none with two tags to test"),
        (50 * [["a", "b"]], {"holdout": "100%"}, "none to mine"),
        ([["a", "b"]], {"holdout": 0}, "--holdout must be"),
        ([["a", "b"]], {"splits": 21}, "--splits is at most 20"),
        ([["a", "b"]], {"seed": -1}, "--seed takes"),
    ],
)
def test_bad_input(baskets, options, message):
    with pytest.raises(miner.InputError, match=message):
        miner.evaluate(baskets, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reading", "least"),
    [
        ("freecode.csv.gz", {}, 0.64),
        ("groceries.csv", {}, 0.285),
        ("datascience_se_questions.csv", {"project_column": "Id", "tag_column": "Tags"}, 0.44),
    ],
    ids=["Freecode", "Groceries", "Stack Exchange"],
)
def test_hit_rates_on_real_data(data, name, reading, least):
    found = miner.evaluate(data / name, min_support="0.1%", splits=5, **reading)
    ours, confidence, popular, *_ = (each.hit_rate_at_5 for each in found.rankings)
    assert ours >= least
    assert ours > confidence > popular


@pytest.mark.slow
def test_dense_data_is_not_overfitted(data):
    # One of each mushroom's 23 tags is on them all, and so has no added value.
    found = miner.evaluate(data / "mushroom.dat", min_support="0.1%").rankings
    assert found[0].hit_rate_at_5 >= 22 / 23 - 0.005


def test_nothing_frequent_is_no_coverage():
    found = miner.evaluate([[f"a{n}", f"b{n}"] for n in range(50)]).rankings
    assert [each.coverage for each in found] == [0, 0, 1, 0, 0]
