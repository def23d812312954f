"""MySQL: temporary tables, and blocks of bits in binary strings."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa

from miner.backends.engine import Costs, Hint
from miner.backends.mysql.codecs import BinaryBaskets, DecimalPostingLists
from miner.backends.mysql.connection import MySQL
from miner.backends.mysql.memory_tables import MemoryTableBudget
from miner.backends.mysql.text import TEXT_BYTES, Utf8
from miner.backends.server import OUTSIDE, ServerEngine
from miner.backends.sql import Expression, Query, Template, integer
from miner.errors import LimitError, MinerError

_MAX_KEY_COLUMNS = 16
_HASHED_GROUP_BYTES = 100
_KEY_PREFIX_BYTES = 255
_BLOCK_BYTES = 256  # the largest power of two that BIT_OR takes
_WIDE_BYTES = 2**16
_STRICT = {"STRICT_ALL_TABLES", "STRICT_TRANS_TABLES", "TRADITIONAL"}
_ZEROS = f"x'{'00' * _BLOCK_BYTES}'"  # REPEAT would run again for every row


class _Bit(Template):
    # Any block with one bit set is a stretch of this constant, and so takes no copy to make.
    _all = "".join(f"{'00' * (_BLOCK_BYTES - 1)}{1 << bit:02x}" for bit in range(8))
    text = (
        f"SUBSTR(x'{_all}{'00' * (_BLOCK_BYTES - 1)}', "
        f"(({{0}} & 7) + 1) * {_BLOCK_BYTES} - ({{0}} >> 3), {_BLOCK_BYTES})"
    )
    inherit_cache = True


class _Concatenated(Template):
    text = f"GROUP_CONCAT(IFNULL({{}}, {_ZEROS}) ORDER BY {{}} SEPARATOR '')"
    type, inherit_cache = sa.LargeBinary(_WIDE_BYTES + 1), True


class _Pieces(Template):
    """A cell split at a separator, in one pass, by way of a JSON array.

    As latin1, each byte is a character. The byte FF, which no UTF-8 has, marks the cuts while the
    rest is escaped. A cell that outgrows max_allowed_packet turns NULL, and is then too long.
    """

    name, inherit_cache = "pieces", True
    _quoted = "JSON_QUOTE(CONVERT(REPLACE(IFNULL({}, x''), {}, x'FF') USING latin1))"
    _cut = "CONVERT(x'C3BF' USING utf8mb4)"
    _array = f"""CONCAT('[', REPLACE(CONVERT({_quoted} USING utf8mb4), {_cut}, '","'), ']')"""
    text = (
        f"JSON_TABLE(IFNULL({_array}, JSON_ARRAY(REPEAT('x', 256))), "
        "'$[*]' COLUMNS (piece LONGTEXT CHARSET latin1 PATH '$' ERROR ON ERROR))"
    )


class ServerSettings(NamedTuple):
    lacks_innodb: bool  # InnoDB takes no new tables, as on an Aurora reader
    lacks_memory: bool  # the MEMORY storage engine is disabled
    needs_primary_key: bool
    max_milliseconds: int  # of a statement, if miner must enforce the limit itself


class MySQLEngine(ServerEngine):
    name = "MySQL"
    block_shift = 11
    costs = Costs(bytes_per_join=2000)
    text_type = Utf8()
    has_free_key = True
    # Under REPEATABLE READ, INSERT … SELECT would lock every row of the source.
    begin_filling = (
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
        "START TRANSACTION READ ONLY",
    )
    oldest, tested = (8, 0, 17), ((8, 0), (9, 6))
    database: MySQL

    def _prepare(self) -> None:
        database = self.database
        self._blocks_per_string = max(1, min(_WIDE_BYTES, database.max_packet // 2) // _BLOCK_BYTES)
        # The keys and the `max_rows` of each table, for its copies.
        self._definitions: dict[str, tuple[tuple[Sequence[str], ...], int | None]] = {}
        self._copies: dict[str, list[sa.TableClause]] = {}
        if database.scalar("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'"):
            raise MinerError(
                f"{database.name} has binlog_format=STATEMENT, where working tables would lock "
                f"the source and be replicated. Set it to ROW, or {OUTSIDE}"
            )
        self._settings = self._read_settings()
        self._limit_memory()
        self._check_temporary_tables("Grant CREATE TEMPORARY TABLES")

    def _read_settings(self) -> ServerSettings:
        disabled = "LOWER(@@disabled_storage_engines)"
        (values,) = self.database.fetch(
            f"SELECT @@innodb_read_only OR LOCATE('innodb', {disabled}), "
            f"LOCATE('memory', {disabled}) OR LOCATE('heap', {disabled}), "
            "@@sql_require_primary_key, @@max_execution_time"
        )
        return ServerSettings(*values)

    def _limit_memory(self) -> None:
        """Divide --server-memory among all that one statement may hold at once.

        In eighths: three for MEMORY tables, two for an internal temporary table, one for each of
        two sorts, and one for a parsed posting list.
        """
        eighth = self._memory_bytes // 8
        self._memory_tables = MemoryTableBudget(0 if self._settings.lacks_memory else 3 * eighth)
        self.max_hashed_groups = 2 * eighth // _HASHED_GROUP_BYTES
        self.posting_lists = DecimalPostingLists(self.database.max_packet, eighth)
        # The budget keeps a MEMORY table well under max_heap_table_size, which would fail it.
        self.database.execute(
            f"SET SESSION tmp_table_size = {2 * eighth}, sort_buffer_size = {eighth}, "
            f"max_heap_table_size = {self._memory_bytes}"
        )

    def _create(
        self, table: sa.TableClause, keys: tuple[Sequence[str], ...], max_rows: int | None
    ) -> None:
        self._definitions[table.name] = keys, max_rows
        key_count = max(len(keys), self._settings.needs_primary_key)
        if max_rows is not None and self._memory_tables.try_reserve(table, key_count, max_rows):
            self._create_table(table, keys, "ENGINE=MEMORY")
        else:
            self._create_on_disk(table, keys)

    def _create_on_disk(self, table: sa.TableClause, keys: tuple[Sequence[str], ...]) -> None:
        storage_engine = "MyISAM" if self._settings.lacks_innodb else "InnoDB"
        self._create_table(table, keys, f"ENGINE={storage_engine} ROW_FORMAT=DYNAMIC")

    def _create_table(
        self, table: sa.TableClause, keys: tuple[Sequence[str], ...], table_options: str
    ) -> None:
        parts = list(map(self._definition, table.columns))
        listed = [[self._key_part(table.c[name]) for name in key] for key in keys]
        indexes = [", ".join(key[:_MAX_KEY_COLUMNS]) for key in listed]
        if keys and indexes[0] == self._listed(keys[0]):  # whole, and so unique
            parts.append(f"PRIMARY KEY ({indexes.pop(0)})")
        elif self._settings.needs_primary_key:
            parts.append("miner_row BIGINT AUTO_INCREMENT PRIMARY KEY")
        parts += [f"KEY ({index})" for index in indexes]
        self.database.execute(
            f"CREATE TEMPORARY TABLE {table.name} ({', '.join(parts)}) "
            f"{table_options} CHARSET=utf8mb4"
        )

    def _key_part(self, column: sa.ColumnClause[Any]) -> str:
        """A key of MyISAM holds 1,000 bytes."""
        is_long = self._settings.lacks_innodb and isinstance(column.type, Utf8)
        return self._listed([column.name]) + (f"({_KEY_PREFIX_BYTES})" if is_long else "")

    def _definition(self, column: sa.ColumnClause[Any]) -> str:
        if isinstance(column.type, Utf8):  # a value that takes the spare byte may have been cut
            return f"{self._listed([column.name])} VARBINARY({TEXT_BYTES + 1})"
        return super()._definition(column)

    def _fill(self, table: sa.TableClause, query: Query, hint: Hint) -> int:
        database = self.database
        if Hint.USERS_SQL not in hint:
            with self._limited():
                row_count = super()._fill(table, query, hint)
            self._memory_tables.shrink_reservation(table, row_count)
            return row_count
        # A strict INSERT fails on what a SELECT only warns of, such as a division by zero.
        mode = database.scalar("SELECT @@sql_mode")
        database.execute(f"SET SESSION sql_mode = '{','.join(set(mode.split(',')) - _STRICT)}'")
        with database.transaction(self.begin_filling):
            row_count = self._fill(table, query, Hint.NONE)
            has_warned = database.scalar("SHOW COUNT(*) WARNINGS")
        database.execute(f"SET SESSION sql_mode = '{mode}'")
        # A lax one only warns of text that it cuts short, perhaps among millions of warnings.
        cut = [sa.func.length(c) > TEXT_BYTES for c in table.columns if isinstance(c.type, Utf8)]
        if has_warned and cut and self.fetch(sa.select(*cut).where(sa.or_(*cut)).limit(1)):
            raise LimitError(
                f"{database.name} gave a value of over {TEXT_BYTES:,} bytes, which a working "
                f"table cannot hold. Choose another column, or {OUTSIDE}"
            )
        return row_count

    @contextmanager
    def _limited(self) -> Iterator[None]:
        """The server applies max_execution_time to no INSERT … SELECT, so miner does."""
        if not self._settings.max_milliseconds:
            yield
            return
        seconds, started = self._settings.max_milliseconds / 1000, time.monotonic()
        timer = threading.Timer(seconds, self.cancel)
        timer.start()
        try:
            yield
        except MinerError:
            if time.monotonic() - started < seconds:
                raise
        finally:
            timer.cancel()
            timer.join()  # so that it stops no later statement
        # Some statements, such as one that sleeps, end without an error when they are stopped.
        if time.monotonic() - started >= seconds:
            raise MinerError(
                f"{self.database.name}: a statement ran for over "
                f"{self._settings.max_milliseconds:,} ms. "
                "Raise max_execution_time for this account."
            )

    def references(self, table: sa.TableClause, times: int) -> list[sa.FromClause]:
        # A temporary table may appear only once in a statement.
        copies = self._copies.setdefault(table.name, [])
        keys, max_rows = self._definitions[table.name]
        while len(copies) < times - 1:
            copies.append(self.keep("copy", sa.select(table), *keys, max_rows=max_rows))
        return [table, *copies[: times - 1]]

    def drop(self, table: sa.TableClause) -> None:
        tables = [table, *self._copies.pop(table.name, [])]
        self.database.execute(f"DROP TEMPORARY TABLE {', '.join(t.name for t in tables)}")
        for dropped in tables:
            self._memory_tables.release_table(dropped)

    def create_basket_codec(self, tag_count: int, max_basket_size: int) -> BinaryBaskets:
        return BinaryBaskets(tag_count, max_basket_size)

    def in_order(self, query: Query) -> Query:
        return query.prefix_with("STRAIGHT_JOIN")

    def by_sorting(self, query: Query) -> Query:
        # MySQL hashes the groups of a join whatever the hint, unless an aggregate rules that out.
        forces_sort = sa.func.group_concat(sa.null()).is_(None)
        return query.prefix_with("SQL_BIG_RESULT").having(forces_sort)

    def selected(self, column: sa.Label[Any]) -> Expression:
        return sa.literal_column(column.name)  # a repeated aggregate would be computed twice

    def split(self, rows: sa.Subquery, separator: str) -> Query:
        mark = sa.cast(sa.literal(separator, sa.String), sa.BINARY)
        pieces = _Pieces(rows.c.spelling, mark).table_valued("piece")
        piece = sa.type_coerce(sa.cast(pieces.c.piece, sa.BINARY), Utf8())
        return sa.select(rows.c.project, piece.label("spelling")).select_from(
            rows.outerjoin(pieces, sa.true())
        )

    def clip(self, text: Expression) -> Expression:
        return sa.func.left(text, integer(TEXT_BYTES), type_=Utf8())

    def pack(self, place: Expression) -> Expression:
        return sa.func.bit_or(_Bit(place.self_group()), type_=sa.VARBINARY(_BLOCK_BYTES))

    def widen(self, blocks: Query) -> Query:
        narrow = self.keep("blocks", self.merge_blocks(blocks), ["tag", "block"])
        tags = self.keep("block_tags", sa.select(narrow.c.tag).distinct(), ["tag"])
        used = sa.select(narrow.c.block).distinct().subquery()
        number = sa.func.row_number(type_=sa.BigInteger).over(order_by=used.c.block)
        slots = self.keep("slots", sa.select(number.label("n"), used.c.block), ["n"])
        wide = slots.c.n.op("DIV", return_type=sa.BigInteger)(integer(self._blocks_per_string))
        bits = _Concatenated(narrow.c.bits, slots.c.n)
        return (
            sa.select(tags.c.tag, wide.label("block"), bits.label("bits"))
            .select_from(tags.join(slots, sa.true()))
            .outerjoin(narrow, (narrow.c.tag == tags.c.tag) & (narrow.c.block == slots.c.block))
            .group_by(tags.c.tag, wide)
        )

    def as_bytes(self, bits: Any) -> bytes:
        return bytes(bits)

    def unpack(self, blocks: sa.FromClause) -> Query:
        # Stretches of 16 bytes, then bytes, then bits: each step passes over the empty ones.
        start: Expression = integer(0)
        for parts, width in ((_BLOCK_BYTES // 16, 16), (16, 1)):
            part = self.numbers(parts)
            piece = sa.func.substring(blocks.c.bits, part.c.n * width + 1, width)
            place = start + part.c.n * width * 8
            blocks = (
                sa.select(blocks.c.tag, blocks.c.block, place.label("place"), piece.label("bits"))
                .select_from(blocks.join(part, piece != bytes(width)))
                .subquery()
            )
            start = blocks.c.place
        bit = self.numbers(8)
        is_set = sa.func.ascii(blocks.c.bits).op(">>")(bit.c.n).op("&")(1) == 1
        places = sa.select(blocks.c.tag, blocks.c.block, (start + bit.c.n).label("place"))
        return places.select_from(blocks.join(bit, is_set))
