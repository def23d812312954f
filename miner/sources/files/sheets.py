"""One sheet of a workbook."""

import re
import zipfile
import zlib
from functools import cache, partial
from pathlib import Path

from miner.errors import InputError, LimitError
from miner.sources.files.rows import Rows, cell_text, spool, take_head

MAX_EMPTY_CELLS = 10_000_000
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>/]*>')


def open_sheet(path: Path, name: str, wanted: str | None, folder: Path) -> Rows:
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(path):
            _check_extents(path, name)
        # From a stream, the content decides the format, whatever the file is called.
        with path.open("rb") as stream, calamine.CalamineWorkbook.from_filelike(stream) as book:
            shown = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet
            titles = [s.name for s in book.sheets_metadata if (s.visible, s.typ) == shown]
            if wanted is not None:
                known = {str(at): title for at, title in enumerate(book.sheet_names, 1)}
                known |= {title.casefold(): title for title in book.sheet_names}
                if wanted.casefold() not in known:
                    raise InputError(f"{name} has no sheet {wanted!r}, only {book.sheet_names}.")
                titles = [known[wanted.casefold()]]
            sheets = []
            for title in titles:
                try:
                    sheets.append(book.get_sheet_by_name(title, load_merged_cells=True))
                except calamine.MergedCellsNotSupported:  # OpenDocument
                    sheets.append(book.get_sheet_by_name(title, load_merged_cells=False))
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} is a damaged or protected workbook: {error}.") from None
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise InputError(f"{name} is empty: it has no rows.")
    # A sheet of notes beside the data has a single column.
    filled = [sheet for sheet in filled if sheet.width > 1] or filled
    if len(filled) > 1:
        listed = ", ".join(repr(sheet.name) for sheet in filled)
        raise InputError(f"{name} has several sheets: {listed}. Choose one with --sheet.")

    values = [
        [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]
        for row in filled[0].to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # An id that is merged down several rows belongs to each of them.
    for (top, left), (bottom, _) in filled[0].merged_cell_ranges or []:
        for row in values[top + 1 : bottom + 1]:
            row[left : left + 1] = values[top][left : left + 1]
    texts = ((line, list(map(cell_text, row))) for line, row in enumerate(values, 1))
    records = [(line, cells) for line, cells in texts if any(cells)]
    ragged = cache(lambda: spool(records, folder))
    return Rows(name, f"sheet {filled[0].name!r}", take_head(records), ragged, unit="row")


def _check_extents(path: Path, name: str) -> None:
    """Calamine gives memory to every cell up to the furthest, before it can be asked which."""
    with zipfile.ZipFile(path) as book:
        for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, book.namelist()):
            letters, height, num_filled, rest = {b"A"}, 0, 0, b""
            with book.open(member) as stream:
                for block in iter(partial(stream.read, 2**20), b""):
                    tags, _, rest = (rest[-200:] + block).rpartition(b"<")
                    if found := _FILLED_CELL.findall(tags):
                        letters.update(column for column, _ in found)
                        height, num_filled = int(found[-1][1]), num_filled + len(found)
            last = max(letters, key=lambda column: (len(column), column))
            width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(last)))
            if width * height - num_filled > MAX_EMPTY_CELLS:
                raise LimitError(
                    f"{name} has a sheet that reaches to {last.decode()}{height}, with more empty"
                    f" cells than the limit of {MAX_EMPTY_CELLS:,}. Delete the stray cells."
                )
