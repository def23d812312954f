"""Working tables and bits in Spark.

Tables that grow with the projects stay on the executors, and all others are broadcast to them.
Blocks are partitioned once, so a level shuffles nothing but its partial counts.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, wait
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import pyarrow
import sqlalchemy as sa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from sqlalchemy.sql import visitors

from miner.backends.baskets import BasketCodec
from miner.backends.engine import Columns, Costs, Engine, Hint, columns_of
from miner.backends.spark import internals
from miner.backends.spark.errors import SparkError, translating
from miner.backends.spark.sql import DIALECT, exactly, function_of, item, render
from miner.backends.sql import Expression, Query, Row, integer
from miner.log import logger, timed

T = TypeVar("T")

ROWS_PER_PARTITION = 1_000_000
# A task's hash tables cannot spill to disk, so together they must stay within this.
_HASHED_BYTES = 128 * 2**20
_HASHED_ROW_BYTES = 100
_WORDS_SHIFT = 7
_WORDS = 2**_WORDS_SHIFT
_PATIENCE_SECONDS = 60
_N: Expression = sa.literal_column("n", sa.Integer)  # a word's place, within a lambda


class _Words(sa.types.UserDefinedType[Any]):
    """A wide block: an array of 64-bit words."""

    cache_ok = True


class _SetBaskets(BasketCodec):
    def aggregate_tags(self, tag: Expression, may_repeat: bool) -> Expression:
        return sa.func.sort_array(sa.func.collect_set(tag), type_=self.basket_type)

    def get_tag(self, basket: Expression, position: Expression) -> Expression:
        return sa.func.element_at(basket, sa.cast(position, sa.Integer), type_=sa.Integer)


class Spark(Engine):
    name = "Spark"
    costs = Costs(bytes_per_join=200, joins_per_unpacked_row=0)

    def __init__(self, session: SparkSession, thread: Executor, scratch: Path) -> None:
        super().__init__()
        self.session = session
        self.scratch = scratch
        self._thread = thread
        self._partitions = 1
        self._stored: dict[str, list[DataFrame]] = {}
        self._broadcast: set[str] = set()
        # The size in a hash table, the partitions and their key, of each self-joined table.
        self._blocks: dict[str, tuple[int, int, str]] = {}

    def call(self, work: Callable[[], T], description: str) -> T:
        """Do anything that touches Spark."""

        def translated() -> T:
            with translating():
                return work()

        with timed(lambda: description):
            future = self._thread.submit(translated)
            try:
                if not wait([future], _PATIENCE_SECONDS).done and not self._has_executors():
                    logger.warning(
                        "Spark has given miner no executor yet. Check that the cluster has free "
                        "cores, and workers with as much memory as spark.executor.memory."
                    )
                return future.result()
            finally:
                # Interrupted. A statement that is still being planned has no job to stop yet.
                while not future.done():
                    self.cancel()
                    wait([future], 0.2)

    def _has_executors(self) -> bool:
        with translating():
            return internals.has_executors(self.session)

    def expect(self, num_rows: int) -> None:
        """Size the shuffles for a source of this many rows."""

        def resize() -> None:
            cores = self.session.sparkContext.defaultParallelism
            asked = int(self.session.conf.get("spark.sql.shuffle.partitions") or 1)
            self._partitions = max(cores, asked, math.ceil(num_rows / ROWS_PER_PARTITION))
            self.session.conf.set("spark.sql.shuffle.partitions", self._partitions)

        self.call(resize, f"Partition for {num_rows} rows")

    # Working tables

    def fetch(self, query: Query) -> list[Row]:
        sql = render(query)
        return self.call(lambda: list(map(tuple, self.session.sql(sql).collect())), sql)

    def keep(
        self,
        name: str,
        query: Query,
        *keys: Sequence[str],
        hint: Hint = Hint.NONE,
        max_rows: int | None = None,
    ) -> sa.TableClause:
        table, sql = self._table(name, columns_of(query)), render(query)

        def store() -> None:
            frame = self.session.sql(sql)
            if Hint.SELF_JOINED in hint:
                self._store_blocks(table, frame, self._partitions, keys[-1][0])
            else:
                self._store(table, [frame])

        if Hint.SMALL in hint:
            self._broadcast.add(table.name)
        self.call(store, sql)
        return table

    def keep_frames(
        self, name: str, columns: Columns, frames: Callable[[], Iterable[DataFrame]]
    ) -> sa.TableClause:
        """The rows of all the frames as a working table. Each is stored before the next is made."""
        table = self._table(name, columns)
        self.call(lambda: self._store(table, frames()), f"Read {table.name}")
        return table

    def upload(
        self,
        name: str,
        columns: Columns,
        rows: Iterable[Row],
        *keys: Sequence[str],
        max_rows: int | None = None,
    ) -> sa.TableClause:
        table = self._table(name, columns)
        self._broadcast.add(table.name)  # it has fitted into the driver
        values = list(zip(*rows, strict=True)) or [() for _ in columns]
        arrow = pyarrow.table(dict(zip(columns, values, strict=True)))
        self.call(lambda: self._name(table, self.from_arrow(arrow, columns)), f"Send {table.name}")
        return table

    def from_arrow(self, rows: pyarrow.Table, columns: Columns) -> DataFrame:
        schema = ", ".join(f"`{name}` {kind.compile(DIALECT)}" for name, kind in columns.items())
        return self.session.createDataFrame(rows, schema)

    def _store(self, table: sa.TableClause, frames: Iterable[DataFrame]) -> DataFrame:
        # Unlike a cache, a checkpoint forgets how it was made. If a part is lost the run fails,
        # where a cache would read a source that has changed, or number the projects anew.
        parts = self._stored[table.name] = []
        for frame in frames:
            parts.append(frame.localCheckpoint(storageLevel=StorageLevel.MEMORY_AND_DISK))
        whole = reduce(DataFrame.union, parts)
        self._name(table, whole)
        return whole

    def _store_blocks(self, table: sa.TableClause, frame: DataFrame, parts: int, key: str) -> None:
        num_rows = self._store(table, [frame.repartition(parts, key)]).count()
        num_words = _WORDS * sum(isinstance(column.type, _Words) for column in table.columns)
        self._blocks[table.name] = (num_rows * (_HASHED_ROW_BYTES + 8 * num_words), parts, key)

    def _name(self, table: sa.TableClause, frame: DataFrame) -> None:
        if table.name in self._broadcast:
            frame = frame.hint("broadcast")
        frame.createOrReplaceTempView(table.name)

    def references(self, table: sa.TableClause, times: int) -> list[sa.FromClause]:
        size, partitions, key = self._blocks.get(table.name, (0, 1, ""))
        needed = math.ceil(size * (times - 1) / _HASHED_BYTES)
        if needed > partitions:

            def divide() -> None:
                before = self._stored[table.name]
                self._store_blocks(table, before[0], 2 * needed, key)
                internals.release(before)

            self.call(divide, f"Divide {table.name} into {2 * needed} partitions")
        return super().references(table, times)

    def in_order(self, query: Query) -> Query:
        for joined in query.get_final_froms():
            for member in _members(joined):
                names = {t.name for t in visitors.iterate(member) if isinstance(t, sa.TableClause)}
                if isinstance(member, sa.Subquery) and names <= self._broadcast:
                    query = query.with_hint(member, "BROADCAST(%(name)s)")
                elif isinstance(member, sa.Alias) and names <= self._blocks.keys():
                    query = query.with_hint(member, "SHUFFLE_HASH(%(name)s)")
        return query

    def create_basket_codec(self, tag_count: int, max_basket_size: int) -> BasketCodec:
        return _SetBaskets()

    def drop(self, table: sa.TableClause) -> None:
        self.call(lambda: internals.release(self._stored.pop(table.name, [])), f"Drop {table.name}")

    def drop_all(self) -> None:
        """The cluster may be the caller's, and outlive the run."""
        with suppress(SparkError), translating():
            for parts in self._stored.values():
                internals.release(parts)

    # Text and numbers

    def split(self, rows: sa.Subquery, separator: str) -> Query:
        pieces = sa.func.split(rows.c.spelling, exactly(separator))
        spelling = sa.func.explode_outer(pieces, type_=sa.Text)
        return sa.select(rows.c.project, spelling.label("spelling"))

    def clip(self, text: Expression) -> Expression:
        return sa.func.substr(text, 1, 1024, type_=sa.Text)

    def number_rows(self) -> Expression:
        return sa.func.monotonically_increasing_id(type_=sa.BigInteger)

    def number_values(self, value: Expression) -> Expression:
        # One ranking of all the values would run on one executor.
        share = sa.func.pmod(sa.func.xxhash64(value), 4 * self._partitions, type_=sa.BigInteger)
        return share * integer(2**32) + sa.func.dense_rank().over(
            partition_by=share, order_by=value
        )

    # Bits

    def block_of(self, project: Expression) -> Expression:
        return sa.func.shiftright(project, integer(self.block_shift), type_=sa.BigInteger)

    def pack(self, place: Expression) -> Expression:
        bit = sa.func.shiftleft(sa.literal_column("1L"), sa.cast(place, sa.Integer))
        return sa.func.bit_or(bit, type_=sa.BigInteger)

    def widen(self, blocks: Query) -> Query:
        tag, block, bits = self.merge_blocks(blocks).subquery().columns
        wide = sa.func.shiftright(block, integer(_WORDS_SHIFT), type_=sa.BigInteger)
        entries = sa.func.collect_list(sa.func.struct(block.op("&")(integer(_WORDS - 1)), bits))
        grouped = sa.select(tag, wide.label("block"), sa.func.map_from_entries(entries).label("m"))
        tag, block, by_place = grouped.group_by(tag, wide).subquery().columns
        # Passed in as a parameter, or Spark would build the map again for each word.
        word = sa.func.coalesce(item(sa.literal_column("held"), _N), integer(0))
        spread = sa.func.transform(_places(_WORDS), function_of("n", word))
        words = item(
            sa.func.transform(sa.func.array(by_place), function_of("held", spread)), integer(0)
        )
        return sa.select(tag, block, sa.type_coerce(words, _Words()).label("bits"))

    def count_bits(self, bits: Expression) -> Expression:
        """`bits` is a word, a wide block, or wide blocks ANDed."""
        if not isinstance(bits.type, _Words):
            return super().count_bits(bits)
        # Spark ANDs no arrays, but it compiles this into a loop over their words. A turn of the
        # loop is slow, so each takes several words, though not more than Java will optimise.
        arrays = [part for part in visitors.iterate(bits) if isinstance(part, sa.ColumnClause)]
        step = 8 if len(arrays) <= 6 else 4 if len(arrays) <= 12 else 1
        so_far: Expression = sa.literal_column("so_far", sa.Integer)
        for offset in range(step):
            words = [item(array, _N + integer(offset)) for array in arrays]
            so_far += sa.func.bit_count(reduce(lambda a, b: a.op("&")(b), words))
        return sa.func.aggregate(
            _places(_WORDS, step), integer(0), function_of("(so_far, n)", so_far)
        )

    # Ending

    def cancel(self) -> None:
        with suppress(SparkError), translating():
            self.session.interruptAll()


def _places(length: int, step: int = 1) -> Expression:
    return sa.func.sequence(integer(0), integer(length - 1), integer(step))


def _members(joined: sa.FromClause) -> Iterator[sa.FromClause]:
    if isinstance(joined, sa.Join):
        yield from _members(joined.left)
        yield from _members(joined.right)
    else:
        yield joined
