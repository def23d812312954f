"""PostgreSQL, as a source and as the store."""

import logging
import re
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

import sqlalchemy as sa

from miner.backends.database import (
    CONNECT_SECONDS,
    LOCK_WAIT_SECONDS,
    ROLLBACK_SECONDS,
    ColumnType,
    Database,
    KeyRange,
    keep_alive,
)
from miner.backends.postgres.insert import build_unnest_queries
from miner.backends.postgres.standby import standby_lag
from miner.backends.postgres.text import PostgresText, kind_of
from miner.backends.sql import Expression, Numbers, Query, Row
from miner.backends.text import Kind, quoted
from miner.backends.values import PADDING
from miner.errors import InputError, MinerError

try:
    import psycopg
    from psycopg import sql
except ImportError:
    raise InputError(
        'PostgreSQL needs the postgres extra. In miner\'s folder: pip install ".[postgres]"'
    ) from None

from miner.backends.postgres import errors, export, lookup

# Or the driver would print that it cannot finish a COPY whose connection we have severed.
logging.getLogger("psycopg").addHandler(logging.NullHandler())

# Whatever the server's defaults, no value may be rounded and no lock awaited for long.
_SESSION = {
    "lock_timeout": f"{LOCK_WAIT_SECONDS}s",
    "client_encoding": "UTF8",
    "standard_conforming_strings": "on",
    "DateStyle": "ISO",
    "extra_float_digits": "1",
    "idle_session_timeout": "0",  # the lock's connection idles while another counts
    "idle_in_transaction_session_timeout": "0",  # results may be waiting in a pager
    "tcp_keepalives_idle": "60",  # ends the transaction of a host that has vanished
    "tcp_keepalives_interval": "10",
    "plan_cache_mode": "force_custom_plan",
    "cursor_tuple_fraction": "1",
    "jit": "off",
}
_POOLER_PROBES = 5
_OLDEST = 14  # which brought bit_count
_TRANSACTION_TIMEOUT_VERSION = 17
# Advisory locks belong to one database. These two numbers spell "mine" and "r".
_LOCK_CLASS, _LOCK_OBJECT = 0x6D696E65, 0x72

_SESSIONS = sa.table(
    "pg_stat_activity", *map(sa.column, ("pid", "backend_start", "application_name"))
)
_FIND_SCHEMA = sa.text(
    "SELECT COALESCE((SELECT nspname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE pg_class.oid = to_regclass(:table)), current_schema())"
)
_LEADS_AN_INDEX = sa.text(
    "SELECT 1 FROM pg_index "
    "JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0] "
    "WHERE indrelid = to_regclass(:table) AND attname = :column AND indisvalid "
    "AND indpred IS NULL AND pg_index_column_has_property(indexrelid, 1, 'orderable')"
)


