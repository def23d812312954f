from pathlib import Path

import pytest
from sites import create_table, rows_of

import miner

BASKETS = (
    [["Web", "net", "gpl"]] * 3 + [["net", "gpl"]] * 4 + [["Web", "rare", "a, b"]] * 2 + [["x"]]
)


@pytest.fixture
def db(site):
    site.mine(BASKETS, min_count=3)
    return site.db


def test_frequent_tags_are_answered_from_the_store(site):
    source = site.put(rows_of(BASKETS))
    miner.mine(db=site.db, min_count=3, **source)
    site.sql(f"DROP TABLE {source['table']}") if site.on_server else source["data"].unlink()
    answer = miner.explain("NET, gpl", "web", site.db)
    assert (answer.forward.counts, answer.backward.counts) == ((3, 7, 5, 10), (3, 5, 7, 10))
    assert (str(answer.forward), answer.is_live) == ("gpl, net -> Web", False)


def test_rare_tags_are_counted_live(db, cli):
    assert miner.explain(["rare", "a, b"], "Web", db).forward.counts == (2, 2, 5, 10)
    assert miner.explain("a, b", "x", db).forward.counts == (0, 2, 1, 10)
    out = cli("explain", "rare", "web", "--db", db).out
    assert "S = 0.2000" in out
    assert "rare -> Web  C = 1.0000  AV = 0.5000" in out
    assert "Web -> rare  C = 0.4000  AV = 0.2000" in out
    assert "live" in out


def test_an_unknown_tag_gets_the_nearest(db, cli):
    outcome = cli("explain", "rair", "Web", "--db", db)
    assert (outcome.code, "Nearest: 'rare'" in outcome.err) == (2, True)


def test_sides_that_make_no_rule(db):
    for x, y in (("Web", "web"), ("x,rare", "Web"), ([], "Web")):
        with pytest.raises(miner.InputError):
            miner.explain(x, y, db)


def test_a_source_that_is_gone_can_be_given_again():
    result = miner.mine(BASKETS, min_count=3)
    with pytest.raises(miner.InputError, match="--source"):
        miner.explain("rare", "Web", result.db)
    assert miner.explain("rare", "Web", result.db, source=BASKETS).forward.confidence == 1


def test_a_source_needs_no_store(tmp_path):
    assert miner.explain("rare", "Web", source=BASKETS).is_live
    assert not list(tmp_path.iterdir())


def test_the_runs_way_of_reading_is_used_again():
    Path("till.csv").write_text("x,tea,1\nx,cake,1\nx,tea,2\nx,soup,2\n")
    miner.mine("till.csv", db="sqlite:///miner.db", project_column=3, tag_column=2, min_count=2)
    assert miner.explain("tea", "cake").forward.counts == (1, 2, 1, 2)
    assert miner.explain("tea", "cake", encoding="utf-8").forward.counts == (1, 2, 1, 2)


def test_a_where_narrows_the_runs_own_table(empty_db):
    miner.migrate(empty_db)
    miner.load([["Web", "net"]] * 50, empty_db)
    create_table(empty_db, "other", rows_of(BASKETS))
    miner.mine(db=empty_db, table="other", min_count=1)
    assert miner.explain("Web", "net", empty_db, where="project_id > 1").forward.counts == (
        2,
        4,
        6,
        9,
    )
