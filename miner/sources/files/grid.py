"""All the inputs as one relation of text columns in DuckDB, read only when it is queried."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from duckdb import DuckDBPyConnection, InvalidInputException, NotImplementedException

from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.files.cells import any_filled, literals, trimmed
from miner.sources.files.formats import open_inputs
from miner.sources.files.frames import as_text, fetch
from miner.sources.files.header import Table, find_table
from miner.sources.files.rows import Rows
from miner.sources.files.selection import Selection

_LINES = 2**40  # `line` counts on from a multiple of this in each further file


class Grid:
    """`view` has the VARCHAR columns `columns`, which the user knows as `names`.

    Cells keep their padding, and an empty one is NULL. Query the view through `execute`,
    because a fault far down a file shows only when it is read.
    """

    def __init__(
        self, duck: DuckDBPyConnection, inputs: list[Rows], options: SourceSpec, has_header: bool
    ) -> None:
        self.duck, self.inputs, self.view = duck, inputs, f"grid_{uuid4().hex}"
        first, more = find_table(inputs[0], options, has_header), len(inputs) - 1
        self.parts = [
            first,
            *(find_table(each, options, bool(first.header)) for each in inputs[1:]),
        ]
        self.name = first.rows.name + f" (with {more:,} more)" * bool(more)
        self.form = f"{len(inputs):,} files, " * bool(more) + first.rows.form
        # Files are matched by the names of their columns. For each, where its columns go.
        known: dict[tuple[str, int], tuple[int, str]] = {}
        self.places: list[list[int]] = []
        for part in self.parts:
            seen: Counter[str] = Counter()
            self.places.append([])
            for name, label in zip(part.names, map(str.casefold, part.labels), strict=True):
                seen[label] += 1
                place, _ = known.setdefault((label, seen[label]), (len(known), name))
                self.places[-1].append(place)
        self.table = replace(first, names=tuple(name for _, name in known.values()))
        self.names = self.table.labels
        self.columns = tuple(f"c{at}" for at in range(len(known)))
        self.has_lines = self._is_open = False
        self._where: Selection | None = None
        self._filled_columns = ""  # the expressions of --fill-down

    @property
    def description(self) -> str:
        rows, header = self.table.rows, self.table.header
        if header:
            return f"{self.form}, header on {rows.unit} {header.line}"
        return self.form + ", no header" * (not (rows.names or rows.are_baskets))

    @cached_property
    def skipped(self) -> dict[str, int]:
        counts = {"above the table": sum(part.num_titles for part in self.parts)}
        if self._is_header:
            counting = f"SELECT count(*) FROM {self.view}_all WHERE {self._is_header}"
            [(counts["repeated header"],)] = self.execute(counting)
        return {reason: count for reason, count in counts.items() if count}

    def head(self, position: int) -> list[str]:
        """The filled cells at the top of a column."""
        return self.table.columns[position]

    def place(self, line: int) -> str:
        rows = self.inputs[line // _LINES]
        return f"{rows.name}, {rows.unit} {line % _LINES}"

    def execute(self, statement: str) -> list[tuple[Any, ...]]:
        """Run a statement that reads `view`, outside any transaction, and fetch its rows."""
        self.open()
        try:
            return self.fetch(statement)
        except InvalidInputException, NotImplementedException, UnicodeDecodeError:
            # DuckDB refuses short rows, mixed line ends and megabytes of blank lines. The slower
            # reader takes those, and names the line of a real fault.
            self.open(lines=True)
            return self.fetch(statement)

    def fetch(self, statement: str) -> list[tuple[Any, ...]]:
        if self.table.rows.names:
            return fetch(self.duck, statement, self.name, self.table.rows.form)
        return self.duck.execute(statement).fetchall()

    def select(self, condition: str) -> None:
        """Keep the rows that pass --where."""
        self._where, self._is_open = Selection("--where", condition, self), False
        self.open(lines=self.has_lines)

    def fill_down(self, key_indexes: Sequence[int], tag_indexes: Sequence[int]) -> None:
        """Give each blank key cell the value above it in its file. Call it before `select`.

        A column that is blank in every row without a key describes the project, as a receipt's
        date does. It takes its value from the project's first row.
        """
        self.open(lines=True)
        has_key = any_filled(*(self.columns[index] for index in key_indexes))
        counts = ", ".join(f"count({trimmed(column)})" for column in self.columns)
        [value_counts] = self.fetch(f"SELECT {counts} FROM {self.view} WHERE NOT {has_key}")
        window = f"OVER (PARTITION BY line // {_LINES} ORDER BY line)"
        expressions = []
        for index, column in enumerate(self.columns):
            if index in key_indexes:
                value = f"last_value({trimmed(column)} IGNORE NULLS) {window}"
            elif index not in tag_indexes and not value_counts[index]:
                first_row_value = f"CASE WHEN {has_key} THEN coalesce({column}, '') END"
                value = f"nullif(last_value({first_row_value} IGNORE NULLS) {window}, '')"
            else:
                value = column
            expressions.append(f"{value} AS {column}")
        self._filled_columns = ", ".join(expressions)
        self._is_open = False
        self.open(lines=True)

    def open(self, *, lines: bool = False) -> None:
        """Create the view. With `lines` it has a column `line`, at the cost of a slower read."""
        if self._is_open and (self.has_lines or not lines):
            return
        filled = {n: part for n, part in enumerate(self.parts) if part.body}
        if not filled:
            raise InputError(f"{self.name} is empty: it has a header but no rows.")
        if len({any(part.names) for part in self.parts}) > 1:
            raise InputError(f"Only some files of {self.name} have a header. Give each one.")
        direct = {
            n: not lines and p.rows.direct(_start(p), len(p.names)) for n, p in filled.items()
        }
        self.has_lines = not all(direct.values())
        select = " UNION ALL BY NAME ".join(self._select(n, direct[n]) for n in filled)
        if len(self.parts) > 1:  # in order, and with the columns of an empty file
            empty = ", ".join(f"NULL::TEXT AS {column}" for column in self.columns)
            select = f"SELECT {empty} WHERE false UNION ALL BY NAME {select}"
        if self._is_header:
            self.fetch(f"CREATE OR REPLACE TEMP VIEW {self.view}_all AS {select}")
            select = f"FROM {self.view}_all WHERE ({self._is_header}) IS NOT true"
        if self._filled_columns:
            rows = f"({select}) WHERE {any_filled(*self.columns)}"
            select = f"SELECT {self._filled_columns}, line FROM {rows}"
        select = self._where.keep(select) if self._where else select
        self.fetch(f"CREATE OR REPLACE TEMP VIEW {self.view} AS {select}")
        self._is_open = True

    def _select(self, n: int, direct: object) -> str:
        places = list(enumerate(self.places[n]))
        if not self.has_lines:
            return f"SELECT {', '.join(f'f.c{at} AS c{to}' for at, to in places)} FROM ({direct}) f"
        self.check_widths(n)
        cells = ", ".join(f"nullif(cells[{at + 1}], '') AS c{to}" for at, to in places)
        # An empty line is a row only where a row is one cell.
        is_row = f"{len(places)} = 1 OR len(cells) > 1 OR {any_filled('cells[1]')}"
        return f"SELECT {cells}, line FROM ({self.listed(n, _start(self.parts[n]))}) WHERE {is_row}"

    @cached_property
    def _is_header(self) -> str:
        """Files that were joined end to end repeat their header, and its byte-order mark."""
        header = self.table.header
        named = [(at, cell) for at, cell in enumerate(header.cells) if cell][:3] if header else []
        may_repeat = (p.header and p.rows.may_repeat(p.header.line) for p in self.parts)
        forms = ((f"c{at}", [cell, f"\ufeff{cell}", f'\ufeff"{cell}"']) for at, cell in named)
        tests = " AND ".join(f"{trimmed(column)} IN ({literals(each)})" for column, each in forms)
        return tests if len(named) > 1 and any(may_repeat) else ""

    def listed(self, n: int, first_line: int) -> str:
        """A SELECT of one input's rows as (line, cells)."""
        rows = f"({self.inputs[n].ragged()}) f WHERE f.line >= {first_line}"
        return f"SELECT f.line + {n * _LINES} AS line, cells FROM {rows}"

    def check_widths(self, n: int, *, exactly: bool = False) -> None:
        """Refuse a row with more cells than its table has columns, or `exactly` with fewer."""
        part, width = self.parts[n], len(self.parts[n].names)
        least = width if exactly and part.rows.separator else 0
        odd = f"array_to_string(cells[if(len(cells) > {width}, {width + 1}, 1):], '')"
        finding = (
            f"SELECT line, len(cells) FROM ({self.listed(n, _start(part))}) WHERE len(cells)"
            f" NOT BETWEEN {least} AND {width} AND {any_filled(odd)} ORDER BY line LIMIT 1"
        )
        for line, length in () if part.rows.names else self.fetch(finding):
            raise self.misfit(line, length, width)

    def misfit(self, line: int, length: int, width: int) -> InputError:
        return InputError(
            f"{self.place(line)}: {length} cells in a table of {width} columns."
            " Correct or remove the row, and quote a cell that holds the separator."
        )


