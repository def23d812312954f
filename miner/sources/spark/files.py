"""A file for Spark. The executors read a plain long table, and the one reader all else."""

import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from miner.backends.duckdb.engine import DuckDB
from miner.backends.spark.engine import Spark
from miner.backends.spark.errors import SparkError, first_cause
from miner.errors import InputError
from miner.log import logger
from miner.model.source_spec import SourceSpec
from miner.sources.base import SourceRows
from miner.sources.files.discovery import select_files
from miner.sources.spark.csv import SAMPLE_BYTES, read_csv
from miner.sources.spark.driver import through_driver
from miner.sources.spark.long import NotPlainError
from miner.sources.spark.parquet import read_parquet
from miner.sources.spark.paths import HadoopPath

Reader = Callable[[object, DuckDB], SourceRows]

_UNREADABLE = re.compile(
    "FAILED_READ_FILE|PARQUET_|UNABLE_TO_INFER_SCHEMA|CANNOT_MERGE|PATH_NOT_FOUND|COLUMN_ALREADY"
    "|URISyntaxException|ChecksumException|FileNotFoundException|UNSUPPORTED_DATA_TYPE"
)


def read_file(engine: Spark, location: str, options: SourceSpec, reader: Reader) -> SourceRows:
    """`location` is an absolute path or a URL. `reader` reads a local file into DuckDB."""
    is_local = location.startswith("/")
    url = f"file://{location}" if is_local else location
    path = engine.call(lambda: HadoopPath(engine.session, url), f"Find {location}")
    if not engine.call(path.exists, f"Look for {location}"):
        raise InputError(f"Cannot read {location}: No such file or directory.")
    try:
        return _on_executors(engine, path, location, options)
    except NotPlainError as reason:
        note = f"The file passed through the driver, because {reason}."
    logger.info("Reading it on the driver instead")
    with tempfile.TemporaryDirectory(dir=engine.scratch) as folder:
        local = location if is_local else os.fspath(Path(folder, Path(location).name))
        if not is_local:
            engine.call(lambda: path.copy_to(Path(local)), f"Copy {location}")
        try:
            rows = through_driver(engine, partial(reader, local))
        except InputError as error:
            error.args = (str(error).replace(local, location),)
            raise
    return replace(rows, notes=(*rows.notes, note))


def _on_executors(
    engine: Spark, path: HadoopPath, location: str, options: SourceSpec
) -> SourceRows:
    if options.where or options.query:
        raise NotPlainError("--where and --query are DuckDB's SQL")
    if options.fill_down:
        raise NotPlainError("--fill-down needs the rows in order")
    if options.by:
        raise NotPlainError("the executors read two columns, and --by is a third")
    try:
        if not engine.call(path.is_folder, f"Look at {location}"):
            start = engine.call(lambda: path.start(SAMPLE_BYTES), f"Open {location}")
            if not start.startswith(b"PAR1\x15"):
                return read_csv(engine, path.pattern, start, location, options)
        elif location.startswith("/") and select_files(location).skipped:
            raise NotPlainError("the directory holds an export, or a link to another of its files")
        return read_parquet(engine, path.pattern, location, options)
    except SparkError as error:
        if "FILE_NOT_EXIST" in error.trace:
            raise NotPlainError("the executors do not see it at that path") from None
        if _UNREADABLE.search(error.trace):
            cause = first_cause(error.trace).rstrip(".")
            raise NotPlainError(f"Spark could not read it ({cause})") from None
        raise
