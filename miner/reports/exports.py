"""Results as a workbook or a Parquet file, for people who have neither miner nor the store."""

import io
import math
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from miner.backends.scratch import scratch_folder
from miner.errors import LimitError, MinerError
from miner.model.number_format import SMALL_VALUE_THRESHOLD, count_decimals
from miner.model.options import Role
from miner.model.spec import EngineSpec
from miner.store.current import Current
from miner.store.export_schema import ABOUT_SHEET, COLUMN_TYPES

Records = Iterable[Mapping[str, Any]]

EXCEL_ROWS = 1_048_575  # under the header
_MEANINGS = {
    "antecedent": "The tags on the left of the rule: if a project has these …",
    "consequent": "… then it tends to have these, the tags on the right.",
    "size": "The number of tags.",
    "num_projs": "The projects that have all the tags.",
    "antecedent_projs": "The projects that have the tags on the left.",
    "consequent_projs": "The projects that have the tags on the right.",
    "support": "The share of all projects that have all the tags.",
    "confidence": "Of the projects with the left side, the share that also have the right.",
    "added_value": "The confidence minus the share of all projects that have the right side. "
    "Near zero, the rule says nothing. Below zero, the tags repel.",
    "lift": "How many times as often the two sides meet as they would by chance.",
    "leverage": "The support minus what it would be by chance.",
    "conviction": "How many times as often the rule would be wrong by chance. Empty: it never is.",
    "improvement": "The confidence minus that of the best rule with fewer tags on its left.",
    "p_value": "How likely chance alone is to bring the two sides together this often.",
    "is_redundant": "A rule with fewer tags on its left is at least as confident.",
    "is_closed": "Adding any tag loses some of the projects.",
    "is_maximal": "Adding any tag leaves too few projects.",
    "is_borderline": "Chance, or a threshold, may explain the change.",
    "score": "What the suggestions are ranked by.",
    "because": "The project's tags that speak most for the suggestion.",
}
_SHARES = ("support", "confidence", "added_value", "improvement")
_PARQUET_TYPES = {
    str: "VARCHAR",
    bool: "BOOLEAN",
    int: "BIGINT",
    float: "DOUBLE",
    tuple: "VARCHAR[]",
}


def about_run(label: str, run: Current) -> Iterator[tuple[str, Any]]:
    """What a reader needs to know of a run. It holds no SQL, host or account."""
    yield label, run.run_id
    yield "Finished (UTC)", f"{run.finished_at:%Y-%m-%d %H:%M}"
    yield "Source", origin.label if (origin := run.record.origin) else None
    yield "Projects", run.num_projects
    yield "Fewest projects in a frequent itemset", run.min_count
    yield from run.record.stated(Role.ROWS, Role.FILTER, Role.THRESHOLD, with_sql=False).items()


def write_workbook(
    path: Path,
    title: str,
    columns: Sequence[str],
    records: Records,
    about: Iterable[tuple[str, Any]],
) -> None:
    from xlsxwriter import Workbook

    names = [name for name in columns if not name.endswith("_tags")]  # the readable sides stay
    # The archive is built in memory, so that an error of XlsxWriter is always one in TMPDIR.
    archive = io.BytesIO()
    with _translate_temp_file_errors(), scratch_folder() as temp_directory:
        # Counted first: a workbook takes long to write, and a refusal should come soon.
        rows_path, row_count = _spool(temp_directory, names, records, EXCEL_ROWS)
        # Tags stay text, even one that looks like a formula or a link.
        as_text = {"strings_to_formulas": False, "strings_to_urls": False}
        workbook = Workbook(archive, {"constant_memory": True, "tmpdir": temp_directory, **as_text})
        try:
            _add_rows_sheet(workbook, title, names, rows_path, row_count)
            _add_about_sheet(workbook, names, about)
            _close_workbook(workbook)
        finally:
            # After a write error, a row file that stays open fails again in its finalizer.
            for sheet in workbook.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()
    path.write_bytes(archive.getbuffer())


