"""Parquet files and frames, whose columns have names and types of their own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from miner.errors import InputError
from miner.sources.files.arrow_schema import parse_time_zones
from miner.sources.files.cells import literal, literals
from miner.sources.files.rows import Rows, cell_text, head_size, take_head

FRAME = "the frame"
_NOT_THE_INPUT = (duckdb.BinderException, duckdb.InterruptException, duckdb.OutOfMemoryException)


def open_parquet(
    duck: duckdb.DuckDBPyConnection, path: Path, name: str, partitions: Mapping[str, str | None]
) -> Rows:
    """Open a Parquet file. Each item of `partitions` adds or replaces a constant column."""
    # DuckDB's hive_partitioning would also use the components above the input directory.
    source = f"read_parquet({literals([path])}, hive_partitioning = false)"
    if partitions:
        fetch(duck, f"FROM {source} LIMIT 0", name, "Parquet")
        columns = {
            column.casefold(): f"#{number} AS {_quote_identifier(column)}"
            for number, (column, *_) in enumerate(duck.description, 1)
        }
        for key, value in sorted(partitions.items()):
            constant = "NULL::VARCHAR" if value is None else literal(value)
            columns[key.casefold()] = f"{constant} AS {_quote_identifier(key)}"
        source = f"(SELECT {', '.join(columns.values())} FROM {source})"
    return replace(
        as_text(duck, source, name, "Parquet", time_zones=_read_time_zones(duck, path, name)),
        path=path,
    )


def _quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _read_time_zones(duck: duckdb.DuckDBPyConnection, path: Path, name: str) -> dict[str, str]:
    """Return the time zone that the file's writer recorded for each column, where it did."""
    query = f"SELECT value FROM parquet_kv_metadata({literals([path])}) WHERE key = 'ARROW:schema'"
    schemas = fetch(duck, query, name, "Parquet")
    try:
        return parse_time_zones(schemas[0][0]) if schemas else {}
    except ValueError as error:
        raise InputError(f"{name} is a damaged Parquet file: ARROW:schema: {error}") from None


def open_polars(duck: duckdb.DuckDBPyConnection, frame: Any, folder: Path) -> Rows:
    import polars

    # DuckDB would need pyarrow to scan the frame in place.
    path = folder / "frame.parquet"
    try:
        if not (names := tuple(map(str.strip, frame.collect_schema().names()))):
            raise InputError(f"{FRAME} is empty: it has no columns.")
        frame.lazy().sink_parquet(path, compression="lz4")
    except polars.exceptions.PolarsError as error:
        raise InputError(f"Cannot read {FRAME}: {str(error).splitlines()[0]}") from None
    return replace(open_parquet(duck, path, FRAME, {}), form="Polars frame", names=names)


def open_pandas(duck: duckdb.DuckDBPyConnection, frame: Any) -> Rows:
    import pandas

    if frame.empty:
        raise InputError(f"{FRAME} is empty: it has no rows.")
    # An index holds ids when it has a name, or anything but row numbers.
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        levels = [name or "index" for name in frame.index.names]
        frame = frame.reset_index(names=levels, allow_duplicates=True)
    columns = {}
    for at, (_, column) in enumerate(frame.reset_index(drop=True).items()):
        dense = column.sparse.to_dense() if isinstance(column.dtype, pandas.SparseDtype) else column
        # DuckDB guesses the type of Python objects from a sample, so it gets only text.
        if not (dense.dtype.kind in "biuf" or isinstance(dense.dtype, pandas.StringDtype)):
            dense = pandas.Series(list(map(cell_text, dense.tolist())), dtype=object)
        columns[f"c{at}"] = dense
    view = f"frame_{uuid4().hex}"
    duck.register(view, pandas.DataFrame(columns, copy=False))
    # The last level of stacked names is the tag, as after a pivot.
    labels = (label if isinstance(label, tuple) else (label,) for label in frame.columns)
    names = [cell_text(label[-1]) or cell_text(label[0]) for label in labels]
    return as_text(duck, view, FRAME, "pandas frame", names)


