"""SQLite, as the store with no server and as a source."""

import math
import os
import sqlite3
import uuid
import weakref
from collections.abc import Generator, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import filelock
import sqlalchemy as sa

from miner.backends.database import BATCH_ROWS, LOCK_WAIT_SECONDS, ColumnType, Database
from miner.backends.sql import Expression, Numbers, Query, Row, template
from miner.backends.sqlite import lookup
from miner.backends.sqlite.handles import Loan, apart_from, needs_no_log, without_log
from miner.backends.sqlite.text import SQLiteText
from miner.backends.urls import check_file_writable, is_in_memory, is_missing_file
from miner.errors import InputError, MinerError

_PAGE_BYTES = 16384
_MOST_VALUES = 5000  # SQLite binds up to 32,766
_BAD_INPUT = {
    "no such table": "Check --table.",
    "no such column": "Check the column names in --where or --query.",
    "syntax error": "Check --where or --query.",
    "not a database": "Give the URL of a SQLite file, or of a new one.",
    "unable to open": "Check that the folder exists and may be written to.",
    "Could not decode": "Store it as UTF-8 text.",
}
_FAILURES = {
    "locked": "Another program is writing to it; try again when it has finished.",
    "full": "Free some disk space and run it again.",
    "I/O error": "Check the disk's free space and run it again.",
    "readonly": "Check the permissions of the file and its folder.",
}


def memory_store() -> sa.Engine:
    """A store that lasts as long as the engine is referred to. Each user has a connection."""
    name = f"file:miner-{uuid.uuid4().hex}?mode=memory&cache=shared"
    connect = partial(sqlite3.connect, name, uri=True, check_same_thread=False)
    engine = sa.create_engine("sqlite://", poolclass=sa.NullPool, creator=connect)
    weakref.finalize(engine, connect().close)  # the database ends with its last connection
    return engine


