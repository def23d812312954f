"""The run's segments in the page, within a bounded size."""

from itertools import zip_longest
from typing import Any

from miner.model.tags import as_json
from miner.reports.rule_content import Places, chosen_rules, rule_columns, sides_of
from miner.rules.filters import RuleFilter
from miner.store.current import Current
from miner.store.job import Store
from miner.store.segments import read_segments, segment_counts

_CELLS = 10  # counts of a rule in a segment, for each rule that `top` allows


def segment_content(
    store: Store, current: Current, top: int, places: Places
) -> dict[str, Any] | None:
    """The segments share `top` rules, and each of those is counted in all of them."""
    if not (segments := read_segments(store)):
        return None
    share, room = max(1, top // len(segments)), max(1, _CELLS * top // len(segments))
    whole = chosen_rules(store, current, RuleFilter(), min(room, top))
    own = [chosen_rules(store, current, RuleFilter(segment=s.name or ""), share) for s in segments]
    in_turn = (sides_of(rule) for rules in zip_longest(whole, *own) for rule in rules if rule)
    both = {sides: [0] * len(segments) for sides in list(dict.fromkeys(in_turn))[:room]}
    counts = {side: [0] * len(segments) for sides in both for side in sides}
    stored = {(as_json(left), as_json(right)): (left, right) for left, right in both}
    column = {segment.segment_id: n for n, segment in enumerate(segments)}
    for segment_id, left, right, xy, x, y, _ in segment_counts(store):
        if sides := stored.get((left, right)):
            n = column[segment_id]
            both[sides][n], counts[sides[0]][n], counts[sides[1]][n] = xy, x, y
    number, spec = {side: n for n, side in enumerate(counts)}, current.record.spec
    return {
        "by": spec.period or spec.by,
        "list": [
            {
                "label": segment.label,
                "isPeriod": spec.period not in (None, "weekday") and segment.name is not None,
                "numProjects": segment.num_projects,
                "minCount": segment.min_count,
                "numRules": segment.num_rules,
                "rules": rule_columns([rule for rule in rules if sides_of(rule) in both], places),
            }
            for segment, rules in zip(segments, own, strict=True)
        ],
        "sides": [(places.of(side), each) for side, each in counts.items()],
        "left": [number[left] for left, _ in both],
        "right": [number[right] for _, right in both],
        "both": list(both.values()),
    }
