"""SQLite beside other users: an application's connection and writes, threads, a read-only file."""

import os
import sqlite3
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path

import oracle
import pytest
import sqlalchemy as sa
from servers.base import sql
from sites import create_table, rows_of

import miner
from miner.backends import connect
from miner.backends.sqlite.connection import SQLite

BASKETS = [["a", "b"], ["a", "b", "c"], ["c"], ["a"]]
NOBODY = 65534


@pytest.fixture(params=["sqlite://", "static in memory", "static on a file"])
def shared(request):
    """An engine whose users all get the same connection."""
    url = "sqlite:///app.db" if "file" in request.param else "sqlite://"
    engine = sa.create_engine(
        url, **{"poolclass": sa.StaticPool} if "static" in request.param else {}
    )
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE tags (project_id INT, tag_name TEXT)")
        connection.exec_driver_sql("INSERT INTO tags VALUES (?, ?)", rows_of(BASKETS))
    yield engine
    engine.dispose()


def num_rows(connection):
    return connection.exec_driver_sql("SELECT COUNT(*) FROM tags").scalar()


@pytest.mark.parametrize(("end", "left"), [("rollback", 7), ("commit", 8)])
def test_a_callers_open_transaction_is_read_and_left_open(shared, end, left):
    with shared.connect() as caller:
        caller.exec_driver_sql("INSERT INTO tags VALUES (5, 'new')")
        assert miner.mine(shared, table="tags").summary.num_projects == 5
        with pytest.raises(miner.InputError, match="Commit it first"):
            miner.mine(db=shared, table="tags")
        getattr(caller, end)()
        assert num_rows(caller) == left


def test_a_callers_connection_can_be_the_store_and_still_roll_back(shared):
    with shared.connect() as caller:
        result = miner.mine(db=shared, table="tags", min_count=1)
        for _ in miner.iter_rules(shared):
            assert miner.read_runs(shared)[0].status == "succeeded"
        caller.exec_driver_sql("DELETE FROM tags")
        assert oracle.itemsets_of(result) == oracle.frequent(BASKETS, 1)
        caller.rollback()
        assert (num_rows(caller), len(result.rules())) == (7, 9)


def test_results_in_memory_are_read_by_threads_at_once():
    result = miner.mine(BASKETS, min_count=1)
    both_are_reading = threading.Barrier(2, timeout=20)

    def read(_):
        rules = miner.iter_rules(result.db)
        first = next(rules)
        both_are_reading.wait()
        return [first, *rules], [list(result.rules()) for _ in range(20)]

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(read, range(2)))
    expected = list(result.rules())
    assert len(expected) == 9
    assert found == [(expected, [expected] * 20)] * 2


def test_results_in_memory_are_explained_while_they_are_listed():
    result = miner.mine(BASKETS, min_count=1)
    for rule in miner.iter_rules(result.db):
        explained = miner.explain(rule.antecedent, rule.consequent, db=result.db)
        assert explained.forward.confidence == rule.confidence


def test_a_writer_goes_on_while_the_rows_are_exported(monkeypatch):
    monkeypatch.setattr("miner.backends.sqlite.connection.BATCH_ROWS", 2)
    create_table("sqlite:///app.db", "project_tags", rows_of(BASKETS))
    stream_batches = SQLite.stream_batches

    def writing_meanwhile(database, rows):
        for batch in stream_batches(database, rows):
            with closing(sqlite3.connect("app.db", timeout=0)) as writer, writer:
                writer.execute("INSERT INTO project_tags VALUES (9, 'late')")
            yield batch

    monkeypatch.setattr(SQLite, "stream_batches", writing_meanwhile)
    result = miner.mine(source="sqlite:///app.db", min_count=1)
    assert oracle.itemsets_of(result) == oracle.frequent(BASKETS, 1)
    assert sql("sqlite:///app.db", "SELECT COUNT(*) FROM project_tags") == [(11,)]
    assert [path.name for path in Path().iterdir()] == ["app.db"]


def test_miners_writers_queue_and_another_programs_lock_is_named(monkeypatch):
    monkeypatch.setattr("miner.backends.sqlite.connection.LOCK_WAIT_SECONDS", 0)
    url = "sqlite:///store.db"
    sql(url, "CREATE TABLE t (n INT)")

    def write(n):
        with connect(url) as database, database.writing():
            database.execute(f"INSERT INTO t VALUES ({n})")

    with ThreadPoolExecutor(1) as pool, connect(url) as first, first.writing():
        second = pool.submit(write, 2)
        with pytest.raises(TimeoutError):
            second.result(0.5)
        first.execute("INSERT INTO t VALUES (1)")
    second.result()
    assert sql(url, "SELECT n FROM t") == [(1,), (2,)]
    with closing(sqlite3.connect("store.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(miner.MinerError, match="Another program"):
            write(3)


@pytest.fixture
def stored():
    """A store where any user can find it."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "my miner#1.db")
        miner.mine(BASKETS, db=f"sqlite:///{file}", min_count=1)
        yield file


@contextmanager
def read_only(file):
    """No permission binds root, so root becomes nobody."""
    # Path.as_uri imports this lazily, and nobody cannot read a Python that is under /root.
    import_module("urllib.request")
    is_root = os.geteuid() == 0
    file.chmod(0o444)
    file.parent.chmod(0o555)
    if is_root:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)
        file.parent.chmod(0o700)
        file.chmod(0o644)


def test_a_read_only_store_in_a_read_only_folder_is_read(stored, cli):
    commands = [(name, "--db", f"sqlite:///{stored}") for name in ("rules", "runs", "status")]
    rules, *_ = [cli(*command) for command in commands]  # which also imports what they need
    with read_only(stored):
        outcomes = [cli(*command) for command in commands]
    assert [(each.code, each.err) for each in outcomes] == [(0, "")] * 3
    assert outcomes[0].out == rules.out != ""


def test_a_read_only_store_that_its_owner_changes_is_not_read_on(stored):
    url = f"sqlite:///{stored}"
    next(miner.iter_rules(url))
    with read_only(stored):
        rules = miner.iter_rules(url)
        next(rules)
    miner.mine(BASKETS, db=url, min_count=2)
    with pytest.raises(miner.MinerError, match="changed while it was read"):
        list(rules)


@pytest.mark.parametrize("path", ["miner.db", "a b?c#.SQLite", Path("a", "..", "x.sqlite3")])
def test_a_path_is_a_sqlite_file(path):
    miner.mine(BASKETS, db=path, min_count=1)
    assert Path(Path(path).name).is_file()
    assert len(miner.read_rules(path)) == 9


@pytest.mark.parametrize("text", ["u:secret@host/app.db", "mysql:/host/app.db", "miner.txt"])
def test_what_is_not_plainly_a_path_is_not_created(text):
    with pytest.raises(miner.InputError, match="URL"):
        miner.mine(BASKETS, db=text)
    assert not list(Path().iterdir())
