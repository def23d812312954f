"""Rows on standard output: as a table, as CSV or as JSON."""

import csv
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import click

from miner.cli.streams import is_stdout_broken
from miner.cli.text import escape_formula, escape_json_formula, visible
from miner.model.number_format import format_measure

TO_FILE = "file"  # the format under -o, and the key of the function that writes the file
_MEASURED_ROWS = 1000
_EXIT_ON_BROKEN_PIPE = "miner.exit_on_broken_pipe"


def print_lines(lines: Iterable[str]) -> None:
    """Print lines that hold users' text."""
    write_text(f"{visible(line)}\n" for line in lines)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers align right. The last column is not padded, so put long text there."""
    from rich.cells import cell_len

    remaining = iter(rows)
    first = list(islice(remaining, _MEASURED_ROWS))
    columns = list(zip(header, *first, strict=True))
    widths = [max(cell_len(_cell(value)) for value in column) for column in columns]
    is_number = [any(isinstance(value, int | float) for value in column) for column in columns]

    def line(row: Sequence[Any]) -> str:
        cells = []
        for cell, width, right in zip(map(_cell, row), widths, is_number, strict=True):
            padding = " " * (width - (len(cell) if cell.isascii() else cell_len(cell)))
            cells.append(padding + cell if right else cell + padding)
        return "  ".join(cells).rstrip()

    title = click.style(line(header), bold=True) if sys.stdout.isatty() else line(header)
    write_text(f"{text}\n" for text in chain([title], map(line, chain(first, remaining))))


def print_data(
    form: str,
    columns: Sequence[str],
    records: Iterable[Mapping[str, Any]],
    facts: Sequence[tuple[str, Any]] = (),
) -> None:
    """`form` is csv, json or `TO_FILE`. `facts` explain the rows in a workbook."""
    if form == TO_FILE:
        click.get_current_context().meta[TO_FILE](columns, records, facts)
    else:
        write_text(as_data(form, columns, records))


def as_data(
    form: str, columns: Sequence[str], records: Iterable[Mapping[str, Any]]
) -> Iterator[str]:
    """Infinity is an empty cell or null."""
    return _csv(columns, records) if form == "csv" else _json(records)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return format_measure(value)
    return "" if value is None else visible(str(value))


class _Echo:
    def write(self, line: str) -> str:
        return line


def _csv(columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    from orjson import dumps

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return visible(escape_formula(value))
        if isinstance(value, tuple | list | dict):
            return visible(escape_json_formula(dumps(value).decode()))
        if isinstance(value, bool):
            return "true" if value else "false"
        return None if value == math.inf else value

    writer = csv.writer(_Echo(), lineterminator="\n")
    rows = ([record[name] for name in columns] for record in records)
    for row in chain([columns], rows):
        yield writer.writerow(map(cell, row))


def _json(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    from orjson import dumps

    before = "[\n"
    for record in records:
        yield before + visible(dumps(record).decode())
        before = ",\n"
    yield "[]\n" if before == "[\n" else "\n]\n"


def enable_exit_on_broken_pipe() -> None:
    """Exit with code 0 once stdout is closed. Only for a command whose sole effect is its output.

    Closing a server's streaming query in the normal way would first read all its remaining rows.
    """
    click.get_current_context().meta[_EXIT_ON_BROKEN_PIPE] = True


def write_text(pieces: Iterable[str]) -> None:
    """Write `pieces` to stdout, and stop consuming them once its reader has closed it."""
    # Take the first rows before printing a header, so that an error leaves no output.
    remaining = iter(pieces)
    while not is_stdout_broken() and (batch := "".join(islice(remaining, 200))):
        sys.stdout.buffer.write(batch.encode(errors="replace"))
    sys.stdout.buffer.flush()
    if is_stdout_broken() and click.get_current_context().meta.get(_EXIT_ON_BROKEN_PIPE):
        os._exit(0)
