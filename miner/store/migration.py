"""Bring jobs to a revision. What is printed for a DBA and what is run are the same list."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa

from miner.backends import Database
from miner.errors import InputError, LockedError, MinerError
from miner.store.job import Store, stored_jobs
from miner.store.schema import HEAD, shared

if TYPE_CHECKING:
    from miner.store.plan import Plan

# Stands before the revision that a removal is on its way to. MySQL commits each DROP by itself.
_REMOVING = "-"
_LOCK_NAME = ":migration"  # not a valid job name
_LOCK_TIMEOUT_SECONDS = 600
_LOCK_POLL_SECONDS = 0.1


def acquire_migration_lock(database: Database) -> None:
    """Wait for other migrations, since all jobs share some tables. Closing releases the lock."""
    if not database.is_server:  # SQLite's write transaction already serializes migrations.
        return
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
    while not database.try_lock(_LOCK_NAME):
        if time.monotonic() > deadline:
            raise LockedError(
                f"Another `miner migrate` has held the lock of {database.name} for over "
                f"{_LOCK_TIMEOUT_SECONDS} seconds. Retry when it has finished."
            )
        time.sleep(_LOCK_POLL_SECONDS)


def is_newer(revision: str | None) -> bool:
    return revision is not None and revision > HEAD


def plan_migration(database: Database, jobs: Sequence[str], to: str = "head") -> list[str]:
    from miner.store.plan import Plan  # Alembic is slow to import

    plan, end = Plan(database), HEAD if to == "head" else to
    if end not in plan.revisions:
        raise InputError(f"--to is head or one of {', '.join(plan.revisions)}; got {to!r}.")
    with database.translating():
        standing = {job for job in stored_jobs(database) if Store(database, job).has_models()}
        for job in jobs:
            plan.has_other_jobs = bool(standing - {job})
            _plan_job(plan, Store(database, job), end)
            standing = standing | {job} if end in plan.revisions[2:] else standing - {job}
    return plan.statements


def _plan_job(plan: Plan, store: Store, end: str) -> None:
    version, recorded = store.tables.version, store.revision()
    plan.prefix, plan.version_table = store.prefix, version.name
    start = (recorded or "base").removeprefix(_REMOVING)
    if start not in plan.revisions:
        raise MinerError(f"{store.name} is at revision {start}, from a newer miner. Upgrade miner.")
    if (recorded or "base") == end:
        return
    if recorded and recorded.startswith(_REMOVING):
        plan.move(HEAD, start)
    if not plan.has(version.name):
        plan.add(sa.schema.CreateTable(version))
    if plan.revisions.index(end) < plan.revisions.index(start):
        plan.add(version.update().values(version_num=_REMOVING + end))
    plan.move(start, end)
    if end == "base":
        plan.add(sa.schema.DropTable(version))
    else:
        plan.add((version.update() if recorded else version.insert()).values(version_num=end))


def apply_migration(database: Database, jobs: Sequence[str], to: str = "head") -> list[str]:
    with database.writing():
        statements = plan_migration(database, jobs, to)
        for statement in statements:
            database.execute(statement)
    database.allow_readers()
    return statements


def create_if_empty(store: Store) -> bool:
    """Give an empty SQLite database today's schema, which spares importing Alembic."""
    database, tables = store.database, store.tables
    database.before_first_table()
    with database.writing():
        if sa.inspect(database.connection).get_table_names():
            return False
        for table in (*shared.tables.values(), *tables.metadata.tables.values(), tables.version):
            create = str(sa.schema.CreateTable(table).compile(database.connection))
            database.execute(create + "WITHOUT ROWID" * (table.info.get("is_numbered") is False))
            for index in table.indexes:
                database.execute(sa.schema.CreateIndex(index))
        database.insert(tables.version, [(HEAD,)])
    database.allow_readers()
    return True
