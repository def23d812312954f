"""The report in headless Chromium."""

import html
import json
from pathlib import Path

import pytest
from nights import FIRST, SECOND, mine_night
from playwright.sync_api import expect

import miner
from miner.api.page import report_html
from reports.browser import (
    PHONE,
    TABLET,
    assert_fits,
    cells,
    centre,
    dots,
    downloaded,
    fill,
    first_page,
    network,
    node,
    points,
    press,
    table,
)

DB = "sqlite:///miner.db"
EXAMPLE = Path(__file__).parents[2] / "examples" / "tags.csv"
MARKUP = [
    "</script>",
    "<b>x</b>",
    '<a href="#x">y</a>',
    "<img src=x>",
    "<!--<script>",
    "&lt; $style %{x}",
    "__proto__",
]


def mined(source, folder, **options):
    result = miner.mine(source, db=f"sqlite:///{folder}/m.db", **options)
    return result, miner.report(folder / "report.html", db=result.db).path


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The example's results, and their report."""
    return mined(EXAMPLE, tmp_path_factory.mktemp("example"), related=3)


@pytest.mark.slow
def test_fifty_thousand_rules(visit, data, tmp_path):
    result, path = mined(data / "freecode.csv.gz", tmp_path, min_support="0.1%")
    page = visit(path)
    expect(page.locator("#figures")).to_contain_text("46,510")
    expect(page.locator("#matches")).to_have_text("48,664 rules")
    sides = [(row["antecedent"], row["consequent"]) for row in downloaded(page)]
    highlights = result.rules(highlights=True)
    assert sides == [(", ".join(r.antecedent), ", ".join(r.consequent)) for r in highlights]
    expect(page.locator("#scatter-note")).to_contain_text(f"{len(dots(page)):,} of 48,664 rules")
    assert points(result.rules(sort="support", top=1))[0] in dots(page)
    assert len(network(page)) >= 20

    node(page, "Web").click()
    assert cells(page) == ["Web", "Internet", "5,978", "12.9%", "95.4%", "5.48", "+0.780"]
    assert_fits(page)
    page.keyboard.press("Escape")
    fill(page, "q", "C")
    with_c = len(result.rules(tags="C"))
    expect(page.locator("#matches")).to_have_text(f"{with_c:,} of 48,664 rules")
    phone = visit(path, PHONE)
    assert len(network(phone)) >= 10
    assert_fits(phone)


def test_it_opens_on_the_highlights_and_a_tag_leads_with_its_simple_rules(visit, example):
    result, path = example
    page = visit(path)
    everything = table(page), dots(page), network(page)
    assert everything[:2] == (first_page(result.rules(highlights=True)), points(result.rules()))

    node(page, "web").click()
    web = result.rules(tags="web")
    expect(page.locator("#matches")).to_have_text(f"{len(web)} of 132 rules")
    assert table(page)[:2] == [(("http",), ("web",)), (("web",), ("http",))]
    assert set(table(page)) == set(first_page(result.rules(tags="web", size=2)))
    assert dots(page) == points(web)
    assert network(page) <= {tag for rule in web for tag in rule.antecedent + rule.consequent}
    related = [each.other for each in miner.related("web", result.db)]
    assert page.locator("#related .tag").all_inner_texts() == related != []

    press(page, "Highlights")
    assert table(page) == first_page(result.rules(tags="web", highlights=True))
    page.locator("#side").select_option("right")
    assert table(page) == first_page(result.rules(then_tags="web", highlights=True))
    press(page, "Show all")
    assert (table(page), dots(page), network(page)) == everything


