"""Numbers as users type them: shares such as 5%, counts, and times such as 26h."""

import math
import re
from datetime import timedelta
from fractions import Fraction
from numbers import Integral
from typing import Any

from miner.errors import InputError, OptionTypeError

type Share = str | float | Fraction
type Duration = str | float | timedelta

# The largest value of a 32-bit INTEGER column. No result has this many rows.
MAX_COUNT = 2**31 - 1

_MAX_DAYS = 36_500
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = re.compile(r"([0-9]{1,30}(?:\.[0-9]+)?) ?([dhms]|$) ?")
_NUMBER = re.compile(r"([0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})(e[-+]?[0-9]{1,2})?", re.I)


def parse_share(value: Share, option: str, *, allow_zero: bool = False) -> Fraction:
    """A float is taken as it is written: 0.07 is 7/100, not the nearest binary number."""
    share = value if isinstance(value, Fraction) else _from_text(str(value).strip(), option)
    if not 0 <= share <= 1 or (share == 0 and not allow_zero):
        lowest = "from 0" if allow_zero else "above 0 and up"
        raise InputError(f"{option} must be {lowest} to 100%, such as 5% or 0.05; got {value}.")
    return share


def _from_text(text: str, option: str) -> Fraction:
    number = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(number):
        raise InputError(f"{option} takes a share such as 5% or 0.05; got {text!r}.")
    share = Fraction(number)
    if text.endswith("%"):
        return share / 100
    if share > 1 or (share == 1 and number.isdigit()):
        spellings = [f"{number}% or {float(share / 100):g}"] if share <= 100 else []
        if share == 1:
            spellings.append("100% for all")
        if option == "--min-support" and number.isdigit():
            spellings.append(f"--min-count {number} for a number of projects")
        fix = ", or ".join(spellings) or "a share such as 5% or 0.05"
        raise InputError(f"{option} {text} is ambiguous. Write {fix}.")
    return share


def least_count(support: Fraction, num_projects: int) -> int:
    """The fewest projects that reach a support."""
    return max(1, math.ceil(support * num_projects))


def check_count(value: Any, option: str, least: int = 1, maximum: int | None = MAX_COUNT) -> int:
    """Return `value` as an int from `least` to `maximum`. None means no maximum."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_integer or value < least:
        error_type = InputError if is_integer else OptionTypeError
        raise error_type(f"{option} takes a whole number from {least} up; got {value!r}.")
    if maximum is not None and value > maximum:
        raise InputError(f"{option} is at most {maximum:,}; got {value}.")
    return int(value)


def parse_limit(value: Any, option: str, minimum: int = 1) -> int:
    """Return an upper bound such as --top, capped so that SQL and NumPy can hold it."""
    return min(check_count(value, option, minimum, maximum=None), MAX_COUNT)


def parse_duration(value: Duration | None, option: str) -> float | None:
    """Seconds. A number with no unit is seconds too."""
    if value is None:
        return None
    text = str(value.total_seconds() if isinstance(value, timedelta) else value).strip().lower()
    parts = _PART.findall(text)
    # In 1h30, the 30 could be minutes or seconds.
    if not parts or _PART.sub("", text) or (len(parts) > 1 and not parts[-1][1]):
        raise InputError(f"{option} takes a time such as 90s, 30m, 26h or 2d; got {value!r}.")
    seconds = sum(float(number) * _UNITS[unit or "s"] for number, unit in parts)
    if seconds > _MAX_DAYS * _UNITS["d"]:
        raise InputError(f"{option} is at most {_MAX_DAYS}d; got {value!r}.")
    return seconds


def duration_text(seconds: float) -> str:
    """In its two largest units."""
    if seconds < 60:
        return f"{round(seconds, 2):g}s"
    parts: list[str] = []
    left = int(seconds)
    for unit, size in _UNITS.items():
        number, left = divmod(left, size)
        if number or parts:
            parts.append(f"{number}{unit}" if number else "")
    return "".join(parts[:2])


def parse_size(value: int | str | None, option: str) -> int | None:
    """A size limit, with None for `all`."""
    text = "all" if value is None else str(value).strip().lower()
    if text == "all":
        return None
    if not (text.isascii() and text.isdigit() and text.strip("0")):
        raise InputError(f"{option} takes a whole number from 1 up, or all; got {value!r}.")
    digits = text.lstrip("0")
    return int(digits) if len(digits) < 9 else None  # no itemset has 10^8 tags
