"""What keeps a run from replacing good results with those of a mistake."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from miner.backends import Database
from miner.errors import InputError, MinerError
from miner.model.options import Role
from miner.model.quantities import duration_text
from miner.model.record import Record
from miner.model.spec import DEFAULT_KEPT_RUNS, Spec
from miner.model.tags import Vocabulary
from miner.sources.files.discovery import select_files
from miner.store.current import Current, read_current
from miner.store.history import kept_runs
from miner.store.job import Store

# The options that fill a table, which a run without them empties.
_FILLED_ON_REQUEST = {"suggest": "tag_suggestions", "related": "tag_related"}


@dataclass(frozen=True)
class Succession:
    """How a job follows the published run."""

    job: Record  # with what stays in force from earlier runs
    published: Current | None = None
    same_rows: Current | None = None  # the published run, if it read what this one will
    notes: tuple[str, ...] = ()


def check_succession(store: Store, job: Record) -> Succession:
    """Refuse a job that would take something from a store's readers unasked."""
    spec, current = job.spec, read_current(store)
    earlier = current.record if current else Record(None, Spec())
    if spec.keep_runs is None:
        job = replace(job, spec=replace(spec, keep_runs=_runs_to_keep(store, earlier)))
    if earlier.is_from_file and not (job.is_from_file or spec.replace):
        raise InputError(
            f"{store.name} holds what `miner run` published. Use `miner run {store.job}`, or add "
            "--no-publish to only print the new results, or --replace to store them instead."
        )
    is_guarded = (store.database.is_server or job.is_from_file) and not spec.replace
    if is_guarded and (changes := job.differences(earlier, Role.ROWS, Role.FILTER)):
        raise InputError(
            f"{store.name} holds the results of another source or filter: "
            f"{'; '.join(map(str, changes))}.\n"
            + (
                "Add --replace once, to store the new results instead."
                if job.is_from_file
                else "Add --no-publish to only print the new results, --replace to store them "
                "instead, or --job NAME to store them beside those."
            )
        )
    notes = []
    if changes := job.differences(earlier, *Role):
        notes.append(f"Unlike in the run before, {'; '.join(map(str, changes))}.")
    for name, table in _FILLED_ON_REQUEST.items():
        if (had := getattr(earlier.spec, name)) and getattr(spec, name) is None:
            if is_guarded:
                add = f"Set {name} =" if job.is_from_file else f"Add --{name}"
                raise InputError(
                    f"This run would empty {store.prefix}{table} in {store.database.name}. "
                    f"{add} {had} to refill it, or 0 to empty it."
                )
            notes.append(f"Without --{name}, {store.prefix}{table} is emptied.")
    if earlier.spec.by and not spec.by:
        notes.append(f"Without --by, {store.prefix}tag_segments and their rules are emptied.")
    if job.spec.keep_runs is None:
        notes.append("No history is pruned until a run states --keep-runs.")

    origin = job.origin
    assert origin
    is_same = earlier.origin is not None and not job.differences(earlier, Role.ROWS)
    is_local_path = origin.kind == "file" and Path(origin.location).is_absolute()
    # A path that is not UTF-8 is recorded with U+FFFD, so it cannot be looked up here.
    is_undecodable_path = "\ufffd" in origin.location and ":" not in origin.location
    if is_local_path and not is_same and not is_undecodable_path:
        # Before the run is recorded: what names no file may be a URL, password and all.
        select_files(origin.location)
    # Two frames or pipes cannot be told apart, and a local store is for trying things.
    is_same &= origin.kind != "data" or store.database.is_server
    return Succession(job, current, current if is_same else None, tuple(notes))


def _runs_to_keep(store: Store, earlier: Record) -> int | None:
    if earlier.spec.keep_runs is not None:
        return earlier.spec.keep_runs
    # A longer history shows that a number was stated once, and not recorded.
    return None if len(kept_runs(store)) > DEFAULT_KEPT_RUNS else DEFAULT_KEPT_RUNS


def check_size(source: str, size: dict[str, int], before: Current | None, spec: Spec) -> None:
    """A table that is being reloaded tag by tag soon has most of its projects, but few rows."""
    if before is None or spec.allow_shrink:
        return
    for unit, had in (("projects", before.num_projects), ("rows", before.num_rows)):
        if had and 2 * (has := size[f"num_{unit}"]) < had:
            raise MinerError(
                f"{source} has {has:,} {unit}, under half of the {had:,} that it had. "
                "The previous results stay.\nCheck the last import, or add --allow-shrink."
            )


def check_constraints(tags: Iterable[str], spec: Spec) -> None:
    """A mistyped --if or --then would replace the rules with none."""
    if spec.wanted_tags:
        known = Vocabulary(tags, spec.case_sensitive)
        for word in spec.wanted_tags:
            known.require_matching(word, "the source's tags")


def read_lag(source: Database | None, spec: Spec) -> float | None:
    """A replica's lag, where it can be read. Only --max-lag insists."""
    if source is None or not source.is_server:
        if spec.max_lag is not None:
            raise InputError("--max-lag is for a source on a server. Leave it out.")
        return None
    try:
        return source.replica_lag()
    except MinerError:
        if spec.max_lag is not None or source.connection.invalidated:
            raise
        return None


def check_lag(source: str, lag: float | None, spec: Spec) -> None:
    if lag is None or spec.max_lag is None or lag <= spec.max_lag:
        return
    if lag == math.inf:
        raise MinerError(f"Replication to {source} has stopped. Start it, or leave out --max-lag.")
    raise MinerError(
        f"{source} is {duration_text(lag)} behind its primary, and --max-lag is "
        f"{duration_text(spec.max_lag)}. Run it again when it has caught up."
    )


def lag_notes(lag: float | None) -> Iterator[str]:
    if lag == math.inf:
        yield "The source is a replica that has stopped. --max-lag makes that a failure."
    elif lag is not None:
        yield f"The source is a replica, {duration_text(lag)} behind its primary."
