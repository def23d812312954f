"""The error for an ambiguous input: its first rows, its columns, and commands that read it."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from miner.errors import InputError, UnclearError
from miner.model.source_spec import SourceSpec
from miner.sources.files import layout
from miner.sources.files.cells import is_flag, repeats
from miner.sources.files.grid import Grid
from miner.sources.files.header import Table, find_table
from miner.sources.files.profile import Candidate, rank_candidates
from miner.sources.files.sheet_advice import find_other_sheets
from miner.sources.roles.columns import Roles, is_present, listed, numbered

Offer = dict[str, Any]  # options to add; a column is its index until `_name_columns`

_MAX_OFFERS = 5
_MAX_UNSUPPORTED_CANDIDATES = 2


def infer_roles(grid: Grid, data: object, options: SourceSpec, temp_directory: Path) -> Roles:
    """Return the roles of `grid`'s columns, or raise an error that offers other options."""
    offers: dict[str, Offer] = {}
    try:
        return layout.find_roles(grid.table, options, grid.name)
    except layout.DoubtError as error:
        top = (
            repr(" | ".join(row.cells).rstrip(" |")[:200])[1:-1] for row in grid.table.rows.head[:4]
        )
        # Columns are offered by name wherever the first row may be a header, which that confirms.
        table = find_table(grid.inputs[0], options, True)
        message = "\n    ".join([f"Cannot tell how to read {grid.name}: {error}. It starts:", *top])
        message += f"\n{listed(table.labels)}"
        offers = _select_offers(grid.parts[0], table, options)
        sheets = find_other_sheets(grid, data, options, temp_directory)
    except InputError as error:
        message = str(error)
        if not (sheets := find_other_sheets(grid, data, options, temp_directory)):
            raise
    if sheets:
        names = ", ".join(map(repr, sheets))
        message += f" That is {grid.form}. The workbook also has {names}: choose one with --sheet."
        offers = {
            f"The sheet {name!r}": {"sheet": name} for name in sheets if sheets[name]
        } | offers
    raise _build_error(message, offers, data, options)


def _select_offers(detected: Table, table: Table, options: SourceSpec) -> dict[str, Offer]:
    """Return the first offers that read the input in different ways, by their descriptions."""
    stated_options = options.given(SourceSpec)
    offers: dict[str, Offer] = {}
    for offer in _generate_offers(detected, table, options):
        offer = _name_columns(offer, table)
        is_allowed = len(offers) < _MAX_OFFERS and stated_options.keys().isdisjoint(offer)
        if is_allowed and (description := _describe_reading(table, stated_options | offer)):
            offers.setdefault(description, offer)
    return offers


def _build_error(
    message: str, offers: dict[str, Offer], data: object, options: SourceSpec
) -> UnclearError:
    """Write each of `offers`, keyed by its description, as a command or as a Python call."""
    stated_options = options.given(SourceSpec)
    if isinstance(data, str | os.PathLike):
        paths = shlex.join(os.fsdecode(data).split("\n"))
        command = f"miner mine {paths} {_format_flags(stated_options)}".strip()
        choices = {_format_flags(offer): description for description, offer in offers.items()}
        return UnclearError(message, command, choices)
    choices = {}
    for description, offer in offers.items():
        arguments = (f"{name}={value!r}" for name, value in (stated_options | offer).items())
        choices[f"{', '.join(arguments)})"] = description
    return UnclearError(message, "miner.mine(data,", choices)


def _format_flags(options: Offer) -> str:
    words = []
    for name, value in options.items():
        values = [",".join(value)] if name == "names" else value
        for item in values if isinstance(values, tuple | list) else [values]:
            flag = f"--{name.replace('_', '-')}"
            words += [flag] if item is True else [flag, r"\t" if item == "\t" else str(item)]
    return shlex.join(words)


def _name_columns(offer: Offer, table: Table) -> Offer:
    """Replace the column indexes in `offer` with names, and drop its empty options."""

    def get_name(index: int) -> str:
        name = table.names[index]
        if name and name.isprintable() and table.names.count(name) == 1:
            return name
        position = str(index + 1)
        return f"column{position}" if position in table.names else position

    return {
        option: list(map(get_name, value)) if isinstance(value, list) else value
        for option, value in offer.items()
        if value
    }


