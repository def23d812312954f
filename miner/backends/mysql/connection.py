"""MySQL and MariaDB, as a source and as the store."""

import csv
import io
import secrets
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import batched
from typing import Any, Self

import pymysql
import sqlalchemy as sa
from pymysql.constants import ER, FIELD_TYPE, FLAG

from miner.backends.database import (
    LOCK_WAIT_SECONDS,
    ROLLBACK_SECONDS,
    ColumnType,
    Database,
    KeyRange,
)
from miner.backends.mysql import errors, login, lookup
from miner.backends.mysql.export import stream_batches
from miner.backends.mysql.grants import GrantBuilder
from miner.backends.mysql.insert import build_json_table_queries, value_lists
from miner.backends.mysql.replica import lag_of
from miner.backends.mysql.sql_mode import build_session_sql_mode
from miner.backends.mysql.text import LONG_TYPES, TEXT_BYTES, MySQLText, kind_of
from miner.backends.sql import Expression, Numbers, Query, Row, holds_integers, integer
from miner.backends.text import Kind
from miner.backends.urls import shown
from miner.errors import InputError, MinerError
from miner.log import timed

# Whatever the server's defaults, no result may be cut short and no lock awaited for long.
_SESSION = {
    "lock_wait_timeout": LOCK_WAIT_SECONDS,
    "innodb_lock_wait_timeout": LOCK_WAIT_SECONDS,
    "group_concat_max_len": 2**30,
    "max_sort_length": 2**16,
    "sort_buffer_size": 32 * 2**20,
    "sql_select_limit": 2**64 - 1,
    "sql_big_selects": 1,
    "sql_safe_updates": 0,
    "autocommit": 1,
    "completion_type": 0,
    "net_write_timeout": 3600,  # results may be waiting in a pager
    "wait_timeout": 28800,
}
# Otherwise a sort of wide columns carries each row's whole key, padded: 2 kB of disk a row.
_MARIADB_SESSION = {"max_length_for_sort_data": 8 * 2**20}
_SESSIONS = "SELECT ID, HOST, @@hostname, @@port FROM information_schema.PROCESSLIST"
_USUAL_PACKET = 2**20
_QUICKEST_INSERT = 2**16  # bytes: the server parses a megabyte a fifth more slowly
_MAX_STALE_FRACTION = 0.3  # above this, deleting by key is slower than rewriting the table
_MAX_KEYS_PER_DELETE = 300  # for a long list, the optimizer abandons the index and scans
_TYPE_NAMES = {FIELD_TYPE.GEOMETRY: "geometry", 242: "VECTOR"}
_UTF8 = ("utf8mb4", "utf8mb3")


