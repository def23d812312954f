"""The same baskets in every form, Python's objects among them, and the real data sets."""

import csv
import gzip
import json
import random
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from miner.errors import InputError
from sources.test_files import read

TAGS = [
    *["café", "whole milk", "TRAY, IN BED", "1.10", "007", "NA", "null", "true", "C++", "=A1"],
    *['5" disk', '"quoted"', "it's", "a;b", "two\nlines", "back\\slash", "#hash", "€", "[x]"],
]


def long_rows(baskets):
    return [[f"P{at}", tag] for at, basket in enumerate(baskets) for tag in basket]


def matrix_rows(baskets, no=0, yes=1):
    return [[yes if tag in basket else no for tag in TAGS] for basket in baskets]


def cell_rows(baskets, pack):
    return [["id", "note", "tags"], *([at, "x", pack(b)] for at, b in enumerate(baskets))]


TABLES = {
    "long": lambda baskets: [["project_id", "tag_name"], *long_rows(baskets)],
    "long, no header": long_rows,
    "angled": lambda baskets: cell_rows(baskets, lambda basket: f"<{'><'.join(basket)}>"),
    "json cells": lambda baskets: cell_rows(baskets, json.dumps),
    "separated": lambda baskets: cell_rows(baskets, "|".join),
    "baskets": lambda baskets: baskets,
    "padded baskets": lambda baskets: [basket + [""] * (6 - len(basket)) for basket in baskets],
    "matrix": lambda baskets: [TAGS, *matrix_rows(baskets)],
    "matrix with ids": lambda baskets: [
        ["id", *TAGS],
        *([at, *row] for at, row in enumerate(matrix_rows(baskets, False, True))),
    ],
}


def random_baskets(seed):
    chance = random.Random(seed)
    baskets = [chance.sample(TAGS, chance.randint(1, 6)) for _ in range(chance.randint(15, 60))]
    return [*baskets, baskets[0]]  # a first row that is like no other may be a header


