"""What is particular to PostgreSQL."""

import math
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress

import oracle
import pytest
import sqlalchemy as sa
from servers import postgres
from servers.base import connect, free_port, sql, with_url
from sites import create_table, rows_of

import miner
from miner import backends
from miner.store.schema import project_tags

BASKETS = ["ab", "ab", "ac"]
COUNTS = oracle.frequent(BASKETS, 1)
both_engines = pytest.mark.parametrize("engine", ["database", "duckdb"])


@pytest.fixture
def db(find_server):
    with find_server("postgres").database() as url:
        yield url


@pytest.fixture
def tags(db):
    create_table(db, "t", rows_of(BASKETS))
    return db


def counts(url, **options):
    source = {} if "query" in options else {"table": "t"}
    return oracle.itemsets_of(miner.mine(url, min_count=1, **source, **options))


def singletons(url, **options):
    return {tag: n for (tag,), n in counts(url, max_size=1, **options).items()}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


# Types


@both_engines
@pytest.mark.parametrize(
    ("setup", "kind"),
    [
        ("CREATE EXTENSION citext", "citext"),
        (
            "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', "
            "deterministic = false)",
            "text COLLATE loose",
        ),
        ("CREATE TYPE label AS ENUM ('é', 'e', 'E')", "label"),
        ("CREATE DOMAIN label AS varchar(9)", "label"),
        ("SELECT", "char(9)"),
        ("SELECT", "bytea"),
    ],
)
def test_tags_and_ids_are_exact_in_any_type(db, engine, setup, kind):
    sql(
        db,
        setup,
        f"CREATE TABLE t (project_id {kind}, tag_name {kind})",
        "INSERT INTO t VALUES ('e', 'e'), ('E', 'e'), ('é', 'e'), ('e', 'E'), ('e', 'é')",
    )
    assert singletons(db, engine=engine, case_sensitive=True) == {"e": 3, "E": 1, "é": 1}


@both_engines
@pytest.mark.parametrize(
    "project",
    ["md5(n::text)::uuid", "int4send(-n)", "n::smallint", "n * 1e30", "date '2020-01-01' + n"],
)
def test_ids_of_other_types(db, engine, project):
    sql(
        db,
        f"CREATE TABLE t AS SELECT {project} AS project_id, tag_name "
        "FROM generate_series(1, 3) n, generate_series(1, n) tag_name",
        "CREATE INDEX ON t (project_id)",
    )
    assert singletons(db, engine=engine) == {"1": 3, "2": 2, "3": 1}


@both_engines
@pytest.mark.parametrize("kind", ["text[]", "varchar(9)[]", "bytea[]", "json", "jsonb"])
def test_an_array_holds_a_projects_tags(db, engine, kind):
    cells = ['"a,b", "é", "é"', '"a,b", null, 1.10', ""]
    brackets = "[{}]" if "json" in kind else "{{{}}}"
    values = ", ".join(f"({n}, '{brackets.format(cell)}')" for n, cell in enumerate(cells))
    sql(
        db,
        f"CREATE TABLE t (project_id int PRIMARY KEY, tag_name {kind})",
        f"INSERT INTO t VALUES {values}, (3, NULL)",
    )
    result = miner.mine(db, table="t", min_count=1, engine=engine)
    assert oracle.itemsets_of(result) == oracle.frequent([["a,b", "é"], ["a,b", "1.10"]], 1)
    assert result.summary.skipped == {"no tag or no project": 3, "repeated in a project": 1}


@both_engines
def test_json_that_is_no_flat_array(db, engine):
    sql(db, """CREATE TABLE t AS SELECT 1 AS project_id, '"a"'::jsonb AS tag_name""")
    assert singletons(db, engine=engine) == {"a": 1}
    sql(db, """INSERT INTO t VALUES (2, '["a", ["b"]]')""")
    assert singletons(db, engine=engine) == {"a": 2}


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_in_another_encoding(find_server, encoding):
    server, name = find_server("postgres"), f"miner_test_{uuid.uuid4().hex}"
    options = f"TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C' LOCALE_PROVIDER libc"
    sql(server.url, f"CREATE DATABASE {name} {options}")
    try:
        url = with_url(server.url, database=name)
        create_table(f"{url}?client_encoding=utf8", "t", [(1, "é"), (2, "É"), (3, "é")])
        miner.migrate(url)
        assert singletons(url, db=url) == singletons(url, engine="duckdb") == {"é": 3}
    finally:
        sql(server.url, server.drop_database.format(name))


