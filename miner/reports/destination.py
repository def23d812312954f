"""Put a file in place whole or not at all, and never over one that miner did not export."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from miner.backends import Target, url_of
from miner.errors import InputError, MinerError
from miner.sources.files.export_detection import detect_export


def check_destination(
    path: Path, db: Target, endings: Sequence[str] = (".html", ".htm"), *, force: bool = False
) -> None:
    """Raise InputError unless `path` can be written. `force` allows replacing any file but `db`."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a file. Name one, such as -o results{endings[0]}.")
    # So that a slip such as -o miner.db destroys nothing.
    if target.suffix.lower() not in endings:
        listed = " or ".join(endings)
        raise InputError(f"The file's name must end in {listed}; got {target.name!r}.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}. Create it, or change -o.")
    if not target.exists():
        return
    store_url = url_of(db)
    if store_url.get_backend_name() == "sqlite":
        store_path = Path(store_url.database or "")
        if store_path.exists() and target.samefile(store_path):
            raise InputError(f"{path} is the store. Change -o.")
    if force or target.stat().st_size == 0:
        return
    export = detect_export(target)
    if export is None:
        raise InputError(
            f"{path} exists and is not a file that miner exported. Change -o, or add --force to "
            "replace it."
        )
    if export.is_extended:
        raise InputError(
            f"{path} has columns or sheets that miner did not export. Change -o, or add --force "
            "to replace it."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty draft, which becomes the file if the block ends well."""
    target = Path(os.path.realpath(path))  # a link stays a link
    # Not `tempfile`, whose private files a web server could not read.
    draft = target.with_name(f".miner-{uuid4().hex}.tmp")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise MinerError(
            f"Cannot write {path}: {error.strerror}. Check the folder's permissions and free space."
        ) from None
    finally:
        if draft.exists():
            draft.unlink()


def save(path: Path, page: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(page)