def _start(part: Table) -> int:
    return part.header.line + 1 if part.header else 1 if part.rows.names else part.body[0].line


def open_grid(
    duck: DuckDBPyConnection, data: object, options: SourceSpec, scratch: Path, has_header: bool
) -> Grid:
    """The inputs, or what --query makes of them. --where is left to `Grid.select`."""
    inputs = open_inputs(duck, data, options, scratch)
    if sql := options.query or options.where:
        # From here on this connection can reach no other file, and that cannot be undone.
        duck.execute(f"SET allowed_paths = [{literals(rows.path for rows in inputs if rows.path)}]")
        duck.execute(f"SET allowed_directories = [{literals([scratch])}]")
        duck.execute("SET enable_external_access = false")
        has_header = has_header or not re.search(r"(?i)\bcolumn\d", sql)
    if not options.query:
        return Grid(duck, inputs, options, has_header)
    grid = Grid(duck, inputs, SourceSpec(names=options.names), has_header)
    answer = f"({Selection('--query', options.query, grid).keep(f'FROM {grid.view}')})"
    rows = as_text(duck, answer, f"the query on {grid.name}", f"a query on {grid.description}")
    if not rows.head:
        raise InputError(f"--query gives no rows of {grid.name}.")
    return Grid(duck, [rows], replace(options, names=()), True)


def open_table(
    duck: DuckDBPyConnection, data: object, options: SourceSpec, scratch: Path, name: str = ""
) -> Grid:
    """A file or a frame as a view that lasts as long as `scratch`. Its header may hold `name`."""
    grid = open_grid(duck, data, replace(options, tag_column=name or None), scratch, True)
    grid.open()
    if options.where:
        grid.select(options.where)
    return grid
