"""The order of a load's steps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from miner.backends import Target
from miner.backends.duckdb.engine import open_duckdb
from miner.loader.batches import has_integer_ids, insert_batch
from miner.loader.stage import Staged
from miner.model.spec import EngineSpec
from miner.sources.file import FileSource
from miner.store import runs
from miner.store.access import open_shared
from miner.store.schema import project_tags


@dataclass(frozen=True)
class Loaded:
    reading: str  # how the file was read
    num_added: int
    num_deleted: int
    skipped: Mapping[str, int]  # rows, by reason
    first_id: int | None  # of baskets that were numbered
    notes: tuple[str, ...] = ()


def load_file(
    source: FileSource, target: Target, truncate: bool, confirm: Callable[[int], None] | None
) -> Loaded:
    with open_shared(target, create=True) as job, open_duckdb(EngineSpec()) as duck:
        store = job.database
        staged = Staged(duck, source, has_integer_ids(store))
        rows, num_deleted, first_id = staged.rows, 0, None
        # A matrix row of zeros has no place in the table.
        empty = rows.num_projects - staged.count_projects() if rows.num_projects else 0
        if truncate and confirm:
            confirm(store.scalar(sa.select(sa.func.count()).select_from(project_tags)))
        if truncate or not staged.has_ids:
            runs.lock(job)  # two loads would give their baskets the same numbers
        with store.writing():
            if truncate:
                num_deleted = store.execute(project_tags.delete()).rowcount  # TRUNCATE commits
            if not staged.has_ids:
                highest = int(store.scalar(sa.select(sa.func.max(project_tags.c.project_id))) or 0)
                staged.number_after(highest)
                first_id = highest + 1
            elif not truncate:
                staged.drop_stored(store)
            num_added = sum(
                insert_batch(store, batch, staged.place_of) for batch in staged.batches()
            )
    skipped = {
        **rows.skipped,
        "no tag or no project": staged.num_rows - staged.num_filled + empty,
        "repeated, or already stored": staged.num_filled - num_added,
    }
    skipped = {reason: count for reason, count in skipped.items() if count}
    return Loaded(rows.description, num_added, num_deleted, skipped, first_id, rows.notes)
