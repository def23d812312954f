"""PostgreSQL: temporary tables, and blocks of bits in bit strings."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import BIT

from miner.backends.baskets import BasketCodec
from miner.backends.engine import Columns, Costs, Hint
from miner.backends.postgres.connection import Postgres
from miner.backends.postgres.joins import with_look_ups
from miner.backends.postgres.text import CLIPPED_LENGTH, EXACT
from miner.backends.server import OUTSIDE, ServerEngine
from miner.backends.sql import Expression, Query, Row, integer
from miner.backends.wide_blocks import side_by_side
from miner.errors import MinerError

_MAX_KEY_COLUMNS = 32
_WIDE_BITS = 14_336  # a longer row would be compressed, or moved out of its table
_PLANNER = {
    "hash_mem_multiplier": "1.5",
    "random_page_cost": "1.1",
    "default_statistics_target": "20",
}
# A sort would carry every joined block; a hash table holds one sum for each group.
_IN_ORDER = {"join_collapse_limit": "1", "enable_sort": "off"}


class _SeriesBaskets(BasketCodec):
    def generate_steps(self, last_step: Expression) -> sa.FromClause:
        # Joined to a table of steps, the planner expects almost no rows, and hashes the baskets.
        step = sa.func.generate_series(integer(1), last_step, type_=sa.Integer)
        return sa.select(step.label("step")).correlate_except(None).lateral()


class PostgresEngine(ServerEngine):
    name = "PostgreSQL"
    block_shift = 10
    costs = Costs(bytes_per_join=150)
    text_type = EXACT
    # Such a transaction may fill a temporary table, though not create one.
    begin_filling = ("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY",)
    oldest, tested = (14,), ((15,), (15,))
    database: Postgres

    def _prepare(self) -> None:
        database = self.database
        if database.scalar("SELECT pg_is_in_recovery()"):
            raise MinerError(
                f"{database.name} is a hot standby, which allows no temporary tables. "
                f"Read it once and {OUTSIDE}"
            )
        # A quarter goes to the working tables' buffers, and the rest to two hash tables or sorts.
        quarter = f"{self._memory_bytes // 4 // 1024}kB"
        database.configure({**_PLANNER, "work_mem": quarter})
        with suppress(MinerError):  # fixed once a caller's connection has used a temporary table
            database.configure({"temp_buffers": quarter})
        self._check_temporary_tables(
            "Grant TEMPORARY on the database, with default_transaction_read_only off"
        )

    def _create(
        self, table: sa.TableClause, keys: tuple[Sequence[str], ...], max_rows: int | None
    ) -> None:
        columns = ", ".join(map(self._definition, table.columns))
        self.database.execute(f"CREATE TEMPORARY TABLE {table.name} ({columns})")

    def fetch(self, query: Query) -> list[Row]:
        with self._planning(query):
            return super().fetch(query)

    def keep(
        self,
        name: str,
        query: Query,
        *keys: Sequence[str],
        hint: Hint = Hint.NONE,
        max_rows: int | None = None,
    ) -> sa.TableClause:
        with self._planning(query):
            table = super().keep(name, query, *keys, hint=hint)
        # A table of bounded size is joined by whole keys, which hashing does sooner than an index.
        return self._indexed(table, keys if max_rows is None else ())

    def upload(
        self,
        name: str,
        columns: Columns,
        rows: Iterable[Row],
        *keys: Sequence[str],
        max_rows: int | None = None,
    ) -> sa.TableClause:
        return self._indexed(super().upload(name, columns, rows, *keys), keys)

    def _indexed(self, table: sa.TableClause, keys: tuple[Sequence[str], ...]) -> sa.TableClause:
        for key in keys:
            columns = self._listed(key[:_MAX_KEY_COLUMNS])
            self.database.execute(f"CREATE INDEX ON {table.name} ({columns})")
        # Autovacuum cannot see a temporary table. A vacuum lets an index answer by itself.
        self.database.execute(f"{'VACUUM ' * bool(keys)}ANALYZE {table.name}")
        return table

    def drop(self, table: sa.TableClause) -> None:
        self.database.execute(f"DROP TABLE pg_temp.{table.name}")

    def create_basket_codec(self, tag_count: int, max_basket_size: int) -> BasketCodec:
        return _SeriesBaskets()

    def in_order(self, query: Query) -> Query:
        return with_look_ups(query).execution_options(miner_in_order=True)

    @contextmanager
    def _planning(self, query: Query) -> Iterator[None]:
        """Steer only our own joins: a view or --query needs the planner's free choice."""
        settings = _IN_ORDER if query.get_execution_options().get("miner_in_order") else {}
        for name, value in settings.items():
            self.database.execute(f"SET {name} = {value}")
        yield
        for name in settings:
            self.database.execute(f"RESET {name}")

    def split(self, rows: sa.Subquery, separator: str) -> Query:
        pieces = sa.func.string_to_table(rows.c.spelling, separator).table_valued("piece")
        pieces = pieces.render_derived()
        piece = sa.type_coerce(pieces.c.piece, EXACT)
        return sa.select(rows.c.project, piece.label("spelling")).select_from(
            rows.outerjoin(pieces, sa.true())
        )

    def clip(self, text: Expression) -> Expression:
        return sa.func.left(text, integer(CLIPPED_LENGTH), type_=EXACT)

    def pack(self, place: Expression) -> Expression:
        block = BIT(2**self.block_shift)
        zeros = sa.cast(sa.literal_column("B'0'"), block)
        bit = sa.func.set_bit(zeros, sa.cast(place, sa.Integer), integer(1))
        return sa.func.bit_or(bit, type_=block)

    def count_bits(self, bits: Expression) -> Expression:
        # A sum of integers is a machine word, where one of bigints is a decimal.
        return sa.cast(sa.func.bit_count(bits), sa.Integer)

    def widen(self, blocks: Query) -> Query:
        narrow, length = self.keep("blocks", blocks), 2**self.block_shift
        block, slot, num_slots = side_by_side(self, narrow.c.block, _WIDE_BITS // length)
        wide, shift = BIT(num_slots * length), sa.cast(slot * integer(length), sa.Integer)
        bits = sa.func.bit_or(sa.cast(narrow.c.bits, wide).op(">>")(shift), type_=wide)
        return sa.select(narrow.c.tag, block.label("block"), bits.label("bits")).group_by(
            narrow.c.tag, block
        )

    def as_bytes(self, bits: Any) -> bytes:
        return int(str(bits)[::-1], 2).to_bytes(2**self.block_shift // 8, "little")

    def unpack(self, blocks: sa.FromClause) -> Query:
        # Written out and cut at each 1, a block is the runs of zeros before its set bits.
        runs = sa.func.string_to_table(sa.func.rtrim(sa.cast(blocks.c.bits, sa.Text), "0"), "1")
        gaps = runs.table_valued("zeros", with_ordinality="n").render_derived()
        place = sa.func.sum(sa.func.length(gaps.c.zeros) + 1).over(rows=(None, 0)) - 1
        ends = sa.select(place.label("place"), gaps.c.n).correlate(blocks).lateral()
        is_set = ends.c.n <= sa.func.bit_count(blocks.c.bits)
        return sa.select(blocks.c.tag, blocks.c.block, ends.c.place).select_from(
            blocks.join(ends, is_set)
        )
