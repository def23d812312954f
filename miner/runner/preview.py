"""A dry run: every check that needs no write, no lock and no row of a source table."""

from dataclasses import dataclass

from miner.backends import Target, connect, url_of
from miner.backends.urls import shown
from miner.model.record import Record
from miner.runner import guards
from miner.runner.session import open_session
from miner.sources.base import Source
from miner.sources.dates import normalize_dates
from miner.sources.segments import find_segments
from miner.sources.source_lookups import validate_lookups
from miner.sources.table import TableSource
from miner.store import runs
from miner.store.access import is_unmade, is_up_to_date
from miner.store.job import Store
from miner.store.privileges import check_privileges, check_unreferenced


@dataclass(frozen=True)
class Preview:
    source: str
    reading: str  # how the source would be read
    estimated_rows: int | None  # in the whole table, by the server's statistics
    engine: str
    store: str | None
    replaces: runs.Run | None  # the published run
    notes: tuple[str, ...]


def preview(source: Source, target: Target | None, name: str | None, job: Record) -> Preview:
    spec = job.spec
    published, notes = (None, []) if target is None else _check_store(target, name, job)
    with open_session(source, spec) as session:
        lag = guards.read_lag(session.database, spec)
        guards.check_lag(source.location, lag, spec)
        engine, estimate = session.engine, None
        lookups = validate_lookups(source, spec.case_sensitive)
        if isinstance(source, TableSource) and session.database:
            plan = source.plan(session.database)
            reading, remarks = plan.description, plan.notes
            estimate = plan.keys.num_rows if plan.keys else None
        else:
            rows = source.rows(engine)
            if spec.period:
                rows = normalize_dates(engine, rows, spec)
            reading, remarks = rows.description, rows.notes
            if spec.by:
                find_segments(engine, rows, spec)
    reading += lookups.describe_files()
    store = None if target is None else shown(url_of(target)) + (f", job {name}" if name else "")
    notes += [*remarks, *guards.lag_notes(lag)]
    return Preview(source.name, reading, estimate, engine.name, store, published, tuple(notes))


def _check_store(
    target: Target, name: str | None, job: Record
) -> tuple[runs.Run | None, list[str]]:
    if is_unmade(target, name):
        return None, ["The store would be created."]
    with connect(target) as database:
        store = Store(database, name)
        is_ready = is_up_to_date(store)
        check_privileges(store, is_ready)
        check_unreferenced(store)
        notes = [] if is_ready else ["The store would be migrated."]
        with database.reading():
            notes += (f"{run} has not ended." for run in runs.select_runs(store, status="running"))
            succession = guards.check_succession(store, job)
            current = succession.published
            found = runs.select_runs(store, run_id=current.run_id) if current else []
    return next(iter(found), None), [*notes, *succession.notes]
