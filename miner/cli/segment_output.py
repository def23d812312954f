"""A run's segments in its summary, and one rule across them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from miner.cli.output import print_lines, print_table
from miner.cli.text import counted

if TYPE_CHECKING:
    from miner import SegmentRule, Summary

_MOST_NAMED = 7
_FIGURES = {"num_projs": "both", "support": "S", "confidence": "C", "added_value": "AV"}


def segment_lines(run: Summary) -> Iterator[str]:
    if not run.segments:
        return
    names = [each.label for each in run.segments]
    if len(names) > _MOST_NAMED:
        names[3:-1] = ["…"]
    yield f"Segments  {len(run.segments):,}: {', '.join(names)}"
    rules = counted(sum(each.num_rules for each in run.segments), "rule")
    num_small = sum(each.is_too_small for each in run.segments)
    yield f"          {rules} in them" + f"; {num_small:,} too small to have any" * bool(num_small)
    if run.num_shared:
        yield f"          {counted(run.num_shared, 'project')} in more than one"


def print_trend(rules: Sequence[SegmentRule]) -> None:
    from miner.rules.segment import format_segment_label

    print_lines(["", f"{rules[0]} in each segment:"])
    rows = (
        [rule.num_projects, *map(rule.as_dict().get, _FIGURES), format_segment_label(rule.segment)]
        for rule in rules
    )
    print_table(["projects", *_FIGURES.values(), "segment"], rows)
