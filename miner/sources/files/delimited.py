"""CSV and its kin. DuckDB reads a regular table, and the csv module all else."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path

from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.files.cells import literal, packing
from miner.sources.files.paths import MAX_LINE_LENGTH
from miner.sources.files.rows import HEAD_ROWS, Record, Row, Rows, spool, take_head
from miner.sources.files.text import Text

# In order of trust: the earlier one is the less likely to be part of a tag.
_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma"}
_WHOLE_LINE = "\x1f"  # a separator that no file uses
_EXCEL_HINT = re.compile(r"sep=([,;|\t])\r?\n")
# Repeated punctuation after a first cell of one word, such as the :: of 1::Heat::Action.
_LONG_DELIMITER = re.compile(r"[\w.-]+([:|~^@#$%*!]{2,4})")
# Stands for a delimiter of several characters in the csv module, which takes only one.
_PLACEHOLDER = "\ud800"  # a lone surrogate, which decoded text never contains


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    is_quoted: bool  # if not, a quote is an ordinary character


def open_delimited(text: Text, options: SourceSpec, folder: Path) -> Rows:
    detect_dialect = cache(partial(_detect_dialect, text))
    separator = options.delimiter or _separator(text, options, detect_dialect)
    dialect = detect_dialect(separator)
    kind = {**_SEPARATORS, " ": "space", _WHOLE_LINE: "line"}.get(separator, repr(separator))
    if not dialect.is_quoted:
        kind = f"unquoted {kind}"
    return Rows(
        name=text.name,
        form=f"{kind}-separated {text.encoding}",
        head=take_head(_records(text, dialect)),
        ragged=cache(lambda: spool(_records(text, dialect), folder)),
        direct=partial(_read_csv, text, dialect),
        records=partial(_records, text, dialect),
        may_repeat=lambda line: text.holds(next(islice(text.lines(), line - 1, None)).strip(), 2),
        path=text.path,
        separator=separator,
    )


def _detect_dialect(text: Text, delimiter: str) -> _Dialect:
    """Writers of TSV, and of longer delimiters, often quote nothing.

    A file is unquoted if a cell starts with a quote but is no quoted cell within its line, and
    the lines are a table as they stand.
    """
    first_line = text.start().lstrip().partition("\n")[0]
    may_be_unquoted = delimiter == "\t" or len(delimiter) > 1
    if not may_be_unquoted or delimiter not in first_line:
        return _Dialect(delimiter, is_quoted=True)
    if first_line.startswith('"') and first_line.rstrip().endswith('"'):
        return _Dialect(delimiter, is_quoted=True)  # spares a scan where every cell is quoted
    escaped = re.escape(delimiter)
    # The literal quote comes first, so that the search skips to each one.
    opening_quote = rf'"(?:(?<![^\r\n]")|(?<={escaped}"))'
    quoted_rest = rf'(?:[^"\r\n]++|"")*+" *(?:{escaped}|[\r\n]|\Z)'
    is_unquoted = text.matches(f"{opening_quote}(?!{quoted_rest})") and _is_table(text, delimiter)
    return _Dialect(delimiter, is_quoted=not is_unquoted)


def _is_table(text: Text, delimiter: str) -> bool:
    """Return whether all lines that are not blank have as many delimiters as the first."""
    lines = (line.rstrip("\r\n") for line in text.lines() if line.strip())
    expected_count = next(lines).count(delimiter)
    # Web of Science ends each line but the header with a delimiter.
    return all(
        expected_count in (line.count(delimiter), line.removesuffix(delimiter).count(delimiter))
        for line in lines
    )


def _read_csv(text: Text, dialect: _Dialect, first_line: int, width: int) -> str | None:
    """DuckDB's parallel read of the table, unless it would misread this file without a word."""
    separator = dialect.delimiter
    if len(separator) > 1 or not separator.isascii():
        return None
    # It sees an empty cell between two spaces and no quoting after them, and drops a huge line.
    if separator == " " or (text.holds('"') and text.holds('  "')) or not text.has_short_lines():
        return None
    # It loses its place when it skips over a quoted line break or mixed line ends.
    starts = [line for line, _ in islice(_records(text, dialect), first_line)]
    line_ends = {line[len(line.rstrip("\r\n")) :] for line in islice(text.lines(), first_line)}
    if starts[-1] != first_line or len(line_ends) > 1:
        return None
    quote = literal('"' if dialect.is_quoted else "")
    columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(width))
    return (
        f"SELECT * FROM read_csv({literal(str(text.path))}, auto_detect = false, header = false,"
        f" skip = {first_line - 1}, delim = {literal(separator)}, quote = {quote},"
        f" escape = {quote}, columns = {{{columns}}}, strict_mode = true, compression = 'none',"
        " hive_partitioning = false)"
    )


