"""The record of runs, and whether the results are fresh."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from miner.api.records import Records
from miner.backends import Target, url_of
from miner.backends.urls import is_missing_file, shown
from miner.errors import InputError
from miner.model.quantities import Duration, parse_duration, parse_limit
from miner.model.spec import DEFAULT_STORE
from miner.store.access import open_database, open_store, prepared
from miner.store.job import Store, stored_jobs
from miner.store.runs import RUN_COLUMNS, Run, select_runs


@dataclass(frozen=True)
class Status:
    store: str
    last_run: Run | None
    last_success: Run | None
    age: float | None  # seconds since the last success finished
    max_age: float | None
    job: str | None = None
    is_known: bool = True  # the store could be read

    @classmethod
    def unknown(cls, db: Target, max_age: float | None, job: str | None) -> Status:
        return cls(shown(url_of(db)), None, None, None, max_age, job, is_known=False)

    @property
    def is_fresh(self) -> bool:
        """There are results, and they are no older than `max_age`."""
        return self.age is not None and (self.max_age is None or self.age <= self.max_age)


def read_runs(
    db: Target = DEFAULT_STORE, *, job: str | None = None, top: int | None = None
) -> Records[Run]:
    """Every run, failed ones too, newest first."""
    limit = None if top is None else parse_limit(top, "--top")
    with open_store(db, job) as store:
        return Records(select_runs(store, limit), RUN_COLUMNS)


def status(
    db: Target = DEFAULT_STORE, *, job: str | None = None, max_age: Duration | None = None
) -> Status:
    """The last run and the last success. `max_age` is seconds, or text such as 26h."""
    limit = parse_duration(max_age, "--max-age")
    with open_store(db, job) as store:
        return _status(store, limit)


def status_of_jobs(
    db: Target = DEFAULT_STORE, *, max_age: Duration | None = None, also: Iterable[str] = ()
) -> list[Status]:
    """The `status` of each job that the account may read, and of each job in `also`.

    A job in `also` that the account may not read has `is_known` False.
    """
    also = (also,) if isinstance(also, str) else tuple(also)
    limit, url, found = parse_duration(max_age, "--max-age"), url_of(db), {}
    also = set(also)
    if not (also and is_missing_file(url)):
        with open_database(db) as database:
            stored = stored_jobs(database)
            for job in {*stored, *also}:
                store = Store(database, job)
                if not store.is_readable():
                    if job in also:
                        found[job] = Status.unknown(db, limit, job)
                elif job in stored:
                    found[job] = _status(prepared(store, create=False), limit)
    for job in also - found.keys():
        found[job] = Status(shown(url), None, None, None, limit, job)
    if not found:
        raise InputError(
            f"{shown(url)} holds no job yet that this account may read. Run `miner migrate` or "
            "`miner run`, or apply the output of `miner grants`."
        )
    if len(found) > 1 and "" in found and not found[""].last_run:
        del found[""]  # its tables were made, but only named jobs are in use
    return [found[job] for job in sorted(found)]


def _status(store: Store, limit: float | None) -> Status:
    with store.database.reading():
        last = next(iter(select_runs(store, 1)), None)
        success = next(iter(select_runs(store, 1, status="succeeded")), None)
    age = None
    if success and success.finished_at:
        age = max(0.0, (datetime.now(UTC) - success.finished_at).total_seconds())
    return Status(store.database.name, last, success, age, limit, store.job or None)