class Postgres(Database):
    dialect = "postgresql"
    recorded_options = (
        r"ssl(?!.*passw).*|host(addr)?|port|options|service|passfile|target_session_attrs"
        r"|channel_binding|gssencmode|require_auth|requirepeer"
    )
    begin_writing = ("BEGIN ISOLATION LEVEL READ COMMITTED",)
    begin_reading = ("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY",)

    translate = staticmethod(errors.translate)
    translate_login = staticmethod(errors.translate_login)

    @classmethod
    def open(cls, url: sa.URL, given: sa.Engine | None, create: bool) -> Self:
        if given is None or given.driver != "psycopg":
            usual = {"fallback_application_name": "miner", "connect_timeout": str(CONNECT_SECONDS)}
            own = url.set(drivername="postgresql+psycopg", query={**usual, **url.query})
            given = sa.create_engine(
                own, poolclass=sa.NullPool, client_encoding="utf8", use_native_hstore=False
            )
        return cls._connect(url, given)

    @staticmethod
    def schema_in(url: sa.URL) -> str | None:
        options = url.normalized_query.get("options", [""])[-1]
        found = re.findall(r"search[_-]path=((?:\\.|\S)+)", options)
        return found[-1] if found else None

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection)
        self._refuse_shared_session()  # before anything is set or prepared, which would stay
        if "keepalives_idle" not in self.driver.info.get_parameters():
            keep_alive(self.driver.fileno())
        # Only a prepared statement is sure to be one: --where must not add "; COMMIT; DELETE".
        self.driver.prepare_threshold = 0
        if self.driver.info.server_version < _OLDEST * 10_000:
            raise MinerError(f"{self.name} is too old. miner needs PostgreSQL {_OLDEST} or later.")
        self.configure(_SESSION)
        if self.driver.info.server_version >= _TRANSACTION_TIMEOUT_VERSION * 10_000:
            # A source is read, and results are published, in one transaction of any length.
            self.configure({"transaction_timeout": "0"})
        # Ends the statement of a killed run. A server on Windows cannot, and refuses the setting.
        with suppress(MinerError):
            self.configure({"client_connection_check_interval": "1s"})
        # After a restart or a failover this session's number is another's, but not its start.
        self._pid, self._start = self.fetch(
            "SELECT pid, backend_start FROM pg_stat_get_activity(pg_backend_pid())"
        )[0]
        encoding = self.driver.info.parameter_status("server_encoding")
        padding = (letter for letter in PADDING if self._can_hold(letter, encoding))
        self.text = PostgresText(encoding, "".join(padding))

    def _refuse_shared_session(self) -> None:
        """A pooler in transaction mode gives one session to several clients, or several to one."""
        ask = "SELECT pg_backend_pid()"
        own = self.scalar(ask)
        if own == self.driver.info.backend_pid:  # a pooler makes that one up
            return
        self.driver.prepare_threshold = None
        info, theirs, ours = self.driver.info, set[int](), {own}
        with (
            suppress(psycopg.OperationalError),  # a full pool has given us a session for good
            psycopg.connect(info.dsn, password=info.password, autocommit=True) as other,
        ):
            for _ in range(_POOLER_PROBES):
                theirs.update(pid for (pid,) in other.execute(ask, prepare=False))
                ours.update((self.scalar(ask), self.scalar(ask)))
        if len(ours) > 1 or own in theirs:
            raise MinerError(
                f"{self.name} is behind a pooler in transaction mode, such as PgBouncer, and miner "
                "needs a session of its own. Connect to the server directly, or to a pool with "
                "pool_mode = session."
            )

    def _can_hold(self, letter: str, encoding: str) -> bool:
        if letter.isascii() or encoding == "UTF8":
            return True
        with suppress(MinerError):
            return bool(self.scalar(f"SELECT length('{letter}') = 1"))
        return False

    def configure(self, settings: dict[str, str]) -> None:
        self.execute(sa.select(*(sa.func.set_config(*pair, False) for pair in settings.items())))

    # Statements

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            with super().translating():
                yield
        except psycopg.Error as error:  # COPY goes straight to the driver
            raise self.translate(error, self.name) from None

    @contextmanager
    def transaction(self, begin: Sequence[str]) -> Iterator[None]:
        with super().transaction(begin):
            yield
            # After an error that was caught, COMMIT would roll back and report success.
            if self.driver.info.transaction_status == psycopg.pq.TransactionStatus.INERROR:
                raise MinerError(f"A statement failed in {self.name}, so nothing was changed.")

    def _insert_batch(self, table: sa.TableClause, names: list[str], batch: list[Row]) -> None:
        columns = ", ".join(sql.Identifier(name).as_string(self.driver) for name in names)
        statement = f"COPY {self._quoted(table)} ({columns}) FROM STDIN"
        with self.driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in batch:
                try:
                    copy.write_row(row)
                except psycopg.DataError:
                    if value := next((v for v in row if isinstance(v, str) and "\0" in v), None):
                        raise InputError(
                            f"{value[:60]!r} has a NUL character, which PostgreSQL ({self.name}) "
                            "cannot store. Remove it from the source, or use another kind of store."
                        ) from None
                    raise

    def _execute_with_input(self, prefix: str, columns: Sequence[Numbers], suffix: str) -> None:
        # The statistics predate this transaction's rows. If they describe an empty table, a
        # nested loop scans it once for each input row. A hash join scans it once for each batch.
        self.execute("SET LOCAL enable_nestloop = off")
        for query, parameters in build_unnest_queries(columns):
            self.connection.exec_driver_sql(prefix + query + suffix, parameters)
        self.execute("SET LOCAL enable_nestloop = DEFAULT")

    def _quoted(self, table: sa.TableClause) -> str:
        return self.connection.dialect.identifier_preparer.format_table(table).replace("%%", "%")

    # As the store

    def try_lock(self, job: str = "") -> bool:
        return bool(self.scalar(f"SELECT pg_try_advisory_lock({_LOCK_CLASS}, {_lock_of(job)})"))

    def holds_lock(self, job: str = "") -> bool:
        return bool(
            self.scalar(
                "SELECT granted FROM pg_locks WHERE locktype = 'advisory' AND pid = "
                f"pg_backend_pid() AND classid = {_LOCK_CLASS} AND objid = {_lock_of(job)}"
            )
        )

    def foreign_keys_to(self, table_names: Sequence[str]) -> list[str]:
        keys = sa.text(
            "SELECT format('%s of %s references %s', conname, conrelid::regclass, name) "
            "FROM pg_constraint JOIN unnest(CAST(:names AS text[])) name "
            "ON confrelid = to_regclass(quote_ident(name)) WHERE contype = 'f' ORDER BY 1"
        )
        return [key for (key,) in self.fetch(keys.bindparams(names=list(table_names)))]

    def grant(self, account: str, privileges: Sequence[str], table: str) -> str:
        return _grant(", ".join(privileges), self._quoted(self.table(table)), account)

    def build_source_grants(self, account: str, table: str) -> list[str]:
        source_table = self.table(table)
        schema = self.scalar(sa.select(sa.func.quote_ident(self.find_schema(source_table))))
        return [
            _grant("USAGE", f"SCHEMA {schema}", account),
            self.grant(account, ["SELECT"], table),
        ]

    def can_select(self, table_name: str) -> bool:
        table_oid = sa.func.to_regclass(sa.func.quote_ident(table_name))
        return self.scalar(sa.select(sa.func.has_table_privilege(table_oid, "SELECT"))) is not False

    def find_schema(self, table: sa.TableClause) -> str | None:
        if table.schema:
            return str(table.schema)
        schema: str | None = self.scalar(_FIND_SCHEMA.bindparams(table=self._quoted(table)))
        return schema

    def counting_grants(self, account: str) -> list[str]:
        name = self.scalar("SELECT quote_ident(current_database())")
        return [_grant("TEMPORARY", f"DATABASE {name}", account)]

    def store_grants(self, account: str, runs_table: str) -> list[str]:
        ((name, schema),) = self.fetch(
            "SELECT quote_ident(current_database()), quote_ident(current_schema())"
        )
        sequence = self._sequence(runs_table) or f"{runs_table}_run_id_seq"
        return [
            _grant("CONNECT", f"DATABASE {name}", account),
            _grant("USAGE", f"SCHEMA {schema}", account),
            _grant("USAGE", f"SEQUENCE {sequence}", account),
        ]

    def _sequence(self, runs_table: str) -> str | None:
        table = sa.cast(sa.func.to_regclass(runs_table), sa.Text)
        name: str | None = self.scalar(sa.select(sa.func.pg_get_serial_sequence(table, "run_id")))
        return name

    def check_writable(self, runs_table: str) -> None:
        if self.scalar("SHOW transaction_read_only") == "on":
            raise MinerError(
                f"{self.name} is read-only: a standby, or default_transaction_read_only is on. "
                "The store must be writable; give a replica as --source."
            )
        sequence = self._sequence(runs_table)
        if not self.scalar(sa.select(sa.func.has_sequence_privilege(sequence, "USAGE, UPDATE"))):
            raise MinerError(f"{self.name} cannot number its runs. Grant USAGE on {sequence}.")

    # As a source

    def set_row_security(self, is_enabled: bool) -> None:
        self.configure({"row_security": "on" if is_enabled else "off"})

    def type_of(self, column: Expression) -> ColumnType:
        """For a domain, the server gives its base type."""
        with self.reading():
            with self.execute(sa.select(column).limit(0)) as result:
                assert result.cursor is not None
                oid = result.cursor.description[0][1]
            ((name, category),) = self.fetch(
                f"SELECT typname, typcategory FROM pg_type WHERE oid = {oid}"
            )
        return ColumnType(kind_of(name, category), name)

    def key_range(self, table: sa.TableClause, column: str) -> KeyRange | None:
        name = self._quoted(table)
        if self.scalar(_LEADS_AN_INDEX.bindparams(table=name, column=str(column))) is None:
            return None
        key = sa.column(sa.quoted_name(column, quote=True), sa.BigInteger)
        ((lowest, highest),) = self.fetch(
            sa.select(sa.func.min(key), sa.func.max(key)).select_from(table)
        )
        if lowest is None:
            return None
        # The planner's estimate follows the table's size; the catalogue's waits for ANALYZE.
        (plan,) = self.scalar(f"EXPLAIN (FORMAT JSON) SELECT 1 FROM {name}")
        return KeyRange(lowest, highest, int(plan["Plan"]["Plan Rows"]))

    def as_exported(self, column: Expression, kind: Kind, is_split: bool) -> Expression:
        text = self.text.exact(column, kind)
        return text if is_split else export.truncate_text(text)

    def stream_batches(self, rows: Query) -> Generator[bytes]:
        return export.stream_batches(self, rows)

    def fetch_concatenated(self, rows: Query) -> bytes | None:
        return lookup.fetch_concatenated(self, rows)

    def select_collated(self, json_array: str, columns: Sequence[Expression]) -> Query | None:
        return lookup.select_collated(self, json_array, columns)

    def replica_lag(self) -> float | None:
        return standby_lag(self)

    # Outliving a client

    def limit_idle(self, seconds: int) -> None:
        self.configure({"idle_session_timeout": f"{seconds}s"})

    def mark_session(self, mark: str) -> None:
        self.configure({"application_name": mark})

    def end_session(self, mark: str) -> None:
        end = sa.func.pg_terminate_backend(_SESSIONS.c.pid, ROLLBACK_SECONDS * 1000)
        with suppress(MinerError):  # it is another account's
            self.execute(sa.select(end).where(_SESSIONS.c.application_name == mark))

    # Ending

    def socket_number(self) -> int | None:
        with suppress(psycopg.Error):
            return int(self.driver.fileno())
        return None

    def cancel(self) -> None:
        is_this = (_SESSIONS.c.pid == self._pid) & (_SESSIONS.c.backend_start == self._start)
        with suppress(sa.exc.SQLAlchemyError), self.connection.engine.connect() as other:
            other.execute(sa.select(sa.func.pg_cancel_backend(_SESSIONS.c.pid)).where(is_this))


def _lock_of(job: str) -> int:
    return zlib.crc32(job.encode()) >> 1 if job else _LOCK_OBJECT


def _grant(privileges: str, place: str, account: str) -> str:
    role = quoted(account, '"')
    return f"GRANT {privileges} ON {place} TO {role}"
