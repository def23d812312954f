"""Tag identity: from the distinct spellings or ids in a source to its tags."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from miner.backends.engine import NESTED, NOT_UTF8
from miner.model.tags import MAX_TAG_LENGTH, identity, tidy

# Why a row is skipped. No healthy source has many rows of the odd kinds.
BLANK, UNNAMED = "no tag or no project", "a tag id with no name"
TOO_LONG = f"a tag over {MAX_TAG_LENGTH} characters"
_STAND_INS = {NOT_UTF8: "a value that is not UTF-8", NESTED: "a nested JSON value"}
ODD = (TOO_LONG, *_STAND_INS.values())

# Any user of a site can enter an invalid value, so a run fails only above both limits.
_MAX_INVALID_ROWS = 10
_MAX_INVALID_PERCENT = 1


def exceeds_invalid_row_tolerance(invalid_count: int, row_count: int) -> bool:
    """Return whether so many of `row_count` rows are invalid that a column must be wrong."""
    if invalid_count <= _MAX_INVALID_ROWS:
        return False
    return 100 * invalid_count > _MAX_INVALID_PERCENT * row_count


class Spelling(NamedTuple):
    """A distinct value of the tag column. An id is one too."""

    text: str
    num_rows: int
    num_projs: int


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    spellings: tuple[str, ...]
    num_projs: int
    num_rows: int = 0
    ancestors: frozenset[str] = frozenset()  # their names, by --tag-parents
    segment: int = 0  # its index, where each tag of each segment is counted as a tag of its own

    @property
    def may_repeat(self) -> bool:
        """Within a project."""
        return self.num_rows != self.num_projs


@dataclass(frozen=True)
class Dictionary:
    """Without `names` a spelling names its own tag. With them it is an id, of one tag or more."""

    case_sensitive: bool = False
    names: Mapping[str, Sequence[str]] | None = None

    def look_up(self, spellings: Iterable[Spelling]) -> tuple[list[Tag], dict[str, list[Spelling]]]:
        """The tags, and by reason the spellings that have none.

        A project may have two spellings of a tag, so the count of such a tag is only a bound.
        """
        groups: dict[str, dict[Spelling, str]] = defaultdict(dict)
        skipped = defaultdict(list)
        for spelling in spellings:
            names = self._names_or_reason(spelling.text)
            if isinstance(names, str):
                skipped[names].append(spelling)
                continue
            for name in names:
                groups[identity(name, self.case_sensitive)][spelling] = name
        return list(map(_tag, groups.values())), skipped

    def names_of(self, spelling: str) -> list[str]:
        return [] if isinstance(names := self._names_or_reason(spelling), str) else names

    def _names_or_reason(self, spelling: str) -> list[str] | str:
        if not spelling.strip():
            return BLANK
        is_id = self.names is not None and len(spelling) <= MAX_TAG_LENGTH
        names = []
        for given in (self.names or {}).get(spelling, ()) if is_id else [spelling]:
            name = tidy(given)  # composing can lengthen a few letters
            if len(given) > MAX_TAG_LENGTH or len(name) > MAX_TAG_LENGTH:
                return _STAND_INS.get(given, TOO_LONG)
            names.append(name)
        return names or UNNAMED


def _tag(names: Mapping[Spelling, str]) -> Tag:
    """It is shown by its commonest name. A tie goes to the first in code point order."""
    if len(names) == 1:
        ((spelling, name),) = names.items()
        return Tag(name, (spelling.text,), spelling.num_projs, spelling.num_rows)
    uses = Counter[str]()
    for spelling, name in names.items():
        uses[name] += spelling.num_projs
    texts, num_rows, num_projs = zip(*sorted(names), strict=True)
    commonest = min(uses, key=lambda name: (-uses[name], name))
    return Tag(commonest, texts, sum(num_projs), sum(num_rows))
