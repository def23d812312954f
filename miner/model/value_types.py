"""The types of option values.

A type validates a value in the same way for the command line, `miner.toml` and the API, and
declares whether the value is SQL, a path or a secret. Its `metavar` is only for `--help`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

from miner.errors import InputError, OptionTypeError
from miner.model.quantities import (
    MAX_COUNT,
    check_count,
    parse_duration,
    parse_limit,
    parse_share,
    parse_size,
)
from miner.model.tags import as_tags, is_collection


class ValueType:
    metavar: str
    choices: tuple[str, ...] = ()
    is_flag: ClassVar[bool] = False  # takes no value on the command line
    is_integer: ClassVar[bool] = False
    is_repeatable: ClassVar[bool] = False
    is_sensitive: ClassVar[bool] = False  # may contain a secret

    def parse(self, value: Any, flag: str) -> Any:
        """Return the validated form of `value`, which `parse` must accept in turn.

        `flag` names the option in error messages.
        """
        raise NotImplementedError

    def is_sql(self, value: Any) -> bool:
        return False

    def is_path(self, value: Any) -> bool:
        return False

    def coerce_stored(self, value: Any) -> Any:
        """Make a value from `miner_runs.settings` valid: earlier versions validated less."""
        return value

    def get_comparison_key(self, value: Any) -> Any:
        """Return a key that is equal for two values with the same meaning."""
        return str(value)


class Flag(ValueType):
    metavar = ""
    is_flag = True

    def parse(self, value: Any, flag: str) -> bool:
        return check_flag(value, flag)

    def coerce_stored(self, value: Any) -> bool:
        return bool(value)


@dataclass(frozen=True)
class Count(ValueType):
    """An integer that is refused outside `minimum` to `maximum`."""

    minimum: int = 1
    maximum: int = MAX_COUNT
    metavar = "N"
    is_integer = True

    def parse(self, value: Any, flag: str) -> int:
        return check_count(value, flag, self.minimum, self.maximum)

    def coerce_stored(self, value: Any) -> Any:
        return min(value, self.maximum)


@dataclass(frozen=True)
class Limit(ValueType):
    """An upper bound on a number of things, which may be arbitrarily large."""

    minimum: int = 1
    metavar = "N"
    is_integer = True

    def parse(self, value: Any, flag: str) -> int:
        return parse_limit(value, flag, self.minimum)


class SizeLimit(ValueType):
    """A number of tags, or None for `all`."""

    metavar = "N|all"

    def parse(self, value: Any, flag: str) -> int | None:
        return parse_size(value, flag)


@dataclass(frozen=True)
class Proportion(ValueType):
    allow_zero: bool = False
    allow_auto: bool = False
    metavar = "SHARE"

    def parse(self, value: Any, flag: str) -> Fraction | str:
        if self.allow_auto and str(value).strip().lower() == "auto":
            return "auto"
        return parse_share(value, flag, allow_zero=self.allow_zero)


@dataclass(frozen=True)
class ByteSize(ValueType):
    """An amount of memory such as 256MB, kept in bytes. As on a server, 1MB is 1024 kB."""

    minimum: int
    maximum: int
    metavar = "SIZE"

    def parse(self, value: Any, flag: str) -> int:
        match = re.fullmatch(
            r"(?i)\s*([0-9]{1,20}(?:\.[0-9]{1,9})?) *(?:([kmgt])i?)?b?\s*", str(value)
        )
        if match:
            exponent = " kmgt".index((match[2] or " ").lower())
            byte_count = int(Fraction(match[1]) * 1024**exponent)
            if self.minimum <= byte_count <= self.maximum:
                return byte_count
        raise InputError(
            f"{flag} takes a size from {self.minimum >> 20}MB to {self.maximum >> 30}GB, such as "
            f"256MB; got {value!r}."
        )


class TimeSpan(ValueType):
    """A duration, kept in seconds."""

    metavar = "TIME"

    def parse(self, value: Any, flag: str) -> float | None:
        return parse_duration(value, flag)


@dataclass(frozen=True)
class Choice(ValueType):
    metavar: str
    choices: tuple[str, ...] = ()

    def parse(self, value: Any, flag: str) -> str:
        return check_choice(value, flag, self.choices)


@dataclass(frozen=True)
class Text(ValueType):
    metavar: str

    def parse(self, value: Any, flag: str) -> str:
        return parse_text(value, flag)


class Url(ValueType):
    metavar = "URL"
    is_sensitive = True

    def parse(self, value: Any, flag: str) -> str:
        return _check_sensitive_text(value, flag)


class Separator(ValueType):
    metavar = "TEXT"

    def parse(self, value: Any, flag: str) -> str:
        text = parse_text(value, flag)
        return "\t" if text == r"\t" else text  # a tab is hard to type


class Sql(ValueType):
    metavar = "SQL"
    is_sensitive = True

    def parse(self, value: Any, flag: str) -> str:
        return _check_sensitive_text(value, flag)

    def is_sql(self, value: Any) -> bool:
        return isinstance(value, str)


class SqlOrPath(Sql):
    """A query or a file. The text alone decides which, never the file system."""

    def parse(self, value: Any, flag: str) -> str:
        if not isinstance(value, PathLike):
            _check_sensitive_text(value, flag)
        # Absolute, because a later command may read it from another working directory.
        return str(Path(value).absolute()) if self.is_path(value) else str(value)

    def is_sql(self, value: Any) -> bool:
        return isinstance(value, str) and is_sql(value)

    def is_path(self, value: Any) -> bool:
        return isinstance(value, str | PathLike) and not self.is_sql(value)


class TagPatterns(ValueType):
    metavar = "TAG"
    is_repeatable = True

    def parse(self, value: Any, flag: str) -> tuple[str, ...]:
        return as_tags(value, flag)


class ColumnName(ValueType):
    metavar = "NAME"

    def parse(self, value: Any, flag: str) -> str:
        return parse_text(value, flag)

    def get_comparison_key(self, value: Any) -> Any:
        return value.casefold()


@dataclass(frozen=True)
class TextList(ValueType):
    """One or several case-insensitive words."""

    metavar: str
    is_repeatable = True

    def parse(self, value: Any, flag: str) -> Any:
        return parse_text_list(value, flag)

    def get_comparison_key(self, value: Any) -> Any:
        return [text.casefold() for text in parse_text_list(value, "")]


class ColumnList(TextList):
    """A single column stays a string, which readers of `miner_runs.settings` expect."""

    def parse(self, value: Any, flag: str) -> str | tuple[str, ...] | None:
        columns = parse_text_list(value, flag)
        return columns[0] if len(columns) == 1 else columns or None


class HeaderNames(ValueType):
    """A list, or one string with commas. A name may be empty."""

    metavar = "A,B,…"

    def parse(self, value: Any, flag: str) -> tuple[str, ...]:
        if isinstance(value, str):
            value = parse_text(value, flag).split(",")
        return tuple(name.strip() for name in as_tags(value, flag))


class KeyValuePairs(ValueType):
    metavar = "KEY=VALUE"
    is_repeatable = True
    is_sensitive = True

    def parse(self, value: Any, flag: str) -> dict[str, str]:
        if isinstance(value, Mapping):
            return {str(key): _format_setting(item, flag) for key, item in value.items()}
        settings = {}
        for pair in value if is_collection(value) else [value]:
            if not isinstance(pair, str) or "=" not in pair:
                raise InputError(f"{flag} takes KEY=VALUE.")
            key, _, setting = pair.partition("=")
            settings[key] = setting
        return settings


def is_sql(text: str) -> bool:
    """Return whether the value of a `SqlOrPath` option is a query."""
    return re.match(r"(?i)\s*((select|with|table|values)[\s(*]|\(|--|/\*|#)", text) is not None


def check_flag(value: object, flag: str) -> bool:
    """Accept only a Boolean, since the text "false" is truthy."""
    # NumPy's Boolean is no subclass of bool, and importing NumPy would slow start-up.
    if type(value).__name__ != "bool":
        raise OptionTypeError(f"{flag} takes true or false; got {value!r}.")
    return bool(value)


def check_choice(value: object, flag: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{flag} is one of {', '.join(choices)}; got {value!r}.")
    return value


def parse_text(value: object, flag: str) -> str:
    """Accept a number too: a column may be given by position, and a sheet may be named 2024."""
    if isinstance(value, bool) or not isinstance(value, str | Number):
        raise OptionTypeError(f"{flag} takes text; got {value!r}.")
    if value == "":  # an unset shell variable must not silently mean the whole table
        raise InputError(f"{flag} is empty. Give a value or leave it out.")
    return str(value)


def parse_text_list(value: object, flag: str) -> tuple[str, ...]:
    return tuple(parse_text(text, flag) for text in as_tags(value, flag))


def _check_sensitive_text(value: object, flag: str) -> str:
    if not isinstance(value, str):
        raise OptionTypeError(f"{flag} takes text; got a value of type {type(value).__name__}.")
    return parse_text(value, flag)


def _format_setting(value: object, flag: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | Number | PathLike):
        raise OptionTypeError(
            f"{flag} takes text for each key; got a value of type {type(value).__name__}. "
            "In miner.toml, put quotes around a key that contains dots."
        )
    return str(value)
