"""From what the user typed to plain files that can be read twice, and in parallel."""

import gzip
import re
import sys
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import IO

from miner.errors import InputError, LimitError

MAX_LINE_LENGTH = 4_000_000  # characters
_BLOCK = 2**20


def is_data_file(path: Path) -> bool:
    """Spark, macOS and Excel leave such files beside the data."""
    return not any(part.startswith((".", "_", "~$")) for part in path.parts)


def shown(given: str) -> str:
    return "standard input" if given == "-" else given.encode(errors="replace").decode()


def plain_file(given: str, folder: Path) -> tuple[Path, str]:
    """The input itself, or its unpacked copy in `folder`; and the suffix of what it holds."""
    path, name, inner = Path(given).absolute(), shown(given), given
    try:
        # DuckDB takes a backslash for a folder separator and a name for a glob.
        is_odd = not str(path).isprintable() or re.search(r"[\\*?[]|^/dev/", path.as_posix())
        if given == "-":
            path = _copy(sys.stdin.buffer, folder / "copy")
        elif is_odd or not path.is_file():
            with path.open("rb") as stream:
                path = _copy(stream, folder / "copy")
        if first_bytes(path).startswith(b"\x1f\x8b"):
            with gzip.open(path) as packed:
                path = _copy(packed, folder / "unpacked", name)
        if first_bytes(path).startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                if member := _only_member(archive, name):
                    with archive.open(member) as stream:
                        path, inner = _copy(stream, folder / "member", name), member
    except (gzip.BadGzipFile, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{name} is a damaged or locked gzip, zip or workbook: {error}.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name}: {cause}.") from None
    return path, Path(inner.lower().removesuffix(".gz")).suffix


def _only_member(archive: zipfile.ZipFile, name: str) -> str | None:
    """None for a workbook, which is a zip too."""
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return None
    members = [each for each in archive.namelist() if each[-1] != "/" and is_data_file(Path(each))]
    if len(members) != 1:
        raise InputError(
            f"{name} holds {len(members)} files, not one table: {members!r:.200}."
            " Unpack it, and name those to read."
        )
    return members[0]


def _copy(stream: IO[bytes] | gzip.GzipFile, path: Path, archive: str | None = None) -> Path:
    """A small archive can hold a line without end, so the limit applies while it is unpacked."""
    unbroken = 0
    with path.open("wb") as out:
        for block in iter(partial(stream.read, _BLOCK), b""):
            unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
            if archive and unbroken > 4 * MAX_LINE_LENGTH:
                raise LimitError(
                    f"{archive} holds a line longer than the limit of {MAX_LINE_LENGTH:,}"
                    " characters. If it is a JSON array, unpack it first."
                )
            out.write(block)
    return path


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(16)
