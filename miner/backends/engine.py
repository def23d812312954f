"""What counting asks of a SQL database."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar

import sqlalchemy as sa

from miner.backends.baskets import BasketCodec
from miner.backends.posting_lists import PostingListCodec
from miner.backends.sql import Expression, Query, Row, holds_integers, integer

if TYPE_CHECKING:
    from miner.model.itemsets import Integers

Columns = Mapping[str, sa.types.TypeEngine[Any]]

# What a source gives in place of a value that can be no tag. Each is too long for one, and
# has no character that it could be split at.
NOT_UTF8, NESTED = "\x15" * 256, "\x16" * 256


class Hint(Flag):
    """What a caller knows of a working table. An engine takes the hints that it can use."""

    NONE = 0
    SMALL = auto()  # it does not grow with the projects
    COSTLY = auto()  # it has few rows, and each is much work for later statements
    SELF_JOINED = auto()  # on the first column of its last key
    USERS_SQL = auto()  # its query reads the source, and must give what a plain SELECT would


@dataclass(frozen=True)
class Costs:
    """An engine's estimated costs, in joins: the time to join one row of a working table.

    Attributes:
        bytes_per_join: Bytes of bitmaps that are intersected and counted in that time.
        joins_per_step: For stepping to one more tag of a basket.
        joins_per_basket_row: For sorting one row of a snapshot into its basket.
        joins_per_packed_row: For setting the bit of one row of a snapshot.
        joins_per_unpacked_row: For making a row of one bit of a snapshot.
    """

    bytes_per_join: int
    joins_per_step: float = 1
    joins_per_basket_row: float = 3
    joins_per_packed_row: float = 1.5
    joins_per_unpacked_row: float = 2


class Engine(ABC):
    """Keeps working tables, which end with it, and spells the operations on bits.

    Queries list their joins in the order that they should run, the larger side first.
    """

    name: ClassVar[str]
    costs: ClassVar[Costs]
    # Whether text IDs are quicker to number by a join to their distinct values than by a sort.
    numbers_by_join: ClassVar[bool] = False
    # Whether a window with no ORDER BY streams a table's rows in the order of their insertion.
    scans_in_order: ClassVar[bool] = False
    # How to group a source's rows into lists, if writing a row for each would be slower.
    posting_lists: PostingListCodec | None = None
    # The groups that GROUP BY can hash in memory. With more, `by_sorting` is quicker.
    max_hashed_groups: float = math.inf
    # Projects in a block, as a power of two.
    block_shift: ClassVar[int] = 6
    # Whether joining rows is so cheap that projecting onto each tag can pay.
    can_project: ClassVar[bool] = False
    # The rows of a join's first table that go to one thread, if several share the join.
    thread_rows: ClassVar[int] = 0
    # Whether rows that come in the order of a table's key are kept by it at no cost.
    has_free_key: ClassVar[bool] = False
    # Whether rows are quick to sort with their bits. Long ones would all go through a file.
    sorts_bits: ClassVar[bool] = False
    # The type of text that compares exactly.
    text_type: ClassVar[sa.types.TypeEngine[Any]] = sa.Text()

    def __init__(self) -> None:
        self._numbers = count(1)

    # Working tables

    @abstractmethod
    def fetch(self, query: Query) -> list[Row]: ...

    def fetch_integers(self, query: Query) -> Integers:
        """Rows of integers, none of them NULL, as an array."""
        import numpy as np

        return np.array(self.fetch(query), np.int64).reshape(-1, len(query.selected_columns))

    def scalar(self, query: Query) -> Any:
        return self.fetch(query)[0][0]

    @abstractmethod
    def keep(
        self,
        name: str,
        query: Query,
        *keys: Sequence[str],
        hint: Hint = Hint.NONE,
        max_rows: int | None = None,
    ) -> sa.TableClause:
        """A query's rows as a working table, which later joins look up by each of `keys`.

        The first key is unique and holds no NULL. The query's column types are the table's.
        `max_rows` is an upper bound on the rows. It lets a server keep the table in memory, where
        only a whole key can be looked up.
        """

    @abstractmethod
    def upload(
        self,
        name: str,
        columns: Columns,
        rows: Iterable[Row],
        *keys: Sequence[str],
        max_rows: int | None = None,
    ) -> sa.TableClause:
        """Rows from Python as a working table. `keys` and `max_rows` are those of `keep`."""

    @abstractmethod
    def drop(self, table: sa.TableClause) -> None: ...

    def references(self, table: sa.TableClause, times: int) -> list[sa.FromClause]:
        """A table under several names, for one statement that joins it to itself."""
        return [table.alias() for _ in range(times)]

    def in_order(self, query: Query) -> Query:
        """Ask for the joins to run as written."""
        return query

    def by_sorting(self, query: Query) -> Query:
        """Say that a GROUP BY has very many groups, or long keys."""
        return query

    def partition_by_project(self, rows: Query) -> list[Query]:
        """Split `rows` by its column `project`, so that each part can be grouped in memory."""
        return [rows]

    def create_basket_codec(self, tag_count: int, max_basket_size: int) -> BasketCodec:
        return BasketCodec()

    def selected(self, column: sa.Label[Any]) -> Expression:
        """How HAVING refers to a column of the SELECT list."""
        return column.element

    def _table(self, name: str, columns: Columns) -> sa.TableClause:
        return sa.table(
            f"miner_{next(self._numbers)}_{name}", *(sa.column(*pair) for pair in columns.items())
        )

    # Numbering projects

    def number_rows(self) -> Expression:
        """A different integer for each row, mostly in runs."""
        return sa.func.row_number(type_=sa.BigInteger).over()

    def number_values(self, value: Expression) -> Expression:
        """A different integer for each distinct value, mostly in runs."""
        return sa.func.dense_rank(type_=sa.BigInteger).over(order_by=value)

    # Text

    @abstractmethod
    def split(self, rows: sa.Subquery, separator: str) -> Query:
        """(project, spelling) with a row for each piece of a spelling."""

    def as_text(self, spelling: Expression) -> Expression:
        """Blank for NULL."""
        if holds_integers(spelling):
            spelling = sa.cast(spelling + integer(0), self.text_type)  # without any ZEROFILL
        return sa.func.coalesce(spelling, sa.literal_column("''"), type_=self.text_type)

    def clip(self, text: Expression) -> Expression:
        """Text cut to what a working table holds, which is more than the longest tag."""
        return text

    # Bits. By default a block is a 64-bit word.

    def block_of(self, project: Expression) -> Expression:
        return project.op(">>", return_type=sa.BigInteger)(integer(self.block_shift))

    def place_of(self, project: Expression) -> Expression:
        return project.op("&", return_type=sa.BigInteger)(integer(2**self.block_shift - 1))

    @abstractmethod
    def pack(self, place: Expression) -> Expression:
        """The aggregate that sets the bit at each place of a block."""

    def merge(self, bits: Expression) -> Expression:
        """The aggregate that ORs blocks."""
        return sa.func.bit_or(bits, type_=bits.type)

    def count_bits(self, bits: Expression) -> Expression:
        return sa.func.bit_count(bits)

    def merge_blocks(self, blocks: Query) -> Query:
        """(tag, block, bits) with one row for each tag and block."""
        tag, block, bits = blocks.selected_columns
        merged = blocks.with_only_columns(tag, block, self.merge(bits).label("bits"))
        return merged.group_by(tag, block)

    @abstractmethod
    def widen(self, blocks: Query) -> Query:
        """(tag, block, bits, …): merged into longer blocks, in one column or several."""

    def pack_string(self, place: Expression, length: int) -> Expression:
        """`pack`, into a string of `length` bits. Only if it `can_project`."""
        raise NotImplementedError(f"{self.name} does not project")

    def unpack(self, blocks: sa.FromClause) -> Query:
        """(tag, block, place) for each bit set in (tag, block, bits). Only for a server."""
        raise NotImplementedError(f"{self.name} keeps the source's rows, and unpacks no bitmap")

    def as_bytes(self, bits: Any) -> bytes:
        """A fetched block, with its first place in the lowest bit of its first byte."""
        return (int(bits) % 2**64).to_bytes(8, "little")

    def numbers(self, size: int) -> sa.TableClause:
        """A table of `n` from 0 to size - 1."""
        return self.upload("numbers", {"n": sa.Integer()}, ((n,) for n in range(size)), ["n"])

    # Ending

    @abstractmethod
    def cancel(self) -> None:
        """Stop the running statement. Safe from another thread."""


def columns_of(query: Query) -> Columns:
    return {name: column.type for name, column in query.selected_columns.items()}
