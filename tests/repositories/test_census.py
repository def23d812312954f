"""What one read of a source can answer, and what it does with odd rows."""

import random
from contextlib import contextmanager

import oracle
import pytest
import sqlalchemy as sa
from servers.base import sql
from sites import Site, create_table, rows_of

import miner
from miner.model.source_spec import SourceSpec
from miner.model.spec import CountSpec, EngineSpec
from miner.repositories.apriori import find_frequent
from miner.repositories.census import read_ahead, take_census
from miner.repositories.named import count_itemsets
from miner.repositories.singletons import SingletonRepository
from miner.runner.session import open_session
from miner.sources.choose import source_for
from miner.sources.dictionary import Dictionary
from repositories.test_counting import TAGS, force_layout, force_snapshot, random_baskets

TOO_LONG = "a tag over 255 characters"


@contextmanager
def census_of(site, baskets, **options):
    """The source is gone once it has been read."""
    given = site.put(rows_of(baskets))
    source = source_for(given.get("data"), None, site.db, SourceSpec(table=given.get("table")))
    with open_session(source, EngineSpec()) as session:
        census = take_census(source, session.engine, False, **options)
        site.sql(f"DROP TABLE {given['table']}") if site.on_server else given["data"].unlink()
        yield census


def itemsets_of(lattice):
    return {
        frozenset(lattice.tags[n] for n in tags): count
        for layer in lattice.layers
        for tags, count in zip(layer.tags.tolist(), layer.num_projs.tolist(), strict=True)
    }


def test_one_snapshot_is_counted_at_any_threshold(site):
    baskets = random_baskets(random.Random(1))
    with census_of(site, baskets) as census:
        for min_count in (30, 3, 12):
            found = find_frequent(census.snapshot, census.singletons, CountSpec(), min_count)
            assert found.min_count == min_count
            assert itemsets_of(found.lattice) == oracle.frequent(baskets, min_count, 3)


@pytest.mark.parametrize("layout", ["bitmaps", "baskets"])
def test_given_itemsets_of_mixed_sizes_are_counted_together(site, monkeypatch, layout):
    force_layout(monkeypatch, layout)
    rng = random.Random(2)
    baskets = random_baskets(rng, 300)
    wanted = [rng.sample(TAGS, rng.randint(1, 7)) for _ in range(1000)]
    expected = [sum(set(each) <= set(basket) for basket in baskets) for each in wanted]
    assert 0 in expected
    with census_of(site, baskets) as census:
        tags = {tag.name: tag for tag in census.singletons.tags}
        given = [[tags[name] for name in each] for each in wanted]
        assert count_itemsets(census.snapshot, len(baskets), given) == expected
        assert count_itemsets(census.snapshot, len(baskets), []) == []


@pytest.mark.parametrize("layout", ["bitmaps", "baskets"])
def test_a_spelling_may_have_several_tags(site, monkeypatch, layout):
    force_layout(monkeypatch, layout)
    names = {"1": ["apple", "fruit"], "2": ["pear", "Fruit"], "3": ["leek"]}
    with census_of(site, ["12", "13", "23", "1", "4"]) as census:
        singletons = SingletonRepository(census.snapshot).count(Dictionary(names=names))
        found = find_frequent(census.snapshot, singletons, CountSpec(min_count=1))
    baskets = [["apple", "pear"], ["apple", "leek"], ["pear", "leek"], ["apple"]]
    assert itemsets_of(found.lattice) == oracle.frequent([[*b, "fruit"] for b in baskets], 1, 3)
    assert singletons.num_projects == 4


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_memberships_are_fetched_in_batches(site, monkeypatch, form):
    force_snapshot(monkeypatch, form)
    monkeypatch.setattr("miner.repositories.layouts.snapshot._MEMBERSHIPS_PER_BATCH", 4000)
    baskets = [[*basket, "E"] for basket in random_baskets(random.Random(3), 2500)]
    with census_of(site, baskets, keep_ids=True) as census:
        snapshot, tags = census.snapshot, census.singletons.tags
        pieces = list(snapshot.iter_memberships(tags))
        ids = snapshot.ids is not None and dict(
            snapshot.engine.fetch(sa.select(snapshot.ids.c.project, snapshot.ids.c.id))
        )
    found = [
        (int(ids[project]) if ids else project, tags[tag].name.lower())
        for piece in pieces
        for tag, project in piece.tolist()
    ]
    # A project with both spellings of a tag is listed for each.
    assert sorted(found) == sorted((project, tag.lower()) for project, tag in rows_of(baskets))
    assert len(pieces) > 1


