"""Spark, on one cluster of two real executors that the tests share as a caller's session."""

import csv
import gzip
import logging
import os
import random
import subprocess
import sys
import threading
import time
import uuid
from fractions import Fraction
from pathlib import Path

import oracle
import pyarrow
import pyarrow.parquet
import pytest
import sqlalchemy as sa
from pyspark import SparkContext
from repositories.test_counting import TAGS, force_layout, random_baskets
from repositories.test_hierarchy import PARENTS, expected, write
from repositories.test_segments import baskets_of, check_against_the_oracle, put, random_rows
from servers.base import free_port, sql, with_url
from sites import Site, create_table, result_tables, rows_of

import miner
from miner.backends import open_engine
from miner.backends.duckdb.engine import open_duckdb
from miner.backends.mysql import jdbc
from miner.backends.spark import internals
from miner.backends.spark.errors import SparkError
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec
from miner.sources.choose import source_for
from miner.sources.file import FileSource

MASTER = "local-cluster[2,1,1024]"
ON_LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
# Text that Spark would take for a variable, an escape or a pattern.
TRICKY = ["${env:HOME}", "a\\nb", "it's", "\\u0041", "%s", "`"]

ENDLESS = sa.select(sa.func.max(sa.func.hash(sa.column("id")))).select_from(sa.func.range(10**15))

slow = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def _loopback():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        yield


@pytest.fixture(scope="module")
def cluster(_loopback):
    with open_engine(
        EngineSpec(engine="spark", spark_master=MASTER, spark_conf=ON_LOOPBACK), None
    ) as engine:
        yield engine.session


@pytest.fixture
def spark(cluster):
    with open_engine(EngineSpec(engine="spark"), None) as engine:
        yield engine


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("project_id", "tag_name"), *rows])
    return path


def read(engine, data, **options):
    """What a source gives an engine, and whether it passed through the driver."""
    source = source_for(data, None, None, SourceSpec(**options))
    with source.open():
        rows = source.rows(engine)
    # A row that lacks either is only counted, so a reader need not keep its other value.
    cells = sorted(
        (str(project), str(tag)) if {project, tag}.isdisjoint({None, ""}) else ("", "")
        for project, tag in engine.fetch(rows.query)
    )
    return (cells, dict(rows.skipped)), any("through the driver" in note for note in rows.notes)


def read_in_duckdb(data, **options):
    with open_duckdb(EngineSpec()) as duck:
        return read(duck, data, **options)[0]