# As the store


def test_a_tag_with_nul_is_refused_and_nothing_is_lost(db):
    miner.migrate(db)
    miner.mine([["a"]], db=db, min_count=1)
    with pytest.raises(miner.InputError, match=r"'x\\x00y' has a NUL"):
        miner.mine([["x\0y"]], db=db, min_count=1, replace=True)
    assert sql(db, "SELECT * FROM tag_singletons") == [("a", 1)]
    assert sql(db, "SELECT status FROM miner_runs ORDER BY run_id") == [("succeeded",), ("failed",)]


def test_copy_keeps_its_own_marks_as_text(db):
    basket = ["\\N", "\\.", "a\tb", "a\nb", "a\\b", '"', "%s", "$1"]
    miner.migrate(db)
    miner.mine([basket], db=db, min_count=1, max_size=1)
    assert {tag for (tag,) in sql(db, "SELECT tag FROM tag_singletons")} == set(basket)
    query = "SELECT num_projs, tag FROM tag_singletons"
    assert set(singletons(db, query=query, engine="duckdb")) == set(basket)


def test_a_caught_error_cannot_pass_for_a_commit(db):
    miner.migrate(db)
    with backends.connect(db) as store:
        with pytest.raises(miner.MinerError, match="nothing was changed"), store.writing():
            store.insert(project_tags, [(1, "a")])
            with suppress(miner.MinerError):
                store.execute("SELECT 1 / 0")
        assert store.scalar("SELECT count(*) FROM project_tags") == 0


def test_a_store_in_a_schema_of_its_own(tags):
    sql(tags, "CREATE SCHEMA results")
    store = f"{tags}?options=-csearch_path%3Dresults"
    miner.migrate(store)
    miner.mine(db=store, table="public.t", min_count=1)
    assert sql(tags, "SELECT count(*), to_regclass('tag_pairs') FROM results.tag_pairs") == [
        (2, None)
    ]


# Reading and nothing else


@both_engines
@pytest.mark.parametrize(
    "options",
    [
        {"where": "emptied()"},
        {"where": "nextval('s') > 0"},
        {"where": "true)) AS x; COMMIT; DELETE FROM t; SELECT 1 FROM (SELECT 1 WHERE (true"},
        {"query": "SELECT 1, 2) AS x; COMMIT; DELETE FROM t; SELECT * FROM (SELECT 1 a, 2 b"},
        {"query": "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone"},
        {"query": "SELECT * FROM t FOR UPDATE"},
    ],
)
def test_where_and_query_cannot_write(tags, engine, options):
    sql(
        tags,
        "CREATE SEQUENCE s",
        "CREATE FUNCTION emptied() RETURNS boolean AS 'DELETE FROM t RETURNING true' LANGUAGE sql",
    )
    with pytest.raises(miner.InputError):
        counts(tags, engine=engine, **options)
    assert sql(tags, "SELECT count(*), (SELECT is_called FROM s) FROM t") == [(6, False)]


@both_engines
def test_where_keeps_postgresqls_own_syntax(tags, engine):
    where = "project_id::text NOT LIKE '3%' AND tag_name <> $$;:x$$ AND NOT '{}'::jsonb ? 'k' -- %s"
    assert counts(tags, engine=engine, where=where) == oracle.frequent(BASKETS[:2], 1)


@both_engines
def test_a_percent_sign_in_where_is_not_doubled(db, engine):
    create_table(db, "t", [(1, "100%"), (2, "100%%")])
    assert singletons(db, engine=engine, where="tag_name = '100%'") == {"100%": 1}


