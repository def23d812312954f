"""A file or folder on any file system that Spark knows."""

import re
from contextlib import closing
from pathlib import Path

from pyspark.sql import SparkSession

from miner.backends.spark.internals import hadoop_settings, java


class HadoopPath:
    """Its methods call the JVM, so they belong inside `Spark.call`."""

    def __init__(self, session: SparkSession, url: str) -> None:
        self._hadoop_path = java(session).org.apache.hadoop.fs.Path
        self._path = self._hadoop_path(url)
        self._files = self._path.getFileSystem(hadoop_settings(session))
        # Spark takes every path for a glob pattern.
        self.pattern = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", url)

    def exists(self) -> bool:
        return bool(self._files.exists(self._path))

    def is_folder(self) -> bool:
        return bool(self._files.getFileStatus(self._path).isDirectory())

    def start(self, size: int) -> bytes:
        with closing(self._files.open(self._path)) as stream:
            return bytes(stream.readNBytes(size))

    def copy_to(self, target: Path) -> None:
        local = self._hadoop_path(f"file://{target}")
        self._files.copyToLocalFile(False, self._path, local, True)
