"""Tables, views and queries as sources, counted on their server and in DuckDB."""

import subprocess
import sys
from pathlib import Path

import oracle
import pytest
import sqlalchemy as sa
from servers.base import connect, sql
from sites import Site, create_table, rows_of

import miner
from miner.backends.urls import parse_url

BASKETS = [["a", "b"], ["a", "b", "c"], ["c"], ["a"]]
EXPECTED = oracle.frequent(BASKETS, 1)


def engines_of(db):
    return ["duckdb"] if db.startswith("sqlite") else ["database", "duckdb"]


def found(db, **options):
    """The itemsets, which every engine that can count this source must agree on."""
    first, *others = (
        oracle.itemsets_of(miner.mine(source=db, engine=engine, min_count=1, **options))
        for engine in engines_of(db)
    )
    assert all(other == first for other in others)
    return first


def test_a_table_with_no_index_repeats_and_nulls(empty_db):
    rows = [*rows_of(BASKETS), (1, "a"), (9, None), (None, "a"), (8, "  ")]
    create_table(empty_db, "project_tags", rows, indexed=False)
    assert found(empty_db) == EXPECTED


def test_special_characters_survive_small_buffers(empty_db, monkeypatch):
    monkeypatch.setattr("miner.backends.mysql.export._BUFFER_BYTES", 5)
    baskets = [['q"', "line\nbreak", "back\\slash", "\\N"], ["\\N", "x\r"], ["NULL"]] * 9
    create_table(empty_db, "project_tags", [*rows_of(baskets), (None, "a")])
    assert found(empty_db) == oracle.frequent([map(str.strip, b) for b in baskets], 1, 3)


def test_a_view_a_schema_and_columns_in_any_case(empty_db):
    create_table(empty_db, "tags", rows_of(BASKETS))
    sql(empty_db, "CREATE VIEW seen AS SELECT tag_name AS label, project_id AS post FROM tags")
    with connect(empty_db) as connection:
        schema = sa.inspect(connection).default_schema_name
    assert found(empty_db, table="seen", project_column="POST", tag_column=1) == EXPECTED
    assert found(empty_db, table=f"{schema}.tags") == EXPECTED


def test_a_join_table_through_a_query(empty_db):
    sql(
        empty_db,
        "CREATE TABLE tag (id INT, name VARCHAR(9))",
        "INSERT INTO tag VALUES (1, 'a'), (2, 'b'), (3, 'c')",
        "CREATE TABLE post_tag (post_id INT, tag_id INT)",
        "INSERT INTO post_tag VALUES (1,1), (1,2), (2,1), (2,2), (2,3), (3,3), (4,1)",
    )
    query = "SELECT post_id, name FROM post_tag JOIN tag ON id = tag_id WHERE name <> ':x%';"
    assert found(empty_db, query=query) == EXPECTED
    numbers = found(empty_db, table="post_tag", project_column=1, tag_column=2)
    assert numbers[frozenset("12")] == 2


def test_odd_names_and_a_where_stay_data(empty_db):
    columns = sa.Column("the id%", sa.Integer, index=True), sa.Column('se`le"ct :x', sa.String(20))
    table = sa.Table("my.tags; 100%", sa.MetaData(), *columns)
    with connect(empty_db) as connection:
        table.create(connection)
        name = connection.dialect.identifier_preparer.quote(columns[1].name)
        for project, tag in [*rows_of(BASKETS), (5, "it's 5%: :no")]:
            connection.execute(table.insert().values((project, sa.literal(tag))))
    where = f"{name} NOT LIKE 'it''s %: :no' -- a comment"
    options = {"table": table.name, "project_column": 1, "tag_column": columns[1].name}
    assert found(empty_db, where=where, **options) == EXPECTED


def test_a_separator_splits_a_column(empty_db):
    rows = [(1, "a||b"), (2, " c || b||a||"), (3, "c"), (4, "||a"), (5, None)]
    create_table(empty_db, "project_tags", rows)
    assert found(empty_db, tag_separator="||") == EXPECTED
    create_table(empty_db, "long_cells", [(1, "·".join(["x" * 150, "y" * 150])), (2, "a··|b")])
    assert len(found(empty_db, table="long_cells", tag_separator="·")) == 6


