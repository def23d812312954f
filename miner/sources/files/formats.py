"""Tell inputs apart: a Python object by its type, a file by its first bytes."""

import os
import re
import sys
import tempfile
from pathlib import Path

import duckdb

from miner.errors import InputError
from miner.log import logger
from miner.model.source_spec import SourceSpec
from miner.sources.files import delimited, frames, objects, posts_xml, sheets
from miner.sources.files.discovery import parse_partitions, select_files
from miner.sources.files.paths import first_bytes, plain_file, shown
from miner.sources.files.rows import Rows
from miner.sources.files.text import open_text

# How a text starts that would pass for CSV, and what to say of it.
_FOREIGN = {
    r"(?:\s|--.*\n|/\*.*\n)*+(?:CREATE (?:TABLE|DATABASE) |DROP TABLE |INSERT INTO |SET \w+ ?="
    r"|SET NAMES |PRAGMA \w+=)": "a SQL dump. Restore it to a database, and pass --source URL",
    "```": "a block of Markdown. Remove the lines of backticks around it",
    r"(?i)\s*<(\?xml |!doctype )": "XML or HTML. Save its table as CSV or xlsx",
    r"(?i)(?:\s|%.*\n)*+@relation\s.*\n(?:\s|%.*\n)*+@attribute\s": "in Weka's ARFF format. Save it"
    " as CSV in Weka, and pass --layout matrix or --layout table",
    r"(?:[@#%].*\n)*?@(CONVERTED_FROM_|ITEM=\d+=)": "in SPMF's format. Remove the lines that start"
    " with @, to mine the items' numbers",
    r"(?:[@#%].*\n)*+[\d <>-]* -1 -2\s": "an SPMF file of sequences. Remove each -1 and -2, to mine"
    " a sequence as one basket",
    r"(?:[@#%].*\n)*+\d+( \d+)*:\d+:\d+( \d+)+\s": "an SPMF file with utilities. Cut each line at"
    " its first colon, to mine the baskets",
}


def open_inputs(
    duck: duckdb.DuckDBPyConnection, data: object, options: SourceSpec, scratch: Path
) -> list[Rows]:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    if isinstance(data, str | os.PathLike):
        given = os.fsdecode(data)
        selection = select_files(given)
        for file, reason in selection.skipped.items():
            logger.info("Skipping %s: %s", shown(file), reason)
        inputs = [_open_file(duck, file, given, options, folder) for file in selection.files]
    elif _is_a(data, "pandas", "DataFrame"):
        inputs = [frames.open_pandas(duck, data)]
    elif _is_a(data, "polars", "DataFrame") or _is_a(data, "polars", "LazyFrame"):
        inputs = [frames.open_polars(duck, data, folder)]
    else:
        inputs = [objects.open_lists(data, options, folder)]
    if not any(rows.head for rows in inputs):
        raise InputError(f"{inputs[0].name} is empty: it has no rows.")
    return [rows for rows in inputs if rows.head]


def _is_a(data: object, library: str, kind: str) -> bool:
    """Whoever holds a frame has imported its library already."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, getattr(module, kind))


def _open_file(
    duck: duckdb.DuckDBPyConnection, file: str, given: str, options: SourceSpec, folder: Path
) -> Rows:
    name, folder = shown(file), Path(tempfile.mkdtemp(dir=folder))
    path, suffix = plain_file(file, folder)
    mark = first_bytes(path)
    if mark.startswith(b"SQLite format 3\0"):
        raise InputError(f"{name} is a SQLite database. Pass --source sqlite:///{name} instead.")
    if mark.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return sheets.open_sheet(path, name, options.sheet, folder)
    if options.sheet is not None:
        raise InputError(f"{name} is not a workbook, so --sheet does not apply.")
    if mark.startswith(b"PAR1\x15") or (mark and suffix == ".parquet"):
        return frames.open_parquet(duck, path, name, parse_partitions(file, given))

    text = open_text(path, name, options.encoding, folder)
    start = text.start()
    if posts_xml.POSTS_START.match(start):
        return posts_xml.open_posts(text, folder)
    for pattern, kind in _FOREIGN.items():
        if re.match(pattern, start):
            raise InputError(f"{name} is {kind}.")
    if suffix in (".jsonl", ".ndjson", ".json") or objects.JSON_START.match(start):
        return objects.open_json(text, folder)
    return delimited.open_delimited(text, options, folder)
