"""A file, standard input, a frame or a list of baskets as a source."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from miner.backends import Engine
from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.base import Source, SourceRows

if TYPE_CHECKING:
    from miner.backends.duckdb.engine import DuckDB

# The file systems of Hadoop and its connectors. Any other URL is a database's.
FILE_URL = re.compile(r"(file|hdfs|s?webhdfs|viewfs|s3a?|gs|abfss?|wasbs?|oss|ofs|dbfs)://")


class FileSource(Source):
    def __init__(self, data: object, options: SourceSpec) -> None:
        options.refuse(("table", "enable_row_security"), "a file")
        if (
            isinstance(data, list | tuple)
            and data
            and all(isinstance(x, os.PathLike) for x in data)
        ):
            data = "\n".join(map(os.fsdecode, data))
        self.data = data
        self.options = options
        if isinstance(data, str) and data.startswith("file:///"):
            self.data = data = unquote(data.removeprefix("file://"))
        self.is_remote = isinstance(data, str) and FILE_URL.match(data) is not None
        if self.is_remote:
            self.kind, self.location = "file", _without_secret(str(data))
        elif not isinstance(data, str | os.PathLike):
            self.kind, self.location = "data", f"a Python {type(data).__name__}"
        elif data == "-" or Path(data).is_fifo():
            self.kind, self.location = "data", "standard input" if data == "-" else "a pipe"
        else:
            # A name need not be UTF-8, and a stored one must.
            paths = (Path(line).absolute() for line in os.fsdecode(data).split("\n"))
            self.kind = "file"
            self.location = b"\n".join(map(os.fsencode, paths)).decode(errors="replace")
        first, *others = self.location.split("\n")
        self.name = first + f" and {len(others):,} more" * bool(others)

    def rows(self, engine: Engine) -> SourceRows:
        from miner.backends.duckdb.engine import DuckDB

        if not isinstance(engine, DuckDB):
            return self._in_spark(engine)
        if self.is_remote:
            raise InputError(f"Only Spark reads {self.location}. Add --engine spark.")
        return self._read(self.data, engine)

    def _in_spark(self, engine: Engine) -> SourceRows:
        from miner.backends.spark.engine import Spark
        from miner.sources.spark.driver import through_driver
        from miner.sources.spark.files import read_file

        assert isinstance(engine, Spark)
        # The JVM has its own /dev/stdin, and cannot name a file whose name is not UTF-8.
        can_be_named = not self.location.startswith("/dev/") and "\ufffd" not in self.location
        is_one = (
            self.is_remote
            or os.path.lexists(self.location)
            or not re.search(r"[*?\n]", self.location)
        )
        if self.kind == "file" and can_be_named and is_one:
            return read_file(engine, self.location, self.options, self._read)
        return through_driver(engine, lambda duck: self._read(self.data, duck))

    def _read(self, data: object, duck: DuckDB) -> SourceRows:
        from miner.sources.files.tags import FileTags

        return FileTags(duck, data, self.options).read()


def _without_secret(url: str) -> str:
    """The URL is logged and stored."""
    if re.match(r"\w+://[^/]*:.*@", url):
        raise InputError(
            "A file's URL cannot hold a password. Give it in Hadoop's settings, or with "
            "--spark-conf spark.hadoop.KEY=VALUE."
        )
    return url
