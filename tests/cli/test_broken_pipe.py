"""A closed output stream changes neither the work that is done nor the exit code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import miner

STORE = "sqlite:///miner.db"
MINER = [sys.executable, "-m", "miner"]


@pytest.fixture
def broken_pipe():
    """The write end of a pipe whose read end is closed."""
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    yield write_descriptor
    os.close(write_descriptor)


@pytest.mark.parametrize("is_stderr_broken", [False, True])
def test_run_all_with_broken_pipe_runs_every_job(broken_pipe, is_stderr_broken):
    Path("tags.csv").write_text("project,tag\n1,a\n1,b\n2,a\n2,b\n")
    Path("miner.toml").write_text(
        '[jobs.first]\nfile = "missing.csv"\n[jobs.second]\nfile = "tags.csv"\n'
    )
    stderr = broken_pipe if is_stderr_broken else subprocess.DEVNULL
    process = subprocess.run(
        [*MINER, "run", "--all"], stdout=broken_pipe, stderr=stderr, check=False
    )
    assert process.returncode == 2
    assert len(miner.read_rules(STORE, job="second")) == 2


@pytest.mark.parametrize("output_format", ["table", "json"])
def test_stale_status_with_broken_pipe_fails(broken_pipe, output_format):
    miner.migrate(STORE)
    command = [*MINER, "status", "--max-age", "1h", "--format", output_format]
    process = subprocess.run(command, stdout=broken_pipe, stderr=subprocess.PIPE, check=False)
    assert process.returncode == 1
    assert process.stderr.startswith(b"Error: No run has succeeded")


def test_migrate_with_broken_pipe_succeeds(broken_pipe):
    assert subprocess.run([*MINER, "migrate"], stdout=broken_pipe, check=False).returncode == 0


def test_status_with_closed_stdout_descriptor_succeeds():
    miner.migrate(STORE)
    command = ["sh", "-c", '"$@" >&-', "sh", *MINER, "status"]
    process = subprocess.run(command, stderr=subprocess.PIPE, check=False)
    assert (process.returncode, process.stderr) == (0, b"")
