"""What an account must be allowed to do in a store, and what a run must not do there."""

from collections.abc import Iterator

import sqlalchemy as sa

from miner.backends import Database
from miner.errors import InputError
from miner.store.job import Store
from miner.store.schema import ONER_TABLES


def needed_privileges(store: Store) -> Iterator[tuple[sa.Table, tuple[str, ...]]]:
    tables = store.tables
    yield tables.version, ("SELECT",)
    for table in tables.metadata.tables.values():
        yield table, ("SELECT", "INSERT", "UPDATE" if table is tables.miner_runs else "DELETE")


def check_privileges(store: Store, has_tables: bool) -> None:
    changes = _changes(store) if has_tables else ()
    store.database.check_privileges(changes, store.tables.miner_runs.name)


def check_unreferenced(store: Store) -> None:
    """A run deletes every row, which a foreign key would refuse, or pass on to its own table."""
    names = [table.name for table in (*store.tables.results, store.tables.tag_rule_history)]
    if keys := store.database.foreign_keys_to(names):
        raise InputError(
            f"Each run replaces the result tables of {store.database.name}, but "
            f"{'; '.join(keys)}. Nothing was deleted. Drop the key, and join without it."
        )


def _changes(store: Store) -> Iterator[sa.UpdateBase]:
    """A statement for each privilege that a run uses."""
    for table, privileges in needed_privileges(store):
        if "INSERT" in privileges:
            nothing = sa.select(table).where(sa.false())
            yield table.insert().from_select(table.columns.keys(), nothing)
        if "DELETE" in privileges:
            yield table.delete().where(sa.false())
        if "UPDATE" in privileges:
            yield table.update().values(status=table.c.status).where(sa.false())


def store_grants(store: Store, account: str) -> Iterator[str]:
    yield from store.database.store_grants(account, store.tables.miner_runs.name)
    for table, privileges in needed_privileges(store):
        yield store.database.grant(account, privileges, table.name)


def model_grants(database: Database, account: str) -> Iterator[str]:
    return (database.grant(account, ("SELECT", "INSERT", "DELETE"), t.name) for t in ONER_TABLES)
