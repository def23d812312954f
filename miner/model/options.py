"""How an option is declared. The command line, the API and the record of a run all read this."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from enum import Enum, auto
from typing import Any, Self

from miner.model.value_types import ValueType


class Role(Enum):
    """What an option decides, and so who needs to know of it."""

    ROWS = auto()  # which rows are read: a store guards it
    FILTER = auto()  # which tags count: a store guards it
    THRESHOLD = auto()  # which rules are found: a diff notes it
    OUTPUT = auto()  # what else is stored: only recorded
    MANNER = auto()  # how the run goes: not recorded


@dataclass(frozen=True)
class Option:
    role: Role
    value_type: ValueType
    help: str
    flag: str = ""  # by default from the name
    name: str = ""
    default: Any = None

    @property
    def key(self) -> str:
        """Its name in a run's record."""
        return self.flag.removeprefix("--").removeprefix("no-").replace("-", "_")

    def checked(self, value: Any) -> Any:
        if value is None and self.default is None:
            return None
        return self.value_type.parse(value, self.flag)


def option(default: Any, *described: Any, **details: Any) -> Any:
    """A field of `Options`. The arguments after the default are those of `Option`."""
    return field(default=default, metadata={Option: (described, details)})


@dataclass(frozen=True, kw_only=True)
class Options:
    """Takes each value as a user gives it, and keeps it checked."""

    def __post_init__(self) -> None:
        for each in self.options():
            object.__setattr__(self, each.name, each.checked(getattr(self, each.name)))

    @classmethod
    def options(cls) -> Iterator[Option]:
        for each in fields(cls):
            if Option in each.metadata:
                described, details = each.metadata[Option]
                own = {"name": each.name, "default": each.default}
                flag = {"flag": f"--{each.name.replace('_', '-')}"}
                yield Option(*described, **(flag | details | own))

    @classmethod
    def of(cls, keywords: Mapping[str, Any], *groups: type[Options]) -> Self:
        """From a function's keywords, which may be limited to the options of some groups."""
        check_keywords(keywords, [each.name for g in groups or (cls,) for each in g.options()])
        made = cls(**keywords)
        made.check()
        return made

    def check(self) -> None:
        """Refuse options that do not go together. What a run recorded is not asked."""

    def list_sql(self) -> list[str]:
        """Return the values of the options that are SQL."""
        values = ((option.value_type, getattr(self, option.name)) for option in self.options())
        return [value for value_type, value in values if value_type.is_sql(value)]

    def given(self, group: type[Options]) -> dict[str, Any]:
        """The options of a group that are not at their defaults."""
        values = ((each, getattr(self, each.name)) for each in group.options())
        return {each.name: value for each, value in values if value != each.default}


def check_keywords(given: Iterable[str], known: Sequence[str]) -> None:
    for name in sorted(set(given) - set(known)):
        near = "".join(f"; did you mean {each!r}?" for each in get_close_matches(name, known, 1))
        raise TypeError(f"unexpected keyword argument {name!r}{near}")
