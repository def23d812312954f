"""What a cell or a column looks like, in Python for the head and in DuckDB's SQL for the rest."""

import re
from collections.abc import Callable, Iterable

from miner.backends.registry import text_for
from miner.backends.values import PADDING
from miner.sources.roles.columns import FALSE, TRUE

# Users' text goes into the SQL as literals: binding a parameter would import pandas.
literal = text_for("duckdb").literal

# A single letter may as well be a tag, so it is no sign of a matrix.
_FLAGS = frozenset(TRUE + FALSE) - frozenset("ytnf")
is_number = re.compile(r"[-+]?\d[\d.,:/ T-]*").fullmatch  # dates and times too
has_digit = re.compile(r"\d").search

ANGLES = "<a><b>"
PIPES = "|a|b|"
LIST = "a list"
_STARTS = {
    ANGLES: r"(<[^<>]+>\s*)+",
    PIPES: r"\|([^|]+\|)+",
    LIST: r"""(?si)\[\s*(["'\d{\[-].*|(true|false|null|none|nan)\b.*)?\]""",
}
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_ITEM = rf"{_STRING}|[-+\d][\w.+-]*|(?i:true|false|null|none|nan)"
_LIST = rf"\[\s*(({_ITEM})\s*,?\s*)*\]"
# Python's escapes, as JSON spells them.
_AS_JSON = r"""'"' || replace(replace(replace(replace(replace(item[2:-2],
    '\\', '\u005c'), '\''', ''''), '\"', '"'), '"', '\"'), '\x', '\u00') || '"'"""
# For each way to pack tags: is `cell` so packed, and which tags does it hold? DuckDB would give
# JSON's 1.10 back as 1.1, so such a list is taken item by item, as Python's are.
PACKINGS = {
    ANGLES: (
        f"regexp_full_match(cell, '{_STARTS[ANGLES]}')",
        "regexp_extract_all(cell, '<([^<>]+)>', 1)",
    ),
    PIPES: (f"regexp_full_match(cell, '{_STARTS[PIPES]}')", "string_split(cell[2:-2], '|')"),
    LIST: (
        f"if(cell[1] = '[' AND json_valid(cell), true, regexp_full_match(cell, {literal(_LIST)}))",
        rf"""CASE WHEN json_valid(cell) AND NOT regexp_matches(cell, '[\[,]\s*-?(\d+[.eE]|(?i)nan)')
        THEN from_json(cell, '["VARCHAR"]')
        ELSE list_transform(regexp_extract_all(cell, {literal(_ITEM)}), lambda item: CASE
            WHEN lower(item) IN ('null', 'none', 'nan') THEN NULL
            WHEN item[1] NOT IN ('"', '''') THEN item
            WHEN contains(item, '\') THEN coalesce(try(({_AS_JSON}) ->> '$'), item[2:-2])
            ELSE item[2:-2] END) END""",
    ),
}
IS_NESTED = rf"""CASE WHEN cell[1] = '[' AND regexp_matches(cell, '[\[,]\s*[\[{{]') THEN
    regexp_matches(regexp_replace(cell, {literal(_STRING)}, '', 'g'), '.[\[{{]') END"""


def is_flag(cell: str) -> bool:
    return cell.lower() in _FLAGS


def mostly(test: Callable[[str], object], column: list[str]) -> bool:
    """Nine in ten will do: real columns have their odd cells."""
    return sum(bool(test(cell)) for cell in column) >= 0.9 * len(column) > 0


def repeats(column: list[str]) -> bool:
    return len(set(column)) < len(column)


def packing(column: list[str]) -> str | None:
    """How every cell holds several tags, if all do so in one way."""
    fits = (how for how, form in _STARTS.items() if all(re.fullmatch(form, c) for c in column if c))
    return next(fits, None) if any(column) else None


def literals(texts: Iterable[object]) -> str:
    return ", ".join(literal(str(text)) for text in texts)


def trimmed(text: str) -> str:
    """The text without its padding, or NULL when nothing else is there."""
    # Trimming costs more than reading the file, and most cells plainly have no need of it.
    return (
        f"CASE WHEN {text} BETWEEN '!' AND '~' AND {text}[-1] BETWEEN '!' AND '~' THEN {text}"
        f" ELSE nullif(trim({text}, '{PADDING}'), '') END"
    )


def any_filled(*texts: str) -> str:
    """Is there more than padding? The first character settles it for nearly every row."""
    joined = f"concat({', '.join(texts)})"
    return f"if({texts[0]} BETWEEN '!' AND '~', true, trim({joined}, '{PADDING}') <> '')"
