"""`--min-support auto`, and the note that offers it."""

import logging
import random

import pytest
from conftest import ROOT

import miner

DB = "sqlite:///miner.db"


def baskets(number, tags_each=5, seed=0):
    chance, weights = random.Random(seed), [1 / n for n in range(2, 302)]
    return [
        [f"t{n}" for n in chance.choices(range(300), weights, k=tags_each)] for _ in range(number)
    ]


def test_it_gives_the_run_of_the_round_support_that_it_names(site, caplog):
    with caplog.at_level(logging.INFO, "miner"):
        result = site.mine(baskets(3000), min_support="auto")
    steps = [message.split()[0] for message in caplog.messages]
    assert (steps.count("Reading"), steps.count("Trying") > 1) == (1, True)
    assert 1000 <= result.summary.num_rules <= 20_000
    assert result.summary.chosen_support in (0.005, 0.002, 0.001)
    stated = miner.mine(baskets(3000), min_support=result.summary.chosen_support)
    assert (stated.rules(), stated.summary.chosen_support) == (result.rules(), None)


def test_last_nights_choice_stays_while_it_fits(tmp_path):
    def night(tags_each, db):
        path = tmp_path / "baskets.txt"
        path.write_text("\n".join(",".join(each) for each in baskets(3000, tags_each)))
        options = {"layout": "baskets", "allow_shrink": True}
        return miner.mine(path, db=db, min_support="auto", **options).summary

    first = night(5, DB).chosen_support
    kept = night(7, DB)
    assert (kept.chosen_support, 20_000 < kept.num_rules <= 50_000) == (first, True)
    assert night(7, None).chosen_support > first
    assert miner.diff().notes == ()
    moved = night(25, DB)
    assert (moved.chosen_support > first, moved.num_rules <= 20_000) == (True, True)
    assert miner.diff(top=1).notes == (
        f"--min-support auto chose {first * 100:g}%, and then {moved.chosen_support * 100:g}%.",
    )


def test_it_keeps_within_the_limits_and_never_means_one_project():
    for limit in ({"max_rules": 300}, {"max_itemsets": 200}):
        assert 0 < miner.mine(baskets(3000), min_support="auto", **limit).summary.num_rules <= 600
    few = miner.mine([["a", "b"], ["a", "b"], ["c", "d"]], min_support="auto").summary
    assert (few.min_count, few.num_rules) == (2, 2)
    with pytest.raises(miner.LimitError, match="--max-itemsets"):
        miner.mine([list(map(str, range(40)))] * 5, min_support="auto", max_size="all")


def test_a_run_with_few_rules_offers_it(cli):
    example = ROOT / "examples" / "tags.csv"
    printed = cli("mine", example).out
    tags = {tag for rule in miner.read_rules() for tag in rule.antecedent + rule.consequent}
    assert f"The rules cover {len(tags)} of " in printed
    assert "--min-support auto chooses" in printed
    printed = cli("mine", example, "--min-support", "auto").out
    assert ("%, chosen by --min-support auto" in printed, "cover" in printed) == (True, False)
    assert (
        "`miner mine --min-support auto`" in cli("evaluate", example, "--min-support", "auto").err
    )


@pytest.mark.slow
@pytest.mark.parametrize("max_size", [3, "all"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("freecode.csv.gz", {}),
        ("groceries.csv", {}),
        ("retail.dat", {}),
        ("mushroom.dat", {}),
        ("BreadBasket_DMS.csv", {"project_column": 3, "tag_column": 4}),
        ("datascience_se_questions.csv", {"project_column": "id", "tag_column": "tags"}),
    ],
)
def test_it_fits_real_data(data, name, options, max_size):
    summary = miner.mine(data / name, min_support="auto", max_size=max_size, **options).summary
    assert 500 <= summary.num_rules <= 50_000
