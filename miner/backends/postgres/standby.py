"""How far a PostgreSQL standby is behind. Any account may ask."""

import math
import time

from miner.backends.aurora import get_reader_lag
from miner.backends.database import Database

_GRACE_SECONDS = 1


def standby_lag(database: Database) -> float | None:
    if not database.scalar("SELECT pg_is_in_recovery()"):
        return None
    if database.scalar("SELECT to_regproc('aurora_replica_status') IS NOT NULL"):
        server_id = database.scalar("SELECT aurora_db_instance_identifier()")
        instances = database.fetch(
            "SELECT server_id, session_id, replica_lag_in_msec FROM aurora_replica_status()"
        )
        return get_reader_lag(database.name, server_id, instances)
    if database.scalar(
        "SELECT pg_is_wal_replay_paused() OR NOT EXISTS (SELECT FROM pg_stat_wal_receiver)"
    ):
        return math.inf
    # The age of the last transaction is no lag when the primary has been idle since, so a
    # standby that soon replays all that it has received now is not behind.
    received = database.scalar("SELECT pg_last_wal_receive_lsn()::text")
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline:
        if received and database.scalar(f"SELECT pg_last_wal_replay_lsn() >= '{received}'"):
            return 0.0
        time.sleep(0.05)
    age = database.scalar("SELECT EXTRACT(EPOCH FROM now() - pg_last_xact_replay_timestamp())")
    return math.inf if age is None else max(0.0, float(age))
