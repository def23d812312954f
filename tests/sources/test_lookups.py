"""Lookup tables: one instant with the rows, the database's equality, invalid rows and limits."""

import csv
from dataclasses import replace
from pathlib import Path

import oracle
import pytest
from servers.base import sql

import miner
from miner.repositories.singletons import SingletonRepository
from miner.sources.parents import TAG_PARENTS
from miner.sources.table import TableSource

OPTIONS = {
    "table": "post_tags",
    "project_column": "post_id",
    "tag_column": "tag_id",
    "tag_names": "SELECT id, name FROM tags",
    "min_count": 1,
}
JOIN = "SELECT post_id, name FROM tags JOIN post_tags ON tags.id = tag_id"
PARENTS = "SELECT tag, parent FROM tree"
BASKETS = ["ab", "ab", "ac", "a"]
RENUMBER = (
    "BEGIN",
    "UPDATE tags SET id = 4 - id",
    "UPDATE post_tags SET tag_id = 4 - tag_id",
    "COMMIT",
)
each_engine = pytest.mark.parametrize("engine", [None, "duckdb"])


def create_blog(url):
    sql(
        url,
        "CREATE TABLE tags (id INT, name VARCHAR(9))",
        "INSERT INTO tags VALUES (1, 'a'), (2, 'b'), (3, 'c')",
        "CREATE TABLE post_tags (post_id INT, tag_id INT)",
        "INSERT INTO post_tags VALUES (1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (3, 3), (4, 1)",
        "CREATE TABLE tree (tag VARCHAR(9), parent VARCHAR(9))",
        "INSERT INTO tree VALUES ('b', 'x'), ('unused', 'y')",
    )


