"""A run's hold on the store: the lock, its heartbeat, and the run's row in `miner_runs`.

The lock has a connection to itself. It runs no long statement, so the server sees at once when
the run is killed, and within `IDLE_SECONDS` when its host vanishes.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from miner.backends import Database, Target, connect
from miner.backends.database import ROLLBACK_SECONDS
from miner.errors import MinerError
from miner.model.record import Record
from miner.runner.guards import check_succession
from miner.store import runs
from miner.store.access import prepared
from miner.store.job import Store
from miner.store.privileges import check_unreferenced

HEARTBEAT_SECONDS = 2.0
IDLE_SECONDS = 60
_RECORD_SECONDS = 15
# The very next run may fail before it reaches a dead run's source, so several look for it.
_EARLIER_RUNS = 5

type Facts = Mapping[str, Any]


class LostLockError(MinerError):
    def __init__(self, store: Store) -> None:
        super().__init__(
            f"Lost the lock of {store.database.name}, so nothing was published. Check the server "
            "and the network, and run it again."
        )


class Lease:
    def __init__(self, target: Target, store: Store, source: str, job: Record, facts: Facts):
        self._target, self._store, self.facts = target, store, facts
        recent = runs.select_runs(store, _EARLIER_RUNS)
        self._dead = [run for run in recent if run.status != "succeeded"]
        for run in self._dead:
            store.database.end_session(_mark(run, "publishing"))  # it may hold the row of its run
        # A job that is refused here is a stranger, and no failure of the one that runs nightly.
        self.succession = check_succession(store, job)
        self.run = runs.start_run(store, source, self.succession.job.as_json())
        self._in_use = threading.RLock()  # the heartbeat shares the lock's connection

    @contextmanager
    def briefly(self) -> Iterator[Store]:
        """The lock's connection, for a few short statements."""
        with self._in_use, self._store.database.within(IDLE_SECONDS):
            yield self._store

    def check(self) -> None:
        with suppress(MinerError), self.briefly() as store:
            if store.database.holds_lock(store.lock_name):
                return
        raise LostLockError(self._store)

    def take_over(self, source: Database) -> None:
        """End the counts that dead runs left going, and mark this one for the next run."""
        for dead in self._dead:
            source.end_session(_mark(dead, "counting"))
        source.mark_session(_mark(self.run, "counting"))

    @contextmanager
    def publisher(self) -> Iterator[Store]:
        """The transaction that replaces the results. On a server it has a connection to itself."""
        with ExitStack() as held:
            database = self._store.database
            if database.is_server:
                database = held.enter_context(connect(self._target))
                database.mark_session(_mark(self.run, "publishing"))
            with database.publishing():
                yield Store(database, self._store.job)

    def record_failure(self, error: BaseException) -> None:
        """If the store cannot be reached, the next run records it instead."""
        is_foreseen = isinstance(error, MinerError | KeyboardInterrupt) and str(error)
        text = str(error) if is_foreseen else f"{type(error).__name__}: {error}"
        with (
            suppress(MinerError),
            self._store.database.within(_RECORD_SECONDS),
            self.briefly() as store,
        ):
            return runs.fail_run(store, self.run.run_id, text, **self.facts)
        with suppress(MinerError), connect(self._target) as other, other.within(_RECORD_SECONDS):
            return runs.fail_run(Store(other, self._store.job), self.run.run_id, text, **self.facts)

    @contextmanager
    def beating(self, on_loss: Callable[[BaseException], None]) -> Iterator[None]:
        over = threading.Event()

        def beat() -> None:
            try:
                while not over.wait(HEARTBEAT_SECONDS):
                    self.check()
            except LostLockError as error:
                on_loss(error)

        if self._store.database.is_server:  # a file's lock lasts as long as the process
            threading.Thread(target=beat, name="miner-heartbeat", daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def close(self) -> None:
        """Wait for a heartbeat under way, before its connection is closed."""
        with self._store.database.within(HEARTBEAT_SECONDS), self._in_use:
            pass


@contextmanager
def take_lease(
    target: Target, name: str | None, source: str, job: Record, facts: Facts
) -> Iterator[Lease]:
    """Lock the store and start a run. Any failure within is recorded, with the `facts` so far."""
    with connect(target, create=True) as database:
        with database.within(2 * ROLLBACK_SECONDS):
            runs.lock(store := Store(database, name))
            database.limit_idle(IDLE_SECONDS)
            lease = Lease(target, prepared(store, create=True), source, job, facts)
        try:
            with lease.briefly():
                check_unreferenced(store)
            yield lease
        except BaseException as error:
            lease.record_failure(error)
            raise
        finally:
            lease.close()


def _mark(run: runs.Run, role: str) -> str:
    """Tells a run's session from those of every other store that uses the same server."""
    facts = repr((run.host, run.pid, run.started_at, run.source, run.settings)).encode()
    return f"miner run {run.run_id} {role} {hashlib.sha256(facts).hexdigest()[:16]}"
