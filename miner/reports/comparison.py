"""Choose two runs, and count and rank what changed between them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from miner.errors import InputError
from miner.model.options import Role
from miner.model.record import percent_text
from miner.model.tags import alphabetical
from miner.reports.change import Change
from miner.reports.matches import find_changes
from miner.reports.options import KINDS, ChangeFilter
from miner.store.current import Current
from miner.store.history import KeptRun
from miner.store.job import Store

# The options that decide which rules a run finds.
DECIDING = Role.ROWS, Role.FILTER, Role.THRESHOLD


@dataclass(frozen=True)
class Comparison:
    earlier: KeptRun
    later: KeptRun
    changes: Sequence[Change]  # kind by kind, the notable and then the weightiest first
    counts: Mapping[str, int]  # of each kind, listed or not
    borderline: Mapping[str, int]  # how many of those are
    min_change: float
    notes: tuple[str, ...]  # why the runs may not be comparable


def choose_runs(
    kept: Sequence[KeptRun], earlier: int | None, later: int | None
) -> tuple[KeptRun, KeptRun]:
    """By default the later run is the last one kept, and the earlier is the one before it."""
    if len(kept) < 2:
        have = f"Only run {kept[0].run_id} has" if kept else "No run has"
        raise InputError(
            f"{have} its rules kept, and a diff needs two runs. "
            "Run `miner mine` again, with --keep-runs 2 or more."
        )
    ids = [run.run_id for run in kept]
    choices = f"Choose from runs {', '.join(map(str, ids[-20:]))}."
    for run_id in (earlier, later):
        if run_id is not None and run_id not in ids:
            raise InputError(f"The history has no rules of run {run_id!r}. {choices}")
    second = ids.index(ids[-1] if later is None else later)
    first = second - 1 if earlier is None else ids.index(earlier)
    if first < 0:
        raise InputError(f"No run before run {later} is kept. {choices}")
    if first == second:
        raise InputError(f"That compares run {earlier} with itself. {choices}")
    return kept[first], kept[second]


def compare(
    store: Store,
    current: Current,
    earlier: KeptRun,
    later: KeptRun,
    wanted: ChangeFilter,
    *,
    with_sql: bool = True,
) -> Comparison:
    found = ranked(find_changes(store, earlier, later, wanted), wanted)
    notes = tuple(_notes(current, earlier, later, with_sql))
    return Comparison(earlier, later, *found, float(wanted.min_change), notes)


def ranked(
    changes: Iterable[Change], wanted: ChangeFilter
) -> tuple[list[Change], dict[str, int], dict[str, int]]:
    """Those to list, how many there are of each kind, and how many of those are borderline."""
    counts, borderline = dict.fromkeys(KINDS, 0), dict.fromkeys(KINDS, 0)
    listed: dict[str, list[Change]] = {kind: [] for kind in wanted.kinds}
    for change in changes:
        counts[change.kind] += 1
        borderline[change.kind] += change.is_borderline
        if change.kind in listed and (wanted.borderline or not change.is_borderline):
            alike = listed[change.kind]
            alike.append(change)
            if wanted.top and len(alike) > 2 * wanted.top + 10_000:  # hold few, sort seldom
                _rank(alike, wanted.top)
    for alike in listed.values():
        _rank(alike, wanted.top)
    kinds = sorted(listed, key=lambda kind: counts[kind] == borderline[kind])
    return [change for kind in kinds for change in listed[kind]], counts, borderline


def _rank(changes: list[Change], top: int | None) -> None:
    of_tag = cache(alphabetical)
    of_side = cache(lambda tags: tuple(map(of_tag, tags)))

    def place(change: Change) -> tuple[Any, ...]:
        rule = change.rule
        sides = of_side(rule.antecedent), of_side(rule.consequent)
        # Rounded, so that weights equal as fractions tie.
        return change.is_borderline, -round(change.weight, 6), -rule.confidence, *sides

    changes.sort(key=place)
    if top:
        del changes[top:]


def _notes(current: Current, earlier: KeptRun, later: KeptRun, with_sql: bool) -> Iterator[str]:
    if differences := later.record.differences(earlier.record, *DECIDING, with_sql=with_sql):
        listed = "; ".join(
            f"{d.name} was {d.was or 'unset'}, now {d.now or 'unset'}" for d in differences
        )
        yield f"The settings differ, so not every change is in the data: {listed}."
    was, now = (r.record.spec.chosen_support(r.num_projects, r.min_count) for r in (earlier, later))
    if was and now and was != now:
        yield f"--min-support auto chose {percent_text(was)}, and then {percent_text(now)}."
    if not current.record.spec.rules and current.run_id > later.run_id:
        yield f"The latest run, {current.run_id}, stored no rules."
