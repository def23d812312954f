"""Server settings that would change a result or stop a run: sql_mode, timeouts, row security."""

import pytest
import sqlalchemy as sa
from runner.harness import Live, tag_rows, write_csv
from servers.base import sql, with_url
from sites import create_table, result_tables

import miner

ENGINES = ("database", "duckdb")
POSTGRES_SERVER = pytest.mark.parametrize("server", ["postgres"], indirect=True)
COMMON_MODES = "ANSI,TRADITIONAL,HIGH_NOT_PRECEDENCE,PAD_CHAR_TO_FULL_LENGTH,NO_AUTO_VALUE_ON_ZERO"


def mine_with_sql_mode(server, sql_mode):
    """Return the result tables of several runs, in a store that is migrated under `sql_mode`."""
    rows = [(f" p{project}", f"{tag},x{project % 3},") for project, tag in tag_rows(range(60))]
    results = []
    with server.database() as url:
        create_table(url, "posts", [*rows, ("", "a"), ("p1", "")], sa.String(20))
        sql(url, "ALTER TABLE posts MODIFY tag_name CHAR(20)")
        session_url = with_url(url, query={"sql_mode": sql_mode})
        miner.migrate(session_url)
        assert miner.migrate(session_url) == []
        for engine in ENGINES:
            options = {"table": "posts", "tag_separator": ",", "min_count": 2, "engine": engine}
            miner.mine(db=session_url, **options, suggest=1, max_size=4)
            results.append(result_tables(url))
        results.append(list(miner.read_rules(session_url)))
        miner.migrate(session_url, to="base")
        results.append(sql(url, "SHOW TABLES"))
    return results


@pytest.mark.parametrize(
    ("server", "sql_mode"),
    [
        ("mysql", f"{COMMON_MODES},NO_UNSIGNED_SUBTRACTION,TIME_TRUNCATE_FRACTIONAL"),
        ("mariadb", f"{COMMON_MODES},NO_UNSIGNED_SUBTRACTION,SIMULTANEOUS_ASSIGNMENT"),
        ("mariadb", "ORACLE"),
        ("mariadb", "EMPTY_STRING_IS_NULL"),
        ("mariadb", "MAXDB,MSSQL,DB2,POSTGRESQL,MYSQL323,MYSQL40"),
    ],
    indirect=["server"],
)
@pytest.mark.slow
def test_sql_mode_does_not_change_results(server, sql_mode):
    assert mine_with_sql_mode(server, sql_mode) == mine_with_sql_mode(server, "STRICT_ALL_TABLES")


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_where_keeps_quoting_and_concatenation_of_sql_mode(server_db):
    create_table(server_db, "project_tags", [(1, "a"), (2, "b")])
    url = with_url(server_db, query={"sql_mode": "ORACLE"})
    result = miner.mine(source=url, where=""""tag_name" || 'x' = 'ax'""")
    assert result.summary.num_projects == 1


@POSTGRES_SERVER
@pytest.mark.parametrize("engine", ENGINES)
def test_transaction_timeouts_do_not_stop_a_run(server_db, engine):
    """transaction_timeout exists from PostgreSQL 17, so an older server tests only the other."""
    create_table(server_db, "project_tags", [(1, "a")])
    settings = sql(server_db, "SELECT name FROM pg_settings WHERE name LIKE '%transaction%timeout'")
    url = with_url(server_db, query={"options": " ".join(f"-c{name}=300" for (name,) in settings)})
    where = " AND ".join(f"current_setting('{name}') = '0'" for (name,) in settings)
    result = miner.mine(source=url, where=f"pg_sleep(0.4) IS NOT NULL AND {where}", engine=engine)
    assert result.summary.num_projects == 1


@pytest.fixture
def restricted_url(server, server_db):
    """The URL of an account from which policies hide half of `project_tags` and of `names`."""
    live = Live(server_db, server)
    live.sql(
        "CREATE TABLE unrestricted AS SELECT * FROM project_tags",
        "CREATE TABLE names AS SELECT DISTINCT tag_name id, upper(tag_name) label "
        "FROM project_tags",
        "ALTER TABLE project_tags ENABLE ROW LEVEL SECURITY",
        "ALTER TABLE names ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY half ON project_tags USING (project_id <= 150)",
        "CREATE POLICY half ON names USING (id < 'e')",
    )
    with live.account("GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user}") as url:
        yield url


@POSTGRES_SERVER
@pytest.mark.parametrize("engine", ENGINES)
def test_row_security_is_refused_unless_enabled(restricted_url, cli, engine):
    command = ("mine", "--db", "miner.db", "--source", restricted_url, "--engine", engine)
    for options in (
        [],
        ["--query", "SELECT project_id, tag_name FROM project_tags"],
        ["--table", "unrestricted", "--tag-names", "SELECT id, label FROM names"],
        ["--table", "unrestricted", "--tag-parents", "SELECT id, 'letter' FROM names"],
    ):
        for dry_run in ([], ["--dry-run"]):
            outcome = cli(*command, *options, *dry_run)
            assert outcome.code == 1
            assert "--enable-row-security" in outcome.err
            assert cli(*command, *options, *dry_run, "--enable-row-security").code == 0


@POSTGRES_SERVER
def test_row_security_advice_gives_visible_rows_or_all_rows(restricted_url, server_db):
    result = miner.mine(source=restricted_url, enable_row_security=True)
    assert result.summary.num_projects == 150
    sql(server_db, f"ALTER ROLE {sa.make_url(restricted_url).username} BYPASSRLS")
    assert miner.mine(source=restricted_url).summary.num_projects == 300


@POSTGRES_SERVER
def test_row_security_applies_to_oner(restricted_url, cli):
    command = ("oner", "fit", "--db", "miner.db", "--source", restricted_url, "--table", "names")
    command += ("--target", "label", "--categorical", "id")
    assert "--enable-row-security" in cli(*command).err
    outcome = cli(*command, "--enable-row-security")
    assert outcome.code == 0, outcome.err


def test_enable_row_security_is_refused_for_other_sources(mysql_db):
    for source in (mysql_db, write_csv("tags.csv", tag_rows())):
        with pytest.raises(miner.InputError, match="--enable-row-security does not apply"):
            miner.mine(source, enable_row_security=True)
