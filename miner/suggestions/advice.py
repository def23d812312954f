"""What --suggest and --related add to a run. It is all worked out before publishing starts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from miner.backends.sql import Row
from miner.errors import InputError
from miner.log import logger
from miner.model.memory import MemoryBudget
from miner.model.spec import Spec
from miner.model.tags import MAX_TAG_LENGTH
from miner.repositories.apriori import Frequent
from miner.repositories.layouts.snapshot import Snapshot
from miner.store.job import Store
from miner.store.related import write_related
from miner.store.suggestions import write_suggestions, write_weights
from miner.suggestions.memory import (
    estimate_model_bytes,
    estimate_related_bytes,
    reserve_project_memory,
)
from miner.suggestions.model import fit
from miner.suggestions.projects import Projects, fetch_projects
from miner.suggestions.related import check_size, relate
from miner.suggestions.scorer import Best, Scorer
from miner.suggestions.suggestion import Weight


@dataclass
class Advice:
    weights: Sequence[Weight] = ()
    suggestions: Iterable[Row] = ()
    related: Sequence[Row] = ()

    def write(self, store: Store) -> int:
        """Returns the number of suggestions."""
        write_weights(store, self.weights)
        write_related(store, self.related)
        return write_suggestions(store, self.suggestions)


def prepare_advice(
    snapshot: Snapshot, frequent: Frequent, spec: Spec, memory_budget: MemoryBudget
) -> Advice:
    tags, num_projects = frequent.memberships.tags, frequent.lattice.num_projects
    if spec.related:
        check_size(len(tags))
    analysis_bytes = 0
    if spec.related:
        analysis_bytes += estimate_related_bytes(len(tags), len(tags), spec.related)
    if spec.suggest:
        analysis_bytes += estimate_model_bytes(len(tags), num_projects, spec.suggest)
    reserve_project_memory(memory_budget, snapshot, tags, num_projects, analysis_bytes)
    advice = Advice()
    projects = fetch_projects(snapshot, tags, num_projects)
    if spec.related:
        logger.info("Relating tags")
        advice.related = list(relate(projects, projects.tags, spec.related))
    if spec.suggest:
        if len(longest := max(projects.ids, key=len, default="")) > MAX_TAG_LENGTH:
            raise InputError(
                f"--suggest stores project ids of up to {MAX_TAG_LENGTH} characters, and "
                f"{longest[:40]!r}… is longer. Choose another --project-column."
            )
        logger.info("Suggesting tags")
        advice.weights = weights = fit(projects, frequent.min_count, spec)
        best = Scorer(weights, projects).best(spec.suggest)
        advice.suggestions = chain.from_iterable(_rows(projects, weights, best))
    return advice


def _rows(projects: Projects, weights: list[Weight], best: list[Best]) -> Iterator[Iterable[Row]]:
    """Arrays are small, so they become rows only as those are written."""
    tags = np.array([each.tag for each in weights], object)
    because = np.array([f"{a}, {b}" if b else a for a, b, *_ in weights], object)
    for rows, positions, scores, reasons in best:
        columns = projects.ids[rows], tags[reasons], positions, scores, because[reasons]
        yield zip(*(column.tolist() for column in columns), strict=True)
