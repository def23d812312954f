"""Compare the rules of two runs."""

from dataclasses import dataclass
from typing import Any

from miner.api.records import Records
from miner.backends import Target
from miner.model.quantities import Share, check_count
from miner.model.spec import DEFAULT_STORE
from miner.model.tags import Tags
from miner.reports.change import CHANGE_COLUMNS, Change
from miner.reports.comparison import Comparison, choose_runs, compare
from miner.reports.options import MARGIN, MIN_CHANGE, change_filter
from miner.store.current import open_results
from miner.store.history import kept_runs

__all__ = ["Change", "Diff", "diff"]


@dataclass(frozen=True)
class Diff(Comparison):
    changes: Records[Change]


def diff(
    earlier: int | None = None,
    later: int | None = None,
    *,
    db: Target = DEFAULT_STORE,
    job: str | None = None,
    min_change: Share = MIN_CHANGE,
    margin: Share = MARGIN,
    kinds: Tags = (),
    tags: Tags = (),
    borderline: bool = True,
    top: int | None = None,
) -> Diff:
    """The rules that are new, vanished, stronger or weaker; by default, in the last kept run.

    A rule is stronger or weaker when its added value moved by `min_change` or more. A change
    that chance explains is borderline, as is a new or vanished rule that moved by less than
    `margin`. `top` limits each kind.
    """
    for run_id in (earlier, later):
        if run_id is not None:
            check_count(run_id, "RUN", least=0)
    wanted = change_filter(min_change, margin, kinds, tags, borderline, top)
    with open_results(db, job) as (store, current):
        found = compare(store, current, *choose_runs(kept_runs(store), earlier, later), wanted)
    fields: dict[str, Any] = vars(found) | {"changes": Records(found.changes, CHANGE_COLUMNS)}
    return Diff(**fields)
