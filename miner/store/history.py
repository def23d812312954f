"""Keep the rules of the last runs, and read them back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from miner.backends.sql import Row
from miner.model.record import Record, read_settings
from miner.store.job import Store
from miner.store.schema import RULE_COUNTS, RULE_SIDES


@dataclass(frozen=True)
class KeptRun:
    """A run whose rules are in the history."""

    run_id: int
    finished_at: datetime
    source: str
    num_projects: int
    min_count: int
    num_rules: int
    settings: dict[str, Any]  # as in miner_runs

    @property
    def record(self) -> Record:
        return Record.from_json(self.settings)


def keep_history(store: Store, run_id: int, keep_runs: int | None, has_rules: bool) -> None:
    """Copy the published rules, and prune to any `keep_runs` runs. Call it while publishing."""
    tables, is_kept = store.tables, keep_runs != 0 and has_rules
    if keep_runs is not None:  # pruning first lets the new rows take the space of the old
        _prune(store, keep_runs - 1 if is_kept else keep_runs)
    if is_kept:
        _, *names = columns = tables.tag_rule_history.c.keys()
        rules = sa.select(sa.literal(run_id), *(tables.tag_rules.c[name] for name in names))
        store.database.execute(tables.tag_rule_history.insert().from_select(columns, rules))
        this_run = tables.miner_runs.update().filter_by(run_id=run_id)
        store.database.execute(this_run.values(has_history=True))


def _prune(store: Store, staying: int) -> None:
    runs, kept = store.tables.miner_runs, kept_runs(store)
    if len(kept) > staying:
        newest_to_go = kept[-staying - 1].run_id
        for table in (store.tables.tag_rule_history, store.tables.tag_vanished_rules):
            store.database.execute(table.delete().where(table.c.run_id <= newest_to_go))
        going = runs.update().where(runs.c.run_id <= newest_to_go, runs.c.has_history)
        store.database.execute(going.values(has_history=False))


def kept_runs(store: Store) -> list[KeptRun]:
    """Oldest first."""
    runs = store.tables.miner_runs.c
    columns = runs["run_id", "finished_at", "source", "num_projects", "min_count", "num_rules"]
    query = sa.select(*columns, runs.settings).where(runs.has_history).order_by(runs.run_id)
    return [
        KeptRun(run_id, at.replace(tzinfo=UTC), source, n, least, total, read_settings(settings))
        for run_id, at, source, n, least, total, settings in store.database.fetch(query)
    ]


def kept_rules(store: Store, run_id: int) -> Iterator[Row]:
    """Stream each rule's two sides, as JSON, and its three counts."""
    return _of_run(store, store.tables.tag_rule_history, run_id, *RULE_COUNTS)


def kept_sides(store: Store, run_id: int) -> Iterator[Row]:
    """Stream each rule's two sides, as JSON, in any order."""
    sides = sa.select(*store.tables.tag_rule_history.c[RULE_SIDES]).filter_by(run_id=run_id)
    return store.database.stream_unordered(sides)


def vanished_rules(store: Store, run_id: int) -> Iterator[Row]:
    """As `kept_rules`, for those that the run lost, and with any tag that it did not find."""
    return _of_run(store, store.tables.tag_vanished_rules, run_id, *RULE_COUNTS, "missing_tag")


def write_vanished(store: Store, run_id: int, rules: Iterable[Row]) -> None:
    rows = ((run_id, position, *rule) for position, rule in enumerate(rules, 1))
    store.database.insert(store.tables.tag_vanished_rules, rows)


def _of_run(store: Store, table: sa.Table, run_id: int, *more: str) -> Iterator[Row]:
    columns = table.c[*RULE_SIDES, *more]
    return store.database.stream(sa.select(*columns).filter_by(run_id=run_id))
