"""Refuse an input whose blank IDs or tags would lose most of it without notice."""

import shlex
from itertools import pairwise

from miner.errors import InputError, UnclearError
from miner.model.source_spec import SourceSpec
from miner.model.spec import StoreSpec
from miner.sources.files.cells import any_filled
from miner.sources.files.grid import Grid
from miner.sources.roles.columns import Roles

# Of the tags. An export may lack the customer of many sales, and those rows are only skipped.
_MAX_BLANK_FRACTION = 0.5
_MAX_BLANK_FRACTION_BELOW_FIRST_ROWS = 0.1


def check_blank_columns(grid: Grid, roles: Roles, options: SourceSpec) -> None:
    """Raise for a blank tag column, or for too many blank IDs, in the table `file_rows`."""
    if options.has_columns_as_tags or not grid.fetch("SELECT 1 FROM file_rows LIMIT 1"):
        return
    tagged_rows = f"file_rows WHERE {any_filled('spelling')}"
    if roles.tags and not grid.fetch(f"SELECT 1 FROM {tagged_rows} LIMIT 1"):
        if isinstance(options, StoreSpec) and options.allow_shrink:
            return  # the run decides whether an emptied source may replace its results
        raise _build_blank_error(grid, roles.called(roles.tags), "--tag-column", options)
    if not grid.fetch("SELECT 1 FROM file_rows WHERE project IS NULL LIMIT 1"):
        return

    [(tag_count, kept_count)] = grid.fetch(f"SELECT count(*), count(project) FROM {tagged_rows}")
    if not kept_count:
        raise _build_blank_error(grid, roles.called(roles.projects), "--project-column", options)
    blank_count = tag_count - kept_count
    if blank_count < 2 or options.query or options.fill_down:
        return
    is_fillable = _has_ids_on_first_rows(grid, roles)
    max_fraction = _MAX_BLANK_FRACTION_BELOW_FIRST_ROWS if is_fillable else _MAX_BLANK_FRACTION
    if blank_count <= max_fraction * tag_count:
        return

    message = (
        f"{grid.name}: {blank_count:,} of {tag_count:,} tags would be lost, because "
        f"{roles.called(roles.projects, ' or ')} is blank in their rows."
    )
    condition = _build_id_condition(roles)
    if options.where:  # which cannot be given twice
        raise InputError(
            f"{message} If a blank ID is the one above it, add --fill-down. To leave those rows "
            f"out, extend --where with: AND {condition}"
        )
    offers = [
        ("--fill-down", "A blank ID is the one above it"),
        (shlex.join(["--where", condition]), "Leave out the rows with a blank ID"),
    ]
    raise UnclearError(message, "Add", dict(offers if is_fillable else reversed(offers)))


def _has_ids_on_first_rows(grid: Grid, roles: Roles) -> bool:
    """Return whether the head starts with an ID, and hardly any row repeats the ID above it."""
    keys = [tuple(map(row.cell, roles.projects)) for row in grid.table.body]
    if any(any(key) and not all(key) for key in keys):
        return False  # a row with part of a composite ID is incomplete, and continues no other
    id_count = sum(map(all, keys))
    repeat_count = sum(all(key) and key == previous for previous, key in pairwise(keys))
    return bool(keys) and all(keys[0]) and repeat_count < 0.1 * id_count


def _build_id_condition(roles: Roles) -> str:
    """Return the SQL condition that a row has every part of its project's ID."""
    names = (roles.names[index].replace('"', '""') for index in roles.projects)
    return " AND ".join(f'length(trim("{name}"::TEXT)) > 0' for name in names)


def _build_blank_error(grid: Grid, column: str, flag: str, options: SourceSpec) -> InputError:
    scope = " that passes --where" if options.where else ""
    return InputError(
        f"{grid.name}: column {column!r} is blank in every row{scope}. Choose another with {flag}."
    )
