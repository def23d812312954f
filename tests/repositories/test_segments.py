"""Segments on every engine, against separate runs and the oracle."""

import csv
import json
import math
import random
import re
from fractions import Fraction

import oracle
import pytest
import sqlalchemy as sa
from servers.base import connect, sql
from sites import Site

import miner
from repositories.test_counting import force_layout

COLUMNS = ["project_id", "tag_name", "region"]
REGIONS = ["north", "south", "é'\\", None, "tiny"]


def put(site, rows, columns=COLUMNS):
    """Keep the rows as a source, and return the arguments that read it."""
    if not site.on_server:
        with (path := site.folder / "sales.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([columns, *rows])
        return {"data": path}
    kinds = (sa.Integer if isinstance(value, int) else sa.String(60) for value in rows[0])
    parts = (sa.Column(n, k, index=n == "project_id") for n, k in zip(columns, kinds, strict=True))
    table = sa.Table("sales", sa.MetaData(), *parts, mysql_charset="utf8mb4")
    with connect(site.db) as connection:
        table.create(connection)
        connection.execute(table.insert(), [dict(zip(columns, row, strict=True)) for row in rows])
    return {"table": "sales"}


def random_rows(seed, moving, name=int):
    """Each region has tastes of its own. A share `moving` of the rows are in any region."""
    rng = random.Random(seed)
    tastes = {region: {tag: rng.random() * 0.8 for tag in "abcdefg"} for region in REGIONS}
    rows = [(name(0), "a", "north")]
    for project in range(1, 500):
        (home,) = rng.choices(REGIONS, [30, 12, 6, 6, 0.5])
        for tag in (tag for tag, share in tastes[home].items() if rng.random() < share):
            region = rng.choice(REGIONS[:4]) if rng.random() < moving else home
            rows += [(name(project), tag, region)] * rng.choice([1, 1, 2])
    rows += [(project, "Rare", region) for project, _, region in rows[:: len(rows) // 12]]
    return [*rows, (name(600), None, "south"), (name(601), " ", "void"), (None, "a", "north")]


def baskets_of(rows):
    baskets = {}
    for project, tag, *_ in rows:
        if project is not None and tag and tag.strip():
            baskets.setdefault(project, set()).add(tag)
    return baskets


def check_against_the_oracle(result, rows, share, confidence=0, max_size=3, max_consequent=1):
    whole = baskets_of(rows)
    parts = {name: baskets_of(row for row in rows if row[2] == name) for name in REGIONS}
    least = {name: max(10, math.ceil(share * len(part))) for name, part in parts.items()}

    def rules(baskets, min_count):
        counts = oracle.frequent(baskets.values(), min_count, max_size)
        return oracle.rules(counts, confidence, max_consequent)

    own = {name: rules(part, least[name]) for name, part in parts.items()}
    in_whole = rules(whole, math.ceil(share * len(whole)))
    assert oracle.rules_of(result) == in_whole
    order = ["north", "south", "tiny", "é'\\", None]
    assert [tuple(each.as_dict().values()) for each in miner.read_segments(result.db)] == [
        (n, name, len(parts[name]), least[name], len(own[name])) for n, name in enumerate(order, 1)
    ]
    shared = sum(sum(project in part for part in parts.values()) > 1 for project in whole)
    assert result.summary.num_shared == shared

    expected = {}
    for name, part in parts.items():
        others = [tags for project, tags in whole.items() if project not in part]
        there, elsewhere = (oracle.frequent(each, 1, max_size) for each in (part.values(), others))
        for x, y in set(in_whole).union(*own.values()):
            counts = [there.get(each, 0) for each in (x | y, x, y)]
            counts += [elsewhere.get(each, 0) for each in (x | y, x)]
            expected[name, x, y] = (*counts, counts[0] >= least[name], (x, y) in own[name])
    with connect(result.db) as connection:
        stored = connection.exec_driver_sql(
            "SELECT segment, antecedent_tags, consequent_tags, num_projs, antecedent_projs, "
            "consequent_projs, other_projs, other_antecedent_projs, is_frequent, is_rule "
            "FROM tag_segment_rules"
        ).all()
    found = {
        (name, *(frozenset(json.loads(side)) for side in (x, y))): tuple(rest)
        for name, x, y, *rest in stored
    }
    assert found == expected
    assert len({frozenset(each) for each in own.values()}) == len(REGIONS)


def figures(rules):
    return [(str(r), r.counts, r.is_redundant, r.improvement, r.is_productive) for r in rules]


@pytest.mark.parametrize(
    ("moving", "name", "layout"),
    [(0, int, "bitmaps"), (0.2, int, "baskets"), (0.2, "p{}".format, "bitmaps")],
)
def test_segments_match_the_oracle_and_separate_runs(site, monkeypatch, moving, name, layout):
    force_layout(monkeypatch, layout)
    rows = random_rows(1, moving, name)
    options = put(site, rows) | {"min_support": "12%", "min_confidence": "40%", "max_size": 4}
    options |= {"max_consequent": 2}
    result = miner.mine(db=site.db, by="region", **options)
    check_against_the_oracle(result, rows, Fraction(12, 100), Fraction(2, 5), 4, 2)

    options |= {"source": site.db} if site.on_server else {}
    assert result.summary.skipped == miner.mine(**options).summary.skipped
    for word, where, more in (
        ("north", "region = 'north'", {}),
        ("NULL", "region IS NULL", {"min_support": None, "min_count": 10}),
    ):
        alone = miner.mine(where=where, **options | more)
        tag = alone.rules()[0].antecedent[0]
        for wanted in ({}, {"highlights": True}, {"if_tags": tag, "sort": "conviction", "top": 4}):
            assert figures(result.rules(segment=word, **wanted)) == figures(alone.rules(**wanted))


@pytest.mark.parametrize("seed", range(2, 8))
def test_itemsets_of_any_size(site_in_a_file, monkeypatch, seed):
    force_layout(monkeypatch, ["bitmaps", "baskets", "projected"][seed % 3])
    rows = random_rows(seed, seed % 2 / 10)
    rows += [(project, "z", region) for project, tag, region in rows if tag in ("a", "b")]
    options = put(site_in_a_file, rows) | {"min_support": "10%", "max_size": "all"}
    result = miner.mine(db=site_in_a_file.db, by="region", **options)
    check_against_the_oracle(result, rows, Fraction(1, 10), max_size=None)


@pytest.fixture
def site_in_a_file(tmp_path):
    return Site("duckdb", f"sqlite:///{tmp_path}/store.db", tmp_path, on_server=False)


def test_a_server_gives_its_segments_to_duckdb_and_from_a_query(server_db, tmp_path):
    rows = random_rows(1, 0.1)
    put(Site("", server_db, tmp_path, on_server=True), rows)
    query = "SELECT project_id, tag_name, region FROM sales"
    for options in ({"table": "sales", "engine": "duckdb"}, {"query": query}):
        db = f"sqlite:///{tmp_path}/{len(options)}.db"
        result = miner.mine(source=server_db, db=db, by="3", min_support="10%", **options)
        check_against_the_oracle(result, rows, Fraction(1, 10))
        # Later reads of the whole leave the third column out.
        assert miner.explain("a,b,c", "d,e", db, source=server_db).forward.num_projects == len(
            baskets_of(rows)
        )


@pytest.mark.parametrize(
    ("columns", "rows", "options"),
    [
        (
            ["project_id", "a", "b", "region"],
            [(1, 1, 1, "x"), (2, 1, 0, "x"), (3, 0, 0, "x"), (4, 1, 1, "y")],
            {"layout": "matrix"},
        ),
        (
            COLUMNS,
            [(1, "a|b", "x"), (2, "A", "x "), (3, "c", "x"), (4, "b|a", "y")],
            {"tag_separator": "|"},
        ),
        (
            ["project_id", "region", "one", "two"],
            [(1, "x", "a", "b"), (2, "x", None, "a"), (3, "x", "c", None), (4, "y", "b", "a")],
            {"layout": "baskets"},
        ),
    ],
)
def test_every_layout_has_segments(site, columns, rows, options):
    source = put(site, rows, columns) | options | {"project_column": "project_id"}
    result = miner.mine(db=site.db, by="region", min_count=1, **source)
    assert [rule.counts for rule in result.rules(if_tags="a")] == [(2, 3, 2, 4)]
    assert [rule.counts for rule in result.rules(segment="x", if_tags="a")] == [(1, 2, 1, 3)]
    assert [each.name for each in result.summary.segments] == ["x", "y"]


def test_periods_of_a_database_are_those_of_its_dates(server_db):
    sql(
        server_db,
        "CREATE TABLE project_tags (project_id INT, tag_name VARCHAR(9), at TIMESTAMP NULL)",
        "INSERT INTO project_tags VALUES (1, 'a', '2019-12-31 23:59:59'), (2, 'a', NULL), "
        "(3, 'a', '2020-01-01 00:00:00'), (4, 'a', '2020-03-01 10:00:00')",
    )
    found = miner.mine(server_db, by="at", period="quarter").summary.segments
    assert [(s.name, s.num_projects) for s in found] == [("2019-Q4", 1), ("2020-Q1", 2), (None, 1)]


def test_an_emptied_source_has_no_segments(site_in_a_file):
    site = site_in_a_file
    miner.mine(db=site.db, by="region", **put(site, [(1, "a", "x")]))
    result = miner.mine(db=site.db, by="region", allow_shrink=True, **put(site, [(1, "", "x")]))
    assert (result.summary.num_projects, miner.read_segments(site.db)) == (0, [])


def test_a_column_of_many_values_is_refused(site):
    source = put(site, [(n, "a", str(n)) for n in range(1001)])
    with pytest.raises(miner.LimitError, match="over 1,000 segments"):
        miner.mine(db=site.db, by="region", **source)
    fewer = miner.mine(db=site.db, by="region", where="project_id > 0", **source).summary.segments
    assert [each.name for each in fewer] == [str(n) for n in range(1, 1001)]
    assert all(each.is_too_small for each in fewer)


@pytest.mark.parametrize("given", [{"min_support": "2%"}, {"min_count": 3}])
@pytest.mark.parametrize("limit", [100, 200])
def test_too_many_itemsets_name_a_support_that_fits(site_in_a_file, given, limit):
    options = put(site_in_a_file, random_rows(1, 0)) | {"by": "region", "max_itemsets": limit}
    with pytest.raises(miner.LimitError, match="in each of 5 segments") as refusal:
        miner.mine(**options, **given)
    value = re.search(r"Use --min-\w+ (\S+)\.$", str(refusal.value))[1]
    assert miner.mine(**options, **{min(given): int(value) if value.isdecimal() else value}).summary
