"""Blank project IDs, --fill-down, and columns that are blank in every row."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

import miner
from miner.errors import InputError
from sources.test_files import read

RECEIPTS = "receipt,shop,item\nR1,north,oak\n,,elm\n\n ,,yew\nR2,south,oak\n,,elm\nR3,,ash\n,,fir\n"
EXPECTED = {"R1": {"oak", "elm", "yew"}, "R2": {"oak", "elm"}, "R3": {"ash", "fir"}}


def write_file(text, name="rows.csv"):
    Path(name).write_text(text)
    return name


def list_offers(outcome):
    assert outcome.code == 2
    commands = [line for line in outcome.err.splitlines() if line.startswith("  miner ")]
    return [shlex.split(command)[1:] for command in commands]


def count_itemsets():
    return {itemset.tags: itemset.num_projs for itemset in miner.read_itemsets("miner.db")}


def test_ids_on_first_rows_stop_and_both_offers_work(cli):
    fill, drop = list_offers(cli("mine", write_file(RECEIPTS), "--min-count", 1))
    assert cli(*drop).code == 0
    assert count_itemsets() == {("oak",): 2, ("ash",): 1}
    assert fill[-1] == "--fill-down"
    assert cli(*fill).code == 0
    assert count_itemsets()["elm", "oak"] == 2


def test_mostly_blank_ids_that_repeat_offer_where_first(cli):
    path = write_file("customer,item\nC1,oak\nC1,elm\n,ash\n,fir\n,yew\n,box\n")
    drop, _ = list_offers(cli("mine", path, "--min-count", 1))
    assert cli(*drop).code == 0
    assert count_itemsets() == {("oak",): 1, ("elm",): 1, ("elm", "oak"): 1}


def test_advice_extends_an_existing_where():
    path = write_file("customer,item\nC1,oak\nC1,elm\n,ash\n,fir\n,yew\n")
    with pytest.raises(InputError, match="--fill-down") as raised:
        read(path, where="item <> 'elm'")
    extension = str(raised.value).partition("--where with:")[2]
    assert read(path, where=f"item <> 'elm'{extension}").rows == [("C1", "oak")]


def test_some_anonymous_rows_are_skipped_and_counted():
    path = write_file("customer,item\nC1,oak\nC1,elm\n,ash\n,fir\nC2,oak\nC2,elm\n")
    assert miner.mine(path, min_count=1).summary.skipped == {"no tag or no project": 2}


def test_fill_down_gives_each_row_the_id_above():
    assert read(write_file(RECEIPTS), fill_down=True).projects == EXPECTED
    assert read(pd.read_csv("rows.csv"), fill_down=True).projects == EXPECTED


def test_fill_down_precedes_where_and_fills_project_level_columns():
    path = write_file(RECEIPTS)
    assert read(path, fill_down=True, where="shop = 'south'").projects == {"R2": {"oak", "elm"}}
    assert read(path, fill_down=True, where="item <> 'oak'").projects["R2"] == {"elm"}


def test_fill_down_does_not_cross_files():
    write_file("receipt,item\nR1,oak\n,elm\n", "a.csv")
    write_file("receipt,item\n,yew\nR2,ash\n", "b.csv")
    assert read("*.csv", fill_down=True).projects == {"R1": {"oak", "elm"}, "R2": {"ash"}}


def test_fill_down_applies_to_baskets_and_composite_keys():
    path = write_file("R1,oak,elm\n,yew,ash\nR2,oak,fir\n")
    projects = read(path, fill_down=True, layout="baskets", project_column=1).projects
    assert projects["R1"] == {"oak", "elm", "yew", "ash"}
    path = write_file("user,day,item\nU1,1,oak\n,,elm\n,2,yew\n")
    result = read(path, fill_down=True, project_column=["user", "day"])
    assert result.projects == {'["U1", "1"]': {"oak", "elm"}, '["U1", "2"]': {"yew"}}


def test_fill_down_needs_a_project_column():
    with pytest.raises(InputError, match="--fill-down needs"):
        read(write_file("oak,elm\noak\n"), fill_down=True)


@pytest.mark.parametrize("rows", ["A1,\nA2, \n", ",oak\n,elm\n"])
def test_column_that_is_blank_in_every_row_is_named(rows):
    column = "words" if rows.startswith("A") else "ref"
    with pytest.raises(InputError, match=f"'{column}' is blank in every row"):
        read(write_file(f"ref,words\n{rows}"), project_column="ref", tag_column="words")
