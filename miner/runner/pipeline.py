"""The order of a run's steps."""

import json
import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from miner.backends import Target
from miner.errors import InputError, MinerError
from miner.model.record import Record
from miner.model.spec import Spec
from miner.repositories.census import Census, read_ahead, take_census
from miner.runner import guards
from miner.runner.lease import Lease, take_lease
from miner.runner.lookup_guard import check_lookup_counts, count_lookup_rows
from miner.runner.session import Session, open_session
from miner.sources.base import Source
from miner.store.access import is_unmade
from miner.store.current import Current

if TYPE_CHECKING:
    from miner.runner.summary import Summary

_PLANNING_SECONDS = 0.05


def run(source: Source, target: Target, name: str | None, job: Record) -> Summary:
    started, spec = time.perf_counter(), job.spec
    facts: dict[str, Any] = {}  # columns of `miner_runs`, kept even if the run fails
    # The lease ends after the session, so that it records why the session was stopped.
    with ExitStack() as held, open_session(source, spec) as session:

        def lease_store() -> Lease:
            lease = held.enter_context(take_lease(target, name, source.name, job, facts))
            held.enter_context(lease.beating(on_loss=session.watchdog.stop))
            return lease

        def record_unless_bad_input(_: object, error: BaseException | None, __: object) -> None:
            if error and not lease and not isinstance(error, InputError):
                with (
                    suppress(MinerError),
                    take_lease(target, name, source.name, job, facts) as late,
                ):
                    late.record_failure(error)

        # Bad input must not give an application's SQLite file our tables, so the lease waits.
        lease = None
        if is_unmade(target, name):
            held.push(record_unless_bad_input)
        else:
            lease = lease_store()
        if (database := session.database) and lease:
            lease.take_over(database)
        lag = guards.read_lag(database, spec)
        facts["replica_lag"] = None if lag == math.inf else lag
        guards.check_lag(source.location, lag, spec)

        before = lease.succession.same_rows if lease else None
        census = _read(session, spec, before, facts)
        if lookup_counts := count_lookup_rows(census, spec):
            facts["lookup_counts"] = json.dumps(lookup_counts)
            if lease and before and not spec.allow_shrink:
                with lease.briefly() as store:
                    check_lookup_counts(store, before.run_id, lookup_counts)
        from miner.runner.counting import count
        from miner.runner.oversized import retest_rules
        from miner.runner.publication import publish
        from miner.runner.summary import summarise

        # Too many rules are bad input too.
        frequent, segments = count(census, spec, before, checks_rules=not lease)
        retested = retest_rules(census, frequent.lattice, segments, spec)
        lease = lease or lease_store()
        published = publish(
            lease, session.watchdog, session.memory_budget, census, frequent, retested
        )
        notes = (*lease.succession.notes, *guards.lag_notes(lag), *retested.notes)
    return summarise(source, census, frequent, published, spec, notes, started)


def _read(session: Session, spec: Spec, before: Current | None, facts: dict[str, Any]) -> Census:
    lookups = None
    if spec.engine == "duckdb":
        lookups = read_ahead(session.source)
    engine = session.engine  # first, so that no two threads import its libraries
    with _loading_meanwhile():
        census = take_census(
            session.source,
            engine,
            spec.case_sensitive,
            keep_ids=bool(spec.suggest),
            allow_empty=before is not None and (before.num_projects > 0 or spec.allow_shrink),
            lookups=lookups,
            memory_budget=session.memory_budget,
        )
    singletons = census.singletons
    facts |= {"num_rows": singletons.num_rows, "num_projects": singletons.num_projects}
    guards.check_size(session.source.name, facts, before, spec)
    guards.check_constraints((tag.name for tag in census.mined.tags), spec)
    session.watchdog.check()
    return census


@contextmanager
def _loading_meanwhile() -> Iterator[None]:
    """The later steps and NumPy load during a read, once its short statements are over."""
    timer = threading.Timer(_PLANNING_SECONDS, _preload_summary)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _preload_summary() -> None:
    # The main thread's own import raises any error again, where it can be reported.
    with suppress(Exception):
        import_module("miner.runner.summary")
