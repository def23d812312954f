"""Tag identity. No database collation has a say in it."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import translate
from typing import Any, TypeGuard

from miner.errors import InputError, OptionTypeError

type Tags = str | Iterable[str]

# Three tags of this length fill the widest key that MySQL allows.
MAX_TAG_LENGTH = 255
# The no-break, figure and narrow no-break spaces, which look like a space.
NO_BREAK_SPACE = re.compile("[\u00a0\u2007\u202f]")


def is_collection(value: object) -> TypeGuard[Iterable[Any]]:
    """Return whether `value` is a list of values. A string is one value."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def as_tags(tags: object, flag: str = "A tag argument") -> tuple[str, ...]:
    """Return one tag, several or None as a tuple. `flag` names the option in error messages."""
    if tags is None:
        return ()
    values = tuple(tags) if is_collection(tags) else (tags,)
    for value in values:
        is_scalar = isinstance(value, str) or not isinstance(value, Iterable)
        if value is None or isinstance(value, bool) or not is_scalar:
            raise OptionTypeError(f"{flag} takes text, or a list of text; got {value!r}.")
    return tuple(map(str, values))


def as_json(tags: Iterable[str]) -> str:
    """The stored form of a set of tags."""
    return json.dumps(list(tags), ensure_ascii=False)


def tidy(spelling: str) -> str:
    """A spelling as it is shown."""
    return unicodedata.normalize("NFC", spelling.strip())


def identity(spelling: str, case_sensitive: bool = False) -> str:
    """Equal for two spellings of one tag, and empty for a blank."""
    tag = tidy(spelling)
    if not tag.isascii():
        tag = NO_BREAK_SPACE.sub(" ", tag)
    return tag if case_sensitive else _fold_case(tag)


def alphabetical(tag: str) -> tuple[str, str]:
    """The sort key: code points of the case-folded tag."""
    # No-break spaces keep their code points: stored itemsets are looked up in this order.
    return _fold_case(tidy(tag)), tag


def _fold_case(tag: str) -> str:
    # Folding can leave a letter decomposed, so compose again.
    return unicodedata.normalize("NFC", tag.casefold())


def _compile_pattern(pattern: str) -> re.Pattern[str]:
    r"""In `pattern`, `*` matches any text and `\*` an asterisk. All else is literal."""
    glob = re.sub(r"[?[]", r"[\g<0>]", pattern).replace(r"\*", "[*]")
    return re.compile(translate(glob))


class Vocabulary:
    """Finds the known tag that a user's word means."""

    def __init__(self, tags: Iterable[str], case_sensitive: bool = False) -> None:
        self._case_sensitive = case_sensitive
        self._tags = {identity(tag, case_sensitive): tag for tag in tags}

    def get(self, word: str) -> str | None:
        return self._tags.get(identity(word, self._case_sensitive))

    def matching(self, word: str) -> list[str]:
        """Return the tag spelled `word`, or else the tags that match `word` as a pattern."""
        if (tag := self.get(word)) is not None:
            return [tag]
        if "*" not in word:
            return []
        pattern = _compile_pattern(identity(word, self._case_sensitive))
        return [tag for key, tag in self._tags.items() if pattern.match(key)]

    def match_any(self, words: Iterable[str]) -> set[str]:
        """Return the tags that match at least one of `words`."""
        return {tag for word in words for tag in self.matching(word)}

    def require_matching(self, word: str, among: str) -> list[str]:
        return self.matching(word) or list(self.require([word], among))

    def require(self, words: Sequence[str], among: str) -> tuple[str, ...]:
        """The tags meant, each once and in alphabetical order."""
        tags = set()
        for word in words:
            if (tag := self.get(word)) is None:
                raise InputError(f"No tag {word!r} among {among}.{self.offer(word)}")
            tags.add(tag)
        return tuple(sorted(tags, key=alphabetical))

    def offer(self, word: str) -> str:
        """A sentence with the nearest real tags, if any is near."""
        folded = {identity(tag): tag for tag in self._tags.values()}
        near = get_close_matches(identity(word), folded, n=3, cutoff=0.5)
        return f" Nearest: {', '.join(repr(folded[key]) for key in near)}." if near else ""
