"""One connection to a database that holds a source or the store."""

import json
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar, NamedTuple, Self

import sqlalchemy as sa

from miner.backends.sql import Expression, Numbers, Query, Row
from miner.backends.text import Kind, Text
from miner.backends.urls import shown
from miner.errors import InputError, MinerError
from miner.log import timed

BATCH_ROWS = 5000
CONNECT_SECONDS = 10
LOCK_WAIT_SECONDS = 10
ROLLBACK_SECONDS = 60
# Seconds of silence before a probe (macOS calls it TCP_KEEPALIVE), and between probes.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 10}


@dataclass(frozen=True)
class KeyRange:
    """What the index and the statistics say of an integer column. It only guides plans."""

    lowest: int
    highest: int
    num_rows: int

    @property
    def fits_word(self) -> bool:
        return 0 <= self.lowest <= self.highest <= 2**62


class ColumnType(NamedTuple):
    kind: Kind
    name: str = ""  # the database's own

    @property
    def is_uint64(self) -> bool:
        """Whether a value may exceed a signed 64-bit integer."""
        return self.name.startswith("BIGINT UNSIGNED")

    @property
    def is_zerofill(self) -> bool:
        """Whether the text form of a value has leading zeros."""
        return self.name.endswith("ZEROFILL")


class Database(ABC):
    """The connection autocommits, and never reconnects: a lost lock must stay lost."""

    is_server: ClassVar[bool] = True
    dialect: str  # its name in the registry
    text: Text
    # A pattern for the URL's options that a run records.
    recorded_options: ClassVar[str] = ""
    begin_writing: ClassVar[Sequence[str]]
    begin_reading: ClassVar[Sequence[str]]

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.url = connection.engine.url
        self.name = shown(self.url)
        self._in_transaction = False
        self.driver: Any = connection.connection.driver_connection
        if self.is_server:
            # Session settings, locks and temporary tables must not go back into a caller's pool.
            connection.detach()

    @classmethod
    @abstractmethod
    def open(cls, url: sa.URL, given: sa.Engine | None, create: bool) -> Self:
        """Connect, through the caller's engine if one is `given`."""

    @classmethod
    def _connect(cls, url: sa.URL, engine: sa.Engine) -> Self:
        try:
            connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        except sa.exc.DBAPIError as error:
            raise cls.translate_login(error.orig or error, shown(url)) from None
        except sa.exc.TimeoutError:
            raise MinerError(
                f"The engine's pool has no free connection to {shown(url)}. Raise its pool_size, "
                "or give miner the URL."
            ) from None
        try:
            return cls(connection)
        except BaseException:
            connection.invalidate()
            raise

    @staticmethod
    def schema_in(url: sa.URL) -> str | None:
        """The schemas that the URL's options search."""
        return None

    # Statements

    def execute(self, statement: sa.Executable | str, **options: Any) -> sa.CursorResult[Any]:
        """Run and log one statement. A string is sent as it is, `%` and `:` included."""
        with self.translating(), timed(lambda: self._render(statement)):
            if isinstance(statement, str):
                options["no_parameters"] = True
                return self.connection.exec_driver_sql(statement, execution_options=options)
            return self.connection.execute(statement, execution_options=options)

    def fetch(self, query: sa.Executable | str) -> list[Row]:
        with self.translating():
            return list(map(tuple, self.execute(query)))

    def scalar(self, query: sa.Executable | str) -> Any:
        with self.translating():
            return self.execute(query).scalar()

    def stream(self, query: sa.Executable, batch_rows: int = BATCH_ROWS) -> Iterator[Row]:
        """Rows as they arrive. Use it in a transaction, and run nothing else meanwhile."""
        with self.translating(), self.execute(query, yield_per=batch_rows) as result:
            try:
                yield from map(tuple, result)
            except BaseException:
                # Closing a cursor reads the rest of its reply, which cannot be done from within a
                # row, and may fail. SQLAlchemy would print that failure.
                if self.is_server:
                    with suppress(Exception):
                        (self.driver if self.connection.invalidated else result.cursor).close()
                raise

    def stream_unordered(self, query: Query) -> Iterator[Row]:
        """Like `stream`, for many rows of non-null text and integers. Their order is undefined."""
        return self.stream(query)

    def insert(
        self, table: sa.TableClause, rows: Iterable[Row], columns: Sequence[str] = ()
    ) -> int:
        """Add rows of plain values for `columns`, by default all. Returns their number."""
        names = list(columns or table.columns.keys())
        remaining, count = iter(rows), 0
        with self.translating(), timed(lambda: f"INSERT INTO {table.name}: {count} rows"):
            while batch := list(islice(remaining, BATCH_ROWS)):
                self._insert_batch(table, names, batch)
                count += len(batch)
        return count

    @abstractmethod
    def _insert_batch(self, table: sa.TableClause, names: list[str], batch: list[Row]) -> None:
        """Straight to the driver: a dictionary a row would double the time."""

    def replace_rows(self, table: sa.Table, rows: Iterable[Row]) -> None:
        """Make `rows` the content of `table`. Call it in a write transaction.

        A backend may write only the differences, so use it where most rows stay the same. The
        table's primary key must be its leading columns, and must compare exactly.
        """
        self.execute(table.delete())
        self.insert(table, rows)

    def insert_derived(
        self, table: sa.Table, query: Query, input_table: sa.TableClause, columns: Sequence[Numbers]
    ) -> None:
        """Insert the result of `query` into all columns of `table`, without a temporary table.

        `query` has no parameters. It selects from `input_table`, whose rows are sent in batches
        from the arrays in `columns`, and left-joins other tables by their primary keys.
        """
        insert = self._into(table, table.columns.keys())
        cte = f"{input_table.name} ({', '.join(input_table.columns.keys())})"
        select = self._render(query)
        row_count = len(columns[0])
        with self.translating(), timed(lambda: f"INSERT INTO {table.name}: {row_count} rows"):
            self._execute_with_input(f"{insert} WITH {cte} AS (", columns, f") {select}")

    @abstractmethod
    def _execute_with_input(self, prefix: str, columns: Sequence[Numbers], suffix: str) -> None:
        """For each batch of `columns`, execute `prefix`, a query of those rows, and `suffix`."""

    def _into(self, table: sa.TableClause, names: list[str]) -> str:
        quoting = self.connection.dialect.identifier_preparer
        return f"INSERT INTO {quoting.format_table(table)} ({', '.join(map(quoting.quote, names))})"

    def _render(self, statement: Any) -> str:
        return statement if isinstance(statement, str) else str(statement.compile(self.connection))

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Turn the driver's errors into ours."""
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise self.translate(error.orig or error, self.name) from None
        except sa.exc.PendingRollbackError:
            raise MinerError(f"Lost the connection to {self.name}. Run it again.") from None

    @staticmethod
    @abstractmethod
    def translate(error: BaseException, name: str) -> MinerError:
        """The cause and the fix of a driver's error from the database called `name`."""

    @classmethod
    def translate_login(cls, error: BaseException, name: str) -> MinerError:
        return cls.translate(error, name)

    # Transactions

    def writing(self) -> AbstractContextManager[None]:
        """All or nothing."""
        return self.transaction(self.begin_writing)

    def reading(self) -> AbstractContextManager[None]:
        """One instant, and no write."""
        return self.transaction(self.begin_reading)

    @contextmanager
    def transaction(self, begin: Sequence[str]) -> Iterator[None]:
        if self._in_transaction:
            yield
            return
        self._in_transaction = True
        try:
            for statement in begin:
                self.execute(statement)
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(MinerError):  # a lost connection has rolled back by itself
                self.execute("ROLLBACK")
            raise
        finally:
            self._in_transaction = False

    # As the store

    @abstractmethod
    def try_lock(self, job: str = "") -> bool:
        """Take a job's run lock in this database without waiting. Closing, or dying, frees it."""

    @abstractmethod
    def holds_lock(self, job: str = "") -> bool: ...

    def publishing(self) -> AbstractContextManager[None]:
        """`writing`, where no foreign key that `foreign_keys_to` cannot see changes its table."""
        return self.writing()

    @abstractmethod
    def foreign_keys_to(self, table_names: Sequence[str]) -> list[str]:
        """For people, each key by which some other table references one of these."""

    def is_read_only_file(self) -> bool:
        return False

    def in_memory(self) -> sa.Engine:
        """A private copy of a file."""
        raise NotImplementedError(f"{self.name} is no file")

    def before_first_table(self) -> None:
        """Set up an empty store. Call it outside a transaction."""
        return

    def allow_readers(self) -> None:
        """Keep readers and a writer from waiting for each other. Call it outside a transaction."""
        return

    def grant(self, account: str, privileges: Sequence[str], table: str) -> str:
        """The statement that gives an account these on `table`, or on `schema.table`."""
        raise InputError(f"{self.name} is a file, which has no accounts. Give a server as --db.")

    def build_source_grants(self, account: str, table: str) -> list[str]:
        """Return the statements with which `account` can read `table`, or `schema.table`."""
        return [self.grant(account, ["SELECT"], table)]

    def counting_grants(self, account: str) -> list[str]:
        """What counting here needs, beside reading the source."""
        return []

    def store_grants(self, account: str, runs_table: str) -> list[str]:
        """What storing here needs, beside the privileges on its tables."""
        return []

    def check_writable(self, runs_table: str) -> None:
        """Raise if something that EXPLAIN does not check would stop a run's writes."""
        return

    def check_privileges(self, changes: Iterable[sa.UpdateBase], runs_table: str) -> None:
        """Raise unless this account may run each statement. EXPLAIN checks, and runs nothing."""
        self.check_writable(runs_table)
        for change in changes:
            self.fetch(f"EXPLAIN {self._render(change)}")

    def has_table(self, name: str) -> bool:
        with self.translating():
            return sa.inspect(self.connection).has_table(name)

    def can_select(self, table_name: str) -> bool:
        """Return False if the server denies this account SELECT on `table_name`."""
        return True

    def find_schema(self, table: sa.TableClause) -> str | None:
        """Return the schema that has `table` or would receive it, if a database has several."""
        return None

    def table(self, name: str) -> sa.TableClause:
        """`table` or `schema.table`. A table with a dot in its own name comes first."""
        schema, dot, table = name.partition(".")
        if not dot or self.has_table(name):
            return sa.table(sa.quoted_name(name, True))
        return sa.table(sa.quoted_name(table, True), schema=sa.quoted_name(schema, True))

    def can_roll_back(self, table: sa.TableClause) -> bool:
        """False for a table that has no transactions, where any read also blocks writers."""
        return True

    # As a source

    def set_row_security(self, is_enabled: bool) -> None:
        """Apply row-level security policies, or else fail any read that they would filter."""
        if is_enabled:
            raise InputError(
                f"--enable-row-security does not apply to {self.name}, which is not PostgreSQL. "
                "Leave it out."
            )

    def column_names(self, relation: sa.FromClause) -> list[str]:
        nothing: Query = sa.select(sa.literal_column("*")).select_from(relation).limit(0)
        with self.execute(nothing) as result:
            return list(result.keys())

    @abstractmethod
    def type_of(self, column: Expression) -> ColumnType:
        """What a column of a table or subquery holds, found without reading a row."""

    def as_exported(self, column: Expression, kind: Kind, is_split: bool) -> Expression:
        """Return tags as text for `stream_batches`. Unless `is_split`, they may be truncated."""
        return self.text.exact(column, kind)

    def key_range(self, table: sa.TableClause, column: str) -> KeyRange | None:
        """The range of an integer column, if an index gives it without a scan."""
        return None

    def looks_most_up(self, query: Query, keys: KeyRange) -> bool:
        """Whether it would fetch so much of a table through an index that a scan is quicker."""
        return False

    def replica_lag(self) -> float | None:
        """Seconds behind the primary: None if this is no replica, infinite if it has stopped.

        Raises a MinerError that names the privilege if this account may not know.
        """
        return None

    @abstractmethod
    def stream_batches(self, rows: Query) -> Generator[bytes]:
        """Yield the rows of a query, at one instant and in any order, in bounded memory.

        A batch is zero or more whole lines of CSV. Text is quoted, an integer may be, and NULL is
        empty. `rows` may aggregate, number or limit rows only in a subquery. Close the generator
        after use, and run nothing else meanwhile. Closing it early may end the connection.
        """

    # Lookup tables

    def fetch_concatenated(self, rows: Query) -> bytes | None:
        """Return the text cells of two-column `rows`, separated by the byte FF.

        Rows with a NULL are omitted. Returns None if the caller must use `stream_batches` instead,
        as for a large result.
        """
        return None

    @abstractmethod
    def select_collated(self, json_array: str, columns: Sequence[Expression]) -> Query | None:
        """Select (text_index, collated) for each string of `json_array`, reading no table row.

        `collated` compares as `=` between the text `columns` would. Returns None if their
        collations are incompatible.
        """

    def find_equal_texts(
        self, texts: Sequence[str], columns: Sequence[Expression]
    ) -> dict[str, str]:
        """Map each text to the first of `texts` that equals it in `columns`, if that is another."""
        collated = self.select_collated(json.dumps(list(texts), ensure_ascii=False), columns)
        if collated is None:
            return {}
        text_index, value = collated.subquery().columns
        first_index = sa.func.min(text_index).over(partition_by=value).label("first_index")
        indexes = sa.select(text_index, first_index).subquery()
        query = sa.select(indexes).where(indexes.c.text_index != indexes.c.first_index)
        with self.reading():
            return {texts[int(index)]: texts[int(first)] for index, first in self.fetch(query)}

    # Outliving a client. A server overrides all three.

    def limit_idle(self, seconds: int) -> None:
        """Have the server end this session when it has been silent for so long."""
        return

    def mark_session(self, mark: str) -> None:
        """Name this session, in up to 63 ASCII characters, so that `end_session` can find it."""
        return

    def end_session(self, mark: str) -> None:
        """End the session with that mark, if any and if allowed, and wait for its rollback."""
        return

    # Ending

    def socket_number(self) -> int | None:
        """The file descriptor of a connection to a server, while it is open."""
        return None

    def sever(self) -> None:
        """Make the thread that uses this connection fail now, even if the server is silent."""
        if (number := self.socket_number()) is not None:
            with suppress(OSError), socket.socket(fileno=socket.dup(number)) as same:
                same.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Give the connection up if the block takes longer."""
        timer = threading.Timer(seconds, self.sever)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    @abstractmethod
    def cancel(self) -> None:
        """Stop the running statement. Safe from another thread, and never raises."""

    def close(self) -> None:
        if self.is_server:
            # SQLAlchemy would roll back first, which fails noisily after an interruption, and
            # it leaves a detached connection open, with its locks, once that is invalidated.
            with suppress(Exception):
                self.driver.close()
            with suppress(sa.exc.SQLAlchemyError):
                self.connection.invalidate()
        with suppress(sa.exc.SQLAlchemyError):
            self.connection.close()


def keep_alive(socket_number: int) -> None:
    """A driver's first probe waits two hours, and a NAT forgets a silent connection in minutes."""
    with socket.socket(fileno=socket.dup(socket_number)) as same:
        for name, seconds in _KEEP_ALIVE.items():
            if same.family in (socket.AF_INET, socket.AF_INET6) and hasattr(socket, name):
                same.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), seconds)
