"""--max-lag on a real Galera cluster, and on servers that imitate Aurora's status tables."""

from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from runner.harness import wait_for
from servers import mariadb
from servers.base import connect, free_port, sql, with_url
from sites import create_table

import miner
from miner.backends.urls import parse_url


@contextmanager
def start_galera_node(peer=None):
    """Start a new cluster, or a node that joins the still empty cluster of `peer`."""
    address = f"127.0.0.1:{free_port()}"
    provider = next(Path("/usr/lib").glob("galera*/libgalera_smm.so"), None)
    if provider is None:
        pytest.skip("No Galera: install galera-4.")
    provider_options = (
        f"gmcast.listen_addr=tcp://{address}",
        f"ist.recv_addr=127.0.0.1:{free_port()}",
        "gcache.size=8M",
        "repl.causal_read_timeout=PT1S",
    )
    options = (
        "--binlog-format=ROW",
        "--wsrep-on=ON",
        f"--wsrep-provider={provider}",
        f"--wsrep-node-address={address}",
        f"--wsrep-provider-options={';'.join(provider_options)}",
    )
    with mariadb.private() as node:
        node.process.kill()
        peer_address = ""
        if peer:
            peer_address = sql(peer.url, "SELECT @@wsrep_node_address")[0][0]
            # With the cluster's position as its saved state, the node needs no snapshot transfer.
            status = dict(sql(peer.url, "SHOW STATUS LIKE 'wsrep%'"))
            (node.process.folder / "data" / "grastate.dat").write_text(
                f"version: 2.1\nuuid: {status['wsrep_cluster_state_uuid']}\n"
                f"seqno: {status['wsrep_last_committed']}\nsafe_to_bootstrap: 0\n"
            )
        node.process.start(*options, f"--wsrep-cluster-address=gcomm://{peer_address}")
        wait_for(lambda: sql(node.url, "SHOW STATUS LIKE 'wsrep_ready'")[0][1] == "ON")
        yield node


@pytest.mark.slow
def test_max_lag_fails_on_galera_node_that_is_behind_or_partitioned():
    with start_galera_node() as first, start_galera_node(first) as second:
        sql(first.url, "CREATE DATABASE app")
        writer_url = with_url(first.url, database="app")
        sql(writer_url, "CREATE TABLE project_tags (project_id INT PRIMARY KEY, tag_name TEXT)")
        sql(writer_url, "INSERT INTO project_tags VALUES (1, 'a')")
        sql(second.url, "SET wsrep_sync_wait = 1", "SELECT * FROM app.project_tags")
        options = {"source": with_url(second.url, database="app"), "engine": "duckdb"}

        with connect(second.url) as backup:
            backup.exec_driver_sql("FLUSH TABLES WITH READ LOCK")
            sql(writer_url, "INSERT INTO project_tags VALUES (2, 'a')")
            for command in (miner.mine, miner.dry_run):
                with pytest.raises(miner.MinerError, match="behind its Galera cluster"):
                    command(**options, max_lag="1s")
            assert miner.mine(**options).summary.num_projects == 1
        assert miner.mine(**options, max_lag="1s").summary.num_projects == 2

        sql(second.url, "SET GLOBAL wsrep_dirty_reads = ON")
        sql(second.url, "SET GLOBAL wsrep_provider_options = 'gmcast.isolate=1'")
        wait_for(lambda: sql(second.url, "SHOW STATUS LIKE 'wsrep_ready'")[0][1] == "OFF")
        with pytest.raises(miner.MinerError, match="has stopped"):
            miner.mine(**options, max_lag="1h")


def imitate_aurora_reader(server, url):
    """Return an engine on which the table `instances` is Aurora's status, seen from `reader`."""
    create_table(url, "project_tags", [(1, "a")])
    lag_column = "replica_lag_in_" + ("msec" if server.name == "postgres" else "milliseconds")
    sql(url, f"CREATE TABLE instances (server_id TEXT, session_id TEXT, {lag_column} FLOAT)")
    if server.name == "postgres":
        sql(
            url,
            "CREATE FUNCTION aurora_replica_status() RETURNS SETOF instances "
            "LANGUAGE SQL AS 'TABLE instances'",
            "CREATE FUNCTION aurora_db_instance_identifier() RETURNS TEXT RETURN 'reader'",
        )
    replacements = {
        "SHOW GLOBAL VARIABLES LIKE 'aurora_server_id'": "SELECT 'aurora_server_id', 'reader'",
        "@@innodb_read_only": "1",
        "information_schema.replica_host_status": "instances",
        "pg_is_in_recovery()": "true",
    }
    engine = sa.create_engine(parse_url(url), poolclass=sa.NullPool)

    @sa.event.listens_for(engine, "before_cursor_execute", retval=True)
    def rewrite_statement(connection, cursor, statement, parameters, *_):
        for original, replacement in replacements.items():
            statement = statement.replace(original, replacement)
        return statement, parameters

    return engine


@pytest.mark.parametrize("server", ["mysql", "postgres"], indirect=True)
def test_max_lag_reads_aurora_status(server, server_db):
    options = {"source": imitate_aurora_reader(server, server_db), "engine": "duckdb"}
    sql(server_db, "INSERT INTO instances VALUES ('reader', 'a', 90000), ('other', 'b', 900000)")
    with pytest.raises(miner.MinerError, match="Aurora lists no writer"):
        miner.mine(**options, max_lag="1h")

    sql(server_db, "INSERT INTO instances VALUES ('writer', 'MASTER_SESSION_ID', NULL)")
    with pytest.raises(miner.MinerError, match="behind its primary"):
        miner.mine(**options, max_lag="89s")
    assert miner.mine(**options, max_lag="91s").summary.num_projects == 1

    sql(server_db, "DELETE FROM instances WHERE server_id = 'reader'")
    with pytest.raises(miner.MinerError, match="Aurora reports no lag"):
        miner.mine(**options, max_lag="1h")
    assert miner.mine(**options).summary.num_projects == 1
