"""A server that the tests found or started."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
import sqlalchemy as sa

from miner.backends.urls import parse_url


def connect(url):
    """An autocommitting connection of the test's own, as an application or an analyst has."""
    engine = sa.create_engine(parse_url(url), poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    return engine.connect()


def sql(url, *statements):
    """Run statements as they are written, and return the rows of the last."""
    with connect(url) as connection:
        for statement in statements:
            result = connection.exec_driver_sql(statement, None, {"no_parameters": True})
        return [tuple(row) for row in result] if result.returns_rows else None


def with_url(url, **parts):
    return sa.make_url(url).set(**parts).render_as_string(hide_password=False)


class Server:
    drop_database = "DROP DATABASE IF EXISTS {}"

    def __init__(self, name, url, process=None):
        self.name = name
        self.url = url  # of an account that may create databases
        self.process = process  # only a server that the tests started may be altered or restarted

    @contextmanager
    def database(self):
        name = f"miner_test_{uuid.uuid4().hex[:12]}"
        sql(self.url, f"CREATE DATABASE {name}")
        try:
            yield with_url(self.url, database=name)
        finally:
            sql(self.url, self.drop_database.format(name))


class Process:
    """A server on loopback, with a data folder of its own."""

    def __init__(self, command, url, folder, **popen):
        self.command, self.url, self.folder, self.popen = command, url, folder, popen
        self.running = None

    def start(self, *options):
        log = self.folder / "server.log"
        with log.open("ab") as file:
            self.running = subprocess.Popen(
                [*self.command, *options], stdout=file, stderr=file, **self.popen
            )
        deadline = time.monotonic() + 120
        while True:
            try:
                return sql(self.url, "SELECT 1")
            except sa.exc.DBAPIError:
                if self.running.poll() is not None or time.monotonic() > deadline:
                    self.kill()
                    pytest.fail(f"The server did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.1)

    def kill(self):
        self.running.kill()
        self.running.wait()


@contextmanager
def private_folder():
    folder = Path(tempfile.mkdtemp(prefix="miner-server-"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@cache
def docker_runs():
    import docker

    try:
        # Colima and rootless Docker are contexts, and testcontainers reads only DOCKER_HOST.
        context = docker.ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
        if context and context.name != "default":
            os.environ.setdefault("DOCKER_HOST", context.Host)
        return docker.from_env().ping()
    except docker.errors.DockerException, OSError:
        return False