def test_a_callers_pool_gets_nothing_back(tags):
    engine = sa.create_engine(with_url(tags, drivername="postgresql+psycopg"), pool_size=1)
    with engine.begin() as connection:  # after this, temp_buffers cannot be changed
        connection.exec_driver_sql("CREATE TEMPORARY TABLE mine AS SELECT 1")
    assert counts(engine) == COUNTS
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SHOW lock_timeout").scalar() == "0"
    engine.dispose()


def test_unusual_settings_change_nothing(tags):
    miner.migrate(tags)
    for setting in (
        "extra_float_digits = -10",
        "DateStyle = German",
        "standard_conforming_strings = off",
        "default_transaction_isolation = serializable",
        "client_encoding = LATIN1",
    ):
        sql(tags, f"ALTER DATABASE {sa.make_url(tags).database} SET {setting}")
    result = miner.mine(db=tags, table="t", min_count=1)
    assert oracle.itemsets_of(result) == COUNTS
    assert "a -> b" in map(str, result.rules(minimum={"confidence": 2 / 3}))


def test_a_statement_is_cancelled_from_another_thread(db):
    def cancel_when_running():
        eventually(lambda: sql(db, running))
        database.cancel()

    running = "SELECT 1 FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(59)'"
    with backends.connect(db) as database:
        canceller = threading.Thread(target=cancel_when_running)
        canceller.start()
        with pytest.raises(miner.MinerError, match="user request"):
            database.execute("SELECT pg_sleep(59)")
        canceller.join()


# Messages


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("default_transaction_read_only = on", "default_transaction_read_only.*--engine duckdb"),
        ("temp_file_limit = 0", "temp_file_limit"),
        ("statement_timeout = '1s'", "statement_timeout"),
    ],
)
def test_a_setting_that_stops_a_run_is_named(db, setting, named):
    sql(db, f"ALTER DATABASE {sa.make_url(db).database} SET {setting}")
    with pytest.raises(miner.MinerError, match=named):
        counts(db, query="SELECT n, 'a' FROM generate_series(1, 20000000) n")


def test_failed_logins_name_the_fix(db, cli):
    for parts, code, fix in (
        ({"database": "absent"}, 2, "Create the database"),
        ({"username": "absent"}, 1, "Check the user"),
        ({"host": "127.0.0.1", "port": free_port()}, 1, "Check the host and port"),
        ({"query": {"colour": "red"}}, 2, "Check the URL's options"),
    ):
        outcome = cli("rules", "--db", with_url(db, **parts))
        assert (outcome.code, outcome.err.count("\n")) == (code, 1)
        assert fix in outcome.err


def test_without_the_extra_the_message_says_what_to_install(db):
    hidden = "import sys; sys.modules['psycopg'] = None; from miner.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", hidden, "rules", "--db", db], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert 'pip install ".[postgres]"' in done.stderr


@pytest.mark.slow
def test_a_hot_standby():
    def lag():
        with backends.connect(standby.url) as database:
            return database.replica_lag()

    with postgres.private() as primary:
        create_table(primary.url, "t", rows_of(BASKETS))
        miner.migrate(primary.url)
        with postgres.standby(primary) as standby:
            with pytest.raises(miner.MinerError, match=r"hot standby.*--engine duckdb"):
                counts(standby.url)
            with pytest.raises(miner.MinerError, match="must be writable"):
                counts(standby.url, db=standby.url, engine="duckdb")
            eventually(lambda: lag() == 0)
            assert counts(standby.url, db=primary.url, engine="duckdb", max_lag=60) == COUNTS

            with connect(standby.url) as analyst:  # whose lock holds up the replay of the ALTER
                analyst.exec_driver_sql("BEGIN; LOCK t IN ACCESS SHARE MODE")
                sql(primary.url, "ALTER TABLE t ADD note text")
                eventually(lambda: 1 <= lag() < math.inf)
            eventually(lambda: lag() == 0)
            sql(standby.url, "SELECT pg_wal_replay_pause()")
            assert lag() == math.inf
            sql(standby.url, "SELECT pg_wal_replay_resume()")
            primary.process.kill()
            eventually(lambda: lag() == math.inf)
