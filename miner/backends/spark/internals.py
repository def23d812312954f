"""All that miner needs of pyspark and can reach only by a private name.

A test fails when one of the names goes.
"""

from collections.abc import Iterable
from typing import Any

from py4j.java_gateway import JavaGateway
from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession


def running_context() -> SparkContext | None:
    """The public calls either start one, or know only of this thread's."""
    return SparkContext._active_spark_context


def has_java() -> bool:
    return SparkContext._gateway is not None


def use_java(gateway: JavaGateway) -> None:
    SparkContext._ensure_initialized(gateway=gateway)


def forget_java() -> None:
    """pyspark never ends its JVM, so it would go on calling one that miner has ended."""
    SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None


def java(session: SparkSession) -> Any:
    """The packages of the driver's JVM."""
    return session._jvm


def hadoop_settings(session: SparkSession) -> Any:
    return session._jsparkSession.sessionState().newHadoopConf()


def has_executors(session: SparkSession) -> bool:
    context = session.sparkContext._jsc.sc()
    return bool(context.isLocal() or context.getExecutorIds().nonEmpty())


def release(checkpoints: Iterable[DataFrame]) -> None:
    """DataFrame.unpersist knows only of caches."""
    for frame in checkpoints:
        frame._jdf.logicalPlan().rdd().unpersist(False)


def java_trace(error: Exception) -> str:
    """The public text of an error leaves out its causes."""
    return getattr(error, "_stackTrace", None) or ""