def fetch(duck: duckdb.DuckDBPyConnection, sql: str, name: str, form: str) -> list[tuple[Any, ...]]:
    """For a format whose faults DuckDB is the first to meet. It may quote damaged bytes."""
    try:
        return duck.execute(sql).fetchall()
    except _NOT_THE_INPUT:
        raise
    except (duckdb.Error, UnicodeDecodeError) as error:
        kind = " is a damaged Parquet file" if form == "Parquet" else " cannot be read"
        raise InputError(f"{name}{kind}: {str(error).splitlines()[0]}") from None


def as_text(
    duck: duckdb.DuckDBPyConnection,
    source: str,
    name: str,
    form: str,
    names: Sequence[str] = (),
    time_zones: Mapping[str, str] | None = None,
) -> Rows:
    fetch(duck, f"FROM {source} LIMIT 0", name, form)
    found = duck.description
    names = names or [column[0] for column in found]
    # pandas saves the row numbers of a filtered frame under this name.
    kept = [at for at, label in enumerate(names) if not label.startswith("__index_level_")]

    def format_column(index: int) -> str:
        column, column_type, *_ = found[index]
        time_zone = (time_zones or {}).get(column, "UTC")
        if time_zone != "UTC" and column_type.id == "timestamp with time zone":
            return _format_local_time(f"#{index + 1}", time_zone)
        return text_of(f"#{index + 1}", column_type)

    texts = ", ".join(f"{format_column(at)} AS c{n}" for n, at in enumerate(kept))
    select = f"SELECT {texts} FROM {source}"
    cells = ", ".join(f"c{at}" for at in range(len(kept)))
    ragged = f"SELECT row_number() OVER () AS line, [{cells}] AS cells FROM ({select})"
    filled = f"FROM ({ragged}) WHERE trim(array_to_string(cells, '')) > ''"
    top = fetch(duck, f"{filled} LIMIT {head_size(len(kept))}", name, form)
    head = take_head((line, [cell or "" for cell in row]) for line, row in top)
    named = tuple(names[at].strip() for at in kept)
    return Rows(name, form, head, lambda: ragged, lambda *_: select, names=named, unit="row")


def _format_local_time(value: str, time_zone: str) -> str:
    """Return SQL for an instant as local time and offset, as pandas formats it."""
    utc_time = f"timezone('UTC', {value})"
    if re.fullmatch(r"[-+]\d\d:\d\d", time_zone):
        local_time = f"({utc_time} + INTERVAL '{time_zone.removeprefix('+')}:00')"
    else:
        local_time = f"timezone({literal(time_zone)}, {value})"
    minutes = f"date_diff('minute', {utc_time}, {local_time})"
    sign = f"if({minutes} < 0, '-', '+')"
    offset = f"printf('%s%02d:%02d', {sign}, abs({minutes}) // 60, abs({minutes}) % 60)"
    return f"{local_time}::VARCHAR || coalesce({offset}, '')"


def text_of(value: str, kind: Any) -> str:
    """The SQL twin of `cell_text`."""
    if kind.id in ("list", "array"):
        item = kind.children[0][1]
        if item.id not in ("list", "array", "struct", "map"):
            value = f"list_transform({value}, lambda item: {text_of('item', item)})"
        return f"to_json({value})::VARCHAR"
    if kind.id in ("float", "double"):
        is_whole = f"{value} = trunc({value}) AND abs({value}) < 1e18"
        return f"if({is_whole}, {value}::BIGINT::TEXT, if(isnan({value}), NULL, {value}::TEXT))"
    if kind.id == "blob":
        return f"coalesce(try(decode({value})), lower(hex({value})))"
    return f"nullif({value}, '')" if kind.id == "varchar" else f"{value}::VARCHAR"
