"""The published run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from miner.backends import Target
from miner.errors import MinerError
from miner.model.record import Record, read_settings
from miner.model.secrets import without_secrets
from miner.model.tags import Vocabulary
from miner.store.access import NoResultsError, open_store
from miner.store.job import Store


@dataclass(frozen=True)
class Current:
    run_id: int
    finished_at: datetime
    num_projects: int
    min_count: int
    max_size: int | None
    source: str
    settings: dict[str, Any]  # as in miner_runs
    num_rows: int | None

    @cached_property
    def record(self) -> Record:
        return Record.from_json(self.settings)

    @property
    def case_sensitive(self) -> bool:
        return self.record.spec.case_sensitive


def read_current(store: Store) -> Current | None:
    current, runs = store.tables.miner_current, store.tables.miner_runs
    query = sa.select(current, runs.c.settings, runs.c.num_rows)
    rows = store.database.fetch(query.outerjoin(runs, runs.c.run_id == current.c.run_id))
    if not rows:
        return None
    run_id, at, n, min_count, max_size, source, settings, num_rows = rows[0]
    described = without_secrets(source), read_settings(settings)
    return Current(run_id, at.replace(tzinfo=UTC), n, min_count, max_size, *described, num_rows)


def write_current(store: Store, **values: Any) -> Current:
    store.database.execute(store.tables.miner_current.insert().values(values))
    current = read_current(store)
    assert current
    return current


def clear_results(store: Store) -> None:
    """Delete the published rows, except in the tables that `replace_rows` writes."""
    tables = store.tables
    for table in tables.results:
        if table not in (*tables.by_size, tables.tag_spellings):
            store.database.execute(table.delete())  # TRUNCATE would wait for readers, and commit


@contextmanager
def open_results(
    target: Target, job: str | None = None, run_id: int | None = None
) -> Iterator[tuple[Store, Current]]:
    """The store at one instant, so that all that is read belongs to one run."""
    with open_store(target, job) as store, store.database.reading():
        if (current := read_current(store)) is None:
            raise NoResultsError(store)
        if run_id not in (None, current.run_id):
            raise MinerError(f"Run {current.run_id} has replaced the results of run {run_id}.")
        yield store, current


def tag_counts(store: Store) -> dict[str, int]:
    """The frequent tags, with the projects that have each."""
    return dict(store.database.fetch(sa.select(store.tables.tag_singletons)))


def frequent_tags(store: Store, current: Current) -> Vocabulary:
    return Vocabulary(tag_counts(store), current.case_sensitive)
