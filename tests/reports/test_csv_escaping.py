"""The commands and the report escape CSV cells by one rule."""

import csv
import io
import json
from pathlib import Path

import miner
from reports.browser import downloaded

STORE = "sqlite:///miner.db"
EXPECTED_CELLS = {
    "=1+1": "'=1+1",
    "-2": "'-2",
    "x;=1+1": "x;'=1+1",
    "x; @a;+b": "x;' @a;'+b",
    'x;"-1': "x;'\"-1",
    '"=1': "'\"=1",
    "x;é=1": "x;é=1",
    "x;\x1c=1": "x;\\u001c=1",
    "a;b=c": "a;b=c",
    "two\nlines": "two\\u000alines",
}


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_command_and_report_write_equal_cells(cli, visit):
    baskets = [[tag, "z"] for tag in EXPECTED_CELLS]
    miner.mine(baskets, db=STORE, layout="baskets", min_count=1, then_tags="z")
    command_rows = parse_csv(cli("rules", "--format", "csv").out)
    cells = {json.loads(row["antecedent_tags"])[0]: row["antecedent"] for row in command_rows}
    assert cells == EXPECTED_CELLS
    report_rows = downloaded(visit(miner.report().path, view="#list=all"))
    for column in ("antecedent", "antecedent_tags"):
        assert {row[column] for row in command_rows} == {row[column] for row in report_rows}


def test_oner_predict_escapes_formula_after_semicolon(cli):
    Path("train.csv").write_text("x,y\na,m\na,m\nb,n\nb,n\n")
    assert cli("oner", "fit", "train.csv", "--target", "y").code == 0
    Path("new.csv").write_text("x,note\na,x;=1+1\nb,-5\na,plain\n")
    rows = parse_csv(cli("oner", "predict", "new.csv").out)
    assert [row["note"] for row in rows] == ["x;'=1+1", "-5", "plain"]
