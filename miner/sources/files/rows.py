"""Any input as numbered rows of text cells, before its layout is known."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import orjson

from miner.errors import InputError
from miner.sources.files.cells import literals

HEAD_ROWS = 1_000

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells


class Row(NamedTuple):
    """A row of the head, with trimmed cells."""

    line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is not blank."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def last_line(self) -> int:
        return self.line + sum(cell.count("\n") for cell in self.cells)

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""


@dataclass(frozen=True)
class Rows:
    name: str  # for messages
    form: str  # for the summary
    head: list[Row]
    # A SELECT of every row as (line, cells). It may copy the input, so it is called late.
    ragged: Callable[[], str]
    # A SELECT of (c0, c1, ...) straight from the input, given the first line and the width.
    direct: Callable[[int, int], str | None] = lambda _first_line, _width: None
    records: Callable[[], Iterable[Record]] | None = None  # where reading again is cheap
    # Whether the row on this line may come again, as a header does in files joined end to end.
    may_repeat: Callable[[int], bool] = lambda _line: True
    path: Path | None = None  # of what DuckDB reads itself
    names: tuple[str, ...] | None = None  # where the format itself names its columns
    separator: str | None = None
    unit: str = "line"
    are_baskets: bool = False  # lists have no header to recognise


def head_size(width: int) -> int:
    """Rows enough to recognise a layout, and no more."""
    return max(25, min(HEAD_ROWS, 50_000 // width))


def take_head(records: Iterable[Record]) -> list[Row]:
    # Dropping blank records first avoids trimming each of their cells.
    records = (record for record in records if "".join(record[1]).strip())
    rows = (Row(line, [cell.lstrip("\ufeff").strip() for cell in cells]) for line, cells in records)
    filled = (row for row in rows if any(row.cells))
    top = list(islice(filled, head_size(2**31)))
    width = max((len(row.cells) for row in top), default=1)
    return top + list(islice(filled, head_size(width) - len(top)))


def spool(records: Iterable[Record], folder: Path) -> str:
    """Hand rows to DuckDB through a file, which pads no short row to the longest one."""
    path = folder / "rows.jsonl"
    longest = 2**19  # DuckDB sizes its batches by this, so it bounds the memory used
    with path.open("wb") as out:
        for line, cells in records:
            try:
                encoded = orjson.dumps({"line": line, "cells": cells})
            except orjson.JSONEncodeError:
                raise InputError(f"Row {line} holds text that is not valid Unicode.") from None
            longest = len(encoded) if len(encoded) > longest else longest
            out.write(encoded + b"\n")
    return (
        f"SELECT line, cells FROM read_json({literals([path])}, format = 'newline_delimited',"
        " columns = {line: 'BIGINT', cells: 'VARCHAR[]'}, hive_partitioning = false,"
        f" maximum_object_size = {longest + 1})"
    )


def cell_text(value: object) -> str:
    """A typed value as its owner would write it. A list becomes a JSON array."""
    if isinstance(value, str):
        return str.__str__(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # Spreadsheets, and pandas beside a missing value, keep whole numbers as floats.
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return str(value.date())
    if isinstance(value, dict):
        return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()
    if isinstance(value, Iterable):
        items = [item if isinstance(item, dict | list) else cell_text(item) for item in value]
        return orjson.dumps(items, default=str).decode()
    if type(value).__module__ == "numpy" and hasattr(value, "item"):
        return cell_text(value.item())
    return str(value)
