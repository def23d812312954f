"""The lag of an Amazon Aurora reader, which neither binlog nor WAL statistics show."""

from collections.abc import Sequence

from miner.backends.sql import Row
from miner.errors import MinerError

_WRITER_SESSION_ID = "MASTER_SESSION_ID"


def get_reader_lag(database_name: str, server_id: str, instances: Sequence[Row]) -> float:
    """Return the seconds by which the read-only instance `server_id` is behind its writer.

    `instances` has the cluster's (server_id, session_id, lag in milliseconds) rows.
    """
    writer_ids = {row[0] for row in instances if row[1] == _WRITER_SESSION_ID} - {server_id}
    if not writer_ids:
        # A secondary cluster's lag is relative to its own volume, not to the primary region.
        raise MinerError(
            f"Aurora lists no writer in the cluster of {database_name}, as in a secondary region, "
            "so its lag is unknown. Read the primary cluster, or leave out --max-lag."
        )
    for instance_id, _, milliseconds in instances:
        if instance_id == server_id and milliseconds is not None and milliseconds >= 0:
            return float(milliseconds) / 1000
    raise MinerError(
        f"Aurora reports no lag for the instance {server_id} at {database_name}. Retry when the "
        "instance is available, or leave out --max-lag."
    )