def test_bounds_sorts_pages_and_the_download(visit, example):
    result, path = example
    page = visit(path)
    press(page, "All rules")
    assert table(page) == first_page(result.rules())
    press(page, "S", "#rules")
    page.locator("#rules-pages input").fill("3")
    page.keyboard.press("Enter")
    press(page, "Next")
    assert table(page) == first_page(list(result.rules(sort="support"))[45:])
    for _ in range(2):
        press(page, "AV", "#rules")
    assert table(page) == first_page(result.rules(ascending=True))
    press(page, "AV", "#rules")

    page.get_by_text("Bounds").click()
    wanted, before = {"minimum": {}, "maximum": {}}, 132
    for name, text, end, measure, value in [
        ("minS", "5.5", "minimum", "support", "5.5%"),
        ("maxC", "90", "maximum", "confidence", "90%"),
        ("minAV", "0.2", "minimum", "added_value", "0.2"),
        ("maxLift", "6", "maximum", "lift", "6"),
    ]:
        fill(page, name, text)
        wanted[end][measure] = value
        left = result.rules(**wanted)
        assert dots(page) == points(left) and 0 < len(left) < before
        before = len(left)
    rows = downloaded(page)
    assert len(rows) == len(left) > 15
    for row, rule in zip(rows, left, strict=True):
        assert json.loads(row["antecedent_tags"]) == list(rule.antecedent)
        for name in ("num_projs", "support", "confidence", "added_value", "lift", "improvement"):
            assert float(row[name]) == pytest.approx(rule.as_dict()[name])
    page.get_by_text("Bounds").click()
    fill(page, "minSize", "3")
    assert dots(page) == points(result.rules(size=3, **wanted))
    page.get_by_label("Hide redundant").check()
    assert dots(page) == points(result.rules(size=3, non_redundant=True, **wanted))


def test_the_view_lives_in_the_address(visit, example):
    page = visit(example[1])
    opening = table(page)
    page.get_by_label("Search tags").press_sequentially("web", delay=250)
    fill(page, "q", "web")
    searched = table(page)
    press(page, "All rules")
    press(page, "C", "#rules")
    press(page, "Next")
    press(page, "Details", "#rules")
    seen = table(page), page.inner_text("#details")
    assert len({tuple(opening), tuple(searched), tuple(seen[0])}) == 3
    page.reload()
    assert (table(page), page.inner_text("#details")) == seen
    expect(page.get_by_label("Search tags")).to_have_value("web")
    for _ in range(4):
        page.go_back()
    assert table(page) == searched
    page.go_back()  # the three letters were one step
    assert table(page) == opening
    expect(page.get_by_label("Search tags")).to_have_value("")

    page.evaluate("location.hash = 'list=constructor&sort=x&page=-4&minC=x&rule=[&kind=x'")
    expect(page.locator("#reset")).to_be_visible()
    assert table(page) == opening
    page.evaluate("location.hash = 'tag=webb'")
    expect(page.locator("#rules-empty")).to_contain_text("No frequent tag matches “webb”")


def test_search(visit):
    pairs = ["C|C++", "CSS|Café", "ガス|x", "カス|y", "Doe, Jane|a->b", "Doe|Jane", "lonely"]
    mine_night(DB, [pair.split("|") for pair in pairs])
    page = visit(miner.report().path)

    def found(text):
        fill(page, "q", text)
        return sorted(left for (left,), _ in table(page))

    assert found("c") == ["C", "C++"]
    assert found("cafe") == found("CS af") == ["CSS", "Café"]
    assert found("c++ -> c") == found("c++ →") == found("-> C") == ["C++"]
    assert (found("ガス"), found("カ")) == (["x", "ガス"], ["y", "カス"])
    assert found("doe, jane") == found("a->b") == ["Doe, Jane", "a->b"]
    assert found("jane, doe") == ["Doe", "Jane"]
    assert found("Doe, Jane -> a->b") == ["Doe, Jane"]

    found("Doe -> ja")
    offered = page.locator("#completions option").evaluate_all("all => all.map(o => o.value)")
    assert offered == ["Doe -> Jane", "Doe -> Doe, Jane"]

    empty = page.locator("#rules-empty")
    assert found("lonely") == []
    expect(empty).to_have_text("lonely is a tag of 1 project, but it is in no rule of this run.")
    assert found("C -> x") == []
    expect(empty).to_contain_text("No rule matches")
    assert found("Jame") == []
    expect(empty).to_contain_text("No frequent tag matches “Jame”")
    press(page, "Jane", "#rules-empty")
    expect(page.locator("#selected")).to_have_text("Jane")