class SQLite(Database):
    is_server = False
    dialect = "sqlite"
    text = SQLiteText()
    begin_writing = ("BEGIN IMMEDIATE",)
    begin_reading = ("BEGIN",)

    @classmethod
    def open(cls, url: sa.URL, given: sa.Engine | None, create: bool) -> Self:
        if is_missing_file(url) and not create:
            raise InputError(
                f"There is no file {url.database}. Check the URL; `miner mine FILE` makes a new "
                "store."
            )
        if given:
            return cls._connect(url, apart_from(given))
        file, own = Path(url.database or ""), partial(sa.create_engine, url, poolclass=sa.NullPool)
        if is_in_memory(url) or not needs_no_log(file):
            return cls._connect(url, own(connect_args={"timeout": LOCK_WAIT_SECONDS}))
        written = file.stat().st_mtime_ns
        database = cls._connect(url, own(creator=partial(without_log, file)))
        database._written = written
        return database

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection)
        self._locks: dict[str, filelock.BaseFileLock] = {}
        self._is_severed = False
        self._written: int | None = None  # when a file that is read with no lock last changed
        self._is_lent = isinstance(self.driver, Loan)
        if self._is_lent:
            self.driver = self.driver.driver
        try:
            self.driver.execute("SELECT sqrt(1)").close()
        except sqlite3.Error:  # some builds leave the mathematical functions out
            self.driver.create_function("sqrt", 1, math.sqrt, deterministic=True)

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            with super().translating():
                yield
        finally:
            if self._written and self._written != Path(self.url.database or "").stat().st_mtime_ns:
                raise MinerError(f"{self.name} changed while it was read. Run it again.")

    def execute(self, statement: sa.Executable | str, **options: Any) -> sa.CursorResult[Any]:
        # A caller's connection does not autocommit.
        is_change = self._is_lent and isinstance(statement, sa.UpdateBase)
        with self.writing() if is_change else nullcontext():
            return super().execute(statement, **options)

    def reading(self) -> AbstractContextManager[None]:
        # No other connection can change these, and the caller may use this one meanwhile.
        if self._is_lent and (self.driver.in_transaction or is_in_memory(self.url)):
            return nullcontext()
        return super().reading()

    def _check_not_in_callers_transaction(self) -> None:
        if self.driver.in_transaction and not self._in_transaction:
            raise InputError(
                f"The engine for {self.name} has one connection, with a transaction open that "
                "miner must not end. Commit it first, or give another store as db."
            )

    @staticmethod
    def translate(error: BaseException, name: str) -> MinerError:
        for kind, fixes in ((InputError, _BAD_INPUT), (MinerError, _FAILURES)):
            for sign, fix in fixes.items():
                if sign in str(error):
                    return kind(f"{name}: {error}. {fix}")
        return MinerError(f"{name}: {error}.")

    def _insert_batch(self, table: sa.TableClause, names: list[str], batch: list[Row]) -> None:
        # Many rows a statement: the driver's work for each statement outweighs SQLite's.
        marks, size = f"({', '.join('?' * len(names))})", _MOST_VALUES // len(names)
        for start in range(0, len(batch), size):
            rows = batch[start : start + size]
            statement = f"{self._into(table, names)} VALUES {', '.join([marks] * len(rows))}"
            self.connection.exec_driver_sql(statement, tuple(chain.from_iterable(rows)))

    def _execute_with_input(self, prefix: str, columns: Sequence[Numbers], suffix: str) -> None:
        placeholders = f"({', '.join('?' * len(columns))})"
        batch_size = _MOST_VALUES // len(columns)
        for start in range(0, len(columns[0]), batch_size):
            batch = [column[start : start + batch_size].tolist() for column in columns]
            query = f"VALUES {', '.join([placeholders] * len(batch[0]))}"
            parameters = tuple(chain.from_iterable(zip(*batch, strict=True)))
            self.connection.exec_driver_sql(prefix + query + suffix, parameters)

    # As the store

    def _lock(self, suffix: str) -> filelock.BaseFileLock:
        return filelock.FileLock(
            f"{Path(self.url.database or '').resolve()}{suffix}", thread_local=False
        )

    def try_lock(self, job: str = "") -> bool:
        self.check_writable("")
        if not is_in_memory(self.url):
            lock = self._locks.setdefault(job, self._lock(f".{job}.lock" if job else ".lock"))
            with suppress(filelock.Timeout):
                lock.acquire(blocking=False)
        return self.holds_lock(job)

    def holds_lock(self, job: str = "") -> bool:
        return job not in self._locks or self._locks[job].is_locked

    @contextmanager
    def writing(self) -> Iterator[None]:
        """miner's own writers queue for as long as it takes. SQLite's wait has a limit."""
        self._check_not_in_callers_transaction()
        with ExitStack() as held:
            if not (self._in_transaction or is_in_memory(self.url)):
                check_file_writable(self.url)
                turn = self._lock("-writer.lock")
                while not (turn.is_locked or self._is_severed):
                    with suppress(filelock.Timeout):
                        held.enter_context(turn.acquire(timeout=0.2, poll_interval=0.01))
                if self._is_severed:
                    raise MinerError(f"Gave up waiting for another run that writes to {self.name}.")
            with super().writing():
                yield

    def foreign_keys_to(self, table_names: Sequence[str]) -> list[str]:
        keys = self.fetch(
            'SELECT DISTINCT name, lower("table") FROM sqlite_master, '
            "pragma_foreign_key_list(name) WHERE type = 'table' ORDER BY 1, 2"
        )
        return [f"a key of {one} references {other}" for one, other in keys if other in table_names]

    def before_first_table(self) -> None:
        self.execute(f"PRAGMA page_size = {_PAGE_BYTES}")

    def allow_readers(self) -> None:
        self.execute("PRAGMA journal_mode = WAL")

    def check_writable(self, runs_table: str) -> None:
        self._check_not_in_callers_transaction()
        if not is_in_memory(self.url):
            check_file_writable(self.url)

    def is_read_only_file(self) -> bool:
        file = Path(self.url.database or "")
        return file.is_file() and not all(os.access(each, os.W_OK) for each in (file, file.parent))

    def in_memory(self) -> sa.Engine:
        with closing((copy := memory_store()).raw_connection()) as target, self.translating():
            self.driver.backup(target.driver_connection)
        return copy

    # As a source

    def type_of(self, column: Expression) -> ColumnType:
        return ColumnType("text")  # types belong to values here, not to columns

    def select_collated(self, json_array: str, columns: Sequence[Expression]) -> Query:
        return lookup.select_collated(json_array, columns)

    def stream_batches(self, rows: Query) -> Generator[bytes]:
        with self._set_aside(rows) as kept:
            line = " || ',' || ".join(
                ["""'"' || replace(ifnull({}, ''), '"', '""') || '"'"""] * len(kept.c)
            )
            lines = sa.select(template(f"{line} || char(10)", *kept.c)).select_from(kept)
            with self.translating(), self.execute(lines) as result:
                while batch := self._as_bytes(result):
                    yield batch

    def _as_bytes(self, result: sa.CursorResult[Any]) -> bytes:
        """The next lines. The driver would refuse them all for one that is not UTF-8."""
        usual, self.driver.text_factory = self.driver.text_factory, bytes
        try:
            return b"".join(result.scalars().fetchmany(BATCH_ROWS))
        finally:
            self.driver.text_factory = usual

    @contextmanager
    def _set_aside(self, rows: Query) -> Iterator[sa.FromClause]:
        """Without a write-ahead log a reader blocks writers, so the rows go to a private table."""
        named = rows.with_only_columns(
            *(c.label(f"c{n}") for n, c in enumerate(rows.selected_columns))
        )
        blocks = self.scalar("PRAGMA journal_mode") != "wal" and not is_in_memory(self.url)
        if not blocks or self._is_lent or self._in_transaction or self.scalar("PRAGMA query_only"):
            yield named.subquery()
            return
        table = sa.table(
            "miner_copy", *map(sa.column, named.selected_columns.keys()), schema="temp"
        )
        self.execute(f"CREATE TABLE temp.miner_copy ({', '.join(table.c.keys())})")
        try:
            self.execute(table.insert().from_select(table.c.keys(), named))
            yield table
        finally:
            with suppress(MinerError):
                self.execute("DROP TABLE temp.miner_copy")

    # Ending

    def sever(self) -> None:
        self._is_severed = True
        self.cancel()

    def cancel(self) -> None:
        with suppress(sqlite3.Error):
            self.driver.interrupt()

    def close(self) -> None:
        super().close()
        for lock in self._locks.values():
            lock.release(force=True)
