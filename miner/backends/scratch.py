"""A private temporary folder. One that a killed run left behind is removed by the next."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from miner.errors import InputError

_PREFIX = "miner-scratch-"
# In a path, DuckDB and Spark read `key=value` as a partition column, and the rest as a glob.
_SPECIAL_CHARACTER = re.compile(r"[=*?\[\]{}\\]")
_SYMLINK_PARENTS = ("/tmp", "/var/tmp", "/dev/shm")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a private directory in TMPDIR, by a path that has no special character."""
    with _create_locked_directory(tempfile.gettempdir()) as directory:
        if str(directory).isprintable() and not _SPECIAL_CHARACTER.search(directory.as_posix()):
            yield directory
            return
        with _create_locked_directory(_find_symlink_parent()) as symlink_directory:
            symlink = symlink_directory / "link"
            symlink.symlink_to(directory, target_is_directory=True)
            yield symlink


def _find_symlink_parent() -> str:
    for parent in _SYMLINK_PARENTS:
        if os.access(parent, os.W_OK | os.X_OK):
            return parent
    raise InputError(
        f"The temporary directory {tempfile.gettempdir()!r} has a character that DuckDB reads as "
        "a pattern. Set TMPDIR to a path without =, *, ?, brackets, braces or backslashes."
    )


@contextmanager
def _create_locked_directory(parent: str) -> Iterator[Path]:
    with (
        # Once the lock is free, another run may be removing the folder too.
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, "lock")),
    ):
        folder = Path(name)
        (folder / "locked").touch()  # until now, a free lock did not mean a dead owner
        _remove_abandoned(folder)
        yield folder


def _remove_abandoned(own: Path) -> None:
    for folder in own.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or has just gone
            is_ours = folder.lstat().st_uid == own.stat().st_uid and not folder.is_symlink()
            if is_ours and folder != own and (folder / "locked").exists():
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)
