"""Connections to databases, and the engines that count. Each kind has a folder here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name

import sqlalchemy as sa

from miner.backends.database import Database
from miner.backends.engine import Engine
from miner.backends.registry import BACKENDS, backend_of
from miner.backends.urls import Target, url_of
from miner.errors import InputError
from miner.model.spec import DEFAULT_SERVER_MEMORY, EngineSpec

# The engines that count outside the source's database.
_OPENERS = {"duckdb": "duckdb.engine:open_duckdb", "spark": "spark:open_spark"}

__all__ = ["Database", "Engine", "Target", "connect", "open_engine", "url_of"]


@contextmanager
def connect(target: Target, *, create: bool = False) -> Iterator[Database]:
    """A connection of its own. Only with `create` may a SQLite file come into being."""
    url = url_of(target)
    given = target if isinstance(target, sa.Engine) else None
    database = backend_of(url).database.open(url, given, create)
    try:
        yield database
    except BaseException as error:
        # A server goes on with a statement whose client has gone.
        is_cut_off = database.connection.invalidated or not isinstance(error, Exception)
        if database.is_server and is_cut_off:
            database.cancel()
        raise
    finally:
        database.close()


@contextmanager
def open_engine(settings: EngineSpec, source: Database | None) -> Iterator[Engine]:
    """`source` is the database that holds the rows, if one does."""
    own = BACKENDS[source.dialect].engine if source else None
    name = settings.engine or ("database" if own else "duckdb")
    if name != "duckdb" and (settings.threads or settings.memory_limit):
        raise InputError("--threads and --memory-limit are for DuckDB. Add --engine duckdb.")
    if name != "spark" and (settings.spark_master or settings.spark_conf):
        raise InputError("--spark-master and --spark-conf are for Spark. Add --engine spark.")
    if name != "database" and settings.server_memory:
        raise InputError("--server-memory is for counting inside a server. Leave it out.")
    if name in _OPENERS:
        with resolve_name(f"{__name__}.{_OPENERS[name]}")(settings) as engine:
            yield engine
    elif source and own:
        yield BACKENDS[source.dialect].load(own)(
            source, settings.server_memory or DEFAULT_SERVER_MEMORY
        )
    else:
        raise InputError("--engine database needs a source on a server. Use --engine duckdb.")
