"""--tag-names: ids are counted, and named last."""

import logging
import random
import re
import shlex
from pathlib import Path

import oracle
import pytest
import sqlalchemy as sa
from servers.base import sql
from sites import create_table, result_tables

import miner
from miner.backends.registry import backend_of
from miner.cli import run

NAMES = "SELECT id, name FROM tags"
BY_ID = {"table": "post_tags", "project_column": "post_id", "tag_column": "tag_id"}
JOIN = "SELECT post_id, name FROM post_tags LEFT JOIN tags ON tags.id = tag_id"
MYSQLS = pytest.mark.parametrize("server", ["mysql", "mariadb"], indirect=True)
# Two fold alike, one is blank, and 9 has none.
TAGS = """(1, 'web'), (2, 'Web '), (3, 'a "b", c'), (4, 'é'), (5, 'sql'), (6, ' '), (7, NULL)"""


def blog(url, indexes=("post_id, tag_id", "tag_id, post_id"), id_type="INT"):
    rng = random.Random(1)
    rows = [(post, tag) for post in range(3, 300) for tag in rng.sample([*range(1, 8), 9, 1], 3)]
    rows += [(400, 9), ("NULL", 1), (5, "NULL")]
    values = ", ".join(f"({post}, {tag}, {-n})" for n, (post, tag) in enumerate(rows))
    sql(
        url,
        f"CREATE TABLE tags (id {id_type}, name VARCHAR(300))",
        f"INSERT INTO tags VALUES {TAGS}",
        f"CREATE TABLE post_tags (post_id INT, tag_id {id_type}, added INT)",
        f"INSERT INTO post_tags VALUES {values}",
        *(f"CREATE INDEX i{n} ON post_tags ({key})" for n, key in enumerate(indexes)),
        "ANALYZE TABLE post_tags" if url.startswith("mysql") else "ANALYZE post_tags",
    )
    return rows


def find_read_statement(caplog):
    """Return the only logged statement that reads the rows of post_tags."""
    (statement,) = (
        text for text in caplog.messages if "post_tags" in text and " AS spelling" in text
    )
    return statement


def mined(source, db, **options):
    """The summary, and the tables that do not hold spellings."""
    summary = miner.mine(source=source, db=f"sqlite:///{db}.db", min_count=4, **options).summary
    tables = result_tables(f"sqlite:///{db}.db")
    return summary, tables.pop("tag_spellings"), tables


@pytest.mark.parametrize("engine", [None, "duckdb"])
@pytest.mark.parametrize("id_type", ["INT", "VARCHAR(9)"])
def test_the_results_are_those_of_the_join(empty_db, engine, id_type):
    rows = blog(empty_db, id_type=id_type)
    summary, spellings, tables = mined(empty_db, "ids", tag_names=NAMES, engine=engine, **BY_ID)
    joined, _, expected = mined(empty_db, "join", query=JOIN, engine=engine)
    assert tables == expected
    assert (summary.num_projects, summary.num_rows) == (joined.num_projects, len(rows))
    assert summary.skipped == {
        "a tag id with no name": sum(tag in (6, 7, 9) for _, tag in rows),
        "no tag or no project": 2,
        "repeated in a project": joined.skipped["repeated in a project"],
    }
    assert dict(spellings) == {"1": "web", "2": "web", "3": 'a "b", c', "4": "é", "5": "sql"}
    assert any(note.startswith("Tag ids that --tag-names lacks: 3,") for note in summary.notes)


@MYSQLS
@pytest.mark.parametrize(
    "indexes",
    [
        ("post_id", "tag_id, post_id"),
        ("post_id", "tag_id, added, post_id"),
        ("post_id, tag_id", "tag_id"),
        (),
    ],
)
def test_rows_are_read_by_one_plain_select_with_any_indexes(
    server_db, monkeypatch, caplog, indexes
):
    monkeypatch.setattr("miner.backends.mysql.export._BUFFER_BYTES", 100)
    monkeypatch.setattr("miner.backends.duckdb.ingest._CHUNK_BYTES", 500)
    blog(server_db, indexes)
    expected = mined(server_db, "join", query=JOIN)[2]
    caplog.set_level(logging.DEBUG, "miner")
    assert mined(server_db, "ids", tag_names=NAMES, engine="duckdb", **BY_ID)[2] == expected
    read = find_read_statement(caplog)
    assert not re.search("GROUP BY|ORDER BY|WHERE", read)


