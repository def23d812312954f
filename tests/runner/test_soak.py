"""A few runs of the soak test."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benchmarks" / "soak.py"


@pytest.mark.slow
def test_a_short_soak_finds_no_fault(server):
    command = [sys.executable, SOAK, "--runs", "8", "--seed", "1", "--url", server.url]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    for figure in (
        "write transactions",
        "read transactions",
        "fate: SIGKILL",
        "fate: rival",
        "fate: poisoned row",
        "fate: half reloaded",
        "fate: lookup renumbered",
        "fate: lookup reloaded",
        "refused: lookup truncated",
        "runs beside the other job",
    ):
        assert re.search(rf"{figure} +[1-9]", done.stdout)