def test_one_filter_governs_the_changes_from_a_mysql_store(visit, mysql_db):
    miner.migrate(mysql_db)
    mine_night(mysql_db, FIRST * 10)
    mine_night(mysql_db, [*SECOND * 10, "xy"])
    found = miner.diff(db=mysql_db)
    page = visit(miner.report(db=mysql_db, top=7).path, TABLET)
    expect(page.locator("#left-out")).to_contain_text("holds 7 of the run’s 8 rules")
    notable = sum(not change.is_borderline for change in found.changes)
    headline = page.locator("#figures div").last
    expect(headline.locator("dd")).to_have_text(str(notable))
    expect(headline).to_contain_text(f"Another {len(found.changes) - notable} may be chance")
    assert sum(map(int, page.locator("#kinds b").all_inner_texts())) == notable
    assert cells(page, "changes") == ["e", "f", "no project", "200 projects C 100.0% · AV +0.800"]
    press(page, "vanished")
    assert cells(page, "changes")[3] == "0 projects no project with a"
    press(page, "weaker")
    figures = ["200 projects C 100.0% · AV +0.800", "100 projects C 50.0% · AV +0.400"]
    assert cells(page, "changes") == ["g", "h", *figures]
    (row,) = downloaded(page, "changes")
    assert (row["confidence_before"], row["confidence_after"]) == ("1", "0.5")
    assert_fits(page)

    press(page, "g", "#changes")
    assert page.locator("#kinds b").all_inner_texts() == ["0", "0", "0", "1"]
    expect(page.locator("#changes .chosen")).to_have_text("g")
    page.keyboard.press("Escape")
    expect(page.locator(".chosen:visible")).to_have_count(0)
    fill(page, "q", "a -> b")
    press(page, "vanished")
    assert table(page, "changes") == [(("a",), ("b",))]
    page.get_by_text("Bounds").click()
    fill(page, "maxC", "99")
    assert table(page, "changes") == []


def test_every_change_can_be_reached(visit):
    mine_night(DB, ["z"])
    mine_night(DB, ["abcdefghij", "z"])
    last = miner.diff().changes[-1].rule
    page = visit(miner.report().path)
    page.locator("#changes-pages").get_by_label("Page").fill("99")
    page.keyboard.press("Enter")
    expect(page.locator("#changes-pages")).to_contain_text("441–450 of 450")
    assert table(page, "changes")[-1] == (last.antecedent, last.consequent)


def test_markup_and_formulas_in_tags_stay_text(visit):
    mine_night(DB, [[tag, "old"] for tag in MARKUP], exclude="<i>y</i>")
    mine_night(DB, [[tag, "new"] for tag in MARKUP] + ["z"] * 7, related=9)
    page = visit(miner.report(title="</title><b>x</b>").path)
    expect(page.locator("h1")).to_have_text("</title><b>x</b>")
    expect(page.locator("#changes-notes")).to_contain_text("<i>y</i>")
    assert set(page.locator("#network text").all_text_contents()) == {*MARKUP, "new"}
    assert {left for (left,), _ in table(page)} == {*MARKUP, "new"}
    assert {left for (left,), _ in table(page, "changes")} == {*MARKUP, "old"}
    tooltip = page.locator("#tooltip")
    for tag in MARKUP[:4]:
        node(page, tag).click()
        expect(page.locator("#selected")).to_have_text(tag)
        centre(node(page, tag))
        node(page, tag).hover()
        expect(tooltip).to_contain_text(tag)
        dot = centre(page.locator("#scatter .point").last)
        page.mouse.move(*dot, steps=2)
        expect(tooltip.locator(".tag")).to_have_text([tag, "new"])
        page.mouse.click(*dot)
        expect(page.locator("#details")).to_contain_text(tag)
        assert page.locator("img, i, a[href='#x'], b:text-is('x')").count() == 0
        for _ in ("the details", "the filter"):
            page.keyboard.press("Escape")

    odd = ["=1+1", "@a", "-2", "+3", 'say "a, b"', "a;=1", "two\nlines", "語"]
    mine_night(DB, [[tag, "x"] for tag in odd], then_tags="x")
    rows = downloaded(visit(miner.report().path, view="#list=all"))
    kept = {"'=1+1", "'@a", "'-2", "'+3", 'say "a, b"', "a;'=1", "two\\u000alines", "語"}
    assert {row["antecedent"] for row in rows} == kept
    assert {json.loads(row["antecedent_tags"])[0] for row in rows} == set(odd)
    assert not any(";=" in cell for row in rows for cell in row.values())