def test_text_ids_are_trimmed_as_in_a_file(empty_db):
    ids = [
        "p1",
        "p1\t",
        " p1\r\n",
        "\u3000p1\u00a0 \t",
        "p\t1",
        " p\t1",
        "p 1",
        "à",
        "à\n",
        "Ā\u2003",
    ]
    rows = [*zip(ids, "abcdefghij", strict=True), (" \t", "k"), ("", "l"), ("Ā", "m")]
    create_table(empty_db, "project_tags", rows, sa.String(9))
    expected = oracle.frequent(["abcd", "ef", "g", "hi", "j", "m"], 1, 3)
    assert found(empty_db) == expected
    file = Site("duckdb", None, Path(), on_server=False).put(rows)
    assert oracle.itemsets_of(miner.mine(**file, min_count=1)) == expected


def test_binary_ids(empty_db):
    ids = {1: b"\xff\x00", 2: b"\xfe\x00", 3: b"\xff", 4: b"a"}
    rows = [(ids[project], tag) for project, tag in rows_of(BASKETS)]
    create_table(empty_db, "project_tags", rows, sa.LargeBinary, indexed=False)
    assert found(empty_db) == EXPECTED


def test_a_callers_engine_is_left_as_it_was(empty_db):
    create_table(empty_db, "tags", rows_of(BASKETS))
    engine = sa.create_engine(parse_url(empty_db), pool_size=1)
    assert oracle.itemsets_of(miner.mine(engine, table="tags", min_count=1)) == EXPECTED
    with engine.connect() as connection:
        connection.execute(sa.text("DELETE FROM tags"))
        connection.rollback()
    engine.dispose()
    assert sql(empty_db, "SELECT COUNT(*) FROM tags") == [(7,)]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"table": "nope"}, "--table"),
        ({"tag_column": "nope"}, "--tag-column. Its columns are 1 'project_id', 2 'tag_name'"),
        ({"where": "nope = 1"}, "--where"),
        ({"where": "1 = = 1"}, "--where"),
        ({"where": ""}, "--where is empty"),
        ({"query": "SELECT 1 AS a, 2 AS b, 3 AS c"}, "3 columns"),
        ({"query": "DELETE FROM project_tags"}, "--query"),
        ({"sheet": "1"}, "--sheet does not apply"),
    ],
)
def test_bad_input_names_its_cause(empty_db, options, named):
    create_table(empty_db, "project_tags", rows_of(BASKETS))
    with pytest.raises(miner.InputError, match=named):
        miner.mine(source=empty_db, **options)
    assert sql(empty_db, "SELECT COUNT(*) FROM project_tags") == [(7,)]


@pytest.mark.parametrize(
    "column",
    [
        "VARCHAR(20) CHARSET latin1",
        "CHAR(20) COLLATE utf8mb4_general_ci",
        "TEXT COLLATE utf8mb4_0900_ai_ci",
        "VARCHAR(20) CHARSET utf16",
        "VARBINARY(20)",
        "ENUM('café', 'x', 'cafe') COLLATE utf8mb4_bin",
    ],
)
def test_no_collation_changes_a_result(mysql_db, column):
    sql(
        mysql_db,
        f"CREATE TABLE project_tags (project_id VARCHAR(9) CHARSET latin1, tag_name {column})",
        "INSERT INTO project_tags VALUES ('e', 'café'), ('é', 'cafe'), ('E', 'x'), ('E', 'café')",
    )
    assert found(mysql_db) == oracle.frequent([["café"], ["cafe"], ["x", "café"]], 1)


def test_unsigned_64_bit_ids_and_a_json_column(mysql_db):
    sql(
        mysql_db,
        "CREATE TABLE project_tags (project_id BIGINT UNSIGNED PRIMARY KEY, tag_name JSON)",
        f"""INSERT INTO project_tags VALUES ({2**64 - 1}, '["a", "b"]'), ({2**64 - 2}, '"a"'),
        ({2**63}, '["a", "b", "c", null]'), (0, '["c"]'), (1, '[]'), (2, NULL)""",
    )
    assert found(mysql_db) == EXPECTED


