"""PostgreSQL: the one that the environment names, else a container, else a private cluster."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

from servers.base import Process, Server, docker_runs, free_port, private_folder

HOW = "No PostgreSQL: install postgresql."
# The data is thrown away, so nothing need wait for the disk.
QUICK = ["--fsync=off", "--full-page-writes=off"]
# PostgreSQL refuses to run as root.
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
ACCOUNT = {"user": "nobody", "extra_groups": []} if IS_ROOT else {}


class Postgres(Server):
    drop_database = "DROP DATABASE IF EXISTS {} WITH (FORCE)"


class Cluster(Process):
    def kill(self):
        """A crash of every process: SIGKILL would leave the sessions' own running."""
        self.running.send_signal(signal.SIGQUIT)
        self.running.wait()


@contextmanager
def find():
    if url := os.environ.get("MINER_TEST_POSTGRES_URL"):
        yield Postgres("postgres", url)
    elif docker_runs():
        from testcontainers.community.postgres import PostgresContainer

        with PostgresContainer("postgres:15", driver="psycopg") as container:
            yield Postgres("postgres", container.get_connection_url())
    else:
        with private() as server:
            yield server


def private(*options):
    """Options are postgres's, such as `--work-mem=64kB`."""
    # A linguistic collation, as most real databases have, under which a < B.
    locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
    return _cluster(["initdb", "--username=postgres", "--auth=trust", *locale], options)


def standby(primary, *options):
    """A hot standby that streams from a private server."""
    port = sa.make_url(primary.url).port
    origin = ["--host=127.0.0.1", f"--port={port}", "--username=postgres"]
    return _cluster(
        ["pg_basebackup", *origin, "--write-recovery-conf", "--checkpoint=fast"], options
    )


@contextmanager
def _cluster(make, options):
    programs = _programs()
    with private_folder() as folder:
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT["user"])
        data, port, popen = folder / "data", free_port(), {"cwd": folder, **ACCOUNT}
        command = [programs / make[0], *make[1:], "--no-sync", "-D", data]
        subprocess.run(command, check=True, capture_output=True, **popen)
        command = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", str(port)]
        command += ["-k", folder, *QUICK, *options]
        url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        process = Cluster(command, url, folder, **popen)
        process.start()
        try:
            yield Postgres("postgres", url, process)
        finally:
            process.kill()


def _programs():
    # Debian keeps the server's programs off PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    if not (initdb := shutil.which("initdb") or next(iter(debian), None)):
        pytest.skip(HOW)
    return Path(initdb).resolve().parent
