"""The segments of the published run, and the counts of its rules in each."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from miner.backends.sql import Expression, Row
from miner.errors import InputError
from miner.model.tags import as_json
from miner.rules.segment import Segment, SegmentRule
from miner.store.job import Store
from miner.store.schema import RULE_COUNTS, RULE_MARKS, RULE_SIDES

OTHERS = "other_projs", "other_antecedent_projs"
_MOST_LISTED = 12


def read_segments(store: Store) -> list[Segment]:
    """In order. There are none without --by."""
    table = store.tables.tag_segments
    return [Segment(*row) for row in store.database.fetch(sa.select(table).order_by("segment_id"))]


def require_segments(store: Store) -> list[Segment]:
    if not (segments := read_segments(store)):
        raise InputError("The last run has no segments. Run `miner mine` with --by COLUMN.")
    return segments


def find_segment(store: Store, word: object) -> Segment:
    """Match the exact name, or else the label in any case.

    A blank always selects the missing values, and so does NULL unless a segment has that name.
    """
    segments, text = require_segments(store), str(word).strip()
    found = [each for each in segments if (each.name or "") == text] or [
        each for each in segments if each.label.casefold() == text.casefold()
    ]
    if not found and text.casefold() == "null":
        found = [segment for segment in segments if segment.name is None]
    if len(found) == 1:
        return found[0]
    choices = found or segments
    listed = ", ".join(repr(each.label) for each in choices[:_MOST_LISTED])
    more = f", or another in {store.prefix}tag_segments" * (len(choices) > _MOST_LISTED)
    raise InputError(f"There is no segment {text!r}. Choose {listed}{more}.")


def segment_counts(store: Store) -> Iterator[Row]:
    """Stream each rule in each segment: the segment's id, two sides, three counts and is_rule."""
    columns = store.tables.tag_segment_rules.c["segment_id", *RULE_SIDES, *RULE_COUNTS, "is_rule"]
    return store.database.stream(sa.select(*columns))


def rule_columns(store: Store) -> Sequence[Expression]:
    """What `as_rule` takes."""
    return list(store.tables.tag_segment_rules.c[*RULE_SIDES, *RULE_COUNTS, *RULE_MARKS, *OTHERS])


def as_rule(segment: Segment, row: Sequence[Any]) -> SegmentRule:
    left, right, xy, x, y, redundant, improvement, productive, other_xy, other_x = row
    sides = tuple(orjson.loads(left)), tuple(orjson.loads(right))
    counts, marks = (xy, x, y, segment.num_projects), (redundant, improvement, productive)
    return SegmentRule(*sides, *counts, *marks, segment.name, other_xy, other_x)


def counted_in(store: Store, segment: Segment) -> list[SegmentRule]:
    """Every rule of the run, in one order for all segments. It has marks only where it holds."""
    columns = store.tables.tag_segment_rules.c
    query = sa.select(*rule_columns(store)).where(columns.segment_id == segment.segment_id)
    query = query.order_by(columns.consequent_id, columns.antecedent_id)
    return [as_rule(segment, row) for row in store.database.stream(query)]


def in_each_segment(store: Store, left: Sequence[str], right: Sequence[str]) -> list[SegmentRule]:
    """One rule in each segment, or nothing if it is a rule nowhere. Its sides are alphabetical."""
    segments, columns = require_segments(store), store.tables.tag_segment_rules.c
    sides = sa.select(columns.antecedent_id, columns.consequent_id).filter_by(
        segment_id=1, antecedent_tags=as_json(left), consequent_tags=as_json(right)
    )
    for antecedent, consequent in store.database.fetch(sides):
        query = sa.select(*rule_columns(store)).filter_by(
            antecedent_id=antecedent, consequent_id=consequent
        )
        rows = store.database.fetch(query.order_by(columns.segment_id))
        return [as_rule(*each) for each in zip(segments, rows, strict=True)]
    return []
