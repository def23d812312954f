"""Every command reads its source within a session, so a signal or the timeout stops each alike."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

from miner.backends import Database, Engine, open_engine
from miner.backends.server import ServerEngine
from miner.model.memory import MemoryBudget
from miner.model.secrets import redact_errors
from miner.model.spec import EngineSpec
from miner.runner.watchdog import Watchdog
from miner.sources.base import Source

if TYPE_CHECKING:
    from miner.backends.duckdb.engine import DuckDB

SERVER_TIMEOUT = 3600.0


class Session:
    """The source and the engine open when they are first wanted, and end with the session."""

    def __init__(self, source: Source, spec: EngineSpec, watchdog: Watchdog, held: ExitStack):
        self.source, self.watchdog = source, watchdog
        self._spec, self._held = spec, held

    @cached_property
    def database(self) -> Database | None:
        """The connection to a source that is in a database."""
        self._held.enter_context(self.source.open())
        if database := self.source.database:
            # Leaving a severed connection cancels its statement on the server.
            self._held.enter_context(self.watchdog.cancelling(database.sever))
        return database

    @cached_property
    def engine(self) -> Engine:
        engine = self._held.enter_context(open_engine(self._spec, self.database))
        if not isinstance(engine, ServerEngine):  # that one stops with the source
            self._held.enter_context(self.watchdog.cancelling(engine.cancel))
        elif self._spec.timeout is None:
            self.watchdog.limit(SERVER_TIMEOUT)
        return engine

    @cached_property
    def memory_budget(self) -> MemoryBudget:
        """The division of --memory-limit between Python and the engine."""
        if not self._spec.memory_limit:
            return MemoryBudget()
        from miner.backends.duckdb.connection import set_memory_limit  # imports DuckDB

        engine = cast("DuckDB", self.engine)  # every other engine refuses the option
        return MemoryBudget(self._spec.memory_limit, partial(set_memory_limit, engine.connection))


@contextmanager
def open_session(source: Source, spec: EngineSpec) -> Iterator[Session]:
    watchdog = Watchdog()
    watchdog.limit(spec.timeout)
    with redact_errors(source.options.list_sql()), watchdog.watching(), ExitStack() as held:
        yield Session(source, spec, watchdog, held)
