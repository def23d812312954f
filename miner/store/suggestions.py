"""The stored suggestions, and their model."""

from collections.abc import Collection, Iterable, Iterator

import sqlalchemy as sa

from miner.backends.sql import Row
from miner.store.job import Store


def write_suggestions(store: Store, rows: Iterable[Row]) -> int:
    return store.database.insert(store.tables.tag_suggestions, rows)


def select_suggestions(store: Store) -> Iterator[Row]:
    table = store.tables.tag_suggestions
    return store.database.stream(sa.select(table).order_by(*table.primary_key))


def write_weights(store: Store, rows: Iterable[Row]) -> None:
    store.database.insert(store.tables.tag_weights, sorted(rows))


def has_weights(store: Store) -> bool:
    return bool(store.database.fetch(sa.select(store.tables.tag_weights.c.tag).limit(1)))


def weights_from(store: Store, tags: Collection[str]) -> list[Row]:
    """Those of the antecedents that a project with these tags has."""
    table, own = store.tables.tag_weights, ["", *tags]
    query = sa.select(table).where(table.c.tag1.in_(own), table.c.tag2.in_(own))
    return store.database.fetch(query)


def weights_for(store: Store, tag: str) -> list[Row]:
    table = store.tables.tag_weights
    return store.database.fetch(sa.select(table).where(table.c.tag == tag))


def own_tags(store: Store) -> set[str]:
    """The frequent tags that the source itself spells."""
    return {tag for (tag,) in store.database.fetch(sa.select(store.tables.tag_spellings.c.tag))}


def pair_counts(store: Store) -> list[Row]:
    own, pairs = own_tags(store), store.database.fetch(sa.select(store.tables.tag_pairs))
    return [pair for pair in pairs if own.issuperset(pair[:2])]
