"""Recognise a file that miner exported, by its header, keys or metadata."""

import gzip
import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import orjson

from miner.store.export_schema import (
    ABOUT_SHEET,
    COLUMN_TYPES,
    SIGNATURE_MARKER,
    has_export_signature,
)

_SAMPLE_BYTES = 2**16
_REPORT_START = re.compile(rb"<!doctype html>.{,2000}<title>miner report</title>", re.DOTALL)
_READ_ERRORS = (OSError, EOFError, zlib.error, zipfile.BadZipFile, KeyError, ValueError)


@dataclass(frozen=True)
class Export:
    is_extended: bool = False  # it has a column or a sheet that miner does not write


def detect_export(path: Path) -> Export | None:
    """Return None unless `path` is a readable regular file that holds an export or a report."""
    try:
        # Sampling a pipe would consume its data.
        return _inspect_file(path) if path.is_file() else None
    except _READ_ERRORS:
        return None


def _inspect_file(path: Path) -> Export | None:
    with path.open("rb") as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if sample.startswith(b"PAR1"):
        return _match_columns(_read_parquet_columns(path))
    if sample.startswith(b"PK\x03\x04"):
        return _inspect_workbook(path)
    if sample.startswith(b"\x1f\x8b"):
        with gzip.open(path) as gzip_stream:
            sample = gzip_stream.read(_SAMPLE_BYTES)
    if sample.strip() == b"[]" or _REPORT_START.match(sample):
        return Export()
    first_line, _, remainder = sample.partition(b"\n")
    if first_line == b"[":
        first_record = orjson.loads(remainder.partition(b"\n")[0].removesuffix(b","))
        return _match_columns(list(first_record)) if isinstance(first_record, dict) else None
    return _match_columns(first_line.decode("utf-8-sig").rstrip("\r").split(","))


def _match_columns(columns: list[str], has_extra_sheets: bool = False) -> Export | None:
    if not has_export_signature(columns):
        return None
    has_extra_columns = not set(columns) <= set(COLUMN_TYPES)
    return Export(is_extended=has_extra_columns or has_extra_sheets)


def _read_parquet_columns(path: Path) -> list[str]:
    """Return the column names, or none if the footer lacks SIGNATURE_MARKER."""
    with path.open("rb") as stream:
        stream.seek(-8, os.SEEK_END)
        footer_size = int.from_bytes(stream.read(4), "little")
        stream.seek(-8 - footer_size, os.SEEK_END)
        footer = stream.read()
    # A directory may have thousands of parts, and a DuckDB connection for each would be slow.
    if SIGNATURE_MARKER.encode() not in footer:
        return []

    from miner.backends.duckdb.connection import connect_duckdb
    from miner.errors import MinerError
    from miner.model.spec import EngineSpec

    try:
        with connect_duckdb(EngineSpec()) as (connection, temp_directory):
            # DuckDB would read `path` as a glob, and the footer alone holds the schema.
            footer_path = temp_directory / "footer.parquet"
            footer_path.write_bytes(b"PAR1" + footer)
            return connection.read_parquet(str(footer_path)).columns
    except MinerError:
        return []


def _inspect_workbook(path: Path) -> Export | None:
    """Read the header from the sheet's XML, because calamine would load every row."""
    with zipfile.ZipFile(path) as archive:
        with archive.open("xl/workbook.xml") as stream:
            sheet_names = re.findall(rb'<sheet name="([^"]*)"', stream.read(_SAMPLE_BYTES))
        with archive.open("xl/worksheets/sheet1.xml") as stream:
            header_xml = stream.read(_SAMPLE_BYTES).partition(b"</row>")[0].decode()
    if ABOUT_SHEET.encode() not in sheet_names:
        return None
    columns = re.findall(r"<is><t>([^<]*)</t></is>", header_xml)
    return _match_columns(columns, has_extra_sheets=len(sheet_names) > 2)
