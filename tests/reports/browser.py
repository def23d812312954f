"""What a reader sees and does in the report."""

import csv
from itertools import combinations
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PHONE, TABLET = 360, 720


def table(page, name="rules"):
    """Each row's antecedent and consequent."""
    rows = page.locator(f"#{name}:not([hidden]) tbody tr").evaluate_all(
        """rows => rows.map(row => [0, 1].map(
            n => [...row.cells[n].querySelectorAll(".tag")].map(tag => tag.textContent)))"""
    )
    return [(tuple(left), tuple(right)) for left, right in rows]


def first_page(rules):
    return [(rule.antecedent, rule.consequent) for rule in list(rules)[:15]]


def cells(page, name="rules"):
    texts = page.locator(f"#{name} tbody tr").first.locator("td:not(.more)").all_inner_texts()
    return [" ".join(text.split()) for text in texts]


def dots(page):
    trace = page.locator("#scatter").evaluate("chart => chart.data[0]")
    assert page.locator("#scatter .point").count() == len(trace["x"])
    return sorted(zip(trace["x"], trace["y"], strict=True))


def points(rules):
    return sorted((rule.support, rule.confidence) for rule in rules)


def network(page):
    return set(page.locator("#network .node").evaluate_all("all => all.map(n => n.ariaLabel)"))


def node(page, tag):
    return page.locator("#network").get_by_role("button", name=tag, exact=True)


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name, exact=within != "body").first.click()


def fill(page, name, text):
    """Type into a filter, and wait until the page has followed."""
    page.locator(f"[name={name}]").fill(text)
    page.wait_for_url(lambda url: dict(parse_qsl(urlsplit(url).fragment)).get(name, "") == text)


def centre(shape):
    """Plotly listens on a layer above its dots, so they are pointed at by position."""
    shape.evaluate("shape => shape.scrollIntoView({block: 'center'})")
    shape.evaluate("() => new Promise(requestAnimationFrame)")
    box = shape.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def downloaded(page, name="rules"):
    with page.expect_download() as waiting:
        page.locator(f"#{name}-download").click()
    data = Path(waiting.value.path()).read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(data.decode("utf-8-sig").splitlines()))


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    spilling = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
    assert page.locator("td, th, .card").evaluate_all(spilling) == []
    frame, *labels = page.locator("#network, #network .node").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    for box in labels:
        assert frame["left"] <= box["left"] and box["right"] <= frame["right"]
        assert frame["top"] <= box["top"] and box["bottom"] <= frame["bottom"]
    for a, b in combinations(labels, 2):
        assert any(
            a[end] < b[start] or b[end] < a[start]
            for start, end in (("left", "right"), ("top", "bottom"))
        )
