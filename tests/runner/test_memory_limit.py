"""Data that Python holds counts towards --memory-limit, and a refusal names a limit that fits."""

import re
from functools import partial
from pathlib import Path

import pytest

import miner
from miner.repositories import singletons
from miner.suggestions import memory

EXAMPLE = Path(__file__).parents[2] / "examples" / "tags.csv"


def assert_advised_limit_fits(command, subject):
    with pytest.raises(miner.LimitError, match=subject) as refusal:
        command(memory_limit="1GB")
    advised_limit = re.search(r"--memory-limit (\d+MB)", str(refusal.value))[1]
    command(memory_limit=advised_limit)
    command()


def test_too_many_distinct_tags_are_refused(monkeypatch):
    monkeypatch.setattr(singletons, "_BYTES_PER_SPELLING", 10**8)
    assert_advised_limit_fits(partial(miner.mine, EXAMPLE), "distinct tags")


@pytest.mark.parametrize("name", ["suggest", "related", "projects", "live related", "evaluate"])
def test_too_many_memberships_are_refused(monkeypatch, name):
    store = miner.mine(EXAMPLE, suggest=1).db
    commands = {
        "suggest": partial(miner.mine, EXAMPLE, suggest=1),
        "related": partial(miner.mine, EXAMPLE, related=1),
        "projects": partial(miner.suggest_projects, "web", store),
        "live related": partial(miner.related, "web", store),
        "evaluate": partial(miner.evaluate, EXAMPLE),
    }
    commands[name](memory_limit="200MB")
    monkeypatch.setattr(memory, "_BYTES_PER_MEMBERSHIP", 10**7)
    assert_advised_limit_fits(commands[name], "tags of 300 projects")


def test_a_model_that_exceeds_the_limit_is_refused():
    baskets = [[f"a{index}", f"b{index}"] for index in range(2000)]
    with pytest.raises(miner.LimitError, match="4,000 tags"):
        miner.mine(baskets, min_count=1, suggest=1, memory_limit="1GB", layout="baskets")
    store = miner.mine(baskets, min_count=1, layout="baskets").db
    with pytest.raises(miner.LimitError, match="4,000 tags"):
        miner.suggest_projects("a1", store, source=baskets, memory_limit="1GB")
