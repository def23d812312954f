"""How far a MySQL or MariaDB server is behind its primary, its group or its cluster."""

import math

import sqlalchemy as sa

from miner.backends.aurora import get_reader_lag
from miner.backends.database import Database
from miner.errors import MinerError

_MEMBERS = (
    "SELECT MEMBER_ID = @@server_uuid AS is_own, MEMBER_STATE, MEMBER_ROLE "
    "FROM performance_schema.replication_group_members"
)
_APPLYING = (
    "SELECT MAX(TIMESTAMPDIFF(SECOND, APPLYING_TRANSACTION_ORIGINAL_COMMIT_TIMESTAMP, NOW()))"
    " AS age FROM performance_schema.replication_applier_status_by_worker "
    "WHERE CHANNEL_NAME = 'group_replication_applier' AND APPLYING_TRANSACTION <> ''"
)


def lag_of(database: Database) -> float | None:
    lags = [
        *_read_galera_lags(database),
        *_read_aurora_lags(database),
        *_channel_lags(database),
        *_group_lags(database),
    ]
    return max(lags, default=None)


def _read_galera_lags(database: Database) -> list[float]:
    """Galera reports no lag in seconds, so wait until the node has applied the cluster's writes."""
    variables = database.fetch("SHOW GLOBAL VARIABLES LIKE 'wsrep_provider'")
    if all(provider in ("", "none") for _, provider in variables):
        return []
    rows = database.fetch("SHOW GLOBAL STATUS LIKE 'wsrep%'")
    status = {row[0]: row[1] for row in rows}
    if status.get("wsrep_ready") != "ON" or status.get("wsrep_cluster_status") != "Primary":
        return [math.inf]
    sync_wait = int(database.scalar("SELECT @@wsrep_sync_wait"))
    database.execute("SET SESSION wsrep_sync_wait = 1")
    try:
        with database.reading():  # START TRANSACTION waits, for up to repl.causal_read_timeout.
            return []
    except MinerError:
        if database.connection.invalidated:
            raise
        raise MinerError(
            f"{database.name} is behind its Galera cluster, and did not catch up within "
            "repl.causal_read_timeout. Retry when it has, or read another node."
        ) from None
    finally:
        database.execute(f"SET SESSION wsrep_sync_wait = {sync_wait}")


def _read_aurora_lags(database: Database) -> list[float]:
    variables = database.fetch("SHOW GLOBAL VARIABLES LIKE 'aurora_server_id'")
    if not variables or not database.scalar("SELECT @@innodb_read_only"):
        return []
    query = (
        "SELECT server_id, session_id, replica_lag_in_milliseconds "
        "FROM information_schema.replica_host_status"
    )
    instances = [tuple(row.values()) for row in _status(database, query, "PROCESS")]
    return [get_reader_lag(database.name, variables[0][1], instances)]


def _channel_lags(database: Database) -> list[float]:
    if database.dialect == "mariadb":
        role, origin = "Slave", "Master"
        channels = _status(database, "SHOW ALL REPLICAS STATUS", "REPLICA MONITOR")
    else:
        role, origin = "Replica", "Source"
        channels = _status(database, "SHOW REPLICA STATUS", "REPLICATION CLIENT")
    lags = (
        channel[f"Seconds_Behind_{origin}"] if channel[f"{role}_IO_Running"] == "Yes" else None
        for channel in channels
    )
    return [math.inf if lag is None else float(lag) for lag in lags]


def _group_lags(database: Database) -> list[float]:
    """Group Replication's own channels are not among the others."""
    names = database.fetch("SHOW GLOBAL VARIABLES LIKE 'group_replication_group_name'")
    if not any(name for _, name in names):
        return []
    needed = "SELECT ON performance_schema.*"
    members = _status(database, _MEMBERS, needed)
    own = next((each for each in members if each["is_own"]), None)
    num_unreachable = sum(each["MEMBER_STATE"] == "UNREACHABLE" for each in members)
    if own is None or own["MEMBER_STATE"] != "ONLINE" or 2 * num_unreachable >= len(members):
        return [math.inf]
    age = _status(database, _APPLYING, needed)[0]["age"]
    return [] if age is None and own["MEMBER_ROLE"] == "PRIMARY" else [max(0.0, float(age or 0))]


def _status(database: Database, query: str, needed: str) -> list[sa.RowMapping]:
    try:
        return list(database.execute(query).mappings())
    except MinerError as error:
        if database.connection.invalidated:
            raise
        raise MinerError(
            f"Cannot read the replica lag of {str(error).split('. ')[0]}. "
            f"Grant {needed}, or leave out --max-lag."
        ) from None