@pytest.mark.parametrize(("kind", "is_scanned"), [("Post", True), ("User", False)])
def test_filter_that_most_rows_pass_forces_a_scan(mysql_db, caplog, kind, is_scanned):
    rows = [(n // 2, n % 2 + 1, "User" if n < 10 else "Post") for n in range(2000)]
    sql(
        mysql_db,
        "CREATE TABLE tags AS SELECT 1 AS id, 'a' AS name UNION SELECT 2, 'b'",
        "CREATE TABLE post_tags (post_id INT, tag_id INT, kind VARCHAR(255), KEY (post_id),"
        " KEY (kind), KEY (tag_id, post_id, kind))",
        f"INSERT INTO post_tags VALUES {str(rows)[1:-1]}",
        "ANALYZE TABLE post_tags",
    )
    caplog.set_level(logging.DEBUG, "miner")
    where = f"kind = '{kind}' -- the kind"
    result = miner.mine(source=mysql_db, where=where, tag_names=NAMES, engine="duckdb", **BY_ID)
    assert oracle.itemsets_of(result) == oracle.frequent(["ab"] * (995 if is_scanned else 5), 1)
    read = find_read_statement(caplog)
    assert ("CASE WHEN" in read) == is_scanned


@MYSQLS
@pytest.mark.parametrize("engine", ["database", "duckdb"])
@pytest.mark.parametrize(
    ("id_type", "ids"),
    [
        ("BIGINT UNSIGNED", (2**64 - 1, 2**64 - 2)),
        ("BIGINT", (-(2**63), 0)),
        ("INT(5) ZEROFILL", (7, 70)),
        ("BINARY(2)", ("x'FF00'", "x'FE00'")),
    ],
)
def test_ids_of_any_type(server_db, engine, id_type, ids):
    sql(
        server_db,
        f"CREATE TABLE tags (id {id_type}, name TEXT)",
        "INSERT INTO tags VALUES ({}, 'a'), ({}, 'b')".format(*ids),
        f"CREATE TABLE post_tags (post_id INT, tag_id {id_type}, PRIMARY KEY (post_id, tag_id), "
        "KEY (tag_id))",
        "INSERT INTO post_tags VALUES (1, {0}), (1, {1}), (2, {0})".format(*ids),
    )
    result = miner.mine(source=server_db, tag_names=NAMES, min_count=1, engine=engine, **BY_ID)
    assert oracle.itemsets_of(result) == oracle.frequent(["ab", "a"], 1)


def test_an_id_takes_the_name_on_most_rows(empty_db):
    create_table(empty_db, "project_tags", [(1, "X1"), (1, "X2"), (1, "X3")])
    names = [("X1", name) for name in ("cup", "cup", "Mug", "mug", "mug ", "", "", "", "")]
    names += [("X2", "Plate"), ("X2", "bowl"), ("X3", "x" * 200_000)]
    sql(empty_db, "CREATE TABLE sold (code VARCHAR(9), name TEXT)")
    if empty_db.startswith("mysql"):
        sql(empty_db, "ALTER TABLE sold MODIFY name LONGTEXT")
    sql(empty_db, f"INSERT INTO sold VALUES {', '.join(map(str, names))}")
    result = miner.mine(source=empty_db, tag_names="SELECT * FROM sold", min_count=1, max_size=1)
    assert {each.tags for each in result.itemsets()} == {("mug",), ("bowl",)}
    assert result.summary.skipped == {"a tag over 255 characters": 1}


@pytest.mark.parametrize("header", ["", "id,name\n", "code,description\n"])
@pytest.mark.parametrize("ids", [("1", "2", "3"), ("007", "7", "A-1")])
def test_a_file_names_the_ids_of_any_source(header, ids):
    one, two, three = ids
    Path("names.csv").write_text(f'{header}{one},tea\n{two},"milk, whole"\n{three},Tea\n')
    baskets = [[one, two], [one, two, three], [one], ["99"]]
    result = miner.mine(baskets, tag_names="names.csv", min_count=1)
    expected = [["tea", "milk, whole"], ["tea", "milk, whole"], ["tea"]]
    assert oracle.itemsets_of(result) == oracle.frequent(expected, 1)
    assert result.summary.num_projects == 3


def test_a_live_explain_follows_and_the_names_are_guarded(server_db):
    blog(server_db)
    miner.migrate(server_db)
    miner.mine(db=server_db, tag_names=NAMES, min_count=200, **BY_ID)
    live = miner.explain("sql", "é", server_db)
    assert live.is_live
    assert live.forward == miner.explain("sql", "é", source=server_db, query=JOIN).forward
    with pytest.raises(miner.MinerError, match="--replace"):
        miner.mine(db=server_db, tag_names=f"{NAMES} WHERE id < 4", **BY_ID)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("SELECT id FROM tags", "the query has 1 columns"),
        ("SELECT id, label FROM tags", "label"),
        ("SELECT name, id FROM tags", "lists the ids first"),
        ("missing.csv", "missing.csv"),
    ],
)
def test_a_mistake_is_blamed_on_the_option(empty_db, names, cause):
    blog(empty_db)
    with pytest.raises(miner.MinerError, match=f"--tag-names.*{cause}"):
        miner.mine(source=empty_db, tag_names=names, **BY_ID)


def test_a_query_needs_a_database():
    with pytest.raises(miner.InputError, match="needs a source in a database"):
        miner.mine([["1"]], tag_names=NAMES)


