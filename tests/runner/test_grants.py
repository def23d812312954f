"""The printed grants are sufficient, cover one database, and never reduce existing privileges."""

import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from servers.base import connect, sql, with_url
from sites import create_table

import miner
from runner.harness import Live, tag_rows

MYSQL_SERVERS = pytest.mark.parametrize("server", ["mysql", "mariadb"], indirect=True)
POSTGRES_SERVER = pytest.mark.parametrize("server", ["postgres"], indirect=True)
PASSWORD = "grant-test-Pa55"
PROBES = {
    "select": "SELECT * FROM {}.orders",
    "insert": "INSERT INTO {}.orders VALUES (1)",
    "delete": "DELETE FROM {}.orders",
    "temporary": "CREATE TEMPORARY TABLE {}.probe (id INT)",
}


class GrantFixture:
    """An account, a role, a database, and a sibling whose name differs in one character."""

    def __init__(self, server, separator):
        prefix = f"g{uuid.uuid4().hex[:12]}"
        self.server = server
        self.user = f"{prefix}user"
        self.database = f"{prefix}{separator}app"
        self.sibling = f"{prefix}1app"
        self.url = with_url(server.url, database=self.database)
        self.account_url = with_url(self.url, username=self.user, password=PASSWORD)
        self.names = {
            "prefix": prefix,
            "user": self.user,
            "role": f"{prefix}role",
            "database": self.database,
            "escaped": self.database.replace("_", r"\_"),
            "password": PASSWORD,
            "for": "TO" if server.name == "mysql" else "FOR",
        }

    def execute(self, *templates):
        sql(self.server.url, *(template.format(**self.names) for template in templates))

    def create_databases(self):
        for database in (self.database, self.sibling):
            self.execute(f"CREATE DATABASE {database}", f"CREATE TABLE {database}.orders (id INT)")
        miner.migrate(self.url)

    def apply_grants(self, host="%"):
        lines = miner.grants(f"{self.user}@{host}", self.url)
        sql(self.url, *(line for line in lines if not line.startswith("--")))
        return lines

    def probe_privileges(self):
        """Return the (database, probe name) pairs that the server allows the account."""
        allowed = set()
        with connect(with_url(self.account_url, database="information_schema")) as connection:
            for database in (self.database, self.sibling):
                for name, template in PROBES.items():
                    try:
                        connection.exec_driver_sql(template.format(database))
                    except sa.exc.OperationalError as error:
                        assert "denied" in str(error)
                    else:
                        allowed.add((database, name))
        return allowed


@pytest.fixture(scope="module")
def create_fixture():
    """Return a context manager for a new account. The migrated databases are shared by tests."""
    fixtures = {}

    @contextmanager
    def create(server, separator="_"):
        key = (server.url, separator)
        if key not in fixtures:
            fixtures[key] = GrantFixture(server, separator)
            fixtures[key].create_databases()
        fixture = fixtures[key]
        fixture.execute("CREATE USER {user} IDENTIFIED BY '{password}'", "CREATE ROLE {role}")
        try:
            fixture.execute("GRANT {role} TO {user}", "SET DEFAULT ROLE {role} {for} {user}")
            yield fixture
        finally:
            fixture.execute("DROP USER IF EXISTS {user}, {user}@'127.0.0.1'", "DROP ROLE {role}")

    yield create
    for fixture in fixtures.values():
        fixture.execute("DROP DATABASE {database}", "DROP DATABASE {prefix}1app")


EXISTING_GRANTS = {
    "none": ("_", []),
    "wildcard with all": ("x", ["GRANT ALL ON `{prefix}%`.* TO {user}"]),
    "wildcard": ("x", ["GRANT SELECT, INSERT ON `{prefix}%`.* TO {user} WITH GRANT OPTION"]),
    "unescaped": ("_", ["GRANT SELECT ON `{database}`.* TO {user}"]),
    "escaped": ("_", ["GRANT SELECT ON `{escaped}`.* TO {user}"]),
    "escaped and wildcard": (
        "_",
        ["GRANT SELECT ON `{escaped}`.* TO {user}", "GRANT ALL ON `{prefix}%`.* TO {user}"],
    ),
    "role": ("x", ["GRANT SELECT ON `{database}`.* TO {role}"]),
}


@MYSQL_SERVERS
@pytest.mark.parametrize("case", EXISTING_GRANTS)
def test_grants_add_only_temporary_tables_in_one_database(create_fixture, server, case):
    separator, existing_grants = EXISTING_GRANTS[case]
    with create_fixture(server, separator) as fixture:
        fixture.execute("DO 0", *existing_grants)
        before = fixture.probe_privileges()
        fixture.apply_grants()
        assert fixture.probe_privileges() == before | {(fixture.database, "temporary")}


AMBIGUOUS_GRANTS = {
    "role wildcard": ("x", ["GRANT SELECT, DELETE ON `{prefix}%`.* TO {role}"]),
    "role wildcard and underscore": ("_", ["GRANT SELECT, DELETE ON `{prefix}%`.* TO {role}"]),
    "role unescaped": ("_", ["GRANT SELECT ON `{database}`.* TO {role}"]),
    "wildcard and underscore": ("_", ["GRANT SELECT ON `{prefix}%`.* TO {user}"]),
    "two wildcards": (
        "x",
        [
            "GRANT SELECT, DELETE ON `{prefix}%`.* TO {user}",
            "GRANT SELECT, INSERT ON `{prefix}x%`.* TO {user}",
        ],
    ),
}


