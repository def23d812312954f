"""Create or upgrade the tables."""

from collections.abc import Callable

from miner.backends import Database, Target, connect, url_of
from miner.backends.urls import is_missing_file
from miner.model.spec import DEFAULT_STORE
from miner.model.tags import Tags, as_tags
from miner.store import runs
from miner.store.job import Store, stored_jobs
from miner.store.migration import acquire_migration_lock, apply_migration, plan_migration


def migrate(
    db: Target = DEFAULT_STORE,
    *,
    to: str = "head",
    job: Tags | None = None,
    confirm: Callable[[list[str]], None] | None = None,
) -> list[str]:
    """Create the tables of one job or several, and upgrade all. Returns the statements run.

    Any revision but `head` moves only the job given; `base` removes its results. `confirm` is
    told the statements that would drop something, and raises to stop.
    """
    with connect(db, create=True) as database:
        acquire_migration_lock(database)
        jobs = _jobs(database, job, to)
        planned = plan_migration(database, jobs, to) if confirm else []
        if confirm and (drops := [each for each in planned if "DROP " in each]):
            confirm(drops)
        for each in jobs:
            runs.lock(Store(database, each))
        return apply_migration(database, jobs, to)


def migration_sql(
    db: Target = DEFAULT_STORE, *, to: str = "head", job: Tags | None = None
) -> list[str]:
    """The statements that `migrate` would run there. Nothing is changed."""
    # A SQLite file that is not there yet needs what an empty database does.
    with connect("sqlite://" if is_missing_file(url_of(db)) else db) as database:
        return plan_migration(database, _jobs(database, job, to), to)


def _jobs(database: Database, named: Tags | None, to: str) -> list[str]:
    stored = stored_jobs(database) if to == "head" else []
    return sorted({*(as_tags(named) if named else [""]), *stored})
