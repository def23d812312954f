"""From a source's cells to a working table: in DuckDB, or on the server that holds them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import closing
from uuid import uuid4

import duckdb
import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.duckdb.engine import DuckDB
from miner.backends.duckdb.ingest import load_batches
from miner.backends.duckdb.text import DuckDBText
from miner.backends.engine import Hint, columns_of
from miner.backends.sql import Expression, Query, template
from miner.backends.values import STRAY, as_number, is_stray
from miner.errors import LimitError
from miner.log import timed
from miner.oner.columns import LABEL, SAMPLE_ROWS, Feature, Reader, Sample
from miner.oner.counts import aggregate, count_if
from miner.sources.relation import Relation

_TEXT = DuckDBText()


class DuckReader(Reader):
    """Reads `view`, whose columns are c0, c1, …. Subclasses say where that comes from."""

    engine: DuckDB
    view: str
    decimal_comma = False

    @abstractmethod
    def head(self, position: int) -> list[str]:
        """The filled cells at the top of a column."""

    def execute(self, statement: str) -> object:
        return self.engine.connection.execute(statement)

    def sample(self, positions: Sequence[int]) -> Mapping[int, Sample]:
        samples = {}
        for at in positions:
            cells = self.head(at)
            others = [cell for cell in cells if as_number(cell, self.decimal_comma) is None]
            strays = [cell for cell in others if is_stray(cell, self.decimal_comma)]
            self.check_strays(at, strays)
            samples[at] = Sample(len(cells) - len(others), len(strays))
        return samples

    def check_strays(self, position: int, strays: Sequence[str]) -> None:
        """Refuse cells that are numbers in some other notation."""

    def keep(self, target: int, features: Sequence[Feature]) -> sa.TableClause:
        # A bare cast is a third quicker, and nearly always enough.
        try:
            return self._keep(target, features, is_careful=False)
        except duckdb.ConversionException:
            return self._keep(target, features, is_careful=True)

    def _keep(self, target: int, features: Sequence[Feature], is_careful: bool) -> sa.TableClause:
        cells = (self._cell(each, is_careful).label(each.key) for each in features)
        query = sa.select(_category(target).label(LABEL), *cells).select_from(sa.table(self.view))
        name = f"examples_{uuid4().hex}"
        statement = f"CREATE TABLE {name} AS {self.engine.render(query)}"
        with timed(lambda: statement):
            self.execute(statement)
        return sa.table(name, *(sa.column(*pair) for pair in columns_of(query).items()))

    def _cell(self, feature: Feature, is_careful: bool) -> Expression:
        if not feature.is_number:
            return _category(feature.position)
        cell: Expression = sa.column(f"c{feature.position}")
        if self.decimal_comma:
            cell = sa.func.translate(cell, ",.", ".,")
        if not is_careful:
            return sa.cast(cell, sa.Double)
        number = template("TRY_CAST({} AS DOUBLE)", cell)
        return sa.func.coalesce(number, _TEXT.stray(cell), type_=sa.Double)


def _category(position: int) -> Expression:
    cell: Expression = sa.column(f"c{position}")
    # Trimming costs more than reading, and few cells have any need of it.
    is_trim = (cell >= "!") & ~sa.func.suffix(cell, " ")
    return sa.type_coerce(sa.case((is_trim, cell), else_=_TEXT.category(cell)), sa.Text)


class TableReader(Reader):
    def __init__(self, relation: Relation, name: str, engine: Engine) -> None:
        self.relation, self.name, self.engine = relation, name, engine
        self.names, self.notes, self.text = relation.names, relation.notes, relation.database.text

    def _without_bytes(self, positions: Sequence[int]) -> list[int]:
        kept = [at for at in positions if self.relation.type_of(at).kind != "binary"]
        self.notes += [
            f"{self.names[at]} holds bytes, and is left out. If they are text, pass"
            f" --categorical {self.names[at]}."
            for at in positions
            if at not in kept
        ]
        return kept


class ServerReader(TableReader):
    """No row leaves the server: the working table is a temporary one there."""

    def sample(self, positions: Sequence[int]) -> Mapping[int, Sample]:
        if not (positions := self._without_bytes(positions)):
            return {}
        head = sa.select(self.relation.select(positions)).limit(SAMPLE_ROWS).subquery()
        numbers = {at: self._number(at, cell) for at, cell in zip(positions, head.c, strict=True)}
        counts = {at: [count_if(n < STRAY), count_if(n >= STRAY)] for at, n in numbers.items()}
        return {at: Sample(*row) for at, row in aggregate(self.engine, head, counts).items()}

    def keep(self, target: int, features: Sequence[Feature]) -> sa.TableClause:
        num_texts, most = sum(not f.is_number for f in features), self.text.most_columns
        if most and num_texts >= most:  # the target is one more
            raise LimitError(
                f"{self.name} has {num_texts} text features, and {self.engine.name} can count"
                f" {most - 1} at once. Choose with --features, or add --engine duckdb."
            )
        label, *cells = self.relation.select([target, *(f.position for f in features)]).columns
        columns = (
            (self._number(f.position, cell) if f.is_number else self._category(cell)).label(f.key)
            for f, cell in zip(features, cells, strict=True)
        )
        query = sa.select(self._category(label).label(LABEL), *columns)
        return self.engine.keep("examples", query, hint=Hint.USERS_SQL)

    def _category(self, cell: Expression) -> Expression:
        return self.engine.clip(sa.type_coerce(self.text.category(cell), self.engine.text_type))

    def _number(self, position: int, cell: Expression) -> Expression:
        if self.relation.type_of(position).kind != "integer":  # spares it a regular expression
            number = self.text.is_number(cell), self.text.number(cell)
            cell = sa.case(number, else_=self.text.stray(cell))
        return sa.type_coerce(cell, sa.Double)


class CopyReader(TableReader, DuckReader):
    """For SQLite and --engine duckdb: the source is only read, and DuckDB counts."""

    engine: DuckDB

    def head(self, position: int) -> list[str]:
        return self._heads[position]

    def sample(self, positions: Sequence[int]) -> Mapping[int, Sample]:
        if not (positions := self._without_bytes(positions)):
            return {}
        with self.relation.database.reading():
            top = self.relation.database.fetch(self._cells(positions, positions).limit(SAMPLE_ROWS))
        self._heads = {at: [row[n] for row in top if row[n]] for n, at in enumerate(positions)}
        return super().sample(positions)

    def keep(self, target: int, features: Sequence[Feature]) -> sa.TableClause:
        positions = [target, *(feature.position for feature in features)]
        cells = self._cells(positions, [each.position for each in features if each.is_number])
        with closing(self.relation.database.stream_batches(cells)) as batches:
            copy = load_batches(self.engine, {f"c{at}": sa.Text() for at in positions}, batches)
        self.view = copy.name
        kept = super().keep(target, features)
        self.engine.drop(copy)
        return kept

    def _cells(self, positions: Sequence[int], numeric: Sequence[int]) -> Query:
        cells = zip(positions, self.relation.select(positions).columns, strict=True)
        return sa.select(*(self.text.copied(cell, at in numeric) for at, cell in cells))
