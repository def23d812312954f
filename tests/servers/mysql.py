"""MySQL: the one that the environment names, else a container, else a private mysqld."""

import getpass
import os
import subprocess
from contextlib import contextmanager

from servers import programs
from servers.base import Process, Server, docker_runs, free_port, private_folder

# The data is thrown away, so nothing need wait for the disk.
QUICK = ["--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--sync-binlog=0"]


@contextmanager
def find():
    if url := os.environ.get("MINER_TEST_MYSQL_URL"):
        yield Server("mysql", url)
    elif docker_runs():
        from testcontainers.community.mysql import MySqlContainer

        with MySqlContainer("mysql:8.4", dialect="pymysql", username="root") as container:
            yield Server("mysql", container.get_connection_url())
    else:
        with private() as server:
            yield server


@contextmanager
def private(*options, version=None):
    """Options are mysqld's, such as `--read-only`. A version is such as "8.0" or "9"."""
    mysqld = programs.mysqld(version)
    with private_folder() as folder:
        user, port = f"--user={getpass.getuser()}", free_port()
        command = [mysqld, "--no-defaults", user, f"--datadir={folder}/data", *QUICK]
        subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
        command += [f"--port={port}", "--bind-address=127.0.0.1", "--loose-mysqlx=OFF"]
        command += [f"--socket={folder}/mysql.sock", f"--tmpdir={folder}", *options]
        process = Process(command, f"mysql://root@127.0.0.1:{port}/mysql", folder)
        process.start()
        try:
            yield Server("mysql", process.url, process)
        finally:
            process.kill()