def write_rows(rows):
    with Path("lookup.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return "lookup.csv"


def execute_before(monkeypatch, owner, method_name, url, statements):
    """Run `statements` on another connection before the first call of the method."""
    method = getattr(owner, method_name)

    def execute_and_call(*arguments):
        monkeypatch.setattr(owner, method_name, method)
        sql(url, *statements)
        return method(*arguments)

    monkeypatch.setattr(owner, method_name, execute_and_call)


def execute_after_rows(monkeypatch, url, statements):
    """Run `statements` as soon as the source's rows have been copied."""
    execute_before(monkeypatch, SingletonRepository, "__init__", url, statements)


@each_engine
def test_renumbering_between_names_and_rows_fails_the_run(empty_db, engine, monkeypatch):
    create_blog(empty_db)
    execute_before(monkeypatch, TableSource, "_planned", empty_db, RENUMBER)
    with pytest.raises(miner.MinerError, match=r"--tag-names changed while .* Run it again"):
        miner.mine(source=empty_db, engine=engine, **OPTIONS)
    result = miner.mine(source=empty_db, engine=engine, **OPTIONS)
    assert oracle.itemsets_of(result) == oracle.frequent(BASKETS, 1)


@each_engine
def test_parents_changed_after_the_rows_fail_the_run(empty_db, engine, monkeypatch):
    create_blog(empty_db)
    execute_after_rows(monkeypatch, empty_db, ["UPDATE tree SET tag = 'c' WHERE tag = 'b'"])
    with pytest.raises(miner.MinerError, match="--tag-parents changed while"):
        miner.mine(source=empty_db, engine=engine, tag_parents=PARENTS, **OPTIONS)


@each_engine
def test_changes_to_unused_lookup_rows_are_accepted(empty_db, engine, monkeypatch):
    create_blog(empty_db)
    expected = miner.mine(source=empty_db, tag_parents=PARENTS, **OPTIONS)
    statements = [
        "INSERT INTO tags VALUES (4, 'new')",
        "INSERT INTO post_tags VALUES (5, 4)",
        "UPDATE tree SET parent = 'z' WHERE tag = 'unused'",
    ]
    execute_after_rows(monkeypatch, empty_db, statements)
    result = miner.mine(source=empty_db, engine=engine, tag_parents=PARENTS, **OPTIONS)
    assert oracle.itemsets_of(result) == oracle.itemsets_of(expected)


def test_lookup_too_large_to_concatenate_is_exported(server_db, monkeypatch):
    monkeypatch.setattr("miner.backends.mysql.lookup._MAX_CONCATENATED_BYTES", 7)
    monkeypatch.setattr("miner.backends.postgres.lookup._MAX_CONCATENATED_ROWS", 1)
    create_blog(server_db)
    result = miner.mine(source=server_db, engine="duckdb", **OPTIONS)
    assert oracle.itemsets_of(result) == oracle.frequent(BASKETS, 1)


TEXT_IDS = (
    ["'85123A'", "'b '", "'é'", "'7'"],
    ["'85123a'", "'85123A'", "'b'", "'b '", "'b  '", "' b'", "'E'", "'é'", "'07'"],
)
NUMERIC_IDS = (["1", "2", "30"], ["1.00", "2.50", "30.00"])
NUMERIC_CASES = [("INT", "DECIMAL(6, 2)", NUMERIC_IDS), ("DECIMAL(5, 1)", "FLOAT", NUMERIC_IDS)]
MYSQL_CASES = [
    ("VARCHAR(9) CHARSET utf8mb4 COLLATE utf8mb4_general_ci", None, TEXT_IDS),
    ("VARCHAR(9) CHARSET utf8mb4", "VARCHAR(9) CHARSET utf8mb4 COLLATE utf8mb4_bin", TEXT_IDS),
    ("VARCHAR(9) CHARSET latin1", "VARCHAR(9) CHARSET utf8mb4", TEXT_IDS),
    ("INT", "VARCHAR(9)", (["7", "8"], ["'07'", "'8 '", "'9'"])),
]
POSTGRES_CASES = [
    ("TEXT", None, TEXT_IDS),
    ("CHAR(9)", "VARCHAR(9)", TEXT_IDS),
    ("CITEXT", None, TEXT_IDS),
    ("TEXT", "TEXT COLLATE ignore_case", TEXT_IDS),
]
POSTGRES_SETUP = (
    "CREATE EXTENSION citext",
    "CREATE COLLATION ignore_case (provider = icu, locale = 'und-u-ks-level2',"
    " deterministic = false)",
)
SQLITE_CASES = [(f"TEXT COLLATE {name}", None, TEXT_IDS) for name in ("BINARY", "NOCASE", "RTRIM")]


@each_engine
@pytest.mark.parametrize(
    ("empty_db", "key_type", "tag_id_type", "ids"),
    [
        *((name, *case) for name in ("mysql", "mariadb") for case in MYSQL_CASES + NUMERIC_CASES),
        *(("postgres", *case) for case in POSTGRES_CASES + NUMERIC_CASES),
        *(("sqlite", *case) for case in SQLITE_CASES + NUMERIC_CASES),
    ],
    indirect=["empty_db"],
)
def test_ids_match_as_in_the_join(empty_db, engine, key_type, tag_id_type, ids):
    keys, tag_ids = ids
    if empty_db.startswith("postgres"):
        sql(empty_db, *POSTGRES_SETUP)
    names = ", ".join(f"({key}, 'name {index}')" for index, key in enumerate(keys))
    links = ", ".join(f"({index}, {tag_id})" for index, tag_id in enumerate(tag_ids))
    sql(
        empty_db,
        f"CREATE TABLE tags (id {key_type}, name VARCHAR(9))",
        f"INSERT INTO tags VALUES {names}",
        f"CREATE TABLE post_tags (post_id INT, tag_id {tag_id_type or key_type})",
        f"INSERT INTO post_tags VALUES {links}",
    )
    expected = oracle.frequent([[name] for _, name in sql(empty_db, JOIN)], 1)
    assert oracle.itemsets_of(miner.mine(source=empty_db, engine=engine, **OPTIONS)) == expected


def test_keys_equal_under_the_collation_share_the_most_frequent_name(mysql_db):
    sql(
        mysql_db,
        "CREATE TABLE tags (id VARCHAR(9) COLLATE utf8mb4_general_ci, name TEXT)",
        "INSERT INTO tags VALUES ('x', 'rare'), ('X', 'mug'), ('X', 'mug')",
        "CREATE TABLE post_tags AS SELECT 1 AS post_id, id AS tag_id FROM tags WHERE name = 'rare'",
    )
    assert oracle.itemsets_of(miner.mine(source=mysql_db, **OPTIONS)) == {frozenset(["mug"]): 1}


def test_incompatible_collations_compare_exactly(mysql_db):
    sql(
        mysql_db,
        "CREATE TABLE tags (id VARCHAR(9) COLLATE utf8mb4_general_ci, name TEXT)",
        "INSERT INTO tags VALUES ('x', 'a')",
        "CREATE TABLE post_tags (post_id INT, tag_id VARCHAR(9) COLLATE utf8mb4_unicode_ci)",
        "INSERT INTO post_tags VALUES (1, 'x'), (2, 'X')",
    )
    assert oracle.itemsets_of(miner.mine(source=mysql_db, **OPTIONS)) == oracle.frequent(["a"], 1)


def test_ids_in_a_list_cell_are_stripped(empty_db):
    sql(
        empty_db,
        "CREATE TABLE tags (id VARCHAR(9), name TEXT)",
        "INSERT INTO tags VALUES ('x', 'a'), ('y', 'b')",
        "CREATE TABLE post_tags (post_id INT, tag_id TEXT)",
        "INSERT INTO post_tags VALUES (1, 'x , y')",
    )
    result = miner.mine(source=empty_db, tag_separator=",", **OPTIONS)
    assert oracle.itemsets_of(result) == oracle.frequent(["ab"], 1)


def test_few_invalid_parent_rows_are_skipped_and_counted():
    rows = [("tea", "drink"), ("Coffee", "coffee"), ("Coffee", "drink"), ("tea", "x" * 256)]
    result = miner.mine([["tea"], ["Coffee"]], tag_parents=write_rows(rows), min_count=2)
    assert oracle.itemsets_of(result) == {frozenset(["drink"]): 2}
    assert result.summary.skipped == {
        "a tag that is its own parent, in --tag-parents": 1,
        "a parent over 255 characters, in --tag-parents": 1,
    }
    assert any("own parent: 1, such as that of 'Coffee'" in note for note in result.summary.notes)


@pytest.mark.parametrize(
    ("invalid_count", "valid_count", "is_accepted"),
    [(10, 1, True), (11, 1088, False), (11, 1089, True), (1, 0, False)],
)
def test_invalid_parent_rows_have_the_usual_tolerance(invalid_count, valid_count, is_accepted):
    rows = [("tag", "parent")]
    rows += [(f"t{index}", "top") for index in range(valid_count)]
    rows += [(f"t{index}", f"t{index}") for index in range(invalid_count)]
    path = write_rows(rows)
    if is_accepted:
        summary = miner.mine([["t0"]], tag_parents=path).summary
        assert sum(summary.skipped.values()) == invalid_count
    else:
        with pytest.raises(miner.MinerError, match="Too many rows of --tag-parents are invalid"):
            miner.mine([["t0"]], tag_parents=path)


def test_ancestors_over_the_memory_limit_are_refused():
    chain = write_rows((f"t{index}", f"t{index + 1}") for index in range(3000))
    with pytest.raises(miner.MinerError, match=r"1,000,000 ancestors .* Raise --memory-limit"):
        miner.mine([["t0"]], tag_parents=chain, memory_limit="1GB")
    # Ancestors of tags that the source lacks are not computed.
    result = miner.mine([["t2999"]], tag_parents=chain, memory_limit="1GB", min_count=1)
    assert len(result.itemsets()) == 2


@pytest.mark.parametrize("is_deep", [True, False])
def test_raising_the_memory_limit_admits_the_hierarchy(monkeypatch, is_deep):
    if is_deep:
        monkeypatch.setattr("miner.sources.parents._BYTES_PER_ANCESTOR", 10**8)
    else:
        definition = replace(TAG_PARENTS, bytes_per_row=3 * 10**8)
        monkeypatch.setattr("miner.sources.source_lookups.TAG_PARENTS", definition)
    chain = write_rows((f"t{index}", f"t{index + 1}") for index in range(5))
    with pytest.raises(miner.MinerError, match="Raise --memory-limit"):
        miner.mine([["t0"]], tag_parents=chain, memory_limit="1GB")
    result = miner.mine([["t0"]], tag_parents=chain, memory_limit="2GB", min_count=1)
    assert len(result.itemsets()) == 6


def test_merged_line_has_a_few_examples_and_different_ids_first(cli):
    names = [("id", "name"), ("x", "common"), ("X", "common")]
    names += [(f"{index:04}", "misc") for index in range(1000)]
    rows = [f"{index},{'xX'[index % 2]}" for index in range(2000)]
    rows += [f"{index},{index:04}" for index in range(1000)]
    Path("rows.csv").write_text("project_id,tag_name\n" + "\n".join(rows))
    output = cli("mine", "rows.csv", "--tag-names", write_rows(names)).out
    expected = "2 tags: '0000' = '0001' = '0002' = '0003' and 996 more; 'X' = 'x'\n"
    assert f"Merged    spellings of {expected}" in output