def _records(text: Text, dialect: _Dialect) -> Iterator[Record]:
    delimiter = dialect.delimiter
    if not dialect.is_quoted:
        for number, line in enumerate(text.lines(), 1):
            yield number, [cell.lstrip(" ") for cell in line.rstrip("\r\n").split(delimiter)]
    elif len(delimiter) == 1:
        yield from _parse_csv(text.lines(), delimiter, text.name)
    else:
        lines = (line.replace(delimiter, _PLACEHOLDER) for line in text.lines())
        for number, cells in _parse_csv(lines, _PLACEHOLDER, text.name):
            yield number, [cell.replace(_PLACEHOLDER, delimiter) for cell in cells]


def _parse_csv(text_lines: Iterator[str], separator: str, file_name: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    raw: list[str] = []

    def lines() -> Iterator[str]:
        for line in text_lines:
            raw.append(line)
            yield line

    # Strict parsing catches a stray quote, but also refuses padding after a closing one.
    padding = re.compile(rf'" +(?={re.escape(separator)}|\r|$)')
    number = 1
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if '"' in raw[0]:
                unpadded = [padding.sub('"', line) for line in raw]
                next(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, [] if number == 1 and _EXCEL_HINT.match(raw[0]) else cells
            number += len(raw)
            raw.clear()
    except csv.Error:
        raise InputError(
            f"{file_name}, line {number}: a quote is not closed at the end of its cell."
            ' Close it, or quote the whole cell and write "" for each quote inside.'
        ) from None


def _separator(text: Text, options: SourceSpec, detect_dialect: Callable[[str], _Dialect]) -> str:
    between_tags = options.tag_separator
    if between_tags and (len(between_tags) > 1 or between_tags in '"\r\n'):
        between_tags = _WHOLE_LINE  # split later, in SQL
    if between_tags and options.layout == "baskets" and not options.project_column:
        return between_tags
    start = text.start()
    if hint := _EXCEL_HINT.match(start):
        return hint[1]
    first_line = start.partition("\n")[0].strip(' "\r').casefold()
    if (first_line,) == tuple(map(str.casefold, options.tag_columns)):
        return _WHOLE_LINE  # the only column, whose name or values may hold anything

    marks = [*_SEPARATORS, *["|"] * (between_tags != "|" and "|" in first_line)]
    heads = {mark: take_head(_trial(text, detect_dialect(mark))) for mark in marks if mark in start}
    bars = heads.pop("|", [])
    if any(map(_regularity, heads.values())):
        return max(heads, key=lambda mark: (_regularity(heads[mark]), mark != between_tags))
    if (delimiter := _detect_long_delimiter(text)) and delimiter != options.tag_separator:
        return delimiter
    if 0 < _regularity(bars) == len(bars):
        return "|"
    splits = {mark: sum(len(row.cells) > 1 for row in head) for mark, head in heads.items()}
    if not any(splits.values()) and packing(start.splitlines()[1:-1] or start.splitlines()[-1:]):
        return _WHOLE_LINE
    if between_tags and not (options.project_column or options.layout):
        return between_tags
    if not heads:
        return next((mark for mark in _SEPARATORS if start and text.holds(mark)), " ")

    # Among ragged rows, the separator that splits most of them.
    rivals = [mark for mark in splits if splits[mark] > max(splits.values()) / 2] or list(heads)
    # A comma is punctuation where a space always follows it.
    if rivals == [";", ","] and re.search(r",\S", start):
        raise InputError(
            f"{text.name} holds both commas and semicolons. Say which separates the tags of a"
            " basket: --layout baskets --tag-separator ',' or ';'."
        )
    return rivals[0]


def _detect_long_delimiter(text: Text) -> str | None:
    """Return a delimiter of several characters that each of the first lines has equally often."""
    match = _LONG_DELIMITER.match(text.start())
    if match is None:
        return None
    counts = [line.count(match[1]) for line in islice(text.lines(), HEAD_ROWS) if line.strip()]
    return match[1] if len(counts) > 1 and len(set(counts)) == 1 else None


def _trial(text: Text, dialect: _Dialect) -> Iterator[Record]:
    """The head as this separator would give it, up to the first row that it cannot read."""
    with suppress(InputError):
        yield from islice(_records(text, dialect), HEAD_ROWS)


def _regularity(head: list[Row]) -> int:
    """How many rows share one width of two cells or more, if most do."""
    widths = Counter(len(row.cells) for row in head if len(row.cells) > 1)
    most = max(widths.values(), default=0)
    return most if most > 1 and most >= 0.7 * len(head) else 0
