"""A second line of header is no project of a table."""

from pathlib import Path

import pytest

import miner

HEADER, ROWS = "class,shape,weight\n", "p,x,3\ne,x,4\ne,b,3\np,b,5\n"


def mine(text):
    Path("table.csv").write_text(text)
    return miner.mine("table.csv", layout="table").summary


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER},,kg\n{ROWS}",
        f"Looks,,Size\n{HEADER}{ROWS}",
        "Looks,,Other\nclass,shape,home\np,x,g\ne,x,g\ne,b,u\np,b,u\n",
    ],
)
def test_units_or_a_second_header_are_refused(text):
    with pytest.raises(miner.InputError, match="line 2 looks like units or a second header"):
        mine(text)


@pytest.mark.parametrize("first", ["q,z,NA", "q,z,9", "p,x,heavy", ",,?"])
def test_an_unusual_first_row_is_still_a_project(first):
    assert mine(f"{HEADER}{first}\n{ROWS}").num_projects == 5
