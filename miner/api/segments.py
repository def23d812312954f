"""List the segments of the stored run, and compare two of them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from miner.api.records import Records
from miner.backends import Target
from miner.errors import InputError
from miner.model.quantities import Share
from miner.model.spec import DEFAULT_STORE
from miner.model.tags import Tags
from miner.reports.change import CHANGE_COLUMNS, Change
from miner.reports.comparison import ranked
from miner.reports.options import MARGIN, MIN_CHANGE, change_filter
from miner.reports.segment_changes import segment_changes
from miner.rules.segment import Segment
from miner.store import segments
from miner.store.current import open_results


@dataclass(frozen=True)
class SegmentDiff:
    earlier: Segment
    later: Segment
    changes: Records[Change]
    counts: Mapping[str, int]  # of each kind, listed or not
    borderline: Mapping[str, int]  # how many of those are
    min_change: float
    notes: tuple[str, ...]


def read_segments(db: Target = DEFAULT_STORE, *, job: str | None = None) -> Records[Segment]:
    """What `mine(by=…)` found, in order."""
    with open_results(db, job) as (store, _):
        return Records(segments.read_segments(store), (each.name for each in fields(Segment)))


def diff_segments(
    earlier: str | int,
    later: str | int,
    *,
    db: Target = DEFAULT_STORE,
    job: str | None = None,
    min_change: Share = MIN_CHANGE,
    margin: Share = MARGIN,
    kinds: Tags = (),
    tags: Tags = (),
    borderline: bool = True,
    top: int | None = None,
) -> SegmentDiff:
    """As `diff`, for two segments of the stored run. Every change has the counts of both."""
    wanted = change_filter(min_change, margin, kinds, tags, borderline, top)
    with open_results(db, job) as (store, current):
        one, other = (segments.find_segment(store, word) for word in (earlier, later))
        if one == other:
            raise InputError(f"That compares {one.label!r} with itself. Give two segments.")
        found = segment_changes(store, one, other, wanted, current.case_sensitive)
        changes, counts, doubtful = ranked(found, wanted)
    notes = tuple(
        f"{each.label} is too small to have rules." for each in (one, other) if each.is_too_small
    )
    listed = Records(changes, CHANGE_COLUMNS)
    return SegmentDiff(one, other, listed, counts, doubtful, float(wanted.min_change), notes)
