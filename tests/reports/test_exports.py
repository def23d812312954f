"""-o, read back by other libraries."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from nights import FIRST, SECOND, mine_night
from sites import create_table, rows_of

import miner
from miner.reports import exports

DB = "sqlite:///miner.db"
ODD = ["=1+1", "{=A1}", "007", "2024-01-01", "https://example.com/", "a\x01b", "ガス"]
COMMANDS = [("rules",), ("itemsets",), ("diff", "--min-change", "0"), ("suggest", "c")]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_every_format_holds_the_printed_rows(cli, command):
    for baskets in (FIRST, SECOND):
        mine_night(DB, baskets)
    for ending in ("csv", "json", "parquet", "XLSX"):
        assert cli(*command, "-o", f"out.{ending}").code == 0
    for form in ("csv", "json"):
        assert Path(f"out.{form}").read_text("utf-8") == cli(*command, "--format", form).out
    rows = json.loads(Path("out.json").read_text("utf-8"))
    assert pq.read_table("out.parquet").to_pylist() == rows != []
    header, *cells = openpyxl.load_workbook("out.XLSX").worksheets[0].values
    for row, found in zip(rows, cells, strict=True):
        shown = [", ".join(row[n]) if isinstance(row[n], list) else row[n] for n in header]
        assert list(found) == pytest.approx([None if cell == "" else cell for cell in shown])


def test_a_workbook_is_ready_to_read_and_its_tags_stay_text(cli):
    miner.mine([ODD] * 2, db=DB, max_size=2)
    cli("rules", "--min-lift", "1", "-o", "rules.xlsx")
    rules, about = openpyxl.load_workbook("rules.xlsx")
    tags = [cell for (cell,) in rules.iter_rows(min_row=2, max_col=1)]
    assert {cell.value.replace("_x0001_", "\x01") for cell in tags} == set(ODD)
    assert {(cell.data_type, cell.hyperlink) for cell in tags} == {("s", None)}
    assert (rules.freeze_panes, rules.auto_filter.ref[-2:]) == ("A2", "43")
    formats = {
        head.value: cell.number_format for head, cell in zip(rules[1], rules[2], strict=True)
    }
    assert [formats[n] for n in ("num_projs", "confidence", "lift")] == ["#,##0", "0.00%", "0.000"]
    facts = dict(about.values)
    assert (facts["Projects"], facts["--max-size"], facts["Rows chosen by --min-lift"]) == (
        2,
        "2",
        "1",
    )
    assert "left side" in facts["confidence"]
    cli("rules", "-o", "rules.parquet")
    assert set(pd.read_parquet("rules.parquet").antecedent) == set(ODD)


def test_no_rows_still_give_the_columns(cli):
    miner.mine([["a"], ["b"]], db=DB)
    for ending, read in (("xlsx", pd.read_excel), ("parquet", pd.read_parquet)):
        assert cli("rules", "-o", f"none.{ending}").code == 0
        assert ("confidence" in (frame := read(f"none.{ending}")), len(frame)) == (True, 0)


def test_a_workbook_holds_no_sql_host_or_account(mysql_db, cli):
    miner.migrate(mysql_db)
    create_table(mysql_db, "tags", rows_of(FIRST))
    for where in ("project_id <> 987", "project_id <> 986"):
        miner.mine(db=mysql_db, table="tags", where=where, min_count=1, replace=True)
    for command in ("rules", "diff"):
        assert cli(command, "--db", mysql_db, "-o", "out.xlsx").code == 0
        about = repr(list(openpyxl.load_workbook("out.xlsx")["About"].values))
        assert "--where" in about
        assert not any(word in about for word in ("<> 98", "127.0.0.1", "localhost", "root"))


def test_more_rows_than_a_sheet_holds_are_refused_and_the_old_file_stays(cli, monkeypatch):
    monkeypatch.setattr(exports, "EXCEL_ROWS", 5)
    mine_night(DB, FIRST)
    cli("rules", "-o", "rules.xlsx", "--top", 1)
    original = Path("rules.xlsx").read_bytes()
    refused = cli("rules", "-o", "rules.xlsx")
    assert (refused.code, "Add --top 5" in refused.err) == (2, True)
    assert (Path("rules.xlsx").read_bytes(), list(Path().glob(".miner*"))) == (original, [])
    assert cli("rules", "-o", "rules.xlsx", "--top", 5).code == 0


@pytest.mark.parametrize(
    "name", ["store.json", "link.csv", "first.csv", "other.csv", "days/monday.csv", "rules.txt"]
)
def test_nothing_that_is_read_is_written_over(cli, name):
    db = "sqlite:///store.json"
    Path("days").mkdir()
    for file in ("first.csv", "other.csv", "days/monday.csv"):
        Path(file).write_text("project,tag\n1,a\n1,b\n2,a\n2,b\n")
    Path("link.csv").symlink_to("first.csv")
    miner.mine("other.csv", db=db, job="other")
    for source in ("first.csv", "days"):
        miner.mine(source, db=db)
    before = {path: path.read_bytes() for path in Path().rglob("*.csv")}
    assert cli("rules", "--db", db, "-o", name).code == 2
    assert {path: path.read_bytes() for path in Path().rglob("*.csv")} == before
    assert miner.read_rules(db)
