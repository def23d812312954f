"""No output rounds a nonzero measure to zero."""

import re

import openpyxl
import pytest

import miner

STORE = "sqlite:///miner.db"


@pytest.fixture
def result():
    """a -> b has S = 2 / 60,000. b -> common has AV = 2 / 60,000."""
    baskets = [["a", "b", "common"]] * 2 + [["common"]] * 59_996 + [["other"]] * 2
    return miner.mine(baskets, db=STORE, min_count=2, max_size=2, layout="baskets")


def test_text_output_shows_significant_digits(cli, result):
    for arguments in (
        ["rules"],
        ["rules", "--format", "book"],
        ["itemsets"],
        ["explain", "a", "b"],
    ):
        output = cli(*arguments).out
        assert "0.000033" in output
        assert not re.search(r"\b0\.0+\b", output)
    assert "<td>0.000033</td>" in result.rules()._repr_html_()


def test_workbook_shows_significant_digits(cli, result):
    cli("rules", "--if", "a", "--then", "b", "-o", "rules.xlsx")
    header, row = openpyxl.load_workbook("rules.xlsx").worksheets[0].rows
    formats = {name.value: cell.number_format for name, cell in zip(header, row, strict=True)}
    assert formats["support"] == "0.0000%"
    assert formats["leverage"] == "0.000000"
    assert formats["confidence"] == "0.00%"


def test_report_shows_significant_digits(visit, result):
    page = visit(miner.report().path, view="#list=all")
    row = page.locator("#rules tbody tr", has_text="common").first.inner_text()
    assert "0.0033%" in row
    assert "+0.000033" in row
