"""MariaDB: MySQL's statements over 64-bit words, since it counts no bits in a string."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.dialects.mysql import BIGINT

from miner.backends.engine import Costs, Engine
from miner.backends.mysql.engine import MySQLEngine, ServerSettings
from miner.backends.mysql.text import Utf8
from miner.backends.sql import Expression, Query, integer
from miner.backends.wide_blocks import in_columns, side_by_side

_WORD = BIGINT(unsigned=True)
_MOST_WORDS = 64
_MAX_KEY_COLUMNS = 32


class MariaDBEngine(MySQLEngine):
    name = "MariaDB"
    block_shift = 6
    costs = Costs(bytes_per_join=30)
    oldest, tested = (10, 6, 0), ((10, 11), (10, 11))
    has_free_key, sorts_bits = False, True

    # A temporary table may appear any number of times in a statement.
    references = Engine.references
    as_bytes = Engine.as_bytes

    def _prepare(self) -> None:
        self._has_anchor = False
        super()._prepare()

    def _read_settings(self) -> ServerSettings:
        # innodb_force_primary_key may be on. max_statement_time stops any statement by itself.
        needs_primary_key = bool(self.database.scalar("SELECT @@innodb_force_primary_key"))
        return ServerSettings(False, False, needs_primary_key, max_milliseconds=0)

    def by_sorting(self, query: Query) -> Query:
        return query.prefix_with("SQL_BIG_RESULT")

    def _create(
        self, table: sa.TableClause, keys: tuple[Sequence[str], ...], max_rows: int | None
    ) -> None:
        if not self._has_anchor:
            # binlog_format=MIXED, the default, replicates temporary tables. UUID() switches the
            # session to rows, which does not, for as long as it has a temporary table.
            self.database.execute(
                "CREATE OR REPLACE TEMPORARY TABLE miner_anchor ENGINE=Aria SELECT UUID() LIMIT 0"
            )
            self._has_anchor = True
        super()._create(table, keys, max_rows)

    def _create_on_disk(self, table: sa.TableClause, keys: tuple[Sequence[str], ...]) -> None:
        if any(isinstance(table.c[name].type, Utf8) for key in keys for name in key):
            super()._create_on_disk(table, keys)  # Aria searches a page of text keys one by one
            return
        parts = list(map(self._definition, table.columns))
        for n, key in enumerate(keys):
            is_primary = n == 0 and len(key) <= _MAX_KEY_COLUMNS
            parts.append(f"{'PRIMARY ' * is_primary}KEY ({self._listed(key[:_MAX_KEY_COLUMNS])})")
        # Aria fills faster than InnoDB, whose temporary file shrinks only at a restart.
        self.database.execute(
            f"CREATE TEMPORARY TABLE {table.name} ({', '.join(parts)}) "
            "ENGINE=Aria TRANSACTIONAL=0 ROW_FORMAT=PAGE CHARSET=utf8mb4"
        )

    def pack(self, place: Expression) -> Expression:
        return sa.func.bit_or(integer(1).op("<<")(place), type_=_WORD)

    def widen(self, blocks: Query) -> Query:
        narrow = self.keep("blocks", blocks)
        return self.by_sorting(
            in_columns(self, narrow, *side_by_side(self, narrow.c.block, _MOST_WORDS))
        )

    def unpack(self, blocks: sa.FromClause) -> Query:
        # Bytes, then bits: the first step passes over the empty ones.
        byte, bit = self.numbers(8), self.numbers(8)
        value = blocks.c.bits.op(">>")(byte.c.n * 8).op("&")(255)
        used = sa.select(blocks.c.tag, blocks.c.block, byte.c.n, value.label("bits"))
        octets = used.select_from(blocks.join(byte, value > 0)).subquery()
        is_set = octets.c.bits.op(">>")(bit.c.n).op("&")(1) == 1
        place = (octets.c.n * 8 + bit.c.n).label("place")
        return sa.select(octets.c.tag, octets.c.block, place).select_from(octets.join(bit, is_set))
