"""Expand paths, directories and patterns into input files, each listed once."""

import glob
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from miner.errors import InputError
from miner.sources.files.export_detection import detect_export
from miner.sources.files.paths import is_data_file, shown

_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")

type Partitions = dict[str, str | None]


@dataclass(frozen=True)
class FileSelection:
    files: list[str]
    skipped: dict[str, str]  # the reason for each file that matched and is not read


def select_files(location: str) -> FileSelection:
    """Expand `location`: a path, a directory, a glob, or one of those on each line.

    An existing path takes precedence over the other readings.
    """
    if _is_single_file(location):
        return FileSelection([location], {})
    patterns = location.split("\n")
    matches = {pattern: _expand_pattern(pattern) for pattern in patterns}
    files = list(dict.fromkeys(file for matched in matches.values() for file in matched))

    # A list of names may be a pattern that the shell expanded, so exports are skipped there too.
    exports = [file for file in files if file != "-" and detect_export(Path(file))]
    if exports == files:
        if not all(map(_is_single_file, patterns)):
            raise InputError(
                f"{shown(patterns[0])} matches only files that miner exported, such as "
                f"{shown(exports[0])}. To mine one of them, pass its path."
            )
        exports = []
    skipped = dict.fromkeys(exports, "miner exported it")
    skipped |= _find_duplicates([file for file in files if file not in skipped], location)

    selected = [file for file in files if file not in skipped]
    _check_compressed_copies(selected)
    for pattern, matched in matches.items():
        if Path(pattern).is_dir():
            _check_suffixes(pattern, [file for file in matched if file not in skipped])
    return FileSelection(selected, skipped)


def parse_partitions(file: str, location: str) -> Partitions:
    """Return the `key=value` components of `file` below `location`, if that is a directory."""
    partitions: Partitions = {}
    if Path(file).parent.is_relative_to(location):
        for component in Path(file).parent.relative_to(location).parts:
            key, separator, value = shown(component).partition("=")
            if key and separator:
                partitions[unquote(key)] = None if value in _NULL_PARTITIONS else unquote(value)
    return partitions


def _is_single_file(pattern: str) -> bool:
    return pattern == "-" or (os.path.lexists(pattern) and not Path(pattern).is_dir())


def _expand_pattern(pattern: str) -> list[str]:
    if _is_single_file(pattern):
        return [pattern]
    if Path(pattern).is_dir():
        paths = (path for path in Path(pattern).rglob("*") if path.is_file())
        files = [str(path) for path in paths if is_data_file(path.relative_to(pattern))]
    else:
        names = glob.glob(_escape_existing_prefix(pattern), recursive=True)  # noqa: PTH207
        files = [name for name in names if Path(name).is_file()]
    if not files:
        prefix = "in the folder " if Path(pattern).is_dir() else ""
        raise InputError(f"There is no file {prefix}{shown(pattern)}. Check the path.")
    return sorted(files)


def _escape_existing_prefix(pattern: str) -> str:
    """Escape the leading directories that exist, such as a working directory named `a[1]`."""
    for parent in Path(pattern).parents:
        if parent.is_dir() and glob.escape(str(parent)) != str(parent):
            return str(Path(glob.escape(str(parent)), Path(pattern).relative_to(parent)))
    return pattern


def _find_duplicates(files: list[str], location: str) -> dict[str, str]:
    """Return the skip reason for each path whose inode is already read through another path."""
    partitions = {file: parse_partitions(file, location) for file in files}
    files_by_inode: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    duplicates = {}
    # Keep the path that names partitions, and otherwise the target rather than its symlink.
    for file in sorted(files, key=lambda file: (not partitions[file], Path(file).is_symlink())):
        if file == "-" or not Path(file).is_file():
            continue
        status = Path(file).stat()
        originals = files_by_inode[status.st_dev, status.st_ino]
        for original in originals:
            # One file linked into two partitions supplies different rows in each.
            if not partitions[file] or partitions[file] == partitions[original]:
                duplicates[file] = f"it is the same file as {shown(original)}"
                break
        else:
            if status.st_ino:  # 0 on a file system without inode numbers
                originals.append(file)
    return duplicates


def _check_compressed_copies(files: list[str]) -> None:
    """Refuse a.csv beside a.csv.gz, a.csv.zip or a.zip: either one may be out of date."""
    archives: dict[Path, str] = {}
    plain_files = []
    for file in files:
        if Path(file).suffix.lower() not in (".gz", ".zip"):
            plain_files.append(file)
            continue
        unpacked_path = Path(file).absolute().with_suffix("")
        if unpacked_path in archives:
            raise _build_copy_error(file, archives[unpacked_path])
        archives[unpacked_path] = file
    for file in plain_files:
        path = Path(file).absolute()
        if path in archives:
            raise _build_copy_error(archives[path], file)
        archive = archives.get(path.with_suffix(""), "")
        if archive.lower().endswith(".zip"):
            raise _build_copy_error(archive, file)


def _build_copy_error(archive: str, file: str) -> InputError:
    return InputError(
        f"{shown(archive)} is named like a compressed copy of {shown(file)}, so their rows could "
        "be counted twice. Remove one of them, or rename one if they hold different rows."
    )


def _check_suffixes(directory: str, files: list[str]) -> None:
    suffixes = sorted({Path(file.removesuffix(".gz")).suffix for file in files})
    if len(suffixes) > 1:
        raise InputError(
            f"The folder {shown(directory)} holds files of several kinds: {suffixes}. Choose one "
            f"with a pattern, such as '{Path(directory, '**', '*.csv')}'."
        )
