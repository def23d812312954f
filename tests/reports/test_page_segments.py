"""Segments in the report."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import miner
from reports.browser import (
    PHONE,
    assert_fits,
    cells,
    dots,
    downloaded,
    fill,
    first_page,
    points,
    press,
    table,
)
from reports.test_report import content_of

# a leads to b more and more, and x and y are frequent in the last year alone.
YEARS = {
    "2021": ["ab"] * 4 + ["a"] * 36 + ["cd"] * 20 + ["z"] * 40,
    "2022": ["ab"] * 20 + ["a"] * 20 + ["cd"] * 20 + ["z"] * 40,
    "2023": ["ab"] * 36 + ["a"] * 4 + ["cd"] * 20 + ["xy"] * 12 + ["z"] * 28,
}


def mine_segments(segments, db="miner.db", **options):
    baskets = [(name, basket) for name, each in segments.items() for basket in each]
    rows = (f"{n},{tag},{name}\n" for n, (name, basket) in enumerate(baskets) for tag in basket)
    Path("tags.csv").write_text("project_id,tag_name,part\n" + "".join(rows), encoding="utf-8")
    return miner.mine("tags.csv", db=db, by="part", min_support="10%", **options)


def test_choose_one_compare_two_and_follow_a_trend(visit, mysql_db):
    miner.migrate(mysql_db)
    dated = {f"{year}-06-01": baskets for year, baskets in YEARS.items()}
    result = mine_segments(dated, period="year", db=mysql_db)
    page = visit(miner.report(db=mysql_db).path)
    assert dots(page) == points(result.rules())
    page.locator("#segment").select_option("2023")
    expect(page.locator("#segment-note")).to_contain_text("2023 has 100 projects and 6 rules")
    assert table(page) == first_page(result.rules(segment="2023", highlights=True))
    assert (("x",), ("y",)) in table(page)
    assert dots(page) == points(result.rules(segment="2023"))

    page.locator("#versus").select_option("2021")
    figures = ["36 projects C 90.0% · AV +0.540", "4 projects C 10.0% · AV +0.060"]
    assert cells(page, "compared") == ["a", "b", *figures, "+80.0"]
    assert len(downloaded(page, "compared")) == 6
    press(page, "Details", "#compared")
    page.reload()
    trend = page.locator("#trend").evaluate("c => [c.layout.xaxis.ticktext, c.data[0].y]")
    assert trend == [list(YEARS), [0.1, 0.5, 0.9]]
    expect(page.locator("#bars .remark")).to_have_text(["4 of 40", "20 of 40", "36 of 40"])
    fill(page, "q", "x -> y")
    assert cells(page, "compared") == [
        "x",
        "y",
        "12 projects C 100.0% · AV +0.880",
        "0 projects",
        "–",
    ]


def test_names_stay_text_and_fit_a_phone(visit):
    names = ["<b>x</b>", "=1+1", "W" * 80]
    mine_segments(dict(zip(names, YEARS.values(), strict=True)))
    page = visit(miner.report().path, PHONE)
    page.locator("#segment").select_option(names[1])
    page.locator("#versus").select_option(names[2])
    assert downloaded(page, "compared")[0]["segment"] == "'=1+1"
    press(page, "Details", "#compared")
    assert set(page.locator("#bars bdi").all_inner_texts()) == set(names)
    expect(page.locator("#trend")).to_be_hidden()
    assert_fits(page)


@pytest.mark.parametrize("top", [5, 60])
def test_segments_keep_the_page_within_its_size(top):
    mine_segments({f"s{n}": [("a", "b", f"t{n}")] * 10 + ["z"] * 10 for n in range(20)})
    miner.report(top=top)
    segments = content_of()["segments"]
    held = [len(each["rules"]["both"]) for each in segments["list"]]
    assert 0 < sum(map(len, segments["both"])) <= 10 * top
    assert [each["numRules"] for each in segments["list"]] == [9] * 20
    assert 0 < sum(held) <= max(top, 20)
