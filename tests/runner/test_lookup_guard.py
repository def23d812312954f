"""The shrink guard counts the rows and the ancestors that the lookup tables leave."""

import pytest
from servers.base import sql
from sites import result_tables

import miner

NAMES = "SELECT id, name FROM tags"
PARENTS = "SELECT tag, parent FROM tree"


def create_source(url, parent):
    """Every project has the tags 0 to 4, so the project count survives the loss of most names."""
    links = [(project, str(tag_id)) for project in range(20) for tag_id in range(5)]
    miner.migrate(url)
    sql(
        url,
        f"INSERT INTO project_tags VALUES {str(links)[1:-1]}",
        "CREATE TABLE tags (id INT, name VARCHAR(9))",
        "INSERT INTO tags VALUES (0, 'a'), (1, 'b'), (2, 'c'), (3, 'd'), (4, 'e')",
        "CREATE TABLE tree (tag VARCHAR(9), parent VARCHAR(9))",
        f"INSERT INTO tree VALUES ('a', '{parent}')",
    )


def run_job(url, **options):
    return miner.mine(db=url, tag_names=NAMES, tag_parents=PARENTS, max_size=2, **options)


@pytest.mark.parametrize("has_recorded_counts", [True, False])
def test_shrunken_lookup_is_refused_until_allow_shrink(empty_db, has_recorded_counts):
    create_source(empty_db, "top")
    run_job(empty_db)
    for statement, message in (
        ("DELETE FROM tree", "--tag-parents gives the rows 0 ancestors, under half of the 20"),
        ("DELETE FROM tags WHERE id > 1", "--tag-names names 40 rows, under half of the 100"),
    ):
        if not has_recorded_counts:  # as in a store of version 0.2.0, after its migration
            sql(empty_db, "UPDATE miner_runs SET lookup_counts = NULL")
        published = result_tables(empty_db)
        sql(empty_db, statement)
        with pytest.raises(miner.MinerError, match=f"(?s){message}.*--allow-shrink"):
            run_job(empty_db)
        assert result_tables(empty_db) == published
        run_job(empty_db, allow_shrink=True)
        assert result_tables(empty_db) != published


def test_loss_of_a_parent_that_is_a_source_tag_is_refused():
    url = "sqlite:///store.db"
    create_source(url, "b")
    run_job(url)
    sql(url, "DELETE FROM tree")
    with pytest.raises(miner.MinerError, match="0 ancestors, under half"):
        run_job(url)


@pytest.mark.parametrize("has_recorded_counts", [True, False])
def test_loss_of_under_half_of_the_named_rows_is_accepted(has_recorded_counts):
    url = "sqlite:///store.db"
    create_source(url, "top")
    run_job(url)
    if not has_recorded_counts:
        sql(url, "UPDATE miner_runs SET lookup_counts = NULL")
    sql(url, "DELETE FROM tags WHERE id > 2")
    assert run_job(url).summary.num_tags == 3
