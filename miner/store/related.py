"""The stored related tags."""

from collections.abc import Iterable
from operator import itemgetter

import sqlalchemy as sa

from miner.backends.sql import Row
from miner.store.job import Store


def write_related(store: Store, rows: Iterable[Row]) -> None:
    store.database.insert(store.tables.tag_related, sorted(rows, key=itemgetter(0, 2, 3)))


def select_related(store: Store, tag: str | None, top: int) -> list[Row]:
    """Of one tag, or of all."""
    table = store.tables.tag_related
    query = sa.select(table).where(table.c.position <= top).order_by(*table.primary_key)
    return store.database.fetch(query if tag is None else query.where(table.c.tag == tag))
