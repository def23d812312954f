"""Count level by level, until no itemset is frequent or the size limit is reached."""

from dataclasses import dataclass

from miner.model.itemsets import Lattice
from miner.model.spec import CountSpec
from miner.repositories.layouts.limits import Limits
from miner.repositories.layouts.memberships import Memberships
from miner.repositories.layouts.planner import Planner
from miner.repositories.layouts.snapshot import Snapshot
from miner.repositories.layouts.tally import Tally
from miner.repositories.pairs import PairRepository
from miner.repositories.singletons import Singletons
from miner.repositories.triples import TripleRepository


@dataclass(frozen=True)
class Frequent:
    lattice: Lattice
    min_count: int
    is_complete: bool  # no larger itemset can be frequent
    memberships: Memberships


def find_frequent(
    snapshot: Snapshot, singletons: Singletons, spec: CountSpec, min_count: int | None = None
) -> Frequent:
    """`min_count` overrides the spec's threshold. One snapshot serves any number of calls."""
    min_count = min_count or spec.threshold(singletons.num_projects)
    tags = singletons.frequent(min_count, spec.exclude, spec.case_sensitive)
    memberships = Memberships(snapshot, tags, singletons.num_projects)
    tally = Tally(memberships, Limits(spec, tags, min_count), spec.max_size)
    planner = Planner(memberships, spec.max_size)
    pairs = PairRepository(snapshot.engine, min_count)
    triples = TripleRepository(snapshot.engine, min_count)

    is_complete = len(tags) < 2
    if tally.admits_pairs(planner.count_pair_occurrences):
        level = tally.add(pairs.select_frequent(planner.choose_for_pairs()))
        while tally.admits_more(level):
            level = tally.add(triples.select_frequent(level, planner.choose_for_next(level)))
        is_last = level.size == spec.max_size
        is_complete = not (tally.is_cut or (is_last and triples.has_candidates(level)))
    return Frequent(tally.lattice(), min_count, is_complete, memberships)
