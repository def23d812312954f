"""MySQL's own programs: on PATH, else in a cache that conda-forge fills."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "miner-tests"
INSTALLERS = ("micromamba", "mamba", "conda")
COUNTING = r"([89]|\d\d)"  # the major versions that miner counts in


def mysqld(version=None):
    pattern, version = re.escape(version) if version else COUNTING, version or "8.4"
    package = "mysql" if version == "5.7" else "mysql-server"
    return _needed("mysqld", pattern, f"mysql-{version}", f"{package}={version}")


def client():
    return _needed("mysql", r"8\.4", "mysql-client", "mysql-client=8.4")


def _needed(name, version, folder, package):
    if found := on_path(name, version, os.environ["PATH"]) or _cached(name, folder, package):
        return found
    if _installer() and os.environ.get("MINER_TEST_FETCH") == "1":
        pytest.skip(f"{Path(_installer()).name} could not install {package}.")
    pytest.skip(f"No {package}: run scripts/test where micromamba or conda is installed.")


@cache
def on_path(name, version, path):
    """MariaDB installs programs of the same names, so the first may be the wrong one."""
    for folder in [*path.split(os.pathsep), "/usr/sbin"]:
        if program := shutil.which(name, path=folder):
            said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
            if "MariaDB" not in said and re.search(rf"Ver {version}\.", said):
                return program
    return None


@cache
def _cached(name, folder, package):
    prefix = CACHE / folder
    places = os.pathsep.join(str(prefix / each) for each in ("bin", "Library/bin"))
    may_fetch = os.environ.get("MINER_TEST_FETCH") == "1" and _installer()
    if may_fetch:
        # Parallel workers may need the same program at once.
        CACHE.mkdir(parents=True, exist_ok=True)
        with FileLock(CACHE / "install.lock"):
            if not shutil.which(name, path=places):
                shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted download left
                create = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels"]
                subprocess.run([_installer(), *create, "--channel", "conda-forge", package])
    return shutil.which(name, path=places)


def _installer():
    # In a shell, each is often a function, which leaves its program's path in a variable.
    programs = (*INSTALLERS, *filter(None, map(os.environ.get, ("MAMBA_EXE", "CONDA_EXE"))))
    return next(filter(None, map(shutil.which, programs)), None)
