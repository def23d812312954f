"""Replace the stored results, in one transaction."""

from dataclasses import dataclass, replace
from itertools import islice

from miner.backends.sql import Row
from miner.log import logger
from miner.model.itemsets import Flags, Lattice
from miner.model.memory import MemoryBudget
from miner.model.spec import Spec
from miner.repositories.apriori import Frequent
from miner.repositories.census import Census
from miner.repositories.layouts.memberships import Memberships
from miner.rules.generator import Rules, generate_rules
from miner.rules.highlights import highlights
from miner.rules.rule import Rule
from miner.rules.segment import Segment
from miner.runner.lease import Lease, LostLockError
from miner.runner.oversized import RetestedRules
from miner.runner.vanished import count_vanished
from miner.runner.watchdog import Watchdog
from miner.store import arrays
from miner.store.current import clear_results, write_current
from miner.store.history import keep_history, kept_runs, kept_sides, write_vanished
from miner.store.job import Store
from miner.store.rules import write_highlights
from miner.store.runs import finish_run

_SHOWN, _STORED_HIGHLIGHTS = 10, 100


@dataclass(frozen=True)
class Published:
    run_id: int
    num_rules: int
    num_suggestions: int
    num_covered: int
    best_rules: tuple[Rule, ...]
    highlights: tuple[Rule, ...]
    segments: tuple[Segment, ...]
    num_shared: int


def publish(
    lease: Lease,
    watchdog: Watchdog,
    memory_budget: MemoryBudget,
    census: Census,
    frequent: Frequent,
    retested: RetestedRules,
) -> Published:
    run, spec, lattice = lease.run, lease.succession.job.spec, frequent.lattice
    segments = retested.segments
    # The source's own tags: an ancestor has no spelling, and is no tag to suggest or to relate.
    tags = census.singletons.frequent(frequent.min_count, spec.exclude, spec.case_sensitive)
    advice = None
    if spec.suggest or spec.related:
        from miner.suggestions.advice import prepare_advice  # other runs need not load SciPy

        own = Memberships(census.snapshot, tags, lattice.num_projects)
        advice = prepare_advice(
            census.snapshot, replace(frequent, memberships=own), spec, memory_budget
        )
    lease.check()
    with lease.publisher() as store, watchdog.cancelling(store.database.sever):
        logger.info("Writing the itemsets")
        clear_results(store)
        arrays.write_itemsets(store, lattice, frequent.is_complete)
        arrays.write_spellings(store, ((each, tag.name) for tag in tags for each in tag.spellings))
        rules = _write_rules(store, lattice, spec, retested.is_productive)
        walk = highlights(rules.productive(), skips_none=bool(spec.then_tags))
        write_highlights(store, first := tuple(islice(walk, _STORED_HIGHLIGHTS)))
        if segments:
            arrays.write_segments(store, segments)
        num_rules = len(rules)
        num_suggestions = advice.write(store) if advice else 0
        if spec.rules and spec.keep_runs not in (0, 1):
            write_vanished(store, run.run_id, _vanished(store, rules, census, spec))
        keep_history(store, run.run_id, spec.keep_runs, has_rules=spec.rules)

        facts = {"min_count": frequent.min_count, "num_projects": lattice.num_projects}
        counts = {"num_itemsets": lattice.size, "num_rules": num_rules}
        finished_at = finish_run(store, run.run_id, "succeeded", **facts | counts | {**lease.facts})
        # A run that took the lock has ended this one's row, or now waits for it: no gap is left.
        if finished_at is None:
            raise LostLockError(store)
        write_current(
            store,
            run_id=run.run_id,
            finished_at=finished_at,
            max_size=spec.max_size,
            source=run.source,
            **facts,
        )
        lease.check()
        watchdog.spare_commit()
    shown = tuple(rules.by_added_value(_SHOWN)), first[:_SHOWN]
    parts = (tuple(segments.segments()), segments.counts.num_shared) if segments else ((), 0)
    num_covered = len(set(rules.sides()[0].tolist()))
    return Published(run.run_id, num_rules, num_suggestions, num_covered, *shown, *parts)


def _write_rules(store: Store, counted: Lattice, spec: Spec, is_productive: Flags | None) -> Rules:
    if not spec.rules:
        return generate_rules(Lattice(counted.num_projects, [], []), spec)
    logger.info("Generating the rules")
    stored = arrays.read_lattice(store, counted.num_projects, len(counted.layers))
    rules = generate_rules(stored, spec, spec.case_sensitive)
    if is_productive is not None:
        rules = replace(rules, is_productive=is_productive)
    arrays.write_rules(store, rules)
    return rules


def _vanished(store: Store, rules: Rules, census: Census, spec: Spec) -> list[Row]:
    kept = kept_runs(store)
    # Two runs that tell tags apart differently have no counts to compare.
    if not kept or kept[-1].record.spec.case_sensitive != spec.case_sensitive:
        return []
    return count_vanished(kept_sides(store, kept[-1].run_id), rules, census, spec.case_sensitive)
