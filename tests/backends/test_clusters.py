"""Group Replication, Galera's ban on named locks, and PgBouncer."""

import shutil
import uuid
from contextlib import contextmanager
from pathlib import Path

import oracle
import pytest
import sqlalchemy as sa
from runner.dialects import DIALECTS
from runner.harness import wait_for
from servers import mariadb, mysql, programs
from servers.base import Process, connect, free_port, private_folder, sql, with_url
from servers.postgres import ACCOUNT
from sites import rows_of

import miner
from miner.backends.urls import parse_url

BASKETS = [["a", "b"], ["a", "b", "c"], ["c"], ["a"]]
EXPECTED = oracle.frequent(BASKETS, 1)


def fill(url):
    sql(
        url,
        "CREATE TABLE project_tags "
        "(project_id INT, tag_name VARCHAR(9), PRIMARY KEY (project_id, tag_name))",
        f"INSERT INTO project_tags VALUES {', '.join(map(repr, rows_of(BASKETS)))}",
    )


def found(**options):
    return oracle.itemsets_of(miner.mine(min_count=1, **options))


@pytest.mark.slow
def test_a_member_of_a_replication_group():
    address = f"127.0.0.1:{free_port()}"
    group = {"group-name": uuid.uuid4(), "local-address": address, "start-on-boot": "OFF"}
    group |= {"ip-allowlist": "127.0.0.1", "bootstrap-group": "ON"}
    options = ["--plugin-load-add=group_replication.so", "--report-host=127.0.0.1"]
    # Started through a link, mysqld looks for its plugins beside the link.
    if (plugins := Path(programs.mysqld()).resolve().parents[1] / "lib/plugin").is_dir():
        options.append(f"--plugin-dir={plugins}")
    options += ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
    with mysql.private(
        *options, *(f"--group-replication-{k}={v}" for k, v in group.items())
    ) as member:
        sql(member.url, "START GROUP_REPLICATION")
        wait_for(lambda: sql(member.url, "SELECT @@super_read_only") == [(0,)])
        sql(member.url, "CREATE DATABASE app")
        url = with_url(member.url, database="app")
        fill(url)
        miner.migrate(url)
        assert found(db=url, max_lag="1s") == EXPECTED

        reader = {"source": with_url(url, username="reader"), "engine": "duckdb", "max_lag": "1s"}
        sql(url, "CREATE USER reader", "GRANT SELECT ON app.* TO reader")
        sql(url, "GRANT REPLICATION CLIENT ON *.* TO reader")
        with pytest.raises(miner.MinerError, match=r"Grant SELECT ON performance_schema\.\*"):
            found(**reader)
        sql(url, "GRANT SELECT ON performance_schema.* TO reader")
        assert found(**reader) == EXPECTED

        sql(url, "SET GLOBAL group_replication_transaction_size_limit = 100000")
        with pytest.raises(miner.MinerError, match="group_replication_transaction_size_limit"):
            miner.mine([map(str, range(25))], db=url, min_count=1, replace=True, allow_shrink=True)
        assert len(miner.read_itemsets(url)) == len(EXPECTED)

        sql(url, "STOP GROUP_REPLICATION")
        for attempt in (miner.mine, miner.dry_run):
            with pytest.raises(miner.MinerError, match="has stopped"):
                attempt(**reader)


@pytest.mark.slow
def test_a_node_of_mariadbs_galera_cluster():
    if not (provider := next(Path("/usr/lib").glob("galera*/libgalera_smm.so"), None)):
        pytest.skip("No Galera: install galera-4.")
    address = f"127.0.0.1:{free_port()}"
    wsrep = {
        "on": "ON",
        "provider": provider,
        "cluster-address": "gcomm://",
        "node-address": address,
    }
    wsrep["provider-options"] = f"gmcast.listen_addr=tcp://{address};gcache.size=8M"
    options = (f"--wsrep-{name}={value}" for name, value in wsrep.items())
    with mariadb.private("--binlog-format=ROW", *options) as node, node.database() as url:
        assert sql(url, "SHOW STATUS LIKE 'wsrep_cluster_size'") == [("wsrep_cluster_size", "1")]
        fill(url)
        assert [found(source=url), found(source=url, engine="duckdb")] == [EXPECTED] * 2
        miner.migrate(url)
        assert found(db=url) == EXPECTED


