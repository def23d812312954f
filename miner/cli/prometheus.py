"""A store's status in Prometheus's text format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from miner.api.health import Status


def metric_lines(statuses: Iterable[Status]) -> Iterator[str]:
    samples = defaultdict(list)
    for status in statuses:
        # The label keeps the files of several stores apart in one collector.
        store = status.store.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        labels = f'store="{store}"' + (f',job="{status.job}"' if status.job else "")
        for name, meaning, value in _gauges(status):
            if value is not None:
                samples[name, meaning].append(f"miner_{name}{{{labels}}} {value:.15g}")
    for (name, meaning), lines in samples.items():
        yield f"# HELP miner_{name} {meaning}."
        yield f"# TYPE miner_{name} gauge"
        yield from lines


def _gauges(status: Status) -> Iterator[tuple[str, str, float | None]]:
    run, state = status.last_success, status.last_run.status if status.last_run else None
    # 0 rather than no sample, so that an alert on the age also fires before the first success.
    finished = run.finished_at.timestamp() if run and run.finished_at else 0
    yield "up", "1 if the store could be read", status.is_known
    yield "last_success_timestamp_seconds", "When the published run finished", finished
    yield "last_run_failed", "1 if the last run failed", state == "failed"
    yield "running", "1 if the last run has not ended", state == "running"
    if status.max_age is not None:
        yield "fresh", "1 if the last success is within --max-age", status.is_fresh
    if run:
        yield "last_success_duration_seconds", "How long the published run took", run.seconds
        yield "replica_lag_seconds", "How far its source was behind the primary", run.replica_lag
        yield "source_rows", "Rows that it read", run.num_rows
        yield "projects", "Projects that it counted", run.num_projects
        yield "itemsets", "Frequent itemsets that it found", run.num_itemsets
        yield "rules", "Rules that it stored", run.num_rules