def miner_process(*arguments, **environment):
    command = [sys.executable, "-m", "miner", "mine", "--engine", "spark", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


# With no cluster


def test_without_java_the_message_says_what_to_install(tmp_path):
    done = miner_process(write_csv(tmp_path / "t.csv", [(1, "a")]), JAVA_HOME=str(tmp_path))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "needs Java 17" in done.stderr


def test_a_master_that_does_not_answer_is_named(tmp_path):
    master = f"spark://127.0.0.1:{free_port()}"
    done = miner_process(write_csv(tmp_path / "t.csv", [(1, "a")]), "--spark-master", master)
    assert done.returncode == 1
    assert f"No Spark master answers at {master}" in done.stderr


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(miner.MinerError, match=r'pip install "\.\[spark\]"'):
        miner.mine([["a"]], engine="spark")


def test_urls_of_files(tmp_path):
    path = write_csv(tmp_path / "my tags.csv", rows_of(["ab", "ab"]))
    assert miner.mine(path.as_uri()).summary.itemsets_by_size == (2, 1)
    with pytest.raises(miner.InputError, match="Add --engine spark"):
        miner.mine("hdfs:///tags.csv")
    with pytest.raises(miner.InputError, match="cannot hold a password"):
        miner.mine("s3a://key:secret@bucket/tags.csv")


@slow
def test_a_quiet_run_prints_nothing_and_leaves_only_its_store(tmp_path):
    path = write_csv(tmp_path / "t.csv", rows_of(["ab", "ab"]))
    (scratch := tmp_path / "tmp").mkdir()
    settings = [f"--spark-conf={key}={value}" for key, value in ON_LOOPBACK.items()]
    done = miner_process(path, "--quiet", "--max-size=1", *settings, TMPDIR=str(scratch))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert sql("sqlite:///miner.db", "SELECT COUNT(*) FROM tag_singletons") == [(2,)]
    left = {each.name for each in tmp_path.rglob("*") if not each.name.startswith("miner.db")}
    assert left == {"t.csv", "tmp"}


# Counting


@slow
def test_pyspark_still_has_the_private_names(spark):
    session = spark.session
    assert internals.running_context() is session.sparkContext
    assert internals.has_java()
    assert internals.java(session).java.lang.Math.abs(-2) == 2
    assert internals.hadoop_settings(session).get("fs.defaultFS") == "file:///"
    kept = session.range(5).localCheckpoint()
    assert internals.has_executors(session)
    internals.release([kept])
    with pytest.raises(Exception, match="CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND"):
        kept.collect()
    with pytest.raises(SparkError, match="UNRESOLVED_COLUMN") as failure:
        spark.fetch(sa.select(sa.column("nothing")))
    assert "at org.apache.spark" in failure.value.trace
    # What starts and ends a JVM cannot be called beside a running one.
    for name in ("_ensure_initialized", "_gateway", "_jvm", "_active_spark_context"):
        assert getattr(SparkContext, name) is not None


@slow
def test_freecode_gives_the_tables_that_duckdb_does(cluster, data, tmp_path):
    path = tmp_path / "freecode.csv"
    path.write_bytes(gzip.decompress((data / "freecode.csv.gz").read_bytes()))
    for engine in ("duckdb", "spark"):
        db = f"sqlite:///{engine}.db"
        summary = miner.mine(path, db=db, engine=engine, min_support="1%", max_size="all").summary
        assert (summary.itemsets_by_size, summary.notes) == ((100, 398, 397, 162, 20), ())
    assert result_tables("sqlite:///spark.db") == result_tables("sqlite:///duckdb.db")
    # The session is still the caller's to use, and holds nothing of the run.
    assert cluster.catalog.listTables() == []
    assert cluster.sparkContext._jsc.getPersistentRDDs().isEmpty()


@slow
@pytest.mark.parametrize("form", ["bitmaps", "baskets"])
def test_random_baskets_with_text_ids_match_the_oracle(cluster, tmp_path, monkeypatch, form):
    force_layout(monkeypatch, form)
    # So little room that the blocks must be divided again.
    monkeypatch.setattr("miner.backends.spark.engine._HASHED_BYTES", 2**16)
    names = dict(zip(TAGS, [*TRICKY, *TAGS[len(TRICKY) :]], strict=True))
    baskets = [[names[tag] for tag in basket] for basket in random_baskets(random.Random(3))]
    rows = [(uuid.UUID(int=project), tag) for project, tag in rows_of(baskets)]
    rows += [(rows[0][0], rows[0][1] + " "), ("", "x"), ("lonely", "")]
    result = miner.mine(write_csv(tmp_path / "t.csv", rows), engine="spark", min_count=5)
    counts = oracle.frequent(baskets, 5, 3)
    assert (result.summary.num_projects, result.summary.notes) == (len(baskets), ())
    assert oracle.itemsets_of(result) == counts
    assert oracle.rules_of(result) == oracle.rules(counts)


@slow
def test_suggestions_are_those_of_duckdb(cluster):
    baskets = {f"p{n}": tags for n, tags in enumerate(["abc"] * 5 + ["ab", "bc", "d", "de", "de"])}
    found = []
    for engine in ("duckdb", "spark"):
        db = f"sqlite:///{engine}.db"
        data = {project: list(tags) for project, tags in baskets.items()}
        miner.mine(data, db=db, engine=engine, min_count=2, max_size=2, suggest=2)
        found.append(sorted(sql(db, "SELECT * FROM tag_suggestions")))
    assert found[0] == found[1] != []


# Files

PLAIN = (
    '\ufeffid;note;tag\r\n1;;a\r\n01;"x;y";"b;""c"""\r\n\r\n ;;\r\n1 ;;5" x 3" \r\n 3;;d\r\n'
    'id;note;tag\r\n"2";;\r\n;;é\r\n2;n;${x}\\n\r\n'
)
# The first rows are plain, so only the executors can find what follows them.
START = b"project_id,tag_name\n" + b"".join(b"%d,t%d\n" % (n // 3 + 1, n % 7) for n in range(2500))
NOT_PLAIN = {
    "title": b"Tags of 2026\n\n" + START,
    "line break": START + b'9,"a\n10,b\nc"\n',
    "padded tag": START + b'9,  "a"\n',
    "short row": START + b"9\n",
    "Windows-1252": START + b"9,caf\xe9\n",
    "baskets": b"a,b,c\nb\nc,a\n",
}


@slow
def test_a_csv_is_read_as_the_one_reader_reads_it(spark, tmp_path):
    path = tmp_path / "tags [1]*.csv"
    path.write_bytes(PLAIN.encode())
    assert read(spark, path) == (read_in_duckdb(path), False)
    path.write_bytes(START + b"9,a$.b$.\n")
    assert read(spark, path, tag_separator="$.") == (
        read_in_duckdb(path, tag_separator="$."),
        False,
    )
    for name, content in NOT_PLAIN.items():
        path.write_bytes(content)
        assert read(spark, path) == (read_in_duckdb(path), True), name
    path.write_bytes(START + b"9,a,b\n")
    with pytest.raises(miner.InputError, match="line 2502: 3 cells"):
        read(spark, path)
    with pytest.raises(miner.InputError, match=r"\.csv has no column 'label'"):
        read(spark, path, tag_column="label")


@slow
def test_parquet_files_and_folders(spark, tmp_path):
    def write(path, **columns):
        path.parent.mkdir(parents=True, exist_ok=True)
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
        return path

    lists = write(tmp_path / "l.parquet", id=[1, 2, 3], tags=[["a", "b"], [], ["a", None]])
    assert read(spark, lists) == (read_in_duckdb(lists), False)
    floats = write(tmp_path / "f.parquet", id=[1.0, 1.0, 2.0], tag=["a", "b", "a"])
    assert read(spark, floats) == (read_in_duckdb(floats), True)
    write(tmp_path / "parts" / "tag=007" / "0.parquet", project_id=[1, 2])
    write(tmp_path / "parts" / "tag=7" / "0.parquet", project_id=[1])
    assert read(spark, tmp_path / "parts") == (
        ([("1", "007"), ("1", "7"), ("2", "007")], {}),
        False,
    )


@slow
def test_a_lost_part_fails_and_is_never_read_again(spark, tmp_path):
    path = write_csv(tmp_path / "t.csv", [(1, "a"), (1, "b")])
    query = source_for(path, None, None, SourceSpec()).rows(spark).query
    write_csv(path, [(1, "x"), (1, "y")])
    assert sorted(spark.fetch(query)) == [(1, "a"), (1, "b")]
    for part in spark.session.sparkContext._jsc.getPersistentRDDs().values():
        part.unpersist(True)
    with pytest.raises(miner.MinerError, match="Spark lost an executor"):
        spark.fetch(query)


@slow
def test_cancel_stops_the_jobs(spark):
    tracker = spark.session.sparkContext.statusTracker()

    def cancel_when_running():
        while not tracker.getActiveJobsIds():
            time.sleep(0.05)
        spark.cancel()

    threading.Thread(target=cancel_when_running, daemon=True).start()
    with pytest.raises(miner.MinerError, match="cancelled"):
        spark.fetch(ENDLESS)
    assert spark.scalar(sa.select(sa.func.count()).select_from(sa.func.range(5))) == 5


@slow
def test_a_timeout_stops_the_count_and_is_recorded(cluster, monkeypatch):
    def count_for_ever(self, engine):
        engine.fetch(ENDLESS)

    monkeypatch.setattr(FileSource, "rows", count_for_ever)
    with pytest.raises(miner.CancelledError, match="--timeout"):
        miner.mine([["a"]], db="sqlite:///store.db", engine="spark", timeout=3)
    assert sql("sqlite:///store.db", "SELECT error LIKE 'Stopped%' FROM miner_runs") == [(1,)]
    assert cluster.range(5).count() == 5  # the executors are free again


# Databases


@slow
def test_jdbc_reads_exact_spellings_and_cannot_write(spark, server, server_db):
    tags = ["web", "Web", "web ", "é", "e", "😀", "😺", None, *TRICKY]
    rows = [(project, tag) for project in (1, 2, 3, None) for tag in tags]
    create_table(server_db, "project_tags", rows)
    create_table(server_db, "sparse", [(-(2**63), "a"), (0, "100%"), (2**63 - 1, "c")])
    for options in (
        {},
        {"table": "sparse", "where": "tag_name NOT LIKE 'x%' -- ${env:HOME}"},
        {"query": "SELECT tag_name, project_id FROM sparse"},
    ):
        assert read(spark, server_db, **options) == (read_in_duckdb(server_db, **options), False)

    body = "BEGIN DELETE FROM project_tags; RETURN 1; END"
    if server.name == "postgres":
        sql(server_db, f"CREATE FUNCTION wipe(n bigint) RETURNS int AS '{body}' LANGUAGE plpgsql")
    else:
        sql(server_db, f"CREATE FUNCTION wipe(n bigint) RETURNS int DETERMINISTIC {body}")
    with pytest.raises(miner.MinerError, match=r"(?i)may only read|read.only"):
        read(spark, server_db, table="sparse", where="wipe(project_id) = 1")
    assert sql(server_db, "SELECT COUNT(*) FROM project_tags") == [(len(rows),)]


@slow
def test_the_password_is_in_no_plan_and_no_log(spark, mysql_db, caplog):
    create_table(mysql_db, "project_tags", rows_of(["ab"]))
    user, password = f"u{uuid.uuid4().hex[:8]}", f"p&{uuid.uuid4().hex}"
    sql(
        mysql_db,
        f"CREATE USER {user} IDENTIFIED BY '{password}'",
        f"GRANT SELECT ON project_tags TO {user}",
    )
    caplog.set_level(logging.DEBUG, "miner")
    try:
        url = with_url(mysql_db, username=user, password=password)
        assert read(spark, url) == (([("1", "a"), ("1", "b")], {}), False)
    finally:
        sql(mysql_db, f"DROP USER {user}")
    statements = spark.session._jsparkSession.sharedState().statusStore().executionsList()
    shown = [statements.apply(n).physicalPlanDescription() for n in range(statements.size())]
    assert any("JDBCRelation" in plan for plan in shown)
    assert password[2:] not in "".join([*shown, caplog.text])


@slow
def test_a_missing_jdbc_driver_is_named(spark, mysql_db, monkeypatch):
    create_table(mysql_db, "project_tags", rows_of(["ab"]))
    monkeypatch.setattr(jdbc, "DRIVER", jdbc.Driver("no.Driver", "a-package", Path("no.jar")))
    with pytest.raises(miner.MinerError, match=r"Install Debian's a-package, or .*spark\.jars"):
        read(spark, mysql_db)


@slow
def test_segments_of_a_table_match_the_oracle(cluster, mysql_db, tmp_path):
    rows, db = random_rows(1, 0.1), f"sqlite:///{tmp_path}/store.db"
    source = put(Site("", mysql_db, tmp_path, on_server=True), rows) | {"source": mysql_db}
    result = miner.mine(db=db, by="region", min_support="10%", engine="spark", **source)
    check_against_the_oracle(result, rows, Fraction(1, 10))


@slow
def test_segments_of_a_file_have_their_ancestors(cluster, tmp_path):
    rows = random_rows(1, 0)
    source = put(Site("", None, tmp_path, on_server=False), rows)
    options = {"tag_parents": write(PARENTS), "min_count": 8, "max_size": 2, "engine": "spark"}
    result = miner.mine(by="region", **source, **options)
    assert oracle.itemsets_of(result) == expected(baskets_of(rows).values(), 8, 2)
    south = expected(baskets_of(row for row in rows if row[2] == "south").values(), 8, 2)
    found = {
        frozenset(r.antecedent + r.consequent): r.num_projs for r in result.rules(segment="south")
    }
    assert found == {itemset: n for itemset, n in south.items() if len(itemset) == 2}
