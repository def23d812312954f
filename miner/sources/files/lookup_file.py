"""Read the (key, value) rows of a lookup from a file, with the reader of the main source."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass, replace

import sqlalchemy as sa

from miner.backends.duckdb.engine import DuckDB
from miner.errors import InputError, UnclearError
from miner.model.source_spec import LookupFileSpec, SourceSpec
from miner.sources.files.cells import is_number, mostly, repeats
from miner.sources.files.grid import Grid
from miner.sources.files.header import Table
from miner.sources.files.tags import FileTags
from miner.sources.lookup_definition import LookupDefinition
from miner.sources.roles.columns import listed, names_ids, names_tags

_MAX_OFFERS = 4


@dataclass(frozen=True)
class LookupFile:
    row_counts: Counter[tuple[str, str]]
    description: str  # for the summary


def read_lookup_file(
    engine: DuckDB, spec: LookupFileSpec, definition: LookupDefinition, max_row_count: int | None
) -> LookupFile:
    """Return the file's distinct rows. Reading stops above `max_row_count` of them."""
    file_tags = _open_file(engine, spec, definition)
    grid = file_tags.grid
    if spec.columns:
        key_index = file_tags.roles.projects[0]
        value_index = file_tags.roles.tags[0]
    else:
        key_index, value_index = _choose_columns(grid, definition)
    file_tags.roles = replace(file_tags.roles, projects=[key_index], tags=[value_index])

    # Not `read`, which rejects the whole file for one value that is too long.
    key, value = file_tags.write(lines=False).query.subquery().columns
    query = sa.select(sa.cast(key, sa.Text), value, sa.func.count()).group_by(key, value)
    query = query.where(key.is_not(None), value.is_not(None))
    if max_row_count is not None:
        query = query.limit(max_row_count + 1)
    row_counts = Counter({(row[0], row[1]): row[2] for row in engine.fetch(query)})

    labels = [grid.names[key_index], grid.names[value_index]]
    is_named_by_user = any(not name.isdecimal() for name in spec.columns)
    if grid.table.rows.names or is_named_by_user or definition.is_value_header(labels[1]):
        form = grid.description
    else:
        # POST,Postage above 10,Mug only looks like a header. A real header that is read as a
        # row has no effect, because no tag equals its key.
        row_counts.update(_list_leading_rows(grid, key_index, value_index))
        form = grid.form
        labels = [f"column {key_index + 1}", f"column {value_index + 1}"]
    roles = f"{definition.key_noun} in {labels[0]}, {definition.value_noun} in {labels[1]}"
    return LookupFile(row_counts, f"{definition.flag} from {form}, {roles}")


def _open_file(engine: DuckDB, spec: LookupFileSpec, definition: LookupDefinition) -> FileTags:
    key_column, value_column = spec.columns or ("1", "2")
    options = SourceSpec(
        layout="long",
        project_column=key_column,
        tag_column=value_column,
        encoding=spec.encoding,
        sheet=spec.sheet,
    )
    try:
        return FileTags(engine, spec.path, options)
    except InputError as error:
        # The reader names the main source's options, and offers commands that mine this file.
        message = error.doubt if isinstance(error, UnclearError) else str(error)
        message = message.replace("--sheet", f"{definition.flag}-sheet")
        message = re.sub("--(project|tag)-column", f"{definition.flag}-columns", message)
        raise InputError(message) from None


def _choose_columns(grid: Grid, definition: LookupDefinition) -> tuple[int, int]:
    """Return the indexes of the key and the value, or raise if several pairs are plausible."""
    table = grid.table
    indexes = [index for index, cells in enumerate(table.columns) if cells or table.names[index]]
    if len(indexes) < 2:
        return 0, 1
    key_index, value_index, *other_indexes = indexes
    headers = _get_headers(table)
    if not other_indexes:
        header = f"{headers[key_index]},{headers[value_index]}"
        if re.fullmatch(definition.reversed_header, header, re.IGNORECASE):
            return value_index, key_index
        return key_index, value_index

    usual_indexes = [index for index in indexes[1:] if definition.is_value_header(headers[index])]
    text_indexes = [index for index in indexes[1:] if _has_text(table, index)]
    is_exact_header = f"{headers[value_index].casefold()}s" == definition.value_noun
    if is_exact_header or (usual_indexes or text_indexes) == [value_index]:
        return key_index, value_index

    offers = {}
    for pair in _rank_column_pairs(table, indexes, definition)[:_MAX_OFFERS]:
        key_name, value_name = (_get_column_argument(table, index) for index in pair)
        flags = shlex.join([f"{definition.flag}-columns", f"{key_name},{value_name}"])
        offers[flags] = (
            f"{definition.key_noun} in {table.labels[pair[0]]}, "
            f"{definition.value_noun} in {table.labels[pair[1]]}"
        )
    message = (
        f"{definition.flag}: cannot tell which columns of {grid.name} hold the "
        f"{definition.key_noun} and the {definition.value_noun}. {listed(table.labels)}"
    )
    raise UnclearError(message, "Add", offers)


def _rank_column_pairs(
    table: Table, indexes: list[int], definition: LookupDefinition
) -> list[tuple[int, int]]:
    """Return (key index, value index) pairs, the likeliest first."""
    headers = _get_headers(table)

    def rank_value(index: int) -> tuple[bool, bool, bool]:
        is_usual = definition.is_value_header(headers[index])
        return not is_usual, not _has_text(table, index), index == indexes[0]

    def rank_key(index: int) -> tuple[bool, bool, bool]:
        name = headers[index]
        return repeats(table.columns[index]), not names_tags(name), not names_ids(name)

    key_indexes = sorted(indexes, key=rank_key)
    pairs = []
    for value_index in sorted(indexes, key=rank_value):
        other_indexes = [index for index in key_indexes if index != value_index]
        pairs += [(key_index, value_index) for key_index in other_indexes[:2]]
    return pairs


def _get_headers(table: Table) -> list[str]:
    """Return the column names, or else the first row: a header above words looks like data."""
    if any(table.names) or not table.body:
        return list(table.names)
    return [table.body[0].cell(index) for index in range(len(table.names))]


def _has_text(table: Table, index: int) -> bool:
    cells = table.columns[index]
    return bool(cells) and not mostly(is_number, cells)


def _get_column_argument(table: Table, index: int) -> str:
    """Return the column's name if an option can hold it, and otherwise its position."""
    name = table.names[index]
    if re.fullmatch(r"[^\W\d][\w .-]*", name) and table.names.count(name) == 1:
        return name
    return str(index + 1)


def _list_leading_rows(grid: Grid, key_index: int, value_index: int) -> list[tuple[str, str]]:
    """Return the (key, value) of each row that the reader took for a title or a header."""
    pairs = []
    for table in grid.parts:
        row_count = table.num_titles + (table.header is not None)
        pairs += [
            (row.cell(key_index), row.cell(value_index)) for row in table.rows.head[:row_count]
        ]
    return [pair for pair in pairs if all(pair)]
