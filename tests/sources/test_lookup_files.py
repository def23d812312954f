"""The files of --tag-names and --tag-parents: encodings, sheets, headers and columns."""

import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest

import miner

BASKETS = [["31", "32"], ["31", "32"], ["33"]]


def write_file(text, name="lookup.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def mine_tags(data=BASKETS, **options):
    result = miner.mine(data, min_count=1, max_size=1, **options)
    return {itemset.tags[0] for itemset in result.itemsets()}


def test_encoding_of_a_names_file_is_detected():
    path = write_file("id,name\n31,大米\n32,鸡蛋\n33,牛奶\n", encoding="gbk")
    assert mine_tags(tag_names=path) == {"大米", "鸡蛋", "牛奶"}


def test_encoding_option_applies_to_lookup_files_of_a_database():
    with closing(sqlite3.connect("source.db")) as connection:
        connection.execute("CREATE TABLE project_tags AS SELECT 1 AS project_id, '31' AS tag_name")
    options = {"source": "sqlite:///source.db", "encoding": "cp850"}
    names = write_file("31,Käse\n", "names.csv", "cp850")
    parents = write_file("Käse,Frühstück\n", "parents.csv", "cp850")
    assert mine_tags(None, tag_names=names, tag_parents=parents, **options) == {"Käse", "Frühstück"}
    with pytest.raises(miner.InputError, match="--encoding does not apply to a database"):
        mine_tags(None, **options)


@pytest.mark.parametrize(
    ("flag", "text", "expected"),
    [
        ("--tag-names", "item_id,shelf_id,item_name\n31,5,oak\n32,6,elm\n", "oak -> elm"),
        ("--tag-names", "shelf_id,item_id,item_name\n5,31,oak\n6,32,elm\n", "oak -> elm"),
        ("--tag-names", "id,category,name\n31,tree,oak\n32,tree,elm\n", "oak -> elm"),
        ("--tag-names", "31,5,oak\n32,5,elm\n", "oak -> elm"),
        ("--tag-parents", "row,tag,parent\n1,31,oak\n2,32,elm\n", "oak -> elm"),
    ],
)
def test_first_offer_for_an_ambiguous_lookup_is_right(cli, flag, text, expected):
    rows = write_file("order,item\n1,31\n1,32\n2,31\n2,32\n3,33\n", "rows.csv")
    refusal = cli("mine", rows, "--min-count", 1, flag, write_file(text))
    assert refusal.code == 2
    command = next(line for line in refusal.err.splitlines() if line.startswith("  miner "))
    outcome = cli(*shlex.split(command)[1:])
    assert outcome.code == 0
    assert expected in " ".join(cli("rules").out.split())


@pytest.mark.parametrize(
    "text",
    [
        "item_id,item_name,shelf_id\n31,oak,5\n32,elm,5\n",
        "item_id,item_name,remarks\n31,oak,hard\n32,elm,soft\n",
        "item_name,item_id\noak,31\nelm,32\n",
        ",item_id,item_name\n,31,oak\n,32,elm\n",
        "Stock list\n\nitem_id;item_name\n31;oak\n32;elm\n",
    ],
)
def test_summary_names_the_columns_of_an_unambiguous_lookup(cli, text):
    rows = write_file("order,item\n1,31\n1,32\n", "rows.csv")
    assert mine_tags(rows, tag_names=write_file(text)) == {"oak", "elm"}
    for arguments in ([], ["--dry-run"]):
        output = cli("mine", rows, "--tag-names", "lookup.csv", *arguments).out
        assert "IDs in item_id, names in item_name" in " ".join(output.split())


def test_first_row_of_a_lookup_without_header_is_data():
    path = write_file("FEE,Postage\n31,oak\n32,elm\n")
    assert mine_tags([["FEE", "31"]], tag_names=path) == {"Postage", "oak"}
    assert mine_tags([["FEE", "31"]], tag_parents=path) == {"FEE", "31", "Postage", "oak"}


def test_header_of_a_parents_file_is_no_row():
    path = write_file("product,category\ntea,drinks\n")
    assert mine_tags([["product", "tea"]], tag_parents=path) == {"product", "tea", "drinks"}


@pytest.mark.parametrize(
    "text", ["parent,child\ndrinks,tea\ndrinks,cola\n", "category,aisle\ntea,drinks\ncola,drinks\n"]
)
def test_header_decides_the_column_order_of_a_parents_file(text):
    assert mine_tags([["tea"]], tag_parents=write_file(text)) == {"tea", "drinks"}


@pytest.mark.parametrize("header", ["id,name,description", "name,code"])
def test_header_above_text_ids_decides_the_columns(header):
    values = {"id": "OK", "code": "OK", "name": "oak", "description": "hard wood"}
    row = ",".join(values[column] for column in header.split(","))
    assert mine_tags([["OK"]], tag_names=write_file(f"{header}\n{row}\n")) == {"oak"}


def test_ids_saved_as_floats_match_only_if_no_id_matches_exactly():
    assert mine_tags(tag_names=write_file("31.0,oak\n32.0,elm\n")) == {"oak", "elm"}
    assert mine_tags([["31.0"]], tag_names=write_file("31,oak\n32,elm\n")) == {"oak"}
    assert mine_tags(tag_names=write_file("31.0,oak\n32,elm\n")) == {"elm"}


def test_names_come_from_another_sheet_of_the_source():
    book = openpyxl.Workbook()
    sheets = {
        "sales": [["order", "item"], [1, 31], [1, 32]],
        "stock": [["label", "price", "code"], ["oak", 5, 31], ["elm", 6, 32]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    options = {"sheet": "sales", "tag_names": "book.xlsx"}
    with pytest.raises(miner.InputError, match=r"'stock'.*--tag-names-sheet"):
        mine_tags("book.xlsx", **options)
    options["tag_names_sheet"] = "stock"
    with pytest.raises(miner.InputError, match="no column 'sku' for --tag-names-columns"):
        mine_tags("book.xlsx", tag_names_columns="sku,label", **options)
    assert mine_tags("book.xlsx", tag_names_columns="code,label", **options) == {"oak", "elm"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tag_names_sheet": "a"}, "--tag-names-sheet needs a file in --tag-names"),
        ({"tag_parents": "SELECT 1, 2", "tag_parents_columns": "1,2"}, "needs a file"),
        ({"tag_names": "a.csv", "tag_names_columns": "1"}, "takes two columns"),
    ],
)
def test_invalid_lookup_options_are_rejected(options, message):
    with pytest.raises(miner.InputError, match=message):
        mine_tags(**options)