@pytest.mark.parametrize("late", [-1, 2**32 + 5])
def test_a_far_id_that_comes_during_the_read_is_never_miscounted(server_db, monkeypatch, late):
    def key_range(database, table, column):
        found = usual(database, table, column)
        if column == "post_id":
            sql(server_db, f"INSERT INTO post_tags VALUES ({late}, 1), ({late}, 5)")
        return found

    sql(
        server_db,
        "CREATE TABLE tags (id INT, name TEXT)",
        "INSERT INTO tags VALUES (1, 'a'), (5, 'b')",
        "CREATE TABLE post_tags (post_id BIGINT, tag_id INT, PRIMARY KEY (post_id, tag_id))",
        "CREATE INDEX by_tag ON post_tags (tag_id, post_id)",
        "INSERT INTO post_tags VALUES (5, 1), (6, 1), (6, 5)",
    )
    kind = backend_of(sa.make_url(server_db)).database
    usual = kind.key_range
    monkeypatch.setattr(kind, "key_range", key_range)
    result = miner.mine(source=server_db, tag_names=NAMES, engine="duckdb", min_count=1, **BY_ID)
    assert oracle.itemsets_of(result) == oracle.frequent(["a", "ab", "ab"], 1)


# The columns and indexes that each framework creates, as far as mining meets them.
_FRAMEWORKS = {
    "blog_post_tags": (
        "CREATE TABLE blog_tag AS SELECT * FROM tags",
        "CREATE TABLE blog_post_tags (id SERIAL PRIMARY KEY, post_id BIGINT NOT NULL,"
        " tag_id BIGINT NOT NULL, UNIQUE (post_id, tag_id))",
        "CREATE INDEX by_tag ON blog_post_tags (tag_id)",
        "INSERT INTO blog_post_tags (post_id, tag_id) SELECT * FROM links",
    ),
    "taggit_taggeditem": (
        "CREATE TABLE taggit_tag AS SELECT * FROM tags",
        "CREATE TABLE taggit_taggeditem (id SERIAL PRIMARY KEY, object_id INT NOT NULL,"
        " content_type_id INT NOT NULL, tag_id INT NOT NULL,"
        " UNIQUE (content_type_id, object_id, tag_id))",
        "CREATE INDEX by_object ON taggit_taggeditem (object_id)",
        "INSERT INTO taggit_taggeditem (object_id, tag_id, content_type_id)"
        " SELECT post, tag, 7 FROM links UNION SELECT post, 3, 8 FROM links",
    ),
    "taggings": (
        "CREATE TABLE taggings (id SERIAL PRIMARY KEY, tag_id BIGINT, taggable_id BIGINT,"
        " taggable_type VARCHAR(255), context VARCHAR(128),"
        " UNIQUE (tag_id, taggable_id, taggable_type, context))",
        "CREATE INDEX by_taggable ON taggings (taggable_id)",
        "INSERT INTO taggings (taggable_id, tag_id, taggable_type, context)"
        " SELECT post, tag, 'Post', 'tags' FROM links"
        " UNION SELECT post, 3, 'User', 'tags' FROM links",
    ),
    "wp_term_relationships": (
        "CREATE TABLE wp_terms AS SELECT id + 10 AS term_id, name FROM tags",
        "CREATE TABLE wp_term_taxonomy AS SELECT id AS term_taxonomy_id, id + 10 AS term_id,"
        " 'post_tag' AS taxonomy FROM tags UNION SELECT 4, 13, 'category'",
        "CREATE TABLE wp_term_relationships (object_id BIGINT, term_taxonomy_id BIGINT,"
        " PRIMARY KEY (object_id, term_taxonomy_id))",
        "CREATE INDEX by_term ON wp_term_relationships (term_taxonomy_id)",
        "INSERT INTO wp_term_relationships SELECT * FROM links UNION SELECT post, 4 FROM links",
    ),
}


@pytest.mark.parametrize("table", _FRAMEWORKS)
def test_the_manual_s_command_for_each_framework(server_db, table):
    sql(
        server_db,
        "CREATE TABLE tags (id INT, name VARCHAR(99))",
        "INSERT INTO tags VALUES (1, 'a'), (2, 'b'), (3, 'c')",
        "CREATE TABLE links (post INT, tag INT)",
        "INSERT INTO links VALUES (7, 1), (7, 2), (90, 1), (90, 2), (90, 3), (412, 3)",
        *_FRAMEWORKS[table],
    )
    manual = (Path(__file__).parents[2] / "docs" / "tag-names.md").read_text()
    (command,) = re.findall(rf"(?s)miner (mine --table {table} .*?)\n\n", manual)
    for engine in ("database", "duckdb"):
        db = f"sqlite:///{engine}.db"
        options = ["--source", server_db, "--db", db, "--engine", engine, "--min-count", "1", "-q"]
        assert run([*shlex.split(command.replace("\\\n", " ")), *options]) == 0
        stored = {frozenset(each.tags): each.num_projs for each in miner.read_itemsets(db)}
        assert stored == oracle.frequent(["ab", "abc", "c"], 1)
