"""Spark's failures in a line or two, without their Java stack traces."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger

from miner.backends.spark.internals import java_trace
from miner.errors import MinerError

# Each cause that is recognised in a stack trace, and what to do about it.
_ADVICE = {
    r"CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND": (
        "Spark lost an executor, and with it a part of the rows that were read. Run it again; "
        "if it recurs, raise --spark-conf spark.executor.memory."
    ),
    r"Not enough memory to build and broadcast|spark\.driver\.maxResultSize": (
        "Spark's driver ran out of memory. Raise --min-support, or --spark-conf "
        "spark.driver.memory and spark.driver.maxResultSize."
    ),
    r"OutOfMemoryError|Can't acquire \d+ bytes memory|not enough memory to build hash": (
        "Spark ran out of memory. Raise --min-support, or --spark-conf spark.executor.memory "
        "and spark.driver.memory."
    ),
    r"No space left on device": (
        "Spark ran out of temporary disk space. Point spark.local.dir at a larger disk."
    ),
    r"Could not parse Master URL|Master must either be|Invalid master URL": (
        "Spark does not know that --spark-master. Write spark://HOST:7077, yarn, "
        "k8s://https://HOST:PORT or local[*]."
    ),
    r"All masters are unresponsive|stopped SparkContext|SparkContext (was|has been) shut ?down": (
        "Spark's master stopped answering, or ended the application. Check --spark-master, and "
        "that the cluster runs the same version of Spark as pyspark."
    ),
    r"No FileSystem for scheme|Class org\.apache\.hadoop\.fs\.\S+ not found": (
        "Spark has no connector for that file system. Add its jar with --spark-conf "
        "spark.jars=FILE or spark.jars.packages=NAME (hadoop-aws for s3a://)."
    ),
    r"UnsupportedClassVersionError": "Spark needs Java 17 or later. Point JAVA_HOME at one.",
}
# pyspark prints each failed query as JSON.
_LOGGERS = ("SQLQueryContextLogger", "DataFrameQueryContextLogger")


class SparkError(MinerError):
    """`trace` is all that Spark said, in which a caller may recognise a cause of its own."""

    def __init__(self, trace: str) -> None:
        advice = (text for cause, text in _ADVICE.items() if re.search(cause, trace))
        super().__init__(next(advice, None) or f"Spark: {first_cause(trace)}")
        self.trace = trace


def first_cause(trace: str) -> str:
    """The message of the innermost exception, or else the first line."""
    causes = re.findall(r"(?:[\w$]+\.)+\w*(?:Exception|Error): (.+)", trace)
    lines = causes[-1:] or trace.strip().splitlines() or ["it gave no reason."]
    return str(lines[0])[:300]


@contextmanager
def translating() -> Iterator[None]:
    loggers = [PySparkLogger.getLogger(name) for name in _LOGGERS]
    for logger in loggers:
        logger.addFilter(_nothing)
    try:
        yield
    except (PySparkException, Py4JError, ConnectionError) as error:
        raise SparkError(f"{error}\n{java_trace(error)}") from None
    finally:
        for logger in loggers:
            logger.removeFilter(_nothing)


def _nothing(record: logging.LogRecord) -> bool:
    return False
