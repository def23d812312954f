"""DuckDB, embedded: counts files, and any source that should be read once and left alone."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import orjson
import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect

from miner.backends.baskets import BasketCodec
from miner.backends.duckdb.connection import connect_duckdb, translating
from miner.backends.engine import Columns, Costs, Engine, Hint, columns_of
from miner.backends.sql import Expression, Query, Row, integer
from miner.backends.wide_blocks import in_columns
from miner.log import timed
from miner.model.spec import EngineSpec

if TYPE_CHECKING:
    from miner.model.itemsets import Integers


class _Dialect(DefaultDialect):
    name = "duckdb"
    supports_native_boolean = True
    supports_statement_cache = True


class _Word(sa.types.UserDefinedType[int]):
    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "UBIGINT"


class _ListBaskets(BasketCodec):
    def aggregate_tags(self, tag: Expression, may_repeat: bool) -> Expression:
        # Sorting each list is several times quicker than an ordered aggregate.
        tags: Expression = sa.func.list(tag)
        if may_repeat:
            tags = sa.func.list_distinct(tags)
        return sa.func.list_sort(tags, type_=self.basket_type)

    def count_tags(self, basket: Expression) -> Expression:
        return sa.cast(sa.func.len(basket), sa.Integer)


_DIALECT = _Dialect()
_ROWS_PER_PARTITION = 4_000_000  # whose hash tables take about 400 MB
_WORDS_SHIFT = 4  # more words a row join sooner, but take longer to plan
_UPLOADED_ROWS = 50_000


@contextmanager
def open_duckdb(settings: EngineSpec) -> Iterator[DuckDB]:
    with connect_duckdb(settings) as (connection, folder):
        yield DuckDB(connection, folder)


class DuckDB(Engine):
    name = "DuckDB"
    costs = Costs(
        bytes_per_join=45,
        joins_per_step=3,
        joins_per_basket_row=12,
        joins_per_packed_row=3,
        joins_per_unpacked_row=0,
    )
    numbers_by_join = True
    scans_in_order = True
    can_project = True
    thread_rows = 4096
    word = _Word()

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        super().__init__()
        self.connection = connection
        self.scratch = scratch
        # Working tables have no useful statistics, and a poor order joins every tag to every tag.
        self.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        # One thread scans a whole row group, so costly rows go into a catalog with small ones,
        # which only a file can have.
        file = self.render(sa.literal(str(scratch / "fine.duckdb")))
        options = f"ROW_GROUP_SIZE {self.thread_rows}, RECOVERY_MODE no_wal_writes"
        self.execute(f"ATTACH IF NOT EXISTS {file} AS fine ({options})")
        self.execute("SET search_path = 'memory.main,fine.main'")
        # Working tables are read once or twice, which repays no compression and no checkpoint.
        self.execute("SET force_compression = 'uncompressed'")
        self.execute("SET checkpoint_threshold = '1TB'")
        self.execute("PRAGMA disable_checkpoint_on_shutdown")

    def execute(self, sql: str) -> list[Row]:
        # Values are written into the SQL: binding one makes the client import pandas.
        with translating(), timed(lambda: sql):
            return self.connection.execute(sql).fetchall()

    def render(self, clause: sa.ClauseElement) -> str:
        return str(clause.compile(dialect=_DIALECT, compile_kwargs={"literal_binds": True}))

    def fetch(self, query: Query) -> list[Row]:
        return self.execute(self.render(query))

    def fetch_integers(self, query: Query) -> Integers:
        import numpy as np  # OneR and a load do without it

        sql = self.render(query)
        with translating(), timed(lambda: sql):
            columns = self.connection.execute(sql).fetchnumpy()
        return np.column_stack(list(columns.values()))

    def keep(
        self,
        name: str,
        query: Query,
        *keys: Sequence[str],
        hint: Hint = Hint.NONE,
        max_rows: int | None = None,
    ) -> sa.TableClause:
        table = self._table(name, columns_of(query))
        catalog = "fine" if Hint.COSTLY in hint else "memory"
        self.execute(f"CREATE TABLE {catalog}.{table.name} AS {self.render(query)}")
        return table

    def upload(
        self,
        name: str,
        columns: Columns,
        rows: Iterable[Row],
        *keys: Sequence[str],
        max_rows: int | None = None,
    ) -> sa.TableClause:
        names, remaining, table = list(columns), iter(rows), self.create(name, columns)
        while batch := list(islice(remaining, _UPLOADED_ROWS)):
            objects = orjson.dumps([dict(zip(names, row, strict=True)) for row in batch])
            self.add_file(table, objects, "read_json", "format = 'array'")
        return table

    def add_arrays(self, table: sa.TableClause, columns: Sequence[Integers]) -> None:
        self.connection.register("arrays", dict(zip(table.c.keys(), columns, strict=True)))
        self.execute(f"INSERT INTO {table.name} FROM arrays")

    def create(self, name: str, columns: Columns) -> sa.TableClause:
        table = self._table(name, columns)
        self.execute(
            f"CREATE TABLE {table.name} ({', '.join(map(' '.join, _types(table).items()))})"
        )
        return table

    def add_file(self, table: sa.TableClause, content: bytes, reader: str, options: str) -> int:
        (path := self.scratch / "chunk").write_bytes(content)
        file = self.render(sa.literal(str(path)))
        rows = f"{reader}({file}, columns = {_types(table)}, {options})"
        ((num_rows,),) = self.execute(f"INSERT INTO {table.name} FROM {rows}")
        path.unlink()
        return int(num_rows)

    def drop(self, table: sa.TableClause) -> None:
        self.execute(f"DROP TABLE {table.name}")

    def partition_by_project(self, rows: Query) -> list[Query]:
        ((row_count,),) = self.execute("SELECT max(estimated_size) FROM duckdb_tables()")
        partition_count = math.ceil((row_count or 0) / _ROWS_PER_PARTITION)
        if partition_count <= 1:
            return [rows]
        # The high half of the hash, scaled to the partitions, takes no division.
        high_half = sa.func.hash(rows.selected_columns.project).op(">>")(integer(32))
        partition = (high_half.self_group() * integer(partition_count)).op(">>")(integer(32))
        return [rows.where(partition == integer(index)) for index in range(partition_count)]

    def create_basket_codec(self, tag_count: int, max_basket_size: int) -> BasketCodec:
        return _ListBaskets()

    def split(self, rows: sa.Subquery, separator: str) -> Query:
        pieces = sa.func.string_split(sa.func.coalesce(rows.c.spelling, ""), separator)
        return sa.select(rows.c.project, sa.func.unnest(pieces, type_=sa.Text).label("spelling"))

    def pack(self, place: Expression) -> Expression:
        one = sa.literal_column("1::UBIGINT", sa.BigInteger)
        return sa.func.bit_or(one.op("<<")(place.op("::")(sa.text("UBIGINT"))))

    def pack_string(self, place: Expression, length: int) -> Expression:
        return sa.func.bitstring_agg(place, integer(0), integer(length - 1))

    def merge(self, bits: Expression) -> Expression:
        return sa.func.coalesce(super().merge(bits), integer(0))

    def count_bits(self, bits: Expression) -> Expression:
        return sa.cast(super().count_bits(bits), sa.Integer)  # it comes as one byte

    def widen(self, blocks: Query) -> Query:
        narrow, size = blocks.subquery(), 2**_WORDS_SHIFT
        block, slot = narrow.c.block.op(">>"), narrow.c.block.op("&")
        return in_columns(self, narrow, block(integer(_WORDS_SHIFT)), slot(integer(size - 1)), size)

    def cancel(self) -> None:
        self.connection.interrupt()


def _types(table: sa.TableClause) -> dict[str, str]:
    return {column.name: column.type.compile(_DIALECT) for column in table.columns}
