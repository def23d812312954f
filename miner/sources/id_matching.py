"""Match the tag IDs of the source's rows to a lookup's keys, as a join in the database would."""

from collections.abc import Collection
from decimal import Decimal, InvalidOperation

from miner.model.tags import MAX_TAG_LENGTH
from miner.sources.lookup import Lookup
from miner.sources.table import TableSource

_NUMERIC_KINDS = {"integer", "decimal", "float"}


def find_canonical_ids(lookup: Lookup, ids: Collection[str]) -> dict[str, str]:
    """Map IDs that compare equal to one canonical ID. An ID that is absent maps to itself.

    `ids` has the lookup's keys and the source's tag IDs. No table row is read.
    """
    source = lookup.source
    if lookup.relation is None:
        return _strip_ids(ids)
    if _are_canonical_integers(ids):
        return {}

    assert isinstance(source, TableSource)
    columns = [lookup.relation.select([0]).c.c0]
    kinds = {lookup.relation.type_of(0).kind}
    has_list_cells = bool(source.options.tag_separator)
    relation, tag_indexes = source.find_tag_columns()
    for index in tag_indexes:
        kind = relation.type_of(index).kind
        if has_list_cells or kind == "array":
            has_list_cells = True
        else:
            columns.append(relation.select([index]).c.c0)
            kinds.add(kind)

    if kinds & _NUMERIC_KINDS:
        return _normalize_numbers(ids)
    if kinds != {"text"}:
        return _strip_ids(ids)
    # The elements of a cell such as "a, b" have no join to follow, and are stripped.
    texts = {tag_id: tag_id.strip() if has_list_cells else tag_id for tag_id in ids}
    # A longer ID is skipped in any case, and may have been truncated inside a character.
    distinct_texts = sorted({text for text in texts.values() if len(text) <= MAX_TAG_LENGTH})
    equal_texts = relation.database.find_equal_texts(distinct_texts, columns)
    return {tag_id: equal_texts.get(text, text) for tag_id, text in texts.items()}


def _are_canonical_integers(ids: Collection[str]) -> bool:
    """Return whether all are digits with no leading zero, which no comparison would equate."""
    digits = "".join(ids)
    if not (digits.isascii() and digits.isdecimal()):
        return False
    return ",0" not in f",{','.join(ids)},".replace(",0,", ",")


def _strip_ids(ids: Collection[str]) -> dict[str, str]:
    return {tag_id: tag_id.strip() for tag_id in ids if tag_id != tag_id.strip()}


def _normalize_numbers(ids: Collection[str]) -> dict[str, str]:
    first_ids: dict[Decimal, str] = {}
    canonical_ids = {}
    for tag_id in ids:
        try:
            number = Decimal(tag_id)
        except InvalidOperation:
            continue
        if number.is_finite() and "_" not in tag_id:  # Python reads 1_0 as 10, and SQL does not
            canonical_ids[tag_id] = first_ids.setdefault(number, tag_id)
    return canonical_ids
