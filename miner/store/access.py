"""Open a job's store, at today's revision."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from miner.backends import Database, Target, connect, url_of
from miner.backends.urls import check_file_writable, is_missing_file, is_server
from miner.errors import InputError, MinerError
from miner.store.job import Store, stored_jobs
from miner.store.migration import apply_migration, create_if_empty, is_newer
from miner.store.schema import HEAD


class NoResultsError(InputError):
    def __init__(self, store: Store) -> None:
        super().__init__(
            f"{store.name} holds no results yet. Run `miner mine{store.option}` first."
            + _offer(store)
        )


@contextmanager
def open_database(target: Target, *, create: bool = False) -> Iterator[Database]:
    """An older file that may only be read is opened as a copy, which can be migrated."""
    with connect(target, create=create) as database:
        is_stuck = not create and database.is_read_only_file() and _is_behind(database)
        with connect(database.in_memory()) if is_stuck else nullcontext(database) as usable:
            usable.name = database.name
            yield usable


def _is_behind(database: Database) -> bool:
    return any((Store(database, job).revision() or HEAD) < HEAD for job in stored_jobs(database))


@contextmanager
def open_store(target: Target, job: str | None = None, *, create: bool = False) -> Iterator[Store]:
    with open_database(target, create=create) as database:
        yield prepared(Store(database, job), create=create)


@contextmanager
def open_shared(target: Target, *, create: bool = False) -> Iterator[Store]:
    """For `project_tags` and OneR's tables, which come with any job."""
    with connect(target, create=create) as database:
        stores = (Store(database, job) for job in stored_jobs(database))
        store = next(filter(Store.is_readable, stores), Store(database))
        is_ready = store.has_models() and not is_newer(store.revision())
        yield store if is_ready else prepared(store, create=create)


def prepared(store: Store, *, create: bool) -> Store:
    """SQLite is migrated as needed, but a job gets its first tables only with `create`."""
    if is_up_to_date(store):
        return store
    if not (create or store.revision()):
        raise NoResultsError(store)
    if not create_if_empty(store):
        apply_migration(store.database, [store.job])
    return store


def is_up_to_date(store: Store) -> bool:
    """Only SQLite may be behind: a server is never migrated unasked."""
    revision = store.revision()
    if is_newer(revision):
        raise MinerError(
            f"{store.name} is at revision {revision}, from a newer miner. Upgrade miner."
        )
    if revision != HEAD and store.database.is_server:
        state = f"is at revision {revision}, not {HEAD}" if revision else "has no miner tables"
        raise InputError(
            f"{store.name} {state}. Run `miner migrate{store.option}` with the same --db."
            + ("" if revision else _offer(store))
        )
    return revision == HEAD


def is_unmade(target: Target, job: str | None) -> bool:
    """Whether a run would give a SQLite file the job's tables. Raises if it could not."""
    if is_missing_file(url := url_of(target)):
        check_file_writable(url)
        return True
    if is_server(url):
        return False
    with connect(target) as database:
        return Store(database, job).revision() is None


def _offer(store: Store) -> str:
    others = [job for job in stored_jobs(store.database) if job not in ("", store.job)]
    return f" Or choose a job with --job: {', '.join(others)}." if others else ""
