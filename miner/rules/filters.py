"""Which stored rules and itemsets a user wants, and in what order."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from miner.errors import InputError
from miner.model.options import check_keywords
from miner.model.quantities import Share, parse_limit, parse_share
from miner.model.tags import Tags, as_tags
from miner.model.value_types import check_choice, check_flag, parse_text
from miner.rules.measures import MEASURE_NAMES, measure_name
from miner.rules.significance import ALTERNATIVES, CORRECTIONS

ITEMSET_ORDERS = ("support", "size", "tags")
_FLAG_NAMES = {"if_tags": "--if", "then_tags": "--then", "tags": "--tag"}


BOUNDS = [f"{end}_{name}" for end in ("min", "max") for name in MEASURE_NAMES]


@dataclass(frozen=True)
class RuleFilter:
    if_tags: Tags = ()
    then_tags: Tags = ()
    tags: Tags = ()  # on either side
    exclude: Tags = ()  # on neither
    size: int | None = None
    minimum: Mapping[str, Share] = field(default_factory=dict)
    maximum: Mapping[str, Share] = field(default_factory=dict)
    non_redundant: bool = False
    highlights: bool = False  # of the rules that the other filters leave
    significant: bool = False
    segment: str | int | None = None  # None: the whole
    distinctive: bool = False  # its confidence differs from that outside the segment
    alpha: Share = "0.05"
    correction: str = "holm"
    alternative: str = "greater"
    sort: str | None = None
    ascending: bool = False
    top: int | None = None

    def __post_init__(self) -> None:
        _validate_fields(self)
        check_choice(self.correction, "--correction", CORRECTIONS)
        check_choice(self.alternative, "--alternative", ALTERNATIVES)
        parse_share(self.alpha, "--alpha")
        if self.sort is not None:
            parse_text(self.sort, "--sort")
        if self.distinctive and self.segment is None:
            raise InputError("--distinctive compares a segment with the rest. Add --segment NAME.")
        self.measures()

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """`min_lift=2` is `minimum={"lift": 2}`."""
        check_keywords(keywords, [*(each.name for each in fields(cls)), *BOUNDS])
        given = {name: value for name, value in keywords.items() if name not in BOUNDS}
        for bound, value in keywords.items():
            if bound in BOUNDS and value is not None:
                end = "minimum" if bound.startswith("min") else "maximum"
                given[end] = {**given.get(end, {}), bound[4:]: value}
        return cls(**given)

    @property
    def order(self) -> str:
        return measure_name(self.sort or ("improvement" if self.highlights else "added_value"))

    def measures(self) -> list[str]:
        """Those that it sorts or filters on."""
        return [self.order, *(name for _, name, _ in self.bounds())]

    def bounds(self) -> list[tuple[str, str, float]]:
        """("min" or "max", measure, value)."""
        return [
            (end, measure_name(name), _bound(end, measure_name(name), value))
            for end, given in (("min", self.minimum), ("max", self.maximum))
            for name, value in given.items()
        ]


@dataclass(frozen=True)
class ItemsetFilter:
    tags: Tags = ()
    size: int | None = None
    min_support: Share | None = None
    closed: bool = False
    maximal: bool = False
    sort: str = "support"
    ascending: bool = False
    top: int | None = None

    def __post_init__(self) -> None:
        _validate_fields(self)
        check_choice(self.sort, "--sort", ITEMSET_ORDERS)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        check_keywords(keywords, [each.name for each in fields(cls)])
        return cls(**keywords)


def _bound(end: str, measure: str, value: Share) -> float:
    option = f"--{end}-{measure.replace('_', '-')}"
    if measure in ("support", "confidence"):
        return float(parse_share(value, option, allow_zero=True))
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except OverflowError, TypeError, ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{option} takes a number such as 0.5; got {value!r}.")
    return number


def _validate_fields(tag_filter: RuleFilter | ItemsetFilter) -> None:
    """Replace each flag, tag list and limit of the frozen `tag_filter` with its validated form."""
    for filter_field in fields(tag_filter):
        name = filter_field.name
        value = getattr(tag_filter, name)
        flag = _FLAG_NAMES.get(name, f"--{name.replace('_', '-')}")
        if filter_field.type is bool:
            value = check_flag(value, flag)
        elif filter_field.type is Tags:
            value = as_tags(value, flag)
        elif name in ("size", "top") and value is not None:
            value = parse_limit(value, flag)
        object.__setattr__(tag_filter, name, value)