@pytest.mark.parametrize("name", ["mysql", "mariadb"])
def test_an_export_gives_each_kind_of_text_as_the_server_counts_it(find_server, name):
    kinds = [
        f"VARCHAR(9) CHARSET {charset}" for charset in ("utf8mb4", "utf8mb3", "latin1", "utf16")
    ]
    kinds += [f"{kind} CHARSET utf8mb4" for kind in ("CHAR(9)", "TEXT", "ENUM('é', 'a,\"b')")]
    rows = """(1, 'é'), (1, 'a,"b'), (2, 'é'), (2, NULL), (3, NULL), (NULL, 'é'), (NULL, NULL)"""
    with find_server(name).database() as url:
        for n, kind in enumerate(kinds):
            key = ", KEY (project_id)" * (n % 2)
            sql(url, f"CREATE TABLE t{n} (project_id INT, tag_name {kind}{key})")
            sql(url, f"INSERT INTO t{n} VALUES {rows}")
            result = miner.mine(source=url, table=f"t{n}", engine="duckdb", min_count=1)
            assert oracle.itemsets_of(result) == oracle.frequent([["é", 'a,"b'], ["é"]], 1), kind
            assert result.summary.skipped == {"no tag or no project": 4}, kind


@pytest.mark.parametrize("name", ["mysql", "mariadb"])
def test_a_query_or_a_view_may_give_its_columns_a_collation(find_server, name):
    columns = ", ".join(
        f"CONVERT({column} USING utf8mb4) COLLATE utf8mb4_bin AS {column}"
        for column in ("project_id", "tag_name")
    )
    with find_server(name).database() as url:
        create_table(url, "t", rows_of(BASKETS))
        sql(url, f"CREATE VIEW v AS SELECT {columns} FROM t")
        assert found(url, table="v") == EXPECTED
        assert found(url, query=f"SELECT {columns} FROM t") == EXPECTED


TOO_LONG, NOT_UTF8 = "a tag over 255 characters", "a value that is not UTF-8"
NESTED = "a nested JSON value"
BAD_BYTES = ["C328", "FF", "FE", "E282", "C080", "EDA080", "F4908080", "2261220AFF"]


def odd_columns():
    """A database, a column's type, the tag "é" in it, odd values, and why those are skipped."""
    nested = ["""'[["é"]]'""", """'[{"a": 1}]'""", """'{"a": 1}'"""]
    in_hex, escaped = [f"x'{b}'" for b in BAD_BYTES], [f"'\\x{b}'" for b in BAD_BYTES]
    for name in ("mysql", "mariadb"):
        yield name, "VARBINARY(9)", "'é'", in_hex, NOT_UTF8
        yield name, "LONGBLOB", "'é'", in_hex, NOT_UTF8
        for kind in ("LONGBLOB", "LONGTEXT CHARSET utf8mb4"):
            yield name, kind, "'é'", ["REPEAT('€', 1000000)", "REPEAT('a', 256)"], TOO_LONG
        yield name, "JSON", """'["é"]'""", nested, NESTED
        yield name, "JSON", """'["é"]'""", ["JSON_ARRAY(REPEAT('€', 1000000))"], TOO_LONG
    yield "mariadb", "VARCHAR(9) CHARSET utf8mb4", "'é'", ["x'EDA080'"], NOT_UTF8
    yield "postgres", "bytea", "'é'", [*escaped, "'\\x6100'"], NOT_UTF8
    yield "postgres", "bytea[]", "'{é}'", ["ARRAY['\\xff'::bytea]"], NOT_UTF8
    yield "postgres", "text", "'é'", ["repeat('€', 1000000)"], TOO_LONG
    yield "postgres", "jsonb", """'["é"]'""", nested, NESTED
    yield "sqlite", "", "'é'", [*in_hex, "CAST(x'FF' AS TEXT)"], NOT_UTF8
    yield "sqlite", "TEXT", "'é'", ["printf('%.3000000c', 'a')"], TOO_LONG


