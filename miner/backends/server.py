"""What the engines on a database server share: temporary tables on the source's connection."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import sqlalchemy as sa

from miner.backends import Database
from miner.backends.engine import Columns, Engine, Hint, columns_of
from miner.backends.sql import Query, Row, integer, total
from miner.errors import MinerError

OUTSIDE = "count outside the server with --engine duckdb."


class ServerEngine(Engine):
    # Opens a transaction that can fill a temporary table, and neither write nor lock any other.
    begin_filling: ClassVar[Sequence[str]]
    # The oldest release that has every function used, and the first and the last that are tested.
    oldest: ClassVar[tuple[int, ...]]
    tested: ClassVar[tuple[tuple[int, ...], tuple[int, ...]]]

    def __init__(self, database: Database, memory_bytes: int) -> None:
        """`memory_bytes` bounds the tables, sorts and hash tables in the server's memory."""
        super().__init__()
        self.database = database
        self._memory_bytes = memory_bytes
        version = tuple(map(int, (database.connection.dialect.server_version_info or ())[:3]))
        self._release = f"{database.name} is {self.name} {_dotted(version)}"
        if version < self.oldest:
            raise MinerError(
                f"{self._release}, and counting in it needs {_dotted(self.oldest)} or later. "
                f"Read it once and {OUTSIDE}"
            )
        self._prepare()
        first, last = self.tested
        if not first <= version[: len(last)] <= last and not self._passes_self_check():
            raise MinerError(f"{self._release}, which failed a check of its counting, so {OUTSIDE}")

    @abstractmethod
    def _prepare(self) -> None:
        """Set the session up, and raise if the server's settings rule counting out."""

    def _passes_self_check(self) -> bool:
        return self._check_bitmaps() and self._check_baskets() and self._check_posting_lists()

    def _check_baskets(self) -> bool:
        """Aggregate tag IDs at both ends of a byte, and read each back by its position."""
        tag_ids = [0, 127, 128, 255, 256, 65535, 65536]
        rows = self.upload("check", {"tag": sa.Integer()}, zip(reversed(tag_ids * 2)))
        codec = self.create_basket_codec(tag_ids[-1] + 1, len(tag_ids))
        aggregate = codec.aggregate_tags(rows.c.tag, may_repeat=True)
        (basket,) = self.keep("check", sa.select(aggregate.label("basket"))).columns
        tags = [codec.get_tag(basket, integer(index + 1)) for index in range(len(tag_ids))]
        return self.fetch(sa.select(codec.count_tags(basket), *tags)) == [(len(tag_ids), *tag_ids)]

    def _check_posting_lists(self) -> bool:
        """Aggregate the extreme IDs into a list, and expand it again."""
        if (codec := self.posting_lists) is None:
            return True
        ids = [1 - 2**63, 0, 2**63 - 1]
        rows = self.upload("check", {"project": sa.BigInteger()}, zip(ids * 2))
        aggregate = codec.aggregate_projects(rows.c.project)
        table = self.keep("check", sa.select(aggregate.label("projects")))
        lengths = sa.select(codec.count_projects(table.c.projects).label("length"))
        expanded = self.fetch(codec.expand_projects(lengths, table.c.projects))
        return sorted(expanded) == [(len(ids), project) for project in ids]

    def _check_bitmaps(self) -> bool:
        """Pack, join and unpack two tags whose projects lie at both ends of several blocks."""
        projects = [64 * word + end for word in (0, 1, 15, 16, 31, 32, 200) for end in (0, 63)]
        given = [(0, n) for n in projects[:-1]] + [(1, n) for n in projects[1:]]
        rows = self.upload("check", {"tag": sa.Integer(), "project": sa.BigInteger()}, given)
        tag, project = rows.columns
        block, bits = self.block_of(project).label("block"), self.pack(self.place_of(project))
        narrow = self.keep("check", sa.select(tag, block, bits.label("bits")).group_by(tag, block))
        a, b = self.references(self.keep("check", self.widen(sa.select(narrow))), 2)
        common = (self.count_bits(a.c[word].op("&")(b.c[word])) for word in a.c.keys()[2:])
        joined = a.join(b, (a.c.block == b.c.block) & (a.c.tag < b.c.tag))
        (counts,) = self.fetch(sa.select(*map(total, common)).select_from(joined))
        places = self.fetch(self.unpack(narrow))
        unpacked = sorted((tag, (n << self.block_shift) + int(place)) for tag, n, place in places)
        return unpacked == given and sum(counts) == len(projects) - 2

    def fetch(self, query: Query) -> list[Row]:
        with self.database.reading():
            return self.database.fetch(query)

    def keep(
        self,
        name: str,
        query: Query,
        *keys: Sequence[str],
        hint: Hint = Hint.NONE,
        max_rows: int | None = None,
    ) -> sa.TableClause:
        table = self._table(name, columns_of(query))
        self._create(table, keys, max_rows)
        self._fill(table, query, hint)
        return table

    def _fill(self, table: sa.TableClause, query: Query, hint: Hint) -> int:
        """Insert the rows of `query`, and return their number."""
        with self.database.transaction(self.begin_filling):
            insert = table.insert().from_select(table.columns.keys(), query)
            return self.database.execute(insert, preserve_rowcount=True).rowcount

    def upload(
        self,
        name: str,
        columns: Columns,
        rows: Iterable[Row],
        *keys: Sequence[str],
        max_rows: int | None = None,
    ) -> sa.TableClause:
        table = self._table(name, columns)
        self._create(table, keys, max_rows)
        self.database.insert(table, rows)
        return table

    @abstractmethod
    def _create(
        self, table: sa.TableClause, keys: tuple[Sequence[str], ...], max_rows: int | None
    ) -> None:
        """Make the empty temporary table."""

    def _check_temporary_tables(self, fix: str) -> None:
        try:
            self.drop(self.numbers(0))
        except MinerError as error:
            cause = str(error).split(". ")[0]
            raise MinerError(
                f"Cannot make temporary tables in {cause}. {fix}, or {OUTSIDE}"
            ) from None

    def _definition(self, column: sa.ColumnClause[Any]) -> str:
        kind = column.type.compile(self.database.connection.dialect)
        return f"{self._listed([column.name])} {kind}"

    def _listed(self, names: Sequence[str]) -> str:
        return ", ".join(map(self.database.connection.dialect.identifier_preparer.quote, names))

    def cancel(self) -> None:
        self.database.cancel()


def _dotted(version: Sequence[int]) -> str:
    return ".".join(map(str, version))
