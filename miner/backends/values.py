"""What a cell means. Each backend's `text` says the same in SQL."""

import re
from collections.abc import Collection

# What an id loses at both ends, in a file and in a table.
PADDING = " \t\r\n\u00a0\u3000"
# Written for the regular expressions of Python and of every database alike.
NUMBER = "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-2]?[0-9]{1,2})?"
# No number is this large, so in a working table it stands for a cell that is not one.
STRAY = 1e300
# Among numbers, these mean a missing value. Among words they are words.
MISSING_MARKS = (
    *("na", "n/a", "#n/a", "nan", "null", "none", "?", "-", ".", "\\n"),
    *("inf", "-inf", "infinity", "-infinity"),
)

_NUMBER = re.compile(NUMBER)
_WITH_COMMA = re.compile(r"[-+]?[0-9][0-9.,]*,[0-9.]+")


def as_text(cell: str | None) -> str | None:
    """Without the spaces around it. None is the missing value."""
    return (cell or "").strip(" ") or None


def as_number(cell: str | None, decimal_comma: bool = False) -> float | None:
    text = as_text(cell) or ""
    if decimal_comma:
        text = text.translate({ord(","): ".", ord("."): ","})
    if _NUMBER.fullmatch(text) and abs(number := float(text)) < STRAY:
        return number
    return None


def is_stray(cell: str | None, decimal_comma: bool = False) -> bool:
    """Neither a number nor a missing one."""
    text = as_text(cell)
    if text is None or text.lower() in MISSING_MARKS:
        return False
    return as_number(text, decimal_comma) is None


def has_comma(cell: str) -> bool:
    """A number such as 1,234, which means different things in different countries."""
    return _WITH_COMMA.fullmatch(cell) is not None


def number_text(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(number + 0.0).removesuffix(".0")


def in_sort_order(texts: Collection[str]) -> list[str]:
    """By value if all are numbers, else by code point: the same on every database."""
    if all(as_number(text) is not None for text in texts):
        return sorted(texts, key=lambda text: (float(text), text))
    return sorted(texts)
