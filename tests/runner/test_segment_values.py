"""Segment names that could be confused, and --min-support auto with many segments."""

import csv
import random
from pathlib import Path

import pytest
from oner_sites import create_table

import miner


def write_rows(rows):
    with Path("sales.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("project_id", "tag_name", "region"), *rows])


def test_missing_segment_is_distinct_from_lookalike_names(cli):
    regions = ["NULL", "(no value)", "'(no value)'", ""]
    write_rows(
        (f"{index}-{project}", tag, region)
        for index, region in enumerate(regions)
        for project in range(index + 1)
        for tag in "ab"
    )
    summary = cli("mine", "sales.csv", "--by", "region", "--min-count", 1).out
    segments = miner.read_segments()
    labels = [segment.label for segment in segments]
    assert len(set(labels)) == 4
    assert f"Segments  4: {', '.join(labels)}\n" in summary
    trend_lines = cli("explain", "a", "b", "--segments").out.splitlines()[-4:]
    assert [line.split("  ")[-1] for line in trend_lines] == labels
    assert cli("report", "-o", "report.html").code == 0
    page = Path("report.html").read_text("utf-8")
    assert page.count('"label":"(no value)"') == 1
    for project_count, name in enumerate(regions, 1):
        assert miner.read_rules(segment=name)[0].num_projects == project_count


@pytest.mark.parametrize("word", ["", "NULL", "null", "(no value)"])
def test_missing_segment_is_selected_by_any_unused_name(word):
    write_rows([(1, "a", ""), (1, "b", ""), (2, "a", "north")])
    result = miner.mine("sales.csv", by="region", min_count=1)
    assert {rule.segment for rule in result.rules(segment=word)} == {None}


def mine_regions(site, regions):
    rows = [(project, "a", region) for project, region in enumerate(regions)]
    if not site.on_server:
        write_rows(rows)
        return miner.mine("sales.csv", by="region")
    create_table(site.db, "sales", ("project_id", "tag_name", "region"), rows)
    return miner.mine(source=site.db, table="sales", by="region")


@pytest.mark.parametrize("prefix", ["x" * 255, "é" * 300, "x" * 2000], ids=len)
def test_segments_that_differ_after_255_characters_are_refused(site, prefix):
    with pytest.raises(miner.LimitError, match="first 255 characters"):
        mine_regions(site, [prefix + "a", prefix + "b"])


def test_long_segments_with_distinct_prefixes_are_truncated(site):
    segments = mine_regions(site, ["a" * 300, "a" * 300 + " ", "b" * 300]).summary.segments
    assert [(s.name, s.num_projects) for s in segments] == [("a" * 255, 2), ("b" * 255, 1)]


@pytest.mark.parametrize("limit", [{"max_itemsets": 1000}, {"max_rules": 1500}], ids=str)
def test_auto_support_fits_the_limits_of_all_segments(tmp_path, limit):
    rng = random.Random(0)
    write_rows(
        (project, f"t{tag}", project % 20)
        for project in range(2000)
        for tag in range(12)
        if rng.random() < 0.9 / (1 + tag / 2)
    )
    options = {"min_support": "auto", "allow_shrink": True, **limit}
    unsegmented = miner.mine("sales.csv", ignore="region", **options).summary
    db = f"sqlite:///{tmp_path}/store.db"
    first = miner.mine("sales.csv", db=db, by="region", **options).summary
    second = miner.mine("sales.csv", db=db, by="region", **options).summary
    assert len(first.segments) == 20
    assert first.num_rules > 0
    assert second.min_count == first.min_count > unsegmented.min_count