@pytest.fixture
def without_locks(mysql_db):
    """An engine on which GET_LOCK fails in the words of Percona XtraDB Cluster's strict mode."""
    fill(mysql_db)
    miner.migrate(mysql_db)
    sql(
        mysql_db,
        "CREATE FUNCTION denied(name TEXT, seconds INT) RETURNS INT NO SQL BEGIN "
        "SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1105, MESSAGE_TEXT = 'Percona-XtraDB-Cluster "
        "prohibits use of GET_LOCK with pxc_strict_mode = ENFORCING'; RETURN 0; END",
    )
    engine = sa.create_engine(parse_url(mysql_db), poolclass=sa.NullPool)

    @sa.event.listens_for(engine, "before_cursor_execute", retval=True)
    def deny(connection, cursor, statement, parameters, *_):
        return statement.replace("get_lock(", "denied(").replace("GET_LOCK(", "denied("), parameters

    return engine


@pytest.mark.parametrize("engine", ["database", "duckdb"])
def test_a_cluster_that_denies_locks_is_read_and_cancelled(mysql_db, without_locks, engine):
    options = {"source": without_locks, "db": "sqlite:///miner.db", "engine": engine}
    assert found(**options) == EXPECTED
    with pytest.raises(miner.CancelledError):
        found(**options, where="SLEEP(60 + project_id) = 0", replace=True, timeout=1)
    wait_for(lambda: not sql(mysql_db, DIALECTS["mysql"].sessions), 3)


@pytest.mark.parametrize("attempt", [miner.mine, miner.dry_run])
def test_a_cluster_that_denies_locks_is_refused_as_a_store(without_locks, attempt):
    with pytest.raises(miner.MinerError, match=r"Galera.*--source.*pxc_strict_mode"):
        attempt(db=without_locks)


@contextmanager
def pgbouncer(url, **settings):
    if not (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        pytest.skip("No PgBouncer: install pgbouncer.")
    given, port = sa.make_url(url), free_port()
    target = f"host={given.host} port={given.port} user={given.username}"
    target += f" password={given.password}" if given.password else ""
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "auth_type": "any"}
    lines = ["[databases]", f"{given.database} = {target}", "[pgbouncer]", "unix_socket_dir ="]
    with private_folder() as folder:
        folder.chmod(0o755)
        (folder / "ini").write_text(
            "\n".join([*lines, *(f"{k} = {v}" for k, v in settings.items()), ""])
        )
        pooled = with_url(url, host="127.0.0.1", port=port)
        process = Process([program, folder / "ini"], pooled, folder, **ACCOUNT)
        process.start()
        try:
            yield pooled
        finally:
            process.kill()


@pytest.mark.parametrize("server", ["postgres"], indirect=True)
@pytest.mark.parametrize("round_robin", [0, 1])
def test_a_pool_in_transaction_mode_is_refused_and_left_as_it_was(server_db, round_robin):
    fill(server_db)
    miner.migrate(server_db)
    left = (
        "SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name' "
        "UNION SELECT name FROM pg_prepared_statements "
        "UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
    )

    def left_in_sessions(url):
        with connect(url) as one, connect(url) as other:
            for each in (one, other):
                each.exec_driver_sql("BEGIN")
            names = [name for each in (one, other) for name in each.exec_driver_sql(left)]
            for each in (one, other):
                each.exec_driver_sql("COMMIT")
            return names

    settings = {"default_pool_size": 2, "server_round_robin": round_robin}
    with pgbouncer(server_db, pool_mode="transaction", **settings) as url:
        assert left_in_sessions(url) == []
        for options in ({"db": url}, {"source": url, "engine": "duckdb"}):
            with pytest.raises(miner.MinerError, match=r"transaction mode.*pool_mode = session"):
                found(**options)
        assert left_in_sessions(url) == []


@pytest.mark.parametrize("server", ["postgres"], indirect=True)
def test_a_pool_in_session_mode_is_served(server_db):
    fill(server_db)
    with pgbouncer(server_db, pool_mode="session") as url:
        miner.migrate(url)
        assert [found(db=url), found(db=url, engine="duckdb")] == [EXPECTED] * 2
