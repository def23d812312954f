"""The choices and defaults of `diff` and `report`. The command line imports it, so it is light."""

from dataclasses import dataclass
from fractions import Fraction

from miner.errors import InputError
from miner.model.quantities import Share, parse_limit, parse_share
from miner.model.tags import Tags, as_tags
from miner.model.value_types import check_flag

KINDS = ("new", "vanished", "stronger", "weaker")
MIN_CHANGE = "0.05"
MARGIN = "10%"
PAGE_RULES = 50_000
PAGE_CHANGES = 200  # of each kind


@dataclass(frozen=True)
class ChangeFilter:
    min_change: Fraction  # of added value
    margin: Fraction  # how far a new or vanished rule must move, not to be borderline
    kinds: tuple[str, ...]
    tags: tuple[str, ...]  # on either side
    borderline: bool  # whether those are listed too
    top: int | None  # of each kind


def change_filter(
    min_change: Share = MIN_CHANGE,
    margin: Share = MARGIN,
    kinds: Tags = (),
    tags: Tags = (),
    borderline: bool = True,
    top: int | None = None,
) -> ChangeFilter:
    listed = as_tags(kinds, "--only") or KINDS
    for kind in listed:
        if kind not in KINDS:
            raise InputError(f"--only is one of {', '.join(KINDS)}; got {kind!r}.")
    return ChangeFilter(
        parse_share(min_change, "--min-change", allow_zero=True),
        parse_share(margin, "--margin", allow_zero=True),
        tuple(kind for kind in KINDS if kind in listed),
        as_tags(tags, "--tag"),
        check_flag(borderline, "borderline"),
        None if top is None else parse_limit(top, "--top"),
    )
