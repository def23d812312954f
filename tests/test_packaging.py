"""Installed outside the checkout, the migrations must come along."""

import subprocess
import sys

import pytest
from conftest import ROOT
from servers.base import sql

pytestmark = pytest.mark.slow


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_installed_miner_migrates_and_mines(form, tmp_path, mysql_db):
    package = f"git+{ROOT.as_uri()}"
    if form == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)  # by way of the sdist
        (package,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        "env/bin/python",
        "install",
        "--no-compile",
        package,
    )
    for db in ("sqlite:///miner.db", mysql_db):
        run("env/bin/miner", "migrate", "--db", db)
        run("env/bin/miner", "load", ROOT / "examples" / "tags.csv", "--db", db)
        assert "300 projects" in run("env/bin/miner", "mine", "--db", db)
        assert sql(db, "SELECT COUNT(*) FROM tag_rules")[0][0] > 0