class MySQL(Database):
    text: MySQLText
    recorded_options = (
        r"ssl(?!.*passw).*|tls.*|read.default.(file|group|client)|(unix.)?socket|host|port|protocol"
    )
    begin_writing = ("START TRANSACTION",)
    begin_reading = ("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",)

    translate = staticmethod(errors.translate)
    translate_login = staticmethod(errors.translate_login)

    @classmethod
    def open(cls, url: sa.URL, given: sa.Engine | None, create: bool) -> Self:
        if not (given or url.database):
            raise InputError(f"{shown(url)} names no database. End the URL with /DATABASE.")
        if url.get_driver_name() != "pymysql":
            raise InputError(f"{shown(url)} asks for another driver. Start the URL with mysql://.")
        try:
            return cls._connect(url, given or login.pymysql_engine(url))
        except (TypeError, ValueError, OSError, RuntimeError) as error:
            raise InputError(f"{shown(url)}: {error}. Check the URL's options and files.") from None

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection)
        self.driver._force_close = partial(_hang_up, self.driver)
        self.is_mariadb: bool = getattr(connection.dialect, "is_mariadb", False)
        self.dialect = "mariadb" if self.is_mariadb else "mysql"
        self.text = MySQLText(is_mariadb=self.is_mariadb)
        self.max_packet = _USUAL_PACKET
        session = _SESSION | (_MARIADB_SESSION if self.is_mariadb else {})
        self.execute("SET SESSION " + ", ".join(f"{k} = {v}" for k, v in session.items()))
        sql_mode = build_session_sql_mode(self.scalar("SELECT @@sql_mode"))
        self.execute(f"SET SESSION sql_mode = '{sql_mode}'")
        self.execute("ROLLBACK")  # under completion_type=CHAIN, connecting began a transaction
        self.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        ((self.max_packet, database_name),) = self.fetch("SELECT @@max_allowed_packet, DATABASE()")
        if database_name is None:
            raise InputError(f"{self.name} names no database. End the URL with /DATABASE.")
        self.driver.cursorclass = pymysql.cursors.Cursor  # a caller's may give dictionaries
        login.allow_long_statements(self.driver)
        # After a restart or a failover this session's number is another's, but its mark is not.
        # The lock also keeps a proxy from handing the session to another client.
        self._mark, self._no_locks = f"miner:{secrets.token_hex(16)}", ""
        try:
            self.mark_session(self._mark)
        except MinerError as error:
            if "GET_LOCK" not in str(error):
                raise
            self._no_locks, self._since = str(error), time.monotonic()
            self._own = self.fetch(f"{_SESSIONS} WHERE ID = CONNECTION_ID()")[0]

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            with super().translating():
                yield
        except pymysql.Error as error:  # stream_batches uses the driver directly
            raise self.translate(error, self.name) from None
        except MinerError as error:
            # The server often hangs up on a long statement before it can say why.
            is_suspect = self.connection.invalidated and self.max_packet < _USUAL_PACKET
            if is_suspect and "max_allowed_packet" not in str(error):
                raise MinerError(f"{error} If it recurs, raise max_allowed_packet.") from None
            raise

    def stream_unordered(self, query: Query) -> Iterator[Row]:
        # Parsing CSV is several times faster than PyMySQL's row parser.
        converters = [int if holds_integers(column) else str for column in query.selected_columns]
        with closing(self.stream_batches(query)) as batches:
            for batch in filter(None, batches):
                columns = zip(*csv.reader(io.StringIO(batch.decode(), newline="")), strict=True)
                yield from zip(*map(map, converters, columns, strict=True), strict=True)

    def _insert_batch(self, table: sa.TableClause, names: list[str], batch: list[Row]) -> None:
        self._execute_with_rows(f"{self._into(table, names)} VALUES ", batch)

    def _execute_with_rows(self, prefix: str, rows: Sequence[Row], suffix: str = "") -> None:
        """Execute `prefix`, a list of rows and `suffix`, in statements that fit a packet."""
        max_bytes = min(self.max_packet, _QUICKEST_INSERT) - len(prefix.encode()) - 128
        for values in value_lists(rows, self.driver.escape, max_bytes):
            self.connection.exec_driver_sql(prefix + values + suffix, None, {"no_parameters": True})

    def replace_rows(self, table: sa.Table, rows: Iterable[Row]) -> None:
        # InnoDB reads a row several times faster than it deletes and reinserts one.
        new_rows = list(rows)
        stored_rows = set(self.stream_unordered(sa.select(table)))
        stale_rows = stored_rows.difference(new_rows)
        if len(stale_rows) > _MAX_STALE_FRACTION * len(stored_rows):
            super().replace_rows(table, new_rows)
            return
        key_names = table.primary_key.columns.keys()
        stale_keys = sorted(row[: len(key_names)] for row in stale_rows)
        prefix = f"{self._render(table.delete())} WHERE ({', '.join(key_names)}) IN ("
        with self.translating(), timed(lambda: f"DELETE FROM {table.name}: {len(stale_keys)} rows"):
            for keys in batched(stale_keys, _MAX_KEYS_PER_DELETE, strict=False):
                self._execute_with_rows(prefix, keys, ")")
        self.insert(table, (row for row in new_rows if row not in stored_rows))

    def _execute_with_input(self, prefix: str, columns: Sequence[Numbers], suffix: str) -> None:
        max_bytes = self.max_packet - len(f"{prefix}{suffix}".encode()) - 128
        for query in build_json_table_queries(columns, max_bytes):
            self.connection.exec_driver_sql(prefix + query + suffix, None, {"no_parameters": True})

    # As the store

    def try_lock(self, job: str = "") -> bool:
        self._need_locks()
        return bool(self.scalar(sa.select(sa.func.get_lock(_lock_name(job), 0))))

    def _need_locks(self) -> None:
        if self._no_locks:
            raise MinerError(
                f"{self._no_locks} A store needs that lock, which this Galera cluster denies. "
                "Give the cluster as --source and another database as --db, or in Percona XtraDB "
                "Cluster set pxc_strict_mode to MASTER and write to one node only."
            )

    def holds_lock(self, job: str = "") -> bool:
        holder = sa.func.is_used_lock(_lock_name(job))
        return bool(self.scalar(sa.select(holder == sa.func.connection_id())))

    @contextmanager
    def publishing(self) -> Iterator[None]:
        # The catalogue hides the keys of tables that this account may not use.
        self.execute("SET SESSION foreign_key_checks = 0")
        try:
            with self.writing():
                yield
        finally:
            with suppress(MinerError):
                self.execute("SET SESSION foreign_key_checks = 1")

    def foreign_keys_to(self, table_names: Sequence[str]) -> list[str]:
        keys = self.fetch(
            "SELECT DISTINCT CONSTRAINT_NAME, TABLE_SCHEMA, TABLE_NAME, REFERENCED_TABLE_NAME "
            "FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_SCHEMA = DATABASE()"
        )
        return sorted(
            f"{key} of {schema}.{table} references {parent}"
            for key, schema, table, parent in keys
            if parent in table_names
        )

    def grant(self, account: str, privileges: Sequence[str], table: str) -> str:
        return GrantBuilder(self, account).build_table_grant(privileges, self.table(table))

    def counting_grants(self, account: str) -> list[str]:
        return GrantBuilder(self, account).build_temporary_table_grants()

    def can_select(self, table_name: str) -> bool:
        with self.translating():
            try:
                self.connection.execute(sa.select(integer(1)).select_from(sa.table(table_name)))
            except sa.exc.DBAPIError as error:
                code = error.orig.args[0] if error.orig else None
                if code not in (ER.TABLEACCESS_DENIED_ERROR, ER.NO_SUCH_TABLE):
                    raise
                return bool(code == ER.NO_SUCH_TABLE)
        return True

    def check_writable(self, runs_table: str) -> None:
        self._need_locks()
        # Only the server knows whether read_only binds this account, and EXPLAIN does not ask.
        if self.scalar("SELECT @@read_only") not in (0, "OFF"):
            self.execute("START TRANSACTION READ WRITE")
            self.execute("ROLLBACK")

    def can_roll_back(self, table: sa.TableClause) -> bool:
        engine = self.scalar(_catalogue("TABLES", "ENGINE", table))
        return engine not in ("MyISAM", "Aria", "MEMORY", "CSV", "ARCHIVE", "MRG_MYISAM")

    # As a source

    def type_of(self, column: Expression) -> ColumnType:
        code = self._type_code(column)
        kind = kind_of(code)
        if kind == "integer":
            return self._describe_integer(column)
        if kind == "text" and self._probe(sa.func.charset(sa.func.max(column))) == "binary":
            kind = "binary"
        elif self.is_mariadb and code in LONG_TYPES and self._nests_as_json(column):
            kind = "array"
        return ColumnType(kind, "JSON" if kind == "array" else _TYPE_NAMES.get(code, f"{code}"))

    def _describe_integer(self, column: Expression) -> ColumnType:
        self.fetch(sa.select(column).limit(0))
        (field,) = self.driver._result.fields  # the DB-API description omits the flags
        words = ["BIGINT" if field.type_code == FIELD_TYPE.LONGLONG else "INT"]
        if field.flags & FLAG.UNSIGNED:
            words.append("UNSIGNED")
        if field.flags & FLAG.ZEROFILL:
            words.append("ZEROFILL")
        return ColumnType("integer", " ".join(words))

    def _type_code(self, column: Expression) -> int:
        with self.execute(sa.select(column).limit(0)) as result:
            code: int = result.cursor.description[0][1]  # type: ignore[assignment]
            return code

    def _probe(self, aggregate: Expression) -> object:
        """An aggregate over no rows, which can still tell of a column's type."""
        return self.scalar(sa.select(aggregate).where(sa.false()))

    def _nests_as_json(self, column: Expression) -> bool:
        """MariaDB reports JSON as LONGTEXT, but puts only true text in quotes."""
        empty = sa.func.coalesce(sa.func.max(column), sa.func.json_array())
        return self._probe(sa.func.json_array(empty)) == "[[]]"

    def as_exported(self, column: Expression, kind: Kind, is_split: bool) -> Expression:
        # Converting what needs none would slow the export by a quarter.
        value = sa.func.max(column)
        is_utf8 = kind == "text" and self._probe(sa.func.charset(value)) in _UTF8
        # After COLLATE, it would turn the bytes that it is joined with into text.
        needs_no_cast = is_utf8 and self._probe(sa.func.coercibility(value)) != 0
        exported = column if needs_no_cast else self.text.exact(column, kind)
        if is_split or self._type_code(column) not in LONG_TYPES:
            return exported
        return sa.func.left(column, TEXT_BYTES) if needs_no_cast else self.text.shortened(exported)

    def key_range(self, table: sa.TableClause, column: str) -> KeyRange | None:
        if not self._has_ordered_index(table, column):
            return None
        key = sa.column(column, sa.BigInteger)
        ((lowest, highest),) = self.fetch(
            sa.select(sa.func.min(key), sa.func.max(key)).select_from(table)
        )
        if lowest is None:
            return None
        # The optimiser's estimate is current; the catalogue's can be a day old.
        steps = self.steps_of(sa.select(integer(1)).select_from(table))
        return KeyRange(lowest, highest, max((int(step["rows"] or 0) for step in steps), default=0))

    def _has_ordered_index(self, table: sa.TableClause, column: str) -> bool:
        """Return whether `column` leads an index from which the optimiser can take MIN and MAX."""
        query = _catalogue("STATISTICS", "INDEX_NAME", table).where(
            sa.column("COLUMN_NAME") == column, sa.column("SEQ_IN_INDEX") == 1
        )
        # The view's columns depend on the server and its version.
        indexes = self.execute(query.with_only_columns(sa.literal_column("*"))).mappings().all()
        return any(
            index["INDEX_TYPE"] == "BTREE"
            and index["COMMENT"] != "disabled"  # by DISABLE KEYS on MyISAM
            and index.get("IS_VISIBLE") != "NO"  # MySQL
            and index.get("IGNORED") != "YES"  # MariaDB
            for index in indexes
        )

    def looks_most_up(self, query: Query, keys: KeyRange) -> bool:
        # It takes any index on a column such as taggable_type, even if all rows have one value.
        if len(steps := self.steps_of(query)) != 1 or steps[0]["key"] in (None, "PRIMARY"):
            return False
        is_covered = "Using index" in (steps[0]["Extra"] or "").split("; ")
        return not is_covered and 3 * int(steps[0]["rows"] or 0) > keys.num_rows

    def steps_of(self, query: Query) -> Sequence[sa.RowMapping]:
        """The server's plan, or none if it will not show it, as for a view without SHOW VIEW."""
        sql = str(query.compile(self.connection)).replace("%%", "%")
        with self.reading(), suppress(MinerError):
            # MySQL 9 would answer with a tree. MariaDB takes the option too.
            return self.execute(f"EXPLAIN FORMAT=TRADITIONAL {sql}").mappings().all()
        return []

    def stream_batches(self, rows: Query) -> Generator[bytes]:
        return stream_batches(self, rows)

    def fetch_concatenated(self, rows: Query) -> bytes | None:
        return lookup.fetch_concatenated(self, rows)

    def select_collated(self, json_array: str, columns: Sequence[Expression]) -> Query | None:
        return lookup.select_collated(self, json_array, columns)

    def replica_lag(self) -> float | None:
        return lag_of(self)

    # Outliving a client

    def limit_idle(self, seconds: int) -> None:
        self.execute(f"SET SESSION wait_timeout = {int(seconds)}")

    def mark_session(self, mark: str) -> None:
        if not self._no_locks:
            self.execute(sa.select(sa.func.get_lock(mark, 0)))

    def end_session(self, mark: str) -> None:
        if not self._no_locks and (session := self.scalar(sa.select(sa.func.is_used_lock(mark)))):
            with suppress(MinerError):  # it has just ended, or is another account's
                self.execute(f"KILL CONNECTION {int(session)}")
                # Its locks are freed after its rollback.
                self.execute(sa.select(sa.func.get_lock(mark, ROLLBACK_SECONDS)))

    # Ending

    def socket_number(self) -> int | None:
        return login.socket_number(self.driver)

    def cancel(self) -> None:
        with suppress(sa.exc.SQLAlchemyError, OSError), self.connection.engine.connect() as other:
            if session := self._number_seen_by(other):
                other.exec_driver_sql(f"KILL QUERY {int(session)}")

    def _number_seen_by(self, other: sa.Connection) -> Any:
        if not self._no_locks:
            return other.scalar(sa.select(sa.func.is_used_lock(self._mark)))
        # The same number and client, on the same server, which has not restarted since.
        _, uptime = other.exec_driver_sql("SHOW GLOBAL STATUS LIKE 'Uptime'").one()
        is_listed = self._own in map(tuple, other.exec_driver_sql(_SESSIONS).all())
        return (
            self._own[0] if is_listed and int(uptime) + 1 > time.monotonic() - self._since else None
        )


def _hang_up(driver: Any) -> None:
    """PyMySQL's cursors would go on reading a half-read reply, and print why they cannot."""
    if driver._result:
        driver._result.unbuffered_active = False
        driver._result.has_next = False
    type(driver)._force_close(driver)


def _lock_name(job: str) -> Expression:
    """Lock names are server-wide and short."""
    owner = sa.func.concat(sa.func.database(), f"/{job}") if job else sa.func.database()
    return sa.func.concat("miner:", sa.func.left(sa.func.sha2(owner, 256), 40))


def _catalogue(view: str, column: str, table: sa.TableClause) -> Query:
    return (
        sa.select(sa.column(column))
        .select_from(sa.table(view, schema="information_schema"))
        .where(
            sa.column("TABLE_SCHEMA") == (table.schema or sa.func.database()),
            sa.column("TABLE_NAME") == str(table.name),
        )
    )
