"""The columns that a user means, and what their names suggest."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Self

from miner.errors import InputError
from miner.model.source_spec import SourceSpec

TRUE = ("1", "true", "1.0", "yes", "y", "t")
FALSE = ("0", "false", "0.0", "no", "n", "f")

_PROJECT_WORDS = re.compile(
    r"(project|proj|basket|transaction|trans|txn|tx|order|invoice|receipt|bill|cart|session|visit"
    r"|user|customer|member|post|question|article|document|doc|repo|repository|package|object)"
    r"(id|no|nr|num|number|key|name)?|id|tid|pid|uuid|key|index"
)
_TAG_WORDS = re.compile(
    r"(tag|item|product|label|keyword|category|categories|topic|genre|term|sku)s?"
    r"(name|id|description|list)?"
)
_MOST_LISTED = 100


@dataclass(frozen=True)
class Roles:
    """Columns, by their places in `names`. With no project column, each row is a project."""

    names: Sequence[str]
    layout: str | None = None
    projects: Sequence[int] = ()
    tags: Sequence[int] = ()
    ignored: Sequence[int] = ()
    unused: Sequence[int] = ()  # with no name and no cell
    segments: Sequence[int] = ()  # that of --by, which is among the ignored too

    @classmethod
    def stated(cls, names: Sequence[str], options: SourceSpec, owner: str) -> Self:
        projects = find_columns(options.project_columns, names, "--project-column", owner)
        ignored = find_columns(options.ignore, names, "--ignore", owner)
        segments = [find_column(options.by, names, "--by", owner)] if options.by else []
        ignored += segments
        chosen = find_columns(options.tag_columns, names, "--tag-column", owner)
        tags = [at for at in chosen if at not in projects and at not in ignored]
        if chosen and not tags:
            other = "--by" if chosen[0] in segments else "--ignore"
            other = "--project-column" if chosen[0] in projects else other
            raise InputError(f"{other} and --tag-column both mean {names[chosen[0]]}. Change one.")
        return cls(names, options.layout, projects, tags, ignored, segments=segments)

    @property
    def free(self) -> list[int]:
        taken = {*self.projects, *self.tags, *self.ignored, *self.unused}
        return [at for at in range(len(self.names)) if at not in taken]

    def with_free_tags(self, owner: str) -> Self:
        """Unless the user chose some, every column that is left holds tags."""
        if not (tags := self.tags or self.free):
            raise InputError(f"{owner} has no column left for the tags.")
        return replace(self, tags=tags)

    def segmented_by(self, period: str | None) -> str:
        """For the end of a description."""
        each = f"each {period} of " if period else ""
        return "".join(f", by {each}{self.names[at]}" for at in self.segments)

    def called(self, places: Sequence[int], between: str = " + ") -> str:
        if len(places) > 4:
            return f"{len(places):,} columns"
        return between.join(self.names[at] for at in places)


def find_column(wanted: str, names: Sequence[str], option: str, owner: str) -> int:
    """The place of a column that is given by its name, in any case, or its position from 1."""
    matches = _called(wanted, names)
    if len(matches) > 1:
        raise InputError(
            f"{owner} has {len(matches)} columns called {wanted!r}."
            f" Give {option} a position: {' or '.join(str(at + 1) for at in matches)}."
        )
    if matches:
        return matches[0]
    if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise InputError(f"{owner} has no column {wanted!r} for {option}. {listed(names)}")


def find_columns(wanted: Iterable[str], names: Sequence[str], option: str, owner: str) -> list[int]:
    """Each may also be a list `A,B` or a pattern `Tag *`. A column of that very name wins."""
    found: list[int] = []
    for each in wanted:
        for word in [each] if _called(each, names) else each.split(","):
            fitting = [] if _called(word, names) else matching(word, names)
            found += fitting or [find_column(word, names, option, owner)]
    return list(dict.fromkeys(found))


def matching(pattern: str, names: Sequence[str]) -> list[int]:
    pattern = pattern.strip().casefold().replace("[", "[[]")  # only * and ? are special
    return [at for at, name in enumerate(names) if fnmatchcase(name.casefold(), pattern)]


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f"{at} {name[:60]!r}" for at, name in enumerate(names[:_MOST_LISTED], 1))
    more = f" and {len(names) - _MOST_LISTED:,} more" * (len(names) > _MOST_LISTED)
    return f"Its columns are {shown}{more}."


def _called(wanted: str, names: Sequence[str]) -> list[int]:
    folded = wanted.strip().casefold()
    return [at for at, name in enumerate(names) if name == wanted] or [
        at for at, name in enumerate(names) if name.casefold() == folded
    ]


def names_projects(name: str) -> bool:
    return _PROJECT_WORDS.fullmatch(_word(name)) is not None


def names_tags(name: str) -> bool:
    return _TAG_WORDS.fullmatch(_word(name)) is not None


def suggests_tags(name: str) -> bool:
    """Return whether `name` ends in a usual name for tags, as "Author Keywords" does."""
    # DE is the field code of the author keywords in a Web of Science export.
    return name == "DE" or re.search(f"(?:{_TAG_WORDS.pattern})$", _word(name)) is not None


def names_ids(name: str) -> bool:
    """A project's usual name, or one such as photo_id or movieId."""
    return names_projects(name) or re.search(r"[\W_](?i:id)$|[a-z]I[dD]$", name) is not None


def numbered(names: Sequence[str]) -> dict[str, list[int]]:
    """The places of each family of names such as item1, item2, item3, by the part they share."""
    families: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        if match := re.fullmatch(r"(\D+)\d+", name):
            families.setdefault(match[1], []).append(at)
    return {stem: places for stem, places in families.items() if len(places) > 1}


def _word(name: str) -> str:
    return re.sub(r"[\s_.#-]", "", name.casefold())


def is_present(cell: str, options: SourceSpec) -> bool | None:
    """What a cell of a matrix says, or None. Quantities count only when a matrix was asked for."""
    word = cell.casefold()
    if options.present:
        return word in map(str.casefold, options.present)
    if word in TRUE or word in (*FALSE, "?"):
        return word in TRUE
    if options.layout and (number := re.fullmatch(r"([-+]?)([.,]?\d[\d.,]*)(e[-+]?\d+)?", word)):
        return number[1] != "-" and bool(number[2].strip("0.,"))
    return None
