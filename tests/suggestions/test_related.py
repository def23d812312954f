"""Related tags, against their definitions and on planted twins."""

import json
import math
from collections import Counter

import pytest
import real_data
from scipy.stats import hypergeom
from suggestion_oracle import count, count_twins

import miner
from miner.suggestions import related
from suggestions.test_suggestions import DB, themed_baskets


def baskets_of(*kinds):
    return 20 * list(map(list, kinds))


def planted():
    """Nearly every project with `narrow` has `a`."""
    baskets = [*themed_baskets(0, 300), ["rare"]]
    for basket in [*[each for each in baskets if "a" in each][:40], baskets[-1]]:
        basket.append("narrow")
    return baskets


def expected_rows(baskets, min_count, top, company=None):
    n, sizes = len(baskets), Counter(tag for basket in baskets for tag in basket)
    tags = sorted((tag for tag in sizes if sizes[tag] >= min_count), key=str.casefold)
    both = {(a, b): count(baskets, (a, b)) for a in tags for b in tags}
    company = sorted(tags, key=lambda tag: -sizes[tag])[:company]

    def residuals(a, b):
        chance = {k: sizes[a] * sizes[k] / n for k in company if k not in (a, b)}
        return [(both[a, k] - e) / e**0.5 for k, e in chance.items()]

    def scores(a, b):
        xy, x, y, u, v = both[a, b], sizes[a], sizes[b], residuals(a, b), residuals(b, a)
        dot = sum(p * q for p, q in zip(u, v, strict=True))
        found = {"alike": dot / math.hypot(*u) / math.hypot(*v)}
        if hypergeom.sf(xy - 1, n, x, y) <= 0.05 / (len(tags) - 1):
            found["together"] = (xy * n - x * y) / (x * y * (n - x) * (n - y)) ** 0.5
            if x != y and xy >= 0.8 * min(x, y):
                found["broader" if y > x else "narrower"] = xy / min(x, y)
        return found

    for a in tags:
        of = {b: scores(a, b) for b in tags if b != a}
        for kind in ("together", "broader", "narrower", "alike"):
            best = [b for b in of if of[b].get(kind, 0) > 0]
            best.sort(key=lambda b: (-of[b][kind], -both[a, b]))
            for position, b in enumerate(best[:top], 1):
                score = pytest.approx(of[b][kind], abs=1e-6)
                yield a, b, kind, position, score, both[a, b], sizes[a], sizes[b]


def answers(db, tags, **options):
    found = (each for tag in dict.fromkeys(tags) for each in miner.related(tag, db, **options))
    return [tuple(each.as_dict().values()) for each in found]


def test_stored_and_live_answers_follow_the_definitions(site):
    expected = list(expected_rows(planted(), 35, 3))
    assert {row[2] for row in expected} == {"together", "broader", "narrower", "alike"}
    assert min(row[5] for row in expected) < 35
    site.mine(planted(), min_count=35, related=3, rules=False)
    assert answers(site.db, (row[0] for row in expected)) == expected
    assert len(site.sql("SELECT * FROM tag_related")) == len(expected)

    more = [row for row in expected_rows(planted(), 35, 9) if row[0] == "a"]
    assert answers(site.db, ["A"], top=9) == more
    site.mine(planted(), min_count=35, related=0)
    assert answers(site.db, ["a"]) == [row for row in more if row[3] <= 5]


def test_company_is_the_commonest_tags(monkeypatch):
    monkeypatch.setattr(related, "MAX_CONTEXT_TAGS", 6)
    expected = list(expected_rows(planted(), 35, 2, company=6))
    db = miner.mine(planted(), min_count=35, related=2).db
    assert answers(db, (row[0] for row in expected)) == expected


def test_a_tag_on_every_project_is_related_to_nothing():
    db = miner.mine(baskets_of("abz", "cdz"), related=5).db
    assert miner.related("z", db) == []
    assert [(each.kind, each.other) for each in miner.related("a", db)] == [
        ("together", "b"),
        ("alike", "b"),
    ]


def test_a_tag_that_has_left_the_source_is_related_to_nothing():
    db = miner.mine(baskets_of("ab", "cd")).db
    assert miner.related("a", db, source=baskets_of("cd", "be")) == []
    assert miner.related("a", db, source=baskets_of("xy")) == []


def test_too_many_tags_are_refused_and_nothing_is_lost(monkeypatch):
    db = miner.mine(baskets_of("ab", "cd"), related=1).db
    monkeypatch.setattr(related, "MAX_TAGS", 3)
    with pytest.raises(miner.LimitError, match="higher --min-support"):
        miner.mine(baskets_of("ab", "cd"), related=1)
    assert miner.related("a", db)[0].other == "b"


def test_the_command(cli):
    miner.mine(baskets_of("abz", "cdz"), db=DB, related=1)
    header, row, _ = map(str.split, cli("related", "A").out.splitlines())
    assert header == ["kind", "score", "both", "projects", "tag"]
    assert row == ["together", "1.0000", "20", "20", "b"]
    assert json.loads(cli("related", "a", "--format", "json").out)[0]["other"] == "b"
    assert cli("related", "z").out == "No frequent tag is related to it.\n"
    for arguments, message in [
        (["aa"], "Nearest: 'a'"),
        (["a", "--top", 0], "--top takes"),
        (["a", "--top", 2], "Give it again with --source"),
    ]:
        outcome = cli("related", *arguments)
        assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.slow
def test_twins_are_alike(data):
    assert count_twins(real_data.freecode(data), seed=0) >= 18
