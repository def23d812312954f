"""--where and --query on files and frames."""

import re
from pathlib import Path

import pandas as pd
import pytest

import miner
from miner.errors import InputError
from sources.test_files import read
from sources.test_roles import saved, sets

SALES = """Invoice,Item,Quantity,Price,Day,Sold,Odd day
007,1.10,2,2.50,2021-01-31,31/01/2021 8:26,01-02-2021
007,b,10,1.00,2021-02-01,01/02/2021 9:00,01-02-2021
C8,b,-1,0.75,2021-02-01,01/02/2021 9:30,03-01-2021
9,c,,12.00,2021-10-05,05/10/2021 10:00,04-05-2021
"""
FIRST, RETURN, LAST = {"007": {"1.10", "b"}}, {"C8": {"b"}}, {"9": {"c"}}


@pytest.mark.parametrize(
    ("where", "projects"),
    [
        ("Quantity > 0", FIRST),
        ("quantity > 9 -- as text, 2 would pass too", {"007": {"b"}}),
        ("Price > 3 OR Quantity < 0;", RETURN | LAST),
        ("Invoice NOT LIKE 'C%'", FIRST | LAST),
        ("month(Day) = 10", LAST),
        ("Sold >= '2021-02-01 09:15'", RETURN | LAST),
        ("strptime(Sold, '%d/%m/%Y %H:%M') > '2021-06-01'", LAST),
        ("\"Odd day\" = '03-01-2021'", RETURN),
        ("Item NOT IN (SELECT Item FROM data WHERE Quantity < 0)", {"007": {"1.10"}} | LAST),
    ],
)
@pytest.mark.parametrize("lines", [False, True])
def test_where_sees_types_and_changes_no_cell(where, projects, lines):
    assert read(saved(SALES), lines, where=where).projects == projects


def test_where_on_numbers_that_are_ids_and_on_every_layout():
    assert read(saved("id,tag\n007,1.10\n8,2\n"), where="id = 7 AND tag > 1").rows == [
        ("007", "1.10")
    ]
    matrix = read(
        saved("age,a,b\n30,1,0\n50,0,0\n60,0,1\n"), layout="matrix", ignore="age", where="age > 40"
    )
    assert (matrix.baskets, matrix.reading.num_projects) == (sets("b"), 2)
    assert read(saved("item1,item2\na,b\nc,\n"), where="item1 = 'a'").baskets == sets("ab")
    assert read(saved("1,a\n1,b\n2,c\n"), where="column1 < 2").baskets == sets("ab")
    frame = pd.DataFrame({"id": [1, 2], "tags": [["a", "b"], ["c"]], "x": [0.5, 3.0]})
    assert read(frame, where="x < 1").baskets == sets("ab")


@pytest.mark.parametrize("option", ["where", "query"])
@pytest.mark.parametrize("test", ["{} > '2021-02-15'", "{} BETWEEN '2021-02-15' AND '2022-01-01'"])
def test_a_date_that_could_be_read_two_ways_is_never_guessed(option, test):
    def given(column):
        start = "SELECT Invoice, Item FROM data WHERE " * (option == "query")
        return {option: start + test.format(column)}

    with pytest.raises(InputError, match="if the day is first") as raised:
        read(saved(SALES), **given('"Odd day"'))
    day_first, month_first = re.findall(r"strptime\(.*?\)", str(raised.value))
    assert read("in.csv", **given(day_first)).projects == LAST
    assert read("in.csv", **given(month_first)).projects == RETURN | LAST


def test_a_query_types_only_what_converts_back_unchanged():
    types = ", ".join(f"typeof({column})" for column in "abcde")
    query = f"SELECT 1, unnest([{types}, b, d::TEXT]) FROM data LIMIT 7"
    rows = read(saved("a,b,c,d,e\n1,007,1.5,2.50,2021-01-31\n2,8,3,1.00,\n"), query=query).rows
    assert [tag for _, tag in rows] == [
        "BIGINT",
        "VARCHAR",
        "DOUBLE",
        "DECIMAL(18,2)",
        "DATE",
        "007",
        "2.50",
    ]


def test_the_documented_queries():
    net = "SELECT Invoice, Item FROM data GROUP BY ALL HAVING sum(Quantity) > 0"
    assert read(saved(SALES), query=net).projects == FIRST
    saved('{"id": 1, "lines": [{"sku": "a", "n": 1}, {"sku": "b"}]}\n', "in.jsonl")
    skus = "SELECT id, unnest(lines->>'$[*].sku') FROM data"
    assert read("in.jsonl", query=skus).projects == {"1": {"a", "b"}}
    assert miner.load("in.jsonl", query=skus).num_added == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": "SELECT * FROM 'other.csv'"}, "can read only the table data"),
        ({"query": "SELECT * FROM read_text('other.csv')"}, "may not call read_text"),
        ({"query": "SELECT 1, file FROM glob('*')"}, "may not call glob"),
        ({"query": "FROM enable_logging(storage = 'file', storage_path = 'log')"}, "may not call"),
        ({"query": "COPY data TO 'out.csv'"}, "one SELECT"),
        ({"query": "SELECT 1, 2; SELECT 3, 4"}, "one SELECT"),
        ({"query": "SELECT 1, 2); COPY data TO 'out.csv'; SELECT (1"}, "syntax error"),
        ({"where": "Item IN (SELECT tag FROM 'other.csv')"}, "can read only the table data"),
        ({"where": "true; COPY data TO 'out.csv'"}, "one condition"),
        ({"where": "Amount > 0"}, "Amount.*Invoice, Item, Quantity"),
        ({"where": "Invoice > 5"}, "try_cast"),
        ({"query": "SELECT Invoice, Item FROM data WHERE false"}, "no rows"),
    ],
)
def test_sql_reads_nothing_else_and_writes_nothing(options, message):
    saved("id,tag\n1,b\n", "other.csv")
    with pytest.raises(InputError, match=message):
        read(saved(SALES, "in [1].csv"), **options)
    assert {path.name for path in Path().iterdir()} == {"in [1].csv", "other.csv"}
