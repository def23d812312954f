"""JSON, and baskets that are already in Python. A list is a basket, and an object a row."""

import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from pathlib import Path

from miner.errors import InputError, LimitError
from miner.model.source_spec import SourceSpec
from miner.sources.files.rows import Record, Rows, cell_text, spool, take_head
from miner.sources.files.text import Text

MAX_KEYS = 1_000
JSON_START = re.compile(r'\s*(\{\s*"|\[\s*["{\[]|\[[-\d.,\s]*\] *\n)')
# DuckDB's reader would turn the tag 1.10 into 1.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)


def open_json(text: Text, folder: Path) -> Rows:
    keys: dict[str, int] = {}
    is_array = re.match(r"\s*\[\s*[\[{]", text.start()) is not None
    form, unit = ("a JSON array", "item") if is_array else ("JSON Lines", "line")

    def records() -> Iterator[Record]:
        number, kind = 1, None
        try:
            values = (
                _DECODER.decode("".join(text.lines(sys.maxsize - 2))) if is_array else text.lines()
            )
            for number, value in enumerate(values, 1):
                if is_array or not value.isspace():
                    value = value if is_array else _DECODER.decode(value)
                    kind = kind or type(value)
                    yield number, _cells(value, kind, keys)
                if len(keys) > MAX_KEYS:
                    raise LimitError(
                        f"{text.name}, {unit} {number}: more different keys than the limit of"
                        f" {MAX_KEYS:,}. Write the tags as a list, not as keys."
                    )
        except (ValueError, TypeError, RecursionError) as error:
            is_syntax = is_array and isinstance(error, json.JSONDecodeError)
            place = f"line {vars(error)['lineno']}" if is_syntax else f"{unit} {number}"
            raise InputError(
                f"{text.name}, {place}: not {form} ({getattr(error, 'msg', error)})."
                " Write objects, or arrays of tags: one on each line, or all in one array."
            ) from None

    return _spooled(text.name, f"{form}, {text.encoding}", unit, records(), keys, folder)


def _spooled(
    name: str, form: str, unit: str, records: Iterable[Record], keys: Iterable[str], folder: Path
) -> Rows:
    """An input that is read only once. `keys` may fill meanwhile; with none, it holds baskets."""
    rest, top = tee(records)
    head = take_head(top)
    del top  # or it would hold every later row
    select, names = spool(rest, folder), tuple(keys) or None
    return Rows(name, form, head, lambda: select, names=names, unit=unit, are_baskets=not names)


def _cells(value: object, kind: type, keys: dict[str, int]) -> list[str]:
    if not isinstance(value, kind):
        raise ValueError("unlike the first")
    if isinstance(value, dict) and value.keys() == keys.keys():  # nearly always, and quicker
        return [cell_text(value[key]) for key in keys]
    if isinstance(value, dict):
        places = [keys.setdefault(key, len(keys)) for key in value]
        cells = [""] * (max(places, default=-1) + 1)
        for at, cell in zip(places, value.values(), strict=True):
            cells[at] = cell_text(cell)
        return cells
    if not isinstance(value, list) or any(isinstance(tag, dict | list) for tag in value):
        raise ValueError("not an object or a flat array")
    return [cell_text(tag) for tag in value]


def open_lists(data: object, options: SourceSpec, folder: Path) -> Rows:
    if not isinstance(data, Iterable) or isinstance(data, bytes | io.IOBase):
        raise InputError(
            f"Cannot read tags from {type(data).__name__!r}."
            " Pass a path, a pandas or Polars frame, or a list of baskets."
        )
    names = ("project", "tags") if isinstance(data, Mapping) else ()
    baskets = enumerate(data.values() if isinstance(data, Mapping) else data, 1)
    records: Iterator[Record] = ((row, _tags(row, basket, options)) for row, basket in baskets)
    if names:
        pairs = zip(data, records, strict=True)
        records = ((row, [cell_text(key), cell_text(tags)]) for key, (row, tags) in pairs)
    return _spooled("the list of baskets", "Python objects", "basket", records, names, folder)


def _tags(row: int, basket: object, options: SourceSpec) -> list[str]:
    if isinstance(basket, str) and options.tag_separator:
        return basket.split(options.tag_separator)
    if isinstance(basket, Iterable) and not isinstance(basket, str | bytes | Mapping):
        tags = list(basket)
        if set(map(type, tags)) <= {str}:
            return tags
        if not any(isinstance(tag, Iterable) and not isinstance(tag, str | bytes) for tag in tags):
            return list(map(cell_text, tags))
    elif not cell_text(basket):
        return []
    raise InputError(
        f"Basket {row} is not a flat list of tags: {basket!r:.60}."
        " Pass lists such as ['a', 'b'], or strings with tag_separator."
    )
