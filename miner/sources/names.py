"""--tag-names: the name of each tag ID."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from miner.model.tags import alphabetical, identity, tidy
from miner.sources.dictionary import Dictionary
from miner.sources.id_matching import find_canonical_ids
from miner.sources.lookup import Lookup, LookupRows
from miner.sources.lookup_definition import LookupDefinition

TAG_NAMES = LookupDefinition(
    "tag_names",
    key_noun="IDs",
    value_noun="names",
    value_header="name|title|label|description",
    reversed_header=r"\w*(name|title|label|description),(\w+[ _])?(id|code)",
    bytes_per_row=1500,
)


def build_dictionary(
    lookup: Lookup | None, tag_ids: Collection[str], case_sensitive: bool
) -> Dictionary:
    """Return the dictionary for `tag_ids`, the distinct values read since `lookup.load()`."""
    if lookup is None:
        return Dictionary(case_sensitive)
    names = lookup.resolve(lambda rows: _match_names(lookup, rows, tag_ids, case_sensitive))
    return Dictionary(case_sensitive, names)


def _match_names(
    lookup: Lookup, rows: LookupRows, tag_ids: Collection[str], case_sensitive: bool
) -> dict[str, tuple[str]]:
    """Return the name of each of `tag_ids` that has one."""
    names = dict(zip(rows.keys, rows.values, strict=True))
    canonical_ids = find_canonical_ids(lookup, [*names, *tag_ids])
    has_blank_name = not all(map(str.strip, rows.values))
    if canonical_ids or has_blank_name or len(names) < len(rows):
        names = _choose_names(rows, canonical_ids, case_sensitive)
    matched_names = {}
    for tag_id in tag_ids:
        name = names.get(canonical_ids.get(tag_id, tag_id))
        if name is not None:
            matched_names[tag_id] = (name,)
    if not matched_names and lookup.relation is None:
        return _match_float_ids(names, tag_ids)
    return matched_names


def _match_float_ids(names: Mapping[str, str], tag_ids: Collection[str]) -> dict[str, tuple[str]]:
    """Match 101.0 to 101: pandas writes the former for a column that has a missing value."""

    def strip_zero_fraction(tag_id: str) -> str:
        return re.sub(r"^(\d+)\.0+$", r"\1", tag_id.strip())

    names = {strip_zero_fraction(key): name for key, name in names.items()}
    keys = {tag_id: strip_zero_fraction(tag_id) for tag_id in tag_ids}
    return {tag_id: (names[key],) for tag_id, key in keys.items() if key in names}


def _choose_names(
    rows: LookupRows, canonical_ids: Mapping[str, str], case_sensitive: bool
) -> dict[str, str]:
    """Return one name for each canonical ID, where an ID may have several rows."""
    name_counts: dict[str, dict[str, int]] = defaultdict(dict)
    for key, name, row_count in rows:
        if name.strip():
            counts = name_counts[canonical_ids.get(key, key)]
            counts[name] = counts.get(name, 0) + row_count
    return {key: _choose_name(counts, case_sensitive) for key, counts in name_counts.items()}


def _choose_name(row_counts: dict[str, int], case_sensitive: bool) -> str:
    """Return the most frequent spelling of the most frequent name, by tag identity."""
    if len(row_counts) == 1:
        return next(iter(row_counts))
    identity_counts = Counter[str]()
    spelling_counts = Counter[str]()
    for name, row_count in row_counts.items():
        identity_counts[identity(name, case_sensitive)] += row_count
        spelling_counts[tidy(name)] += row_count
    best = min(identity_counts, key=lambda name: (-identity_counts[name], alphabetical(name)))
    spellings = (name for name in spelling_counts if identity(name, case_sensitive) == best)
    return min(spellings, key=lambda name: (-spelling_counts[name], name))