LONG_TAGS = ["x" * 256, "😀" * 300, "x" + "😀" * 300, "\u0344" * 200]


@pytest.mark.parametrize("tag", LONG_TAGS, ids=range(4))
def test_a_file_with_a_long_tag_is_refused(tag):
    with pytest.raises(miner.LimitError, match="255 characters"):
        miner.mine([[tag, "a"]], min_count=1)


@pytest.mark.parametrize("options", [{}, {"suggest": 1}, {"engine": "duckdb"}], ids=str)
@pytest.mark.parametrize("prefix", [None, "p"])
def test_long_tags_in_a_table_are_skipped_and_shown_by_project(server_db, prefix, options):
    miner.migrate(server_db)
    rows = rows_of(["ab", "ab", "a", "b"]) + list(zip((2, 4, 5, 5), LONG_TAGS, strict=True))
    rows = [(f"{prefix}{project}" if prefix else project, tag) for project, tag in rows]
    result = Site("", server_db, None, True).mine_rows(rows, min_count=1, **options)
    assert oracle.itemsets_of(result) == oracle.frequent(["ab", "ab", "a", "b"], 1)
    assert (result.summary.num_projects, result.summary.skipped) == (4, {TOO_LONG: 4})
    named = ", ".join(f"'{prefix or ''}{n}'" for n in (2, 4, 5))
    assert f"4 rows have {TOO_LONG}, as in projects {named}." in result.summary.notes


def test_a_table_of_odd_rows_alone_names_the_cause(server_db):
    sql(
        server_db,
        "CREATE TABLE project_tags (project_id INT, tag_name JSON)",
        """INSERT INTO project_tags VALUES (1, '[["a"]]')""",
    )
    with pytest.raises(miner.LimitError, match=r"nested JSON value, as in project '1'.*--query"):
        miner.mine(source=server_db)


def test_a_read_that_starts_ahead_gives_the_same_census(empty_db):
    create_table(empty_db, "project_tags", rows_of(["ab", "a"]))
    source = source_for(None, empty_db, None, SourceSpec())
    with open_session(source, EngineSpec(engine="duckdb")) as session:
        assert session.database
        read_ahead(source)
        tags = take_census(source, session.engine, False).singletons.tags
    assert {tag.name: tag.num_projs for tag in tags} == {"a": 2, "b": 1}


def test_a_cell_of_megabytes_is_copied(tmp_path):
    url = f"sqlite:///{tmp_path}/app.db"
    create_table(url, "project_tags", [(1, "x" * 5_000_000), (1, "a")])
    assert miner.mine(source=url, min_count=1).summary.skipped == {TOO_LONG: 1}


@pytest.mark.parametrize(
    ("num_odd", "num_rows", "fails"),
    [(10, 20, False), (11, 20, True), (11, 1100, False), (11, 1099, True)],
)
def test_a_table_fails_past_both_one_percent_and_ten_odd_rows(empty_db, num_odd, num_rows, fails):
    create_table(empty_db, "t", [(n, "x" * 256 if n < num_odd else "a") for n in range(num_rows)])
    if fails:
        with pytest.raises(miner.LimitError, match=f"11 rows have {TOO_LONG}, as in projects? '0'"):
            miner.mine(source=empty_db, table="t")
    else:
        assert miner.mine(source=empty_db, table="t").summary.skipped == {TOO_LONG: num_odd}
