"""The record of runs. Only the holder of the lock starts one."""

import os
import socket
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from typing import Any

import orjson
import sqlalchemy as sa

from miner.errors import InputError, LockedError
from miner.model.record import read_settings
from miner.model.secrets import without_secrets
from miner.store.job import Store

_ERROR_LENGTH = 2000


@dataclass(frozen=True)
class Run:
    """A row of `miner_runs`."""

    run_id: int
    status: str  # running, succeeded or failed
    started_at: datetime
    finished_at: datetime | None  # None while it runs, and if it was killed
    host: str
    pid: int
    source: str
    settings: dict[str, Any]
    num_rows: int | None
    num_projects: int | None
    min_count: int | None
    num_itemsets: int | None
    num_rules: int | None
    replica_lag: float | None
    error: str | None

    @property
    def seconds(self) -> float | None:
        return (self.finished_at - self.started_at).total_seconds() if self.finished_at else None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"seconds": self.seconds}

    def __str__(self) -> str:
        since = f"{self.started_at:%Y-%m-%d %H:%M:%S} UTC"
        return f"Run {self.run_id} (process {self.pid} on {self.host}, since {since})"


_STORED = tuple(field.name for field in fields(Run))
RUN_COLUMNS = (*_STORED, "seconds")


def now() -> datetime:
    """UTC, as every store keeps it: whole seconds, with no zone."""
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def select_runs(store: Store, top: int | None = None, **equal: Any) -> list[Run]:
    """Newest first."""
    runs = store.tables.miner_runs.c
    query = sa.select(*runs[_STORED]).filter_by(**equal).order_by(runs.run_id.desc()).limit(top)
    return [_run(dict(zip(_STORED, row, strict=True))) for row in store.database.fetch(query)]


def _run(values: dict[str, Any]) -> Run:
    for name in ("started_at", "finished_at"):
        values[name] = values[name] and values[name].replace(tzinfo=UTC)
    for name in ("source", "error"):
        values[name] = values[name] and without_secrets(values[name])
    values["settings"] = read_settings(values["settings"])
    return Run(**values)


def lock(store: Store) -> None:
    for _ in range(5):
        if store.database.try_lock(store.lock_name):
            return
        time.sleep(0.05)  # a server frees a lock a moment after its holder has hung up
    has_runs = store.database.has_table(store.tables.miner_runs.name)
    running = select_runs(store, 1, status="running") if has_runs else []
    holder = running[0] if running else "Another run"
    raise LockedError(
        f"{holder} holds the lock of {store.database.name}{store.option}. "
        "Try again when it has finished."
    )


def start_run(store: Store, source: str, settings: Mapping[str, Any]) -> Run:
    try:
        recorded = orjson.dumps(settings, default=str).decode()
    except orjson.JSONEncodeError:
        raise InputError("An option is not UTF-8 text. Check the terminal's encoding.") from None
    with store.database.writing():
        # Whoever holds the lock knows that any other run has died.
        dead = store.tables.miner_runs.update().filter_by(status="running")
        store.database.execute(dead.values(status="failed", error="The run was killed or cut off."))
        started = store.tables.miner_runs.insert().values(
            status="running",
            started_at=now(),
            host=socket.gethostname(),
            pid=os.getpid(),
            source=without_secrets(source),
            settings=recorded,
        )
        store.database.execute(started)
        return select_runs(store, 1, status="running")[0]


def finish_run(store: Store, run_id: int, status: str, **values: Any) -> datetime | None:
    """The time recorded, or None if the run has an end already, as a later run gives it."""
    finished_at = now()
    run = store.tables.miner_runs.update().filter_by(run_id=run_id, status="running")
    with store.database.writing():
        ended = store.database.execute(run.values(status=status, finished_at=finished_at, **values))
    return finished_at if ended.rowcount else None


def fail_run(store: Store, run_id: int, error: str, **values: Any) -> None:
    # Text that every store takes.
    text = without_secrets(error)[:_ERROR_LENGTH].replace("\0", " ")
    finish_run(store, run_id, "failed", error=text.encode(errors="replace").decode(), **values)
