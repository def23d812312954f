"""The columns that a store derives, and the rows that it keeps from the previous run."""

import json
import logging
import random

import pytest
from nights import mine_night
from servers.base import connect, sql
from sites import result_tables

import miner
from miner.rules.measures import MEASURES, STORED

SPECIAL_TAGS = [
    *("plain", "a, b", ",", "a[", "]b", "it's", "100%", "%s", ":name", "?", "é", "日本", "😀"),
    *('a", "b', '"', "back\\slash", "tab\there", "line\nbreak", "x" * 255),
]


@pytest.fixture
def db(empty_db):
    miner.migrate(empty_db)
    return empty_db


def generate_baskets(tags, basket_count):
    rng = random.Random(1)
    return [rng.sample(tags, rng.randint(1, 4)) for _ in range(basket_count)]


def test_derived_rule_columns_equal_python_values_exactly(db):
    baskets = generate_baskets(SPECIAL_TAGS, 97)
    result = mine_night(db, baskets, max_size=4, max_consequent=2)
    with connect(db) as connection:
        rows = connection.exec_driver_sql("SELECT * FROM tag_rules").mappings().all()

    def count_baskets(tags):
        return sum(set(tags) <= set(basket) for basket in baskets)

    assert len(rows) == result.summary.num_rules == 976
    assert any(row["conviction"] is None for row in rows)
    for row in rows:
        antecedent = json.loads(row["antecedent_tags"])
        consequent = json.loads(row["consequent_tags"])
        counts = [count_baskets(tags) for tags in (antecedent + consequent, antecedent, consequent)]
        assert row["antecedent"] == ", ".join(antecedent)
        assert row["consequent"] == ", ".join(consequent)
        assert row["size"] == len(antecedent + consequent)
        assert [row["num_projs"], row["antecedent_projs"], row["consequent_projs"]] == counts
        for name in STORED:
            expected = MEASURES[name].value(*counts, len(baskets))
            assert row[name] == (None if expected == float("inf") else expected)
        if len(antecedent) == 1:  # the only more general rule has an empty antecedent
            assert row["improvement"] == row["added_value"]


def test_measures_with_project_count_above_int32_square_root(db):
    mine_night(db, ["ab"] * 3 + ["c"] * 47_000)
    expected = MEASURES["leverage"].value(3, 3, 3, 47_003)
    assert sql(db, "SELECT leverage FROM tag_rules") == [(expected,), (expected,)]


def test_republishing_equals_publishing_into_empty_store(db):
    baskets = generate_baskets(SPECIAL_TAGS, 150)
    runs = [
        ([*baskets, ["old", "it's", "back\\slash"]], {}),
        ([*baskets, ["new", "PLAIN", '"']], {}),  # few rows change
        (baskets[:40], {}),  # most rows change
        (baskets[:40], {"max_size": 2}),
    ]
    for index, (run_baskets, options) in enumerate(runs):
        reference = f"sqlite:///reference_{index}.db"
        mine_night(reference, run_baskets, **options)
        mine_night(db, run_baskets, **options)
        assert result_tables(db) == result_tables(reference)


@pytest.mark.parametrize("empty_db", ["mysql", "mariadb"], indirect=True)
def test_mysql_writes_only_changed_counts(db, caplog):
    baskets = generate_baskets(SPECIAL_TAGS, 150)
    mine_night(db, baskets)
    with caplog.at_level(logging.DEBUG, "miner"):
        mine_night(db, [*baskets, ["plain", "é"]])
    assert "INSERT INTO tag_singletons: 2 rows" in caplog.text
    assert "INSERT INTO tag_pairs: 1 rows" in caplog.text
    assert "INSERT INTO tag_spellings: 0 rows" in caplog.text