def save_text(rows, path, chance):
    opener = chance.choice([open, gzip.open])
    encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    with opener(path, "wt", encoding=encoding, newline="") as out:
        writer = csv.writer(
            out,
            delimiter=chance.choice(",;\t"),
            lineterminator=chance.choice(["\n", "\r\n"]),
            quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        trailing = chance.choice([[], [""]])
        for row in rows:
            writer.writerows([[*row, *trailing]] + [[]] * (chance.random() < 0.1))


def save_workbook(rows, path, _chance):
    book = openpyxl.Workbook()
    for line, row in enumerate(rows, 1):
        for at, value in enumerate(row, 1):
            cell = book.active.cell(line, at, value)
            if cell.data_type == "f":
                cell.data_type = "s"
    book.save(path)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("form", TABLES)
def test_random_baskets_survive_every_table(tmp_path, form, seed):
    baskets = random_baskets(seed)
    save = save_text if seed else save_workbook
    save(TABLES[form](baskets), tmp_path / "data", random.Random(f"{form}{seed}"))
    options = {"tag_separator": "|"} if form == "separated" else {}
    for lines in (False, True):
        assert read(tmp_path / "data", lines, **options).baskets == list(map(set, baskets))


def json_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def parquet(path, columns):
    pl.DataFrame(columns).write_parquet(path)
    return path


def long_columns(baskets):
    return dict(zip(["id", "tag"], zip(*long_rows(baskets), strict=True), strict=True))


def one_hot(baskets):
    return pd.DataFrame(matrix_rows(baskets, False, True), columns=TAGS)


OTHERS = {
    "json arrays": lambda b, path: json_lines(path, b),
    "json objects": lambda b, path: json_lines(path, ({"tags": basket} for basket in b)),
    "json rows": lambda b, path: json_lines(path, ({"id": p, "tag": t} for p, t in long_rows(b))),
    "parquet": lambda b, path: parquet(path, long_columns(b)),
    "parquet lists": lambda b, path: parquet(path, {"id": range(len(b)), "labels": b}),
    "lists": lambda b, _: b,
    "generator of sets": lambda b, _: map(set, b),
    "mapping": lambda b, _: dict(enumerate(b)),
    "series": lambda b, _: pd.Series(b),
    "pandas": lambda b, _: pd.DataFrame(long_columns(b)),
    "pandas categories": lambda b, _: pd.DataFrame(long_columns(b), dtype="category"),
    "pandas index": lambda b, _: pd.DataFrame(long_columns(b)).set_index("id"),
    "pandas arrays": lambda b, _: pd.DataFrame({"things": list(map(np.array, b))}),
    "pandas padded": lambda b, _: pd.DataFrame([(basket + [None] * 6)[:6] for basket in b]),
    "pandas one-hot": lambda b, _: one_hot(b),
    "pandas floats": lambda b, _: one_hot(b).astype(float),
    "pandas sparse": lambda b, _: one_hot(b).astype(pd.SparseDtype(bool, False)),
    "polars": lambda b, _: pl.DataFrame(long_columns(b)),
    "polars lists": lambda b, _: pl.LazyFrame({"tags": b}),
    "polars one-hot": lambda b, _: pl.DataFrame(matrix_rows(b), schema=TAGS, orient="row"),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("form", OTHERS)
def test_random_baskets_survive_every_other_form(tmp_path, form, seed):
    baskets = random_baskets(seed)
    data = OTHERS[form](baskets, tmp_path / "data")
    assert read(data, lines=bool(seed)).baskets == list(map(set, baskets))


def test_missing_values_are_blank_and_do_not_retype_their_column():
    frame = pd.DataFrame({"id": [1, 1, None, 2], "tag": [7, pd.NA, "b", float("nan")]})
    assert read(frame).rows == [("1", "7"), ("1", None), (None, "b"), ("2", None)]
    assert read([[1, None, "a"], [], None, [float("nan"), 2.0]]).projects == {
        1: {"1", "a"},
        2: {"2"},
    }


def test_a_matrix_counts_its_rows_of_zeros():
    crosstab = pd.DataFrame({"a": [1, 0], "b": [1, 0]}, index=pd.Index([5, 6], name="till"))
    result = read(crosstab)
    assert (result.projects, result.reading.num_projects) == ({"5": {"a", "b"}}, 2)
    assert read(np.array([[True, False], [False, False]]), names=("a", "b")).rows == [(1, "a")]


def test_baskets_of_two_are_not_taken_for_pairs():
    assert read([["a1", "b"], ["a2", "b"]]).baskets == [{"a1", "b"}, {"a2", "b"}]


def test_pairs_are_long_rows_on_request():
    assert read([(1, "a"), (1, "b")], layout="long").projects == {"1": {"a", "b"}}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (7, "Cannot read tags from 'int'"),
        (["ab", "c"], "Basket 1 is not a flat list"),
        ([["a"], [["b"]]], "Basket 2 is not a flat list"),
        ([["\ud800"]], "not valid Unicode"),
        ([], "empty"),
        ([(1, "a"), (1, "b")], "layout='long'"),
        (pd.DataFrame(), "empty"),
        (pl.DataFrame({"id": [], "tag": []}), "empty"),
    ],
)
def test_objects_that_hold_no_baskets(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize("options", [{}, {"layout": "baskets"}])
def test_damage_deep_in_a_parquet_file(tmp_path, options):
    path = tmp_path / "tags.parquet"
    frame = pl.DataFrame({"id": range(50_000), "tag": [f"t{at}" for at in range(50_000)]})
    frame.write_parquet(path, row_group_size=5_000)
    content = bytearray(path.read_bytes())
    middle = len(content) * 2 // 3
    content[middle : middle + 9_000] = b"\xff" * 9_000
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged Parquet"):
        read(path, **options)


def test_frames_need_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import miner, pandas, polars
for library in pandas, polars:
    frame = library.DataFrame({"id": ["x"], "tags": [["a", "b"]]})
    assert miner.mine(frame, min_count=1).summary.itemsets_by_size == (2, 1)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("name", "options", "layout", "num_rows", "num_projects", "num_tags"),
    [
        ("freecode.csv.gz", {}, "long", 353_400, 46_510, 11_006),
        ("groceries.csv", {}, "baskets", 43_367, 9_835, 169),
        ("retail.dat", {}, "baskets", 908_576, 88_162, 16_470),
        ("mushroom.dat", {}, "baskets", 186_852, 8_124, 119),
        ("affinity_dataset.txt", {}, "matrix", 209, 100, 5),
        (
            "BreadBasket_DMS.csv",
            {"project_column": "3", "tag_column": "4"},
            "long",
            21_293,
            9_531,
            95,
        ),
        ("datascience_se_questions.csv", {"tag_column": "tags"}, "long", 77_424, 25_785, 608),
    ],
)
def test_real_data(data, name, options, layout, num_rows, num_projects, num_tags):
    result = read(data / name, **options)
    projects, tags = map(set, zip(*result.rows, strict=True))
    assert (result.layout, result.reading.skipped) == (layout, {})
    assert (len(result.rows), len(projects), len(tags)) == (num_rows, num_projects, num_tags)


@pytest.mark.parametrize(
    ("name", "message"),
    [("fc_project_tags.sql.gz", "SQL dump"), ("BreadBasket_DMS.csv", "--project-column")],
)
def test_real_data_that_needs_a_word(data, name, message):
    with pytest.raises(InputError, match=message):
        read(data / name)
