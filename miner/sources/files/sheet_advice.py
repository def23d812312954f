"""Offer a workbook's other sheets, hidden ones too, when the default sheet cannot be mined."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.files.cells import repeats
from miner.sources.files.grid import Grid, open_grid
from miner.sources.files.layout import DoubtError, find_roles


def find_other_sheets(
    grid: Grid, data: object, options: SourceSpec, temp_directory: Path
) -> dict[str, bool]:
    """Map each sheet that `grid` did not read to whether it can be mined with `options`."""
    is_file = isinstance(data, str | os.PathLike) and Path(data).is_file()
    if options.sheet or not (is_file and grid.form.startswith("sheet ")):
        return {}
    import python_calamine as calamine

    assert isinstance(data, str | os.PathLike)
    try:
        with (
            Path(data).open("rb") as stream,
            calamine.CalamineWorkbook.from_filelike(stream) as book,
        ):
            sheet_names = book.sheet_names
    except calamine.CalamineError:  # a workbook inside a gzip or zip file
        return {}
    sheets = {name: False for name in sheet_names if grid.form != f"sheet {name!r}"}
    for name in sheets:
        # --where would lock this connection a second time, and has no effect on the roles.
        sheet_options = replace(options, sheet=name, where=None)
        with suppress(InputError, DoubtError):
            other = open_grid(
                grid.duck, data, sheet_options, temp_directory, options.has_columns_as_tags
            )
            roles = find_roles(other.table, sheet_options, other.name)
            # Notes have one column, and a lookup table has one row for each ID.
            is_lookup = len(other.names) == 2 and not all(
                repeats(other.head(i)) for i in roles.projects
            )
            sheets[name] = len(other.names) > 1 and not is_lookup
    return sheets
