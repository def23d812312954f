"""A Spark session of miner's own: beside the caller's, or in a JVM that ends with the run."""

import logging
import os
import re
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from miner.backends.spark import internals
from miner.backends.spark.errors import SparkError, translating
from miner.errors import InputError, MinerError
from miner.log import logger
from miner.model.spec import EngineSpec

# Results depend on these, so neither the cluster's defaults nor --spark-conf change them.
_EXACT = {
    "spark.sql.ansi.enabled": "false",  # which also spares a check on each word of bits
    "spark.sql.variable.substitute": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
}
_PLANS = {
    "spark.sql.shuffle.partitions": "1",  # until the size of the source is known
    # Working tables have no useful statistics, so hints choose the joins.
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.broadcastTimeout": "86400",
    # Tables that are partitioned by block then join on (tag, block) with no shuffle.
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.requireAllClusterKeysForCoPartition": "false",
    # Its time grows steeply with the number of joins.
    "spark.sql.constraintPropagation.enabled": "false",
    # Partitions are small enough to gather words into blocks without sorting them.
    "spark.sql.objectHashAggregate.sortBased.fallbackThreshold": "200000",
    "spark.sql.files.maxPartitionBytes": "32m",
}
_APPLICATION = {
    "spark.app.name": "miner",
    "spark.ui.enabled": "false",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.log.level": "WARN",
    # A level builds a hash table for each of its tags, and each takes at least a page.
    "spark.buffer.pageSize": "2m",
    "spark.locality.wait": "1s",
}
_SECRET = re.compile(r"secret|password|token|credential|[._]key", re.IGNORECASE)
_CONNECT_SECONDS = 5
_JAVA_OPTIONS = "SPARK_SUBMIT_OPTS"


@contextmanager
def open_session(settings: EngineSpec, scratch: Path) -> Iterator[SparkSession]:
    with translating(), _application(settings, scratch) as shared:
        # Views and settings belong to a session, so the caller's stays as it was.
        session = shared.newSession()
        given = {
            key: value for key, value in (settings.spark_conf or {}).items() if "spark.sql." in key
        }
        for key, value in (_PLANS | given | _EXACT).items():
            if key not in given or session.conf.isModifiable(key):
                session.conf.set(key, value)
        yield session


@contextmanager
def _application(settings: EngineSpec, scratch: Path) -> Iterator[SparkSession]:
    if running := internals.running_context():
        _check_same(settings, running)
        yield SparkSession.builder.getOrCreate()
        return
    given = dict(settings.spark_conf or {})
    if settings.spark_master:
        given["spark.master"] = settings.spark_master
    _check_master(given.get("spark.master", ""))
    with _java(given, scratch / "spark.log"):
        conf = SparkConf().setAll(list(given.items()))
        for key, value in _APPLICATION.items():
            conf.setIfMissing(key, value)
        conf.set("spark.ui.showConsoleProgress", "false")
        conf.set("spark.sql.catalogImplementation", "in-memory")
        conf.set("spark.sql.warehouse.dir", (scratch / "warehouse").as_uri())
        context = SparkContext(conf=conf)
        try:
            session = SparkSession(context)
            yield session
            session.stop()
        finally:
            context.stop()


def _check_same(settings: EngineSpec, running: SparkContext) -> None:
    """A process has one Spark application, and only its SQL settings can still change."""
    wanted = {"spark.master": settings.spark_master, **(settings.spark_conf or {})}
    for key, value in wanted.items():
        if value and "spark.sql." not in key and running.getConf().get(key) != value:
            raise InputError(
                f"Spark is already running in this process with another {key}. "
                "Leave that setting out to use it, or stop it first."
            )


def _check_master(master: str) -> None:
    """Spark itself tries for a minute, and then does not say why it stopped."""
    if not master.startswith("spark://"):
        return
    for address in master.removeprefix("spark://").split(","):
        with suppress(OSError, ValueError):
            parts = urlsplit(f"//{address}")
            socket.create_connection((parts.hostname, parts.port or 0), _CONNECT_SECONDS).close()
            return
    raise MinerError(
        f"No Spark master answers at {master}. Check that it runs, and that --spark-master is "
        "the spark://HOST:PORT at the top of its web page."
    )


@contextmanager
def _java(given: dict[str, str], log: Path) -> Iterator[None]:
    """The driver's JVM, which pyspark would start on the terminal and never end."""
    if internals.has_java():
        yield
        return
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(Path(home, "bin", "java") if home else "java"):
        raise MinerError(
            "--engine spark needs Java 17 or later. Install it (on Debian, "
            "openjdk-17-jre-headless), or point JAVA_HOME at it."
        )
    # These go on a command line. Secrets follow later, over the gateway.
    public = [(key, value) for key, value in given.items() if not _SECRET.search(key)]
    try:
        with log.open("wb") as file, _options_for(given.get("spark.master", "local")):
            conf = SparkConf(loadDefaults=False).setAll(public)
            output = {"stdout": file, "stderr": file}
            gateway = launch_gateway(conf, output)  # type: ignore[no-untyped-call]
    except PySparkRuntimeError:
        raise SparkError(log.read_text(errors="replace")) from None
    internals.use_java(gateway)
    try:
        yield
    finally:
        internals.forget_java()
        gateway.shutdown()
        if gateway.proc:
            gateway.proc.communicate()  # it ends when its input does
        if logger.isEnabledFor(logging.DEBUG):
            for line in log.read_text(errors="replace").splitlines():
                logger.debug("Spark: %s", line)


@contextmanager
def _options_for(master: str) -> Iterator[None]:
    """A driver that only plans spends more on Java's optimising compiler than it gets back."""
    if master.partition("[")[0] == "local" or _JAVA_OPTIONS in os.environ:
        yield
        return
    os.environ[_JAVA_OPTIONS] = "-XX:TieredStopAtLevel=1"
    try:
        yield
    finally:
        del os.environ[_JAVA_OPTIONS]
