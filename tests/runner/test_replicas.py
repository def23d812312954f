"""A read-only replica as the source."""

import time
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
from servers import mariadb, mysql, postgres
from servers.base import sql, with_url

import miner
from runner.harness import Live, tag_rows, wait_for, write_csv


class Binlog:
    def __init__(self, primary):
        self.primary, self.is_mysql = primary, primary.name == "mysql"
        self.word = "SOURCE" if self.is_mysql else "MASTER"
        self.change = "CHANGE REPLICATION SOURCE TO" if self.is_mysql else "CHANGE MASTER TO"

    @contextmanager
    def replica(self):
        with (mysql if self.is_mysql else mariadb).private("--server-id=2") as server:
            self.url = server.url
            status = "SHOW BINARY LOG STATUS" if self.is_mysql else "SHOW MASTER STATUS"
            file, position, *_ = sql(self.primary.url, status)[0]
            port = sa.make_url(self.primary.url).port
            origin = {"HOST": "127.0.0.1", "PORT": port, "USER": "root"}
            self.follow(**origin, LOG_FILE=file, LOG_POS=position)
            sql(self.url, f"SET GLOBAL {'super_read_only' if self.is_mysql else 'read_only'} = ON")
            yield server

    def follow(self, **options):
        pairs = ", ".join(f"{self.word}_{name} = {value!r}" for name, value in options.items())
        sql(self.url, "STOP REPLICA", f"{self.change} {pairs}", "START REPLICA")

    def delay(self):
        self.follow(DELAY=3600)

    def stop(self):
        sql(self.url, "STOP REPLICA IO_THREAD")


class Standby:
    def __init__(self, primary):
        self.primary = primary

    @contextmanager
    def replica(self):
        with postgres.standby(self.primary) as server:
            self.url = server.url
            yield server

    def delay(self):
        sql(self.url, "ALTER SYSTEM SET recovery_min_apply_delay = '1h'", "SELECT pg_reload_conf()")
        time.sleep(0.5)

    def stop(self):
        sql(self.url, "SELECT pg_wal_replay_pause()")


def has_results(url):
    try:
        return sql(url, "SELECT * FROM miner_current")
    except sa.exc.DBAPIError:
        return False


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mysql", "mariadb", "postgres"])
def test_a_replica_is_mined_and_its_lag_guarded(find_private, cli, name):
    primary = find_private(name)
    link = (Standby if name == "postgres" else Binlog)(primary)
    with link.replica() as replica, primary.database() as url:
        live = Live(url, primary)
        source = with_url(replica.url, database=sa.make_url(url).database)
        wait_for(lambda: has_results(source))

        def mine(*options):
            return cli("mine", "--db", url, "--source", source, "--min-support", "20%", *options)

        if name == "postgres":
            assert "--engine duckdb" in mine().err
        else:
            assert mine().code == 0
        duckdb = "--engine", "duckdb"
        assert "The source is a replica" in mine(*duckdb, "--max-lag", "1m").out
        assert 0 <= live.last_run().replica_lag < 60
        assert live.results()["tag_rules"] == live.first["tag_rules"]
        if name != "mariadb":  # whose read_only does not bind root
            assert "writable" in cli("mine", "--db", source, "--dry-run").err

        link.delay()
        live.add([(1000, "late")])
        stale = wait_for(lambda: "behind" in (err := mine(*duckdb, "--max-lag", "1s").err) and err)
        assert "--max-lag is 1s" in stale
        assert (live.last_run().status, live.last_run().replica_lag > 1) == ("failed", True)

        link.stop()
        wait_for(lambda: "has stopped" in mine(*duckdb, "--max-lag", "2h").err)
        assert mine(*duckdb, "--max-lag", "2h", "--dry-run").code == 1
        assert "a replica that has stopped" in mine(*duckdb).out


def test_a_primary_has_no_lag(live):
    miner.mine(db=live.url, max_lag="1s")
    assert live.last_run().replica_lag is None


@pytest.mark.parametrize("server", ["mysql", "mariadb"], indirect=True)
@pytest.mark.slow
def test_max_lag_names_the_privilege_that_it_needs(live):
    needed = "REPLICATION CLIENT" if live.server.name == "mysql" else "REPLICA MONITOR"
    options = {"db": live.url, "engine": "duckdb", "max_lag": 60}
    with (
        live.account(*live.dialect.read_only_grants) as url,
        pytest.raises(miner.MinerError, match=f"Grant {needed}"),
    ):
        miner.mine(source=url, **options)
    with live.account(*live.dialect.read_only_grants, f"GRANT {needed} ON *.* TO {{user}}") as url:
        assert miner.mine(source=url, **options).summary.num_rules


def test_max_lag_is_not_for_a_file(cli):
    outcome = cli("mine", write_csv("tags.csv", tag_rows()), "--max-lag", "1m")
    assert (outcome.code, "--max-lag is for a source on a server" in outcome.err) == (2, True)
