"""A file or a frame as the rows to fit, test or predict."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from miner.backends.duckdb.engine import DuckDB
from miner.backends.values import as_number, has_comma
from miner.errors import InputError
from miner.oner.columns import Feature
from miner.oner.readers import DuckReader
from miner.sources.file import FileSource
from miner.sources.files.grid import open_table

type Cells = tuple[str | None, ...]

_BATCH_ROWS = 10_000


class FileReader(DuckReader):
    def __init__(
        self, source: FileSource, engine: DuckDB, column: str, decimal_comma: bool
    ) -> None:
        """`column` is a name that the header is expected to hold, which helps to find that."""
        self.engine = engine
        self.grid = open_table(
            engine.connection, source.data, source.options, engine.scratch, column
        )
        self.name, self.names, self.view = self.grid.name, self.grid.names, self.grid.view
        self.decimal_comma = decimal_comma
        self.notes = [f"Rows skipped {why}: {n:,}." for why, n in self.grid.skipped.items()]

    def every_row(self, positions: Sequence[int]) -> Iterator[Cells]:
        """These cells of each row, in order. Any fault in the file is raised before the first."""
        self.execute(f"SELECT max(COLUMNS(*)) FROM {self.view}")
        columns = ", ".join(self.grid.columns[at] for at in positions)
        result = self.engine.connection.execute(f"SELECT {columns} FROM {self.view}")
        return chain.from_iterable(iter(partial(result.fetchmany, _BATCH_ROWS), []))

    def head(self, position: int) -> list[str]:
        return self.grid.head(position)

    def execute(self, statement: str) -> object:
        return self.grid.execute(statement)

    def check_strays(self, position: int, strays: Sequence[str]) -> None:
        if not strays:
            return
        name = self.names[position]
        found = f"{self.name}: {name} holds numbers such as {strays[0]}."
        if not self.decimal_comma and all(map(has_comma, strays)):
            raise InputError(
                f"{found} Pass --decimal-comma if the comma starts the fraction,"
                f" --categorical {name} if they are codes, or remove the thousands separators."
            )
        if self.decimal_comma and all(as_number(cell) is not None for cell in strays):
            raise InputError(f"{found} Leave out --decimal-comma, or remove the points.")

    def feature_of_model(self, name: str, is_number: bool) -> Feature:
        """A model's feature, which only its name identifies."""
        if name.casefold() not in {each.casefold() for each in self.names}:
            raise InputError(
                f"{self.name} has no column {name!r}, the feature that the model predicts from."
                f" Its columns are {', '.join(self.names[:12])}{', …' * (len(self.names) > 12)}."
            )
        position = self.find(name, "the model's feature")
        if is_number:
            self.sample([position])
        return Feature(name, position, is_number, is_stated=True)
