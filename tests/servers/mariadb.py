"""MariaDB: the one that the environment names, else a container, else a private mariadbd."""

import getpass
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from servers.base import Process, Server, docker_runs, free_port, private_folder

HOW = "No MariaDB: install mariadb-server."
# The data is thrown away, so nothing need wait for the disk.
QUICK = ["--debug-no-sync", "--innodb-doublewrite=0", "--innodb-flush-log-at-trx-commit=2"]


@contextmanager
def find():
    if url := os.environ.get("MINER_TEST_MARIADB_URL"):
        yield Server("mariadb", url)
    elif docker_runs():
        from testcontainers.community.mysql import MySqlContainer

        with MySqlContainer("mariadb:10.11", dialect="pymysql", username="root") as container:
            yield Server("mariadb", container.get_connection_url())
    else:
        with private() as server:
            yield server


@contextmanager
def private(*options):
    """Options are mariadbd's, such as `--log-bin`."""
    mariadbd = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    if not mariadbd:
        pytest.skip(HOW)
    with private_folder() as folder:
        port = free_port()
        common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"]
        common += [f"--tmpdir={folder}", *QUICK]
        install = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal"]
        subprocess.run([*install, "--skip-test-db"], check=True, capture_output=True)
        command = [mariadbd, *common, f"--port={port}", "--bind-address=127.0.0.1"]
        command += [f"--socket={folder}/mysql.sock", *options]
        process = Process(command, f"mysql://root@127.0.0.1:{port}/mysql", folder)
        process.start()
        try:
            yield Server("mariadb", process.url, process)
        finally:
            process.kill()
