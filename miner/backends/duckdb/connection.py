"""A connection to embedded DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from miner.backends.scratch import scratch_folder
from miner.errors import InputError, MinerError
from miner.model.memory import MIN_DUCKDB_BYTES, MIN_PYTHON_BYTES
from miner.model.spec import EngineSpec


@contextmanager
def connect_duckdb(settings: EngineSpec) -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """The connection and a scratch folder, which end together."""
    with scratch_folder() as folder:
        config: dict[str, str | bool | int | float | list[str]] = {
            "temp_directory": str(folder / "spill"),
            "autoinstall_known_extensions": False,
        }
        if settings.threads:
            config["threads"] = settings.threads
        if settings.memory_limit:
            config["memory_limit"] = settings.memory_limit
        try:
            connection = duckdb.connect(config=config)
        except duckdb.Error:
            raise InputError(
                f"--memory-limit takes a size such as 1GB; got {settings.memory_limit!r}."
            ) from None
        with connection, translating():
            connection.execute("SET enable_progress_bar = false")
            connection.execute("SET GLOBAL TimeZone = 'UTC'")  # the default is the machine's
            if settings.memory_limit:
                _leave_room(connection)
            yield connection, folder


def _leave_room(connection: duckdb.DuckDBPyConnection) -> None:
    """Make the limit hold for the whole process, where DuckDB can spare that much."""
    given = "parse_formatted_bytes(current_setting('memory_limit'))"
    [(limit,)] = connection.execute(f"SELECT try({given})").fetchall()
    if limit and limit > MIN_DUCKDB_BYTES:
        set_memory_limit(connection, max(limit - MIN_PYTHON_BYTES, MIN_DUCKDB_BYTES))


def set_memory_limit(connection: duckdb.DuckDBPyConnection, byte_count: int) -> None:
    """Limit DuckDB to `byte_count`. It spills what it already holds beyond that."""
    with translating():
        connection.execute(f"SET memory_limit = '{byte_count}B'")


@contextmanager
def translating() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise MinerError(
            "DuckDB ran out of memory or of temporary disk space. Raise --memory-limit, "
            "lower --threads, or point TMPDIR at a larger disk."
        ) from None
    except duckdb.Error as error:
        raise MinerError(f"DuckDB: {str(error).splitlines()[0]}") from error
