"""A database's rows, read by the executors. Each range of projects is a statement of its own."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import sqlalchemy as sa
from pyspark.sql import DataFrame, SparkSession

from miner.backends import Database, Engine, Target, url_of
from miner.backends.database import KeyRange
from miner.backends.duckdb.engine import DuckDB
from miner.backends.jdbc import Login, NoJdbcError, login_for
from miner.backends.spark import internals
from miner.backends.spark.engine import ROWS_PER_PARTITION, Spark
from miner.backends.spark.errors import SparkError, first_cause
from miner.backends.sql import Query
from miner.errors import InputError, MinerError
from miner.sources.base import SourceRows
from miner.sources.plan import Plan
from miner.sources.spark.driver import through_driver

# However large the cluster, the server sees no more connections than this.
MOST_CONNECTIONS = 8


def read_table(
    engine: Engine,
    target: Target,
    database: Database,
    plan: Plan,
    export: Callable[[DuckDB], SourceRows],
) -> SourceRows:
    """`export` reads the rows over the run's own connection, where JDBC cannot."""
    assert isinstance(engine, Spark)
    try:
        if isinstance(target, sa.Engine):
            raise NoJdbcError("the executors cannot share a SQLAlchemy engine")
        master = engine.call(lambda: str(engine.session.sparkContext.master), "Find the master")
        login = login_for(url_of(target), database, is_one_machine=master.startswith("local"))
    except NoJdbcError as reason:
        note = f"The rows passed through the driver, because {reason}."
        return replace(through_driver(engine, export), notes=(*plan.notes, note))
    query = _read(engine, database, login, plan)
    return SourceRows(query, f"{plan.description}, through JDBC", notes=plan.notes)


def _read(engine: Spark, database: Database, login: Login, plan: Plan) -> Query:
    rows, columns, keys = plan.query, plan.columns, plan.keys
    if keys:
        rows = rows.add_columns(plan.key.label("project_key"))
    compiled = rows.compile(database.connection, compile_kwargs={"literal_binds": True})
    subquery = f"({str(compiled).replace('%%', '%')}) miner_rows"
    # Spark hides an option called password wherever it shows a plan.
    options = {
        "driver": login.driver.java_class,
        "user": login.user,
        "password": login.password,
        "fetchsize": "10000",
        **({"sessionInitStatement": login.first_statement} if login.first_statement else {}),
    }

    def frames() -> list[DataFrame]:
        if login.driver.debian_jar.exists():
            _add_jar(engine.session, login.driver.debian_jar.resolve())
        frame = engine.session.read.jdbc(
            login.url, subquery, predicates=_ranges(keys), properties=options
        )
        return [frame.selectExpr(*(_as(name, kind) for name, kind in columns.items()))]

    try:
        table = engine.keep_frames("source", columns, frames)
    except SparkError as error:
        raise _explained(error, login, database.name) from None
    engine.expect(engine.scalar(sa.select(sa.func.count()).select_from(table)))
    return sa.select(table)


def _add_jar(session: SparkSession, jar: Path) -> None:
    """A driver from spark.jars still comes first."""
    # ADD JAR is not enough for Spark's driver to understand the executors' errors.
    java = internals.java(session)
    java.Thread.currentThread().getContextClassLoader().addURL(java.java.net.URL(jar.as_uri()))
    session.sql(f'ADD JAR "{jar}"')


def _as(name: str, kind: sa.types.TypeEngine[object]) -> str:
    """MySQL sends text as bytes, so that no collation or character set can touch it."""
    value = f"bigint({name})" if isinstance(kind, sa.Integer) else f"validate_utf8(string({name}))"
    return f"{value} AS {name}"


def _ranges(keys: KeyRange | None) -> list[str]:
    """Without an index each range would scan the whole table, so there is one."""
    if keys is None:
        return ["1 = 1"]
    parts = min(max(2, keys.num_rows // ROWS_PER_PARTITION), MOST_CONNECTIONS)
    span = keys.highest + 1 - keys.lowest
    cuts = sorted({keys.lowest + span * n // parts for n in range(1, parts)})
    # The range was read earlier, so both ends stay open.
    return [
        f"project_key < {cuts[0]} OR project_key IS NULL",
        *(f"project_key >= {low} AND project_key < {high}" for low, high in pairwise(cuts)),
        f"project_key >= {cuts[-1]}",
    ]


def _explained(error: SparkError, login: Login, name: str) -> MinerError:
    driver = login.driver
    if f"ClassNotFoundException: {driver.java_class}" in error.trace:
        return MinerError(
            f"Spark needs the JDBC driver {driver.java_class} to read {name}. Install Debian's "
            f"{driver.debian_package}, or pass --spark-conf spark.jars=FILE."
        )
    if "INVALID_UTF8_STRING" in error.trace:
        return InputError(f"{name} has a tag that is not UTF-8. Convert it to text in --query.")
    if re.search(r"read.only transaction", error.trace, re.IGNORECASE):
        return InputError(f"--where and --query may only read, and this one writes to {name}.")
    if "SQL" in error.trace and re.search(r"org\.(mariadb|postgresql)\.", error.trace):
        return MinerError(
            f"Spark could not read {name}: {first_cause(error.trace).rstrip('.')}. Check that "
            "every executor may connect to it, or use --engine duckdb."
        )
    return error
