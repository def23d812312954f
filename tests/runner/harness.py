"""A live tag database, and ways to catch a run in the middle."""

import logging
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import sqlalchemy as sa
from servers.base import connect, sql, with_url
from sites import RESULT_TABLES

import miner
from miner.cli import main
from miner.log import logger
from miner.runner import lease
from miner.store.schema import project_tags
from runner.dialects import DIALECTS

PHASES = ("Reading", "Counting pairs", "Counting size 3", "Writing the itemsets", "Generating")
PASSWORD = "s3cret-Pä55"
PATIENCE = 40

# A real process for each run, without waiting for the imports each time.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *("miner.api.runs", "miner.cli.commands.mine", "miner.backends.mysql.mariadb", "pytest"),
        *(
            "miner.backends.postgres.engine",
            "sqlalchemy.dialects.mysql",
            "sqlalchemy.dialects.sqlite",
        ),
    ]
)


def tag_rows(projects=range(1, 301)):
    chance = random.Random(1)
    return [(project, tag) for project in projects for tag in chance.sample("abcdefg", 3)]


def write_csv(name, rows):
    path = Path(name).absolute()
    path.write_text("project_id,tag_name\n" + "".join(f"{p},{tag}\n" for p, tag in rows))
    return path


def wait_for(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def rows_everywhere(url):
    with connect(url) as connection:
        names = sa.inspect(connection).get_table_names()
    return {name: sql(url, f"SELECT * FROM {name}") for name in names}


class Live:
    """A migrated store with tags in `project_tags`, and the results of one run."""

    def __init__(self, url, server=None):
        self.url, self.server = url, server
        self.dialect = DIALECTS[server.name] if server else None
        miner.migrate(url)
        self.add(tag_rows())
        miner.mine(db=url, min_support="20%")
        self.first = self.results()

    def sql(self, *statements):
        return sql(self.url, *statements)

    def add(self, rows):
        with connect(self.url) as connection:
            connection.execute(project_tags.insert().values(rows))

    def results(self, analyst=None):
        with nullcontext(analyst) if analyst else connect(self.url) as connection:
            select = connection.exec_driver_sql
            return {
                table: sorted(map(tuple, select(f"SELECT * FROM {table}")), key=repr)
                for table in (*RESULT_TABLES, "miner_current", "tag_rule_history")
            }

    def statuses(self):
        return [run.status for run in reversed(miner.read_runs(self.url))]

    def last_run(self):
        return miner.read_runs(self.url)[0]

    def sessions(self):
        return dict(self.sql(self.dialect.sessions))

    def slow(self):
        """The arguments of a run whose read takes a minute and a half."""
        return "--where", self.dialect.slow_rows, "--replace"

    def slow_reads(self):
        running = {session: text.lower() for session, text in self.sessions().items()}
        reads = {session for session, text in running.items() if "sleep(" in text}
        return {session for session in reads if _is_source_read(running[session])}

    def kill(self, session):
        with suppress(sa.exc.DBAPIError):  # it has ended already
            self.sql(self.dialect.kill.format(session))
        wait_for(lambda: session not in self.sessions())

    @contextmanager
    def account(self, *grants):
        """The URL of a new account. Grants may name its {user} and the {database}."""
        names = {"user": f"u{uuid.uuid4().hex[:12]}", "database": sa.make_url(self.url).database}
        self.sql(self.dialect.create_user.format(password=PASSWORD, **names))
        try:
            self.sql(*(grant.format(**names) for grant in grants))
            yield with_url(self.url, username=names["user"], password=PASSWORD)
        finally:
            self.sql(*(statement.format(**names) for statement in self.dialect.drop_user))


def _is_source_read(statement):
    """Return whether the lower-case `statement` reads rows, unlike a probe of their types."""
    is_export = statement.startswith("select") and " as spelling" in statement
    return statement.startswith(("insert", "copy", "select count")) or (
        is_export and "limit" not in statement
    )


class _Trigger(logging.Handler):
    def __init__(self, words, action, every_time=False):
        super().__init__()
        self.every_time, self.thread = every_time, threading.current_thread()
        self.words, self.action, self.has_fired = words, action, False

    def handle(self, record):
        is_due = self.every_time or not self.has_fired
        if is_due and record.thread == self.thread.ident and self.words in record.getMessage():
            self.has_fired = True
            self.action()


@contextmanager
def at(words, action, every_time=False):
    """Call `action` when a run in this process first logs these words."""
    trigger = _Trigger(words, action, every_time)
    logger.addHandler(trigger)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(trigger)
        logger.setLevel(logging.NOTSET)
    assert trigger.has_fired, f"no run logged {words!r}"


class Child:
    """`miner mine`, or another command, in its own process, which waits on logging `pause_at`."""

    def __init__(self, arguments, pause_at=None, **limits):
        self.folder = Path(f"run-{uuid.uuid4().hex}").absolute()
        self.folder.mkdir()
        (self.folder / "err").touch()
        self._pipe, theirs = _PROCESSES.Pipe()
        given = self.folder, [*map(str, arguments)], pause_at, theirs
        self._process = _PROCESSES.Process(target=_child, args=given, kwargs=limits)
        self._process.start()
        self.pid = self._process.pid

    def wait_until_paused(self):
        wait_for(lambda: self._pipe.poll(1) or not self._process.is_alive())
        assert self._process.is_alive(), self.err

    def resume(self):
        self._pipe.send("go on")

    def signal(self, number):
        if self._process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def is_alive_after(self, seconds):
        self._process.join(seconds)
        return self._process.is_alive()

    def wait(self):
        """The exit code. A run that hangs is killed, and fails the test."""
        self._process.join(PATIENCE)
        has_hung = self._process.is_alive()
        self.end()
        assert not has_hung, self.err
        return self._process.exitcode

    @property
    def err(self):
        return (self.folder / "err").read_text()

    def end(self):
        self._process.kill()
        self._process.join()


def _child(folder, arguments, pause_at, pipe, idle_seconds=None, file_bytes=None, command="mine"):
    for name, stream in (("out", 1), ("err", 2)):
        os.dup2(os.open(folder / name, os.O_WRONLY | os.O_CREAT), stream)
    os.environ.pop("MINER_DB", None)
    os.environ.pop("MINER_SOURCE", None)
    tempfile.tempdir = str(folder.parent)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    if idle_seconds:
        lease.IDLE_SECONDS, lease.HEARTBEAT_SECONDS = idle_seconds, idle_seconds / 10
    if file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    if pause_at:
        logger.addHandler(_Trigger(pause_at, lambda: (pipe.send("paused"), pipe.recv())))
    sys.argv = ["miner", command, *arguments]
    main()