@MYSQL_SERVERS
@pytest.mark.parametrize("case", AMBIGUOUS_GRANTS)
def test_grants_keep_ambiguous_privileges_and_give_working_advice(create_fixture, server, case):
    separator, existing_grants = AMBIGUOUS_GRANTS[case]
    with create_fixture(server, separator) as fixture:
        fixture.execute(*existing_grants)
        before = fixture.probe_privileges()
        lines = fixture.apply_grants()
        expected = before | {(fixture.database, "temporary")}
        assert before <= fixture.probe_privileges() <= expected

        advice = [line.removeprefix("-- ") for line in lines if line.startswith("-- GRANT")]
        sql(fixture.url, "DO 0", *advice)
        assert fixture.probe_privileges() - {(fixture.sibling, "temporary")} == expected


@MYSQL_SERVERS
def test_grants_keep_privileges_inherited_from_another_host(create_fixture, server):
    with create_fixture(server, "x") as fixture:
        fixture.execute(
            "CREATE USER {user}@'127.0.0.1' IDENTIFIED BY '{password}'",
            "GRANT SELECT ON {database}.* TO {user}",
            "GRANT UPDATE ON {database}.tag_rules TO {user}",
        )
        update = "UPDATE tag_rules SET num_projs = 0"
        sql(fixture.account_url, update)
        before = fixture.probe_privileges()
        fixture.apply_grants("127.0.0.1")
        assert fixture.probe_privileges() == before
        sql(fixture.account_url, update)


@MYSQL_SERVERS
def test_grants_omit_database_grant_when_existing_grants_are_unreadable(create_fixture, server):
    with create_fixture(server) as fixture:
        fixture.execute("GRANT ALL ON `{escaped}`.* TO {user}")
        lines = miner.grants("another", fixture.account_url)
        assert all(line.startswith("--") for line in lines if "TEMPORARY" in line)
        assert any("SELECT ON mysql.*" in line for line in lines)

        fixture.execute("GRANT SELECT ON mysql.* TO {user}")
        lines = miner.grants("another", fixture.account_url)
        assert any(line.startswith("GRANT CREATE TEMPORARY TABLES") for line in lines)


@pytest.mark.slow
def test_grants_do_not_escape_under_partial_revokes(create_fixture, find_private):
    server = find_private("mysql")
    sql(server.url, "SET GLOBAL partial_revokes = ON")
    try:
        with create_fixture(server) as fixture:
            fixture.execute("GRANT DELETE ON `{prefix}%`.* TO {user}")
            fixture.apply_grants()
            assert fixture.probe_privileges() == {(fixture.database, "temporary")}
    finally:
        sql(server.url, "SET GLOBAL partial_revokes = OFF")


@POSTGRES_SERVER
@pytest.mark.parametrize("table", ["shop.post_tags", "post_tags"])
def test_postgres_grants_cover_source_schema_and_keep_privileges(server, server_db, cli, table):
    live = Live(server_db, server)
    live.sql(
        "CREATE SCHEMA shop",
        "CREATE TABLE shop.post_tags AS SELECT * FROM project_tags",
        f"ALTER DATABASE {sa.make_url(live.url).database} SET search_path = public, shop",
    )
    Path("miner.toml").write_text(f'db = "{live.url}"\n[jobs.posts]\ntable = "{table}"\n')
    assert cli("migrate").code == 0
    existing_grants = (
        "GRANT DELETE ON ALL TABLES IN SCHEMA public, shop TO {user} WITH GRANT OPTION",
        "GRANT pg_monitor TO {user}",
    )
    with live.account(*existing_grants) as url:
        user = sa.make_url(url).username
        query = (
            "SELECT oid, privilege FROM pg_class, "
            "unnest(ARRAY['SELECT', 'INSERT', 'DELETE WITH GRANT OPTION']) privilege "
            f"WHERE relkind IN ('r', 'v') AND has_table_privilege('{user}', oid, privilege)"
        )
        before = set(live.sql(query))
        live.sql(*miner.grants(user, live.url, job="posts", config="miner.toml"))
        assert before < set(live.sql(query))
        assert miner.run("posts", db=url).summary.num_projects == 300


def test_status_of_all_jobs_works_with_grants_of_one_job(live, cli):
    create_table(live.url, "post_tags", tag_rows())
    miner.migrate(live.url, job=["posts", "other"])
    miner.mine(db=live.url, job="posts", table="post_tags")
    grants = [
        line.replace("NAME", "{user}") for line in miner.grants("NAME", live.url, job="posts")
    ]
    with live.account(*grants) as url:
        assert [status.job for status in miner.status_of_jobs(url)] == ["posts"]
        assert cli("status", "--all", "--max-age", "1h", "--db", url).code == 0

        Path("miner.toml").write_text(f'db = "{url}"\n[jobs.posts]\n[jobs.other]\n')
        assert cli("status", "--all").code == 0
        assert "no privilege" in cli("jobs").out
        outcome = cli("status", "--all", "--max-age", "1h")
        assert outcome.code == 1
        assert "cannot read the job other" in outcome.err
