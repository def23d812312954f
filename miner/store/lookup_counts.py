"""What the lookup tables contributed to the published run."""

import json

import sqlalchemy as sa

from miner.backends.sql import total
from miner.store.job import Store


def read_lookup_counts(store: Store, run_id: int) -> dict[str, int] | None:
    """Return a run's counts by option name, or None if it did not record them."""
    runs = store.tables.miner_runs.c
    recorded = store.database.scalar(sa.select(runs.lookup_counts).where(runs.run_id == run_id))
    return None if recorded is None else json.loads(recorded)


def sum_singleton_counts(store: Store, *, has_spelling: bool) -> int:
    """Sum `num_projs` over the frequent tags of the source, or over the added ancestors."""
    singletons = store.tables.tag_singletons.c
    is_source_tag = singletons.tag.in_(sa.select(store.tables.tag_spellings.c.tag))
    condition = is_source_tag if has_spelling else ~is_source_tag
    return int(store.database.scalar(sa.select(total(singletons.num_projs)).where(condition)))