def test_a_phone(visit, example):
    page = visit(example[1], PHONE)
    assert_fits(page)
    for control in page.locator("#rules th button").all():
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 40
    details = page.locator("#details")
    for shape in ("#network .edge line", "#scatter .point"):
        page.touchscreen.tap(*centre(page.locator(shape).last))
        expect(details).to_be_in_viewport(ratio=1)
        expect(details).to_contain_text("also have")
        page.get_by_label("Close").tap()
        expect(details).to_be_hidden()
    page.set_viewport_size({"width": 1100, "height": 740})
    expect(page.locator("#network .node").nth(20)).to_be_visible()
    assert_fits(page)


def test_long_tags_are_told_apart_and_a_comma_parts_none(visit):
    start = "Topic :: Software Development :: "
    alike = [f"{start}{kind} :: Python Modules :: {n}" for kind in ("Build", "Test") for n in "12"]
    mine_night(DB, ["z"])
    mine_night(DB, [["W" * 255, "語" * 100, "עברית"], *([tag, "Doe, Jane"] for tag in alike)])
    page = visit(miner.report().path, PHONE)
    assert len(set(page.locator("#network text").all_text_contents())) == 8
    assert_fits(page)
    node(page, "W" * 255).click()
    assert_fits(page)
    page.keyboard.press("Escape")
    fill(page, "q", f"{alike[0]} -> Doe, Jane")
    page.mouse.move(*centre(page.locator("#network .edge line").first))
    expect(page.locator("#tooltip .tag")).to_have_text([alike[0], "Doe, Jane"])


def test_the_keyboard_and_a_double_click(visit, example):
    page = visit(example[1], view="#list=all&page=2")
    second_page = table(page)
    page.keyboard.press("Escape")
    assert table(page) == second_page

    page.locator("#rules-download").focus()
    for _ in range(2):
        page.keyboard.press("Tab")
    expect(page.locator("#rules-pages").get_by_label("Previous")).to_be_focused()
    for key in ("Shift+Tab", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#selected")).to_have_text(sum(second_page[1], ())[1])
    page.keyboard.press("Escape")

    first, second = page.locator("#network .node").evaluate_all("a => a.map(n => n.ariaLabel)")[:2]
    node(page, first).focus()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(node(page, second)).to_be_focused()
    expect(node(page, second)).to_have_attribute("aria-pressed", "true")

    for tag in ("web", "http", "linux", "python", "devops", "sql"):
        page.keyboard.press("Escape")
        node(page, tag).dblclick()
        assert page.url.endswith(f"#tag={tag}")


def test_the_colour_scale_is_centred_on_zero(visit):
    mine_night(DB, ["abe", "ae", "b", "z"])
    page = visit(miner.report().path)
    colours = page.locator("#scatter").evaluate("chart => chart.data[0].marker.color")
    # a -> b has no added value, and a -> e has the most.
    assert (colours[0], colours[-1]) == ("rgb(205,208,214)", "rgb(12,56,128)")
    assert page.locator("#scale .ticks span").all_inner_texts() == ["−0.5", "0", "+0.5"]
    press(page, "Highlights")
    expect(page.locator("#rules-empty")).to_contain_text("stands out from chance")


def test_a_run_with_a_chosen_consequent_highlights_every_way_to_it(visit):
    result = mine_night(DB, ["ax", "bx", "z", "z", "z"] * 20, then_tags="x")
    highlights = table(visit(miner.report().path))
    assert highlights == first_page(result.rules(highlights=True))
    assert len(highlights) == 2


def test_a_run_without_rules_shows_the_cause_and_what_vanished(visit):
    mine_night(DB, FIRST)
    mine_night(DB, FIRST, max_size=1)
    page = visit(miner.report().path)
    expect(page.locator("#no-rules")).to_contain_text("--max-size 1")
    expect(page.locator("#rules-card")).to_be_hidden()
    assert len(table(page, "changes")) == 6


def test_it_works_in_a_notebooks_frame(visit, example):
    inner = html.escape(report_html(example[0].db))
    Path("notebook.html").write_text(
        f'<meta charset="utf-8"><iframe sandbox="allow-scripts allow-downloads" srcdoc="{inner}" '
        'width="1000" height="700"></iframe>',
        encoding="utf-8",
    )
    frame = visit(Path("notebook.html")).frame_locator("iframe")
    node(frame, "web").click()
    assert table(frame)[0] == (("http",), ("web",))
