"""The examples on the summary's "Merged" line."""

from collections.abc import Iterable, Sequence

from miner.model.tags import identity

_MAX_TAG_COUNT = 3
_MAX_SPELLING_COUNT = 4
_MAX_SPELLING_LENGTH = 40


def format_merge_examples(merges: Iterable[Sequence[str]]) -> str:
    """Format a few of `merges`, each the spellings of one tag.

    Merges of different IDs come first: unlike a difference in case, they may be a mistake.
    """
    ordered = sorted(merges, key=lambda spellings: len(set(map(identity, spellings))) == 1)
    examples = [_format_merge(spellings) for spellings in ordered[:_MAX_TAG_COUNT]]
    if len(ordered) > _MAX_TAG_COUNT:
        examples.append("…")
    return "; ".join(examples)


def _format_merge(spellings: Sequence[str]) -> str:
    first_spellings: dict[str, str] = {}
    for spelling in spellings:
        first_spellings.setdefault(identity(spelling), spelling)
    ordered = list(dict.fromkeys([*first_spellings.values(), *spellings]))
    text = " = ".join(map(_quote_spelling, ordered[:_MAX_SPELLING_COUNT]))
    if len(ordered) > _MAX_SPELLING_COUNT:
        text += f" and {len(ordered) - _MAX_SPELLING_COUNT:,} more"
    return text


def _quote_spelling(spelling: str) -> str:
    if len(spelling) > _MAX_SPELLING_LENGTH:
        return repr(spelling[:_MAX_SPELLING_LENGTH] + "…")
    return repr(spelling)