def _add_rows_sheet(
    workbook: Any, title: str, names: Sequence[str], rows_path: Path, row_count: int
) -> None:
    get_style = cache(lambda number_format: workbook.add_format({"num_format": number_format}))

    def write_float(sheet: Any, row: int, column: int, value: float, *_: Any) -> Any:
        if abs(value) >= SMALL_VALUE_THRESHOLD:
            return None  # XlsxWriter then writes the cell, in its column's format
        style = get_style(_get_number_format(names[column], value))
        return sheet.write_number(row, column, value, style)

    sheet = workbook.add_worksheet(title)
    for index, name in enumerate(names):
        width = 36 if COLUMN_TYPES[name] in (str, tuple) else len(name) + 5
        sheet.set_column(index, index, width, get_style(_get_number_format(name)))
    sheet.add_write_handler(str, _write_string)
    sheet.add_write_handler(float, write_float)
    sheet.write_row(0, 0, names, workbook.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row_count, len(names) - 1)
    with rows_path.open("rb") as lines:
        for index, line in enumerate(lines, 1):
            cells = orjson.loads(line).values()
            sheet.write_row(index, 0, [", ".join(c) if type(c) is list else c for c in cells])


def _add_about_sheet(workbook: Any, names: Sequence[str], about: Iterable[tuple[str, Any]]) -> None:
    sheet = workbook.add_worksheet(ABOUT_SHEET)
    sheet.add_write_handler(str, _write_string)
    sheet.set_column(0, 0, 38, workbook.add_format({"bold": True}))
    sheet.set_column(1, 1, 100, workbook.add_format({"align": "left", "text_wrap": True}))
    base_names = (name.removesuffix("_before").removesuffix("_after") for name in names)
    meanings = {name: _MEANINGS[name] for name in base_names if name in _MEANINGS}
    for index, row in enumerate([*about, (), *meanings.items()]):
        sheet.write_row(index, 0, row)


def _write_string(sheet: Any, *cell: Any) -> Any:
    return sheet.write_string(*cell)


def _close_workbook(workbook: Any) -> None:
    from xlsxwriter.exceptions import FileCreateError

    try:
        workbook.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps


def _get_number_format(name: str, value: float = 0.0) -> str:
    """Return the Excel format of column `name`, with more decimals if `value` is small."""
    column_type = COLUMN_TYPES[name]
    if column_type is not float:
        return {int: "#,##0", bool: "General"}.get(column_type, "@")
    if name == "p_value":
        return "0.0E+00"
    if name.startswith(_SHARES):
        return "0." + "0" * (count_decimals(value, 4) - 2) + "%"
    return "0." + "0" * count_decimals(value, 3)


def write_parquet(path: Path, columns: Sequence[str], records: Records) -> None:
    import duckdb

    from miner.backends.duckdb.connection import connect_duckdb

    column_types = {name: _PARQUET_TYPES[COLUMN_TYPES[name]] for name in columns}
    with connect_duckdb(EngineSpec()) as (connection, temp_directory):
        # DuckDB cannot open every name that `path` may have, so it writes a temporary file.
        parquet_path = temp_directory / "rows.parquet"
        with _translate_temp_file_errors():
            rows_path, _ = _spool(temp_directory, columns, records)
            rows = connection.read_json(
                str(rows_path), columns=column_types, format="newline_delimited"
            )
            try:
                rows.write_parquet(str(parquet_path), use_tmp_file=False)
            except duckdb.IOException as error:
                raise OSError(str(error).rpartition(": ")[2]) from None
        shutil.copyfile(parquet_path, path)


@contextmanager
def _translate_temp_file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MinerError(
            f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror or error}. "
            "Free space there, or set TMPDIR to a directory on a larger disk."
        ) from None


def _spool(
    temp_directory: Path, columns: Sequence[str], records: Records, max_rows: float = math.inf
) -> tuple[Path, int]:
    """Write `records` as JSON Lines, and return the file's path and the row count."""
    path = temp_directory / "rows.jsonl"
    row_count = 0
    with path.open("wb") as file:
        for row_count, record in enumerate(records, 1):
            if row_count > max_rows:
                raise LimitError(
                    f"A sheet holds {max_rows:,} rows, and there are more. Add --top {max_rows} or "
                    "a filter, or write .parquet or .csv."
                )
            row = {name: record[name] for name in columns}
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
    return path, row_count
