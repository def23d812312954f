"""Insert rows into a `project_tags` that may be an application's own, with any limits."""

from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa

from miner.backends import Database
from miner.backends.sql import Row
from miner.errors import CancelledError, InputError, MinerError
from miner.model.tags import identity
from miner.store.schema import project_tags


def has_integer_ids(store: Database) -> bool:
    """Check that the table can be loaded, and tell whether its ids are integers."""
    if not store.can_roll_back(project_tags):
        raise InputError(
            "project_tags cannot roll back, so a failed load would leave it half changed. "
            "Convert it first: ALTER TABLE project_tags ENGINE=InnoDB."
        )
    with store.translating():
        inspector = sa.inspect(store.connection)
        columns = (
            inspector.get_columns(project_tags.name) if store.has_table(project_tags.name) else []
        )
    types = {column["name"].lower(): column["type"] for column in columns}
    if not types.keys() >= set(project_tags.columns.keys()):
        raise InputError(
            f"{store.name} needs a table project_tags with the columns project_id and tag_name."
        )
    return isinstance(types["project_id"], sa.Integer | sa.Numeric)


def insert_batch(store: Database, batch: list[Row], place_of: Callable[[Row], str]) -> int:
    """Insert (project, tag) rows, and return how many were new.

    The table itself judges what fits. A refused batch is halved until the row is found.
    """
    refusal = _try(store, batch)
    if refusal is None:
        return len(batch)
    if len(batch) > 1:
        half = len(batch) // 2
        return insert_batch(store, batch[:half], place_of) + insert_batch(
            store, batch[half:], place_of
        )
    project, tag = batch[0]
    # A key that ignores case refuses web beside Web, which is a repeat; café beside cafe is not.
    stored = sa.select(project_tags.c.tag_name).where(
        sa.type_coerce(project_tags.c.project_id, sa.types.NullType()) == project
    )
    with suppress(MinerError):  # an id that does not fit may not even compare
        if any(identity(str(other)) == identity(tag) for (other,) in store.fetch(stored)):
            return 0
    raise InputError(
        f"{place_of(batch[0])}: project_tags does not take ({project}, {tag[:60]!r}), so nothing "
        f"was loaded. Change the row or the table.\n{refusal}"
    )


def _try(store: Database, batch: list[Row]) -> MinerError | None:
    store.execute("SAVEPOINT batch")
    refusal = None
    try:
        store.insert(project_tags, batch)
    except CancelledError:
        raise
    except MinerError as error:
        refusal = error
        try:
            store.execute("ROLLBACK TO SAVEPOINT batch")
        except MinerError:  # the whole transaction is gone, which is no row's fault
            raise error from None
    store.execute("RELEASE SAVEPOINT batch")
    return refusal
