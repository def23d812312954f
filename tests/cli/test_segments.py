"""Segments as a user meets them."""

import csv
import json
import random
import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import ROOT

import miner


@pytest.fixture
def planted(cli):
    """Tags are independent, but for one rule in France."""
    rng, rows = random.Random(1), [("order", "item", "country")]
    for order in range(3000):
        country = rng.choice(["France", "Italy", "Spain"])
        items = {item for item in ("wine", "brie", "tea", "jam", "soap") if rng.random() < 0.3}
        items |= {"brie"} if country == "France" and "wine" in items else set()
        rows += [(order, item, country) for item in sorted(items) or ["salt"]]
    with Path("sales.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    outcome = cli("mine", "sales.csv", "--by", "country")
    assert "Segments  3: France, Italy, Spain\n" in outcome.out, outcome.err
    return rows


def count(rows, country, *items):
    orders = ({o for o, i, c in rows if c == country and i == item} for item in items)
    return len(set.intersection(*orders))


def test_a_planted_rule_is_the_first_distinctive_one(planted, cli):
    found = json.loads(cli("rules", "--segment", "france", "--distinctive", "--format", "json").out)
    first = miner.read_rules(segment="France", distinctive=True, top=1)[0]
    assert (found[0]["antecedent"], found[0]["consequent"]) == ("wine", "brie")
    assert str(first) == "wine -> brie"
    both, wine = (
        sum(count(planted, c, *x) for c in ("Italy", "Spain")) for x in (("wine", "brie"), ["wine"])
    )
    assert first.difference == pytest.approx(1 - both / wine)
    gaps = [abs(each["difference"]) for each in found]
    assert gaps == sorted(gaps, reverse=True)
    assert all("brie" in each["antecedent_tags"] + each["consequent_tags"] for each in found)
    assert "C elsewhere" in cli("rules", "--segment", "France", "--highlights").out


def test_a_diff_has_both_sides_counts(planted, cli):
    changes = json.loads(cli("diff", "--segments", "Italy", "France", "--format", "json").out)
    assert {"new", "stronger"} <= {each["change"] for each in changes}
    for each in changes:
        items = each["antecedent_tags"] + each["consequent_tags"]
        counts = count(planted, "Italy", *items), count(planted, "France", *items)
        assert (each["num_projs_before"], each["num_projs_after"]) == counts
    assert "From      segment Italy: " in cli("diff", "--segments", "Italy", "France").out
    assert not miner.diff_segments("Italy", "Spain", borderline=False).changes
    assert all(
        "tea" in str(c.rule) for c in miner.diff_segments("Italy", "France", tags="TEA").changes
    )


@pytest.mark.parametrize(("left", "is_live"), [("wine", False), ("wine,tea,jam", True)])
def test_explain_gives_a_line_for_each_segment(planted, cli, left, is_live):
    lines = json.loads(cli("explain", left, "brie", "--segments", "--format", "json").out)
    assert [(x["segment"], x["num_projs"], x["is_live"]) for x in lines] == [
        (country, count(planted, country, "brie", *left.split(",")), is_live)
        for country in ("France", "Italy", "Spain")
    ]
    assert re.search(r"1\.0000 .* France\n", cli("explain", left, "brie", "--segments").out)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("rules --segment Peru", "Choose 'France', 'Italy', 'Spain'."),
        ("rules --distinctive", "Add --segment"),
        ("diff --segments Italy italy", "with itself"),
        ("mine sales.csv --period year", "Name it with --by"),
        ("mine sales.csv --by item --tag-column item", "--by and --tag-column both mean item"),
        ("mine sales.csv --by land", "no column 'land' for --by"),
        ("mine sales.csv --by order --project-column order --dry-run", "over 1,000 segments"),
        ("mine sales.csv --by country --period day --dry-run", "one that starts 'France'"),
    ],
)
def test_mistakes_are_named(planted, cli, command, message):
    outcome = cli(*command.split())
    assert outcome.code and message in outcome.err


def test_a_run_without_by_says_what_went(planted, cli):
    assert "Without --by, tag_segments and their rules are emptied." in cli("mine", "sales.csv").out
    assert "has no segments" in cli("rules", "--segment", "France").err
    assert "has no segments" in cli("explain", "wine", "brie", "--segments").err


def periods(dates, period):
    Path("d.csv").write_text("id,tag,at\n" + "".join(f"{n},a,{d}\n" for n, d in enumerate(dates)))
    found = miner.mine("d.csv", project_column="id", by="at", period=period).summary.segments
    return [each.name for each in found]


@pytest.mark.parametrize(
    "dates",
    [
        ["2021-01-03T10:00:00Z", "2020-12-29", ""],
        ["3/1/2021 9:00", "29.12.2020", "0000-00-00"],
        ["1/3/2021", "12/29/2020 10:00:00 PM", " "],
        ["20210103", "2020/12/29", ""],
    ],
)
def test_periods_are_in_the_order_of_time(dates):
    assert periods(dates, "day") == ["2020-12-29", "2021-01-03", None]
    assert periods(dates, "week") == ["2020-W53", None]
    assert periods(dates, "month") == ["2020-12", "2021-01", None]
    assert periods(dates, "quarter") == ["2020-Q4", "2021-Q1", None]
    assert periods(dates, "year") == ["2020", "2021", None]
    assert periods(dates, "weekday") == ["Tuesday", "Sunday", None]


@pytest.mark.parametrize("dates", [["1/3/2021", "2/3/2021"], ["13/1/2021", "1/13/2021"]])
def test_the_order_of_day_and_month_is_never_guessed(dates):
    with pytest.raises(miner.InputError, match="whether the day or the month is first"):
        periods(dates, "month")


def test_a_query_says_how_to_read_the_dates():
    Path("d.csv").write_text("id,tag,day\n1,a,1/3/2021\n2,a,2/3/2021\n")
    query = "SELECT id, tag, strptime(day, '%d/%m/%Y') FROM data"
    (march,) = miner.mine("d.csv", query=query, by="3", period="month").summary.segments
    assert (march.name, march.num_projects) == ("2021-03", 2)


def test_the_manual_shows_real_output(cli, data):
    for name in ("BreadBasket_DMS.csv", "datascience_se_questions.csv"):
        shutil.copy(data / name, ".")
    page = (ROOT / "docs" / "segments.md").read_text("utf-8").replace("\\\n", "")
    blocks = "".join(re.findall(r"```console\n(.*?)```", page, re.S))
    steps = re.findall(r"^\$ miner (.*)\n([^$]*)", blocks, re.M)
    assert len(steps) > 4
    for command, shown in steps:
        printed = cli(*shlex.split(command)).out
        assert all(part in printed for part in shown.split("…\n")), command