def _describe_reading(table: Table, keywords: Offer) -> str | None:
    """Describe how the input is read with the options in `keywords`, or None if it is refused."""
    try:
        options = SourceSpec.of(keywords)
        table = find_table(table.rows, options, options.has_columns_as_tags)
        roles = layout.find_roles(table, options, "")
    except layout.DoubtError, InputError:
        return None
    projects = f"A project for each {roles.called(roles.projects) or 'row'}"
    if roles.layout == "matrix":
        cells = {cell for index in roles.tags for cell in table.columns[index]}
        if len(roles.tags) < 2 or any(is_present(cell, options) is None for cell in cells):
            return None
        condition = "".join(f" where they say {word!r}" for word in options.present)
        return f"{projects}, which has the tags {roles.called(roles.tags)}{condition}"
    if roles.layout == "table":
        return f"{projects}, with a tag column=value for each cell"
    header = table.header if roles.tags else layout.basket_header(table, roles)
    tags = f"its tags in {roles.called(roles.tags)}" if roles.tags else "a tag in each cell"
    if options.tag_separator:
        tags += f", split at {options.tag_separator!r}"
    if not (header or table.rows.names):
        tags += ", and no header"
    return f"{projects}, with {tags}"


def _generate_offers(detected: Table, table: Table, options: SourceSpec) -> Iterator[Offer]:
    """Yield the most plausible first. `table` is `detected`, with a header if it can have one."""
    roles = Roles.stated(table.labels, options, "")
    if options.layout == "matrix":
        yield {"project_column": roles.free[:1]}
        yield {"tag_column": "*"}
    has_ids = layout.starts_with_ids(detected.body)
    is_ragged = len({row.extent for row in detected.body}) > 1
    if has_ids and is_ragged and not (detected.is_regular and detected.is_named):
        yield {"layout": "baskets", "project_column": [0]}
    if table.is_regular and not (table.rows.are_baskets or layout.looks_like_baskets(detected)):
        candidates = rank_candidates(table, roles, options)
        supported = [candidate for candidate in candidates if candidate.is_supported]
        wide_offers = list(_generate_wide_offers(table, roles))
        if not (supported and supported[0].has_usual_name):
            yield from wide_offers
        if not supported and len(roles.free) > 2:
            yield {"layout": "table"}
        for candidate in supported or candidates[:_MAX_UNSUPPORTED_CANDIDATES]:
            yield from _generate_column_offers(candidate, table, roles, options)
        yield from wide_offers
        yield {"layout": "table"}
        if detected.is_named:
            return
    if len(detected.names) == 2 and detected.is_regular:
        yield {"layout": "long"}
    yield {"layout": "baskets", "project_column": [0] if has_ids else []}


def _generate_column_offers(
    candidate: Candidate, table: Table, roles: Roles, options: SourceSpec
) -> Iterator[Offer]:
    tag = candidate.tag
    offer: Offer = {"tag_column": [] if roles.tags else [tag.index]}
    if candidate.project:
        yield {"project_column": [] if roles.projects else [candidate.project.index]} | offer
        return
    offer["tag_separator"] = None if options.tag_separator else tag.separator
    others = [index for index in roles.free if index != tag.index]
    yield from _generate_row_offers(offer, table, others)


def _generate_row_offers(offer: Offer, table: Table, others: list[int]) -> Iterator[Offer]:
    """Yield `offer`, whose rows have several tags, with each role for the columns in `others`."""
    yield offer
    ids = layout.find_row_ids(table, others, offer.get("tag_separator"))
    for index in sorted(ids, key=lambda index: repeats(table.columns[index])):
        yield {"project_column": [index]} | offer
    if len(others) == 1:
        yield offer | {"ignore": others}


def _generate_wide_offers(table: Table, roles: Roles) -> Iterator[Offer]:
    """Yield the readings in which many columns hold tags: numbered columns, or a matrix."""
    values = {index: set(table.columns[index]) for index in roles.free if table.columns[index]}
    for stem, indexes in numbered(table.names).items():
        # Tags move between such columns and occur once in a row, unlike address lines or answers.
        is_shared = repeats([value for index in indexes for value in values.get(index, ())])
        rows = ([row.cell(index) for index in indexes if row.cell(index)] for row in table.body)
        if is_shared and sum(map(repeats, rows)) <= 0.2 * len(table.body):
            others = [index for index in roles.free if index not in indexes]
            yield from _generate_row_offers({"tag_column": f"{stem}*"}, table, others)
    ids = layout.id_columns(table, list(values))
    values = {index: cells for index, cells in values.items() if index not in ids}
    attributes = [index for index, cells in values.items() if not any(map(is_flag, cells))]
    yield {"layout": "matrix", "ignore": attributes if 2 * len(attributes) < len(values) else []}
    words = dict.fromkeys(cell for index in values for cell in table.columns[index])
    if len(words) == 2 < len(table.body):
        yield from ({"layout": "matrix", "present": word} for word in words if word.isalpha())
