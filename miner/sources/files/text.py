"""Bytes to lines of text."""

import codecs
import mmap
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from miner.errors import InputError, LimitError
from miner.sources.files.paths import MAX_LINE_LENGTH

BLOCK = 2**16
# The candidates for detection: Unicode, and the code pages in which Windows saves text.
# Tags are short, so with chardet's full list Windows-1252 often loses to a rare code page.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "cp949", "big5hkscs"),
)
# Less than a block, so that chardet knows that a whole block may end inside a character.
_MAX_SAMPLE_BYTES = BLOCK - 4
_MAX_SAMPLE_BLOCKS = 16
# A line, from at most 80 bytes before its first non-ASCII byte.
_NON_ASCII_TEXT = re.compile(rb"[\x00-\x7f]{0,80}[\x80-\xff].*", re.DOTALL)
# Above the 1,048,576 rows of a sheet, since a spreadsheet may save them all as bare separators.
MAX_BLANK_LINES = 1_100_000
_BLANK_LINES_PER_ROW = 10  # allowed in addition, for each line that is not blank
_BLANK_CHARACTERS = ' \t\r\n,;|"'
CONTROL = re.compile("[\0-\x08\x0e-\x1a]")


@dataclass(frozen=True)
class Text:
    path: Path  # always in UTF-8
    name: str
    encoding: str  # what the user's file was in

    def start(self) -> str:
        with self.path.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(BLOCK)

    def lines(self, limit: int = MAX_LINE_LENGTH) -> Iterator[str]:
        with self.path.open(encoding="utf-8-sig", newline="") as stream:
            bounded = iter(partial(stream.readline, limit + 2), "")
            blank_count = 0
            try:
                for number, line in enumerate(bounded, 1):
                    if len(line) > limit and line[limit] not in "\r\n":
                        place = f"{self.name}, line {number}"
                        raise LimitError(f"{place}: longer than the limit of {limit:,} characters.")
                    if not line.lstrip(_BLANK_CHARACTERS):
                        blank_count += 1
                        if blank_count > MAX_BLANK_LINES:
                            self._check_blank_count(blank_count, number)
                    yield line
            except UnicodeError:
                raise _undecodable(self.path, self.name, "utf-8") from None

    def _check_blank_count(self, blank_count: int, line_number: int) -> None:
        """Blank lines compress to almost nothing, and each costs as much to parse as a row."""
        limit = MAX_BLANK_LINES + _BLANK_LINES_PER_ROW * (line_number - blank_count)
        if blank_count > limit:
            raise LimitError(
                f"{self.name}, line {line_number}: more than the limit of {limit:,} blank lines. "
                "Remove them."
            )

    def holds(self, needle: str, times: int = 1) -> bool:
        with self._content() as content:
            at = -1
            return all((at := content.find(needle.encode(), at + 1)) >= 0 for _ in range(times))

    def matches(self, pattern: str) -> bool:
        """Return whether the regular expression `pattern` matches at any byte offset."""
        with self._content() as content:
            return re.search(pattern.encode(), content) is not None

    def has_short_lines(self) -> bool:
        """Whether each line is surely within the limit. Few bytes are looked at."""
        with self._content() as content:
            starts = range(0, len(content) - MAX_LINE_LENGTH // 2, MAX_LINE_LENGTH // 2)
            ends = re.compile(b"[\r\n]")
            return all(ends.search(content, at, at + MAX_LINE_LENGTH // 2) for at in starts)

    def _content(self) -> mmap.mmap:
        with self.path.open("rb") as stream:
            return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def open_text(path: Path, name: str, encoding: str | None, folder: Path) -> Text:
    encoding = encoding or _detect_encoding(path)
    if encoding is None:
        raise _build_binary_error(name)
    text = Text(path, name, _format_encoding(encoding))
    try:
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            text = replace(text, path=folder / "utf8")
            with (
                path.open(encoding=encoding, newline="") as source,
                text.path.open("w", encoding="utf-8", newline="") as out,
            ):
                shutil.copyfileobj(source, out)
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}. Try utf-8 or windows-1252.") from None
    except UnicodeError:
        raise _undecodable(path, name, encoding) from None
    if len(CONTROL.findall(start := text.start())) > max(1, len(start) // 20):
        raise _build_binary_error(name)
    return text


def _detect_encoding(path: Path) -> str | None:
    """Return the codec's name, or None for binary data."""
    sample = _sample_non_ascii_lines(path)
    if not sample:
        return "utf-8"
    import chardet

    return chardet.detect(
        sample, max_bytes=_MAX_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]


def _sample_non_ascii_lines(path: Path) -> bytes:
    """Return the first lines that are not ASCII, at any offset.

    chardet reads only a prefix of its input, and ASCII lines would dilute its statistics.
    """
    sample = bytearray()
    with path.open("rb") as stream:
        blocks = iter(lambda: stream.read(BLOCK) + stream.readline(4 * MAX_LINE_LENGTH), b"")
        non_ascii_blocks = (block for block in blocks if not block.isascii())
        for block in islice(non_ascii_blocks, _MAX_SAMPLE_BLOCKS):
            if b"\0" in block:  # splitting at bytes would misalign UTF-16 and UTF-32
                return block
            for line in block.splitlines(keepends=True):
                if not line.isascii() and (match := _NON_ASCII_TEXT.search(line)):
                    sample += match[0]
                if len(sample) > _MAX_SAMPLE_BYTES:
                    return bytes(sample)
    return bytes(sample)


def _format_encoding(encoding: str) -> str:
    """Return the name that users know: UTF-8 for utf-8-sig, and Windows-1252 for cp1252."""
    if encoding.startswith("utf"):
        return encoding.removesuffix("-sig").upper()
    return re.sub(r"^cp(?=125\d$)", "Windows-", encoding)


def _build_binary_error(name: str) -> InputError:
    return InputError(
        f"{name} is not CSV, xlsx, Parquet or JSON: it is binary, or in an unusual encoding."
        " If it is text, name the encoding with --encoding."
    )


def _undecodable(path: Path, name: str, encoding: str) -> InputError:
    line = 1  # UTF-16 with no byte-order mark cannot be opened at all
    with suppress(UnicodeError), path.open(encoding=encoding, errors="replace") as stream:
        line = next((at for at, text in enumerate(stream, 1) if "\ufffd" in text), 1)
    known = _format_encoding(encoding)
    return InputError(f"{name}, line {line}: not valid {known}. Name its encoding with --encoding.")
