"""The rule history, on every store."""

import pytest
from nights import FIRST, SECOND, mine_night
from servers.base import sql

import miner
from miner.runner import publication

COLUMNS = "antecedent_tags, consequent_tags, num_projs, antecedent_projs, consequent_projs"


@pytest.fixture
def db(empty_db):
    miner.migrate(empty_db)
    return empty_db


def kept(db):
    with_rows = sql(db, "SELECT DISTINCT run_id FROM tag_rule_history ORDER BY 1")
    assert with_rows == sql(db, "SELECT run_id FROM miner_runs WHERE has_history ORDER BY 1")
    return [run_id for (run_id,) in with_rows]


def test_each_run_keeps_a_copy_of_its_rules(db):
    published = []
    for baskets in (FIRST, SECOND):
        mine_night(db, baskets)
        published.append(sorted(sql(db, f"SELECT {COLUMNS} FROM tag_rules")))
    for run_id, rules in enumerate(published, 1):
        copy = sql(db, f"SELECT {COLUMNS} FROM tag_rule_history WHERE run_id = {run_id}")
        assert sorted(copy) == rules
        assert len(rules) == 6


def test_only_the_last_runs_are_kept(db):
    steps = [
        ({"keep_runs": 3}, [1]),
        ({"keep_runs": 3}, [1, 2]),
        ({"keep_runs": 3}, [1, 2, 3]),
        ({"keep_runs": 3}, [2, 3, 4]),
        ({"keep_runs": 3, "rules": False}, [2, 3, 4]),  # it takes no place
        ({"keep_runs": 2}, [4, 6]),
        ({"keep_runs": 1}, [7]),
        ({"keep_runs": 0}, []),
    ]
    for options, expected in steps:
        mine_night(db, ["ab"], **options)
        assert kept(db) == expected


def test_ten_runs_are_kept_by_default():
    db = "sqlite:///miner.db"
    for _ in range(11):
        mine_night(db, ["ab"])
    assert kept(db) == list(range(2, 12))


def test_a_run_that_fails_after_pruning_loses_no_history(db, monkeypatch):
    mine_night(db, FIRST)
    mine_night(db, SECOND)
    before = sorted(sql(db, "SELECT * FROM tag_rule_history"))
    keep_history = publication.keep_history

    def keep_then_fail(*arguments, **keywords):
        keep_history(*arguments, **keywords)
        raise miner.MinerError("The disk is full.")

    monkeypatch.setattr(publication, "keep_history", keep_then_fail)
    with pytest.raises(miner.MinerError, match="disk is full"):
        mine_night(db, FIRST, keep_runs=1)
    assert kept(db) == [1, 2]
    assert sorted(sql(db, "SELECT * FROM tag_rule_history")) == before
