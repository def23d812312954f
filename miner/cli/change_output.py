"""A diff in each format, and the options that say what counts as a change."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from miner.cli import options
from miner.cli.output import print_data, print_lines, print_table
from miner.cli.text import counted, visible
from miner.reports.options import MARGIN, MIN_CHANGE

if TYPE_CHECKING:
    from miner.api.changes import Change, Diff
    from miner.api.segments import SegmentDiff

sensitivity = options.together(
    click.option(
        "--min-change",
        default=MIN_CHANGE,
        metavar="AV",
        help="Call a rule stronger or weaker if its added value moved this far. The default is "
        f"{MIN_CHANGE}.",
    ),
    click.option(
        "--margin",
        default=MARGIN,
        metavar="SHARE",
        help="Call a new or vanished rule borderline unless it moved by this share. The default "
        f"is {MARGIN}.",
    ),
)


def print_diff(found: Diff | SegmentDiff, form: str) -> None:
    if form != "table":
        from miner.reports.change import CHANGE_COLUMNS

        for note in found.notes:
            click.echo(f"Note: {visible(note)}", err=True)
        runs = [(f"{end} {kind}", name) for end, kind, name, _ in _ends(found)]
        print_data(form, CHANGE_COLUMNS, (change.as_dict() for change in found.changes), runs)
        return
    print_lines(_summary(found))
    for kind, group in groupby(found.changes, lambda change: change.kind):
        changes, total = list(group), found.counts[kind]
        some = f", {len(changes):,} of {total:,}" if len(changes) < total else ""
        print_lines(["", f"{kind.capitalize()} rules{some}:"])
        header = ["projects", "was", "C", "was", "AV", "was", "change", "rule"]
        print_table(header, map(_row, changes))


def _ends(found: Diff | SegmentDiff) -> Iterator[tuple[str, str, object, str]]:
    """For each of the two: its end, its kind, its name and the rest of its line."""
    from miner.rules.segment import Segment

    for end, each in (("From", found.earlier), ("To", found.later)):
        size = f": {counted(each.num_projects, 'project')}, {counted(each.num_rules, 'rule')}"
        if isinstance(each, Segment):
            yield end, "segment", each.label, size
        else:
            yield end, "run", each.run_id, f", {each.finished_at:%Y-%m-%d %H:%M} UTC{size}"


def _summary(found: Diff | SegmentDiff) -> Iterator[str]:
    for end, kind, name, rest in _ends(found):
        yield f"{end:10}{kind} {name}{rest}"
    by = f" by {found.min_change:g} or more" if found.min_change else ""
    meanings = {"stronger": f" (AV rose{by})", "weaker": f" (AV fell{by})"}
    for kind, count in found.counts.items():
        doubtful = found.borderline[kind]
        remark = f", {doubtful:,} of them borderline (chance may explain it)" if doubtful else ""
        yield f"{kind.capitalize():10}{count:,}{meanings.get(kind, '')}{remark}"
    for note in found.notes:
        yield f"Note      {note}"


def _row(change: Change) -> Sequence[Any]:
    names = "num_projs", "confidence", "added_value"
    values = [change.figure(name, when) for name in names for when in ("after", "before")]
    remarks = ["borderline"] * change.is_borderline
    if change.remark:
        remarks.append(f"{'before' if change.kind == 'new' else 'now'}: {change.remark}")
    text = f"{change.rule}  ({'; '.join(remarks)})" if remarks else str(change.rule)
    return *values, change.added_value_change, text