@pytest.mark.parametrize(
    ("empty_db", "kind", "good", "odd", "why"), list(odd_columns()), indirect=["empty_db"]
)
def test_a_value_that_is_no_tag_is_skipped_with_its_cause(empty_db, kind, good, odd, why):
    rows = ", ".join(f"({n}, {value})" for n, value in enumerate([good] * 3 + odd))
    sql(
        empty_db,
        f"CREATE TABLE t (project_id INT, tag_name {kind})",
        f"INSERT INTO t VALUES {rows}",
    )
    for engine in engines_of(empty_db):
        result = miner.mine(source=empty_db, table="t", engine=engine, min_count=1)
        assert oracle.itemsets_of(result) == {frozenset("é"): 3}, engine
        assert result.summary.skipped == {why: len(odd)}, engine


@pytest.mark.parametrize(
    "typed",
    [
        "jdbc:mysql://h/db?user=u&password=hunter2",
        "mysql:/u:hunter2@h/db",
        "mysql+mysql-connector://u:hunter2@h/db",
        "u:hunter2@h/db",
        "host=h password=hunter2",
    ],
)
def test_what_may_be_a_url_is_not_taken_for_a_file_and_echoed(cli, typed):
    outcome = cli("mine", typed)
    assert (outcome.code, "URL" in outcome.err) == (2, True)
    assert "hunter2" not in outcome.out + outcome.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("url", ["mysql://u:p@h/db?ssl_ca=", "postgresql://u:p@h/db?a=1&sslmode="])
def test_an_empty_tls_option_is_refused(url):
    with pytest.raises(miner.InputError, match=r"option ssl\w+ is empty"):
        parse_url(url)


@pytest.mark.parametrize("step", [1, 977, 2**40])
def test_integer_ids_with_gaps_keep_their_names(empty_db, monkeypatch, step):
    monkeypatch.setattr("miner.backends.postgres.export._PAGES_PER_BATCH", 1)
    monkeypatch.setattr("miner.backends.duckdb.ingest._CHUNK_BYTES", 200)
    baskets = [*["ab"] * 150, *["cd"] * 150, "a"]
    rows = [(project * step, tag) for project, tag in reversed(rows_of(baskets))]
    odd = [(None, "a"), (step, None), (2 * step, "x" * 300)]
    create_table(empty_db, "project_tags", [*rows, rows[0], *odd])
    sql(empty_db, "ANALYZE TABLE project_tags" if "mysql" in empty_db else "ANALYZE project_tags")
    for engine in engines_of(empty_db):
        result = miner.mine(source=empty_db, engine=engine, min_count=2, suggest=1)
        assert oracle.itemsets_of(result) == oracle.frequent(baskets, 2)
        assert [(each.project_id, each.tag) for each in result.suggestions()] == [
            (str(301 * step), "b")
        ]
        assert result.summary.skipped["no tag or no project"] == 2
        summary = miner.mine(source=empty_db, engine=engine).summary
        assert any(f"as in project '{2 * step}'" in note for note in summary.notes)


def test_a_filter_that_leaves_no_row_says_so(empty_db):
    create_table(empty_db, "project_tags", rows_of(BASKETS))
    for engine in engines_of(empty_db):
        with pytest.raises(miner.MinerError, match="has no tags"):
            miner.mine(source=empty_db, engine=engine, where="project_id > 99")


@pytest.mark.parametrize("server", ["postgres"], indirect=True)
def test_a_severed_copy_prints_nothing_of_the_driver_s(server_db):
    script = """
import sys, sqlalchemy as sa
from miner.backends import connect
with connect(sys.argv[1]) as database:
    lines = database.stream_batches(sa.select(sa.func.generate_series(1, 10**9)))
    next(filter(None, lines))
    database.sever()
    lines.close()
print("closed")
"""
    done = subprocess.run([sys.executable, "-c", script, server_db], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("closed\n", "")


@pytest.mark.parametrize("server", ["postgres"], indirect=True)
def test_a_tag_of_many_megabytes_is_skipped(server_db):
    sql(
        server_db,
        "CREATE TABLE project_tags (project_id INT, tag_name TEXT)",
        "CREATE INDEX ON project_tags (project_id)",
        "INSERT INTO project_tags VALUES (1, 'a'), (2, repeat('x', 40000000))",
    )
    assert found(server_db) == oracle.frequent(["a"], 1)
