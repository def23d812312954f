"""The rows of OneR models."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from miner.backends import Database
from miner.store.schema import ONER_TABLES, oner_models

MODEL_COLUMNS = oner_models.columns.keys()


class ModelRows(NamedTuple):
    """The rows of each table, by column, without the model's name or their positions."""

    models: Sequence[Mapping[str, Any]]
    rules: Sequence[Mapping[str, Any]]
    features: Sequence[Mapping[str, Any]]
    confusion: Sequence[Mapping[str, Any]]


def model_names(database: Database, most: int) -> list[str]:
    query = sa.select(oner_models.c.name).order_by("name").limit(most)
    return [name for (name,) in database.fetch(query)]


def replace_model(database: Database, name: str, model: ModelRows) -> None:
    with database.publishing():
        # In MySQL, deleting what is not there locks a gap that another new model may need.
        if _select(database, oner_models, name):
            for table in ONER_TABLES:
                database.execute(table.delete().filter_by(name=name))
        for table, rows in zip(ONER_TABLES, model, strict=True):
            keyed = ({**row, "name": name, "position": n} for n, row in enumerate(rows, 1))
            values = (tuple(row[column.name] for column in table.columns) for row in keyed)
            if table is oner_models:  # its time needs the column's own conversion
                database.execute(table.insert().values(next(values)))
            else:
                database.insert(table, values)


def select_model(database: Database, name: str) -> ModelRows:
    return ModelRows(*(_select(database, table, name) for table in ONER_TABLES))


def _select(database: Database, table: sa.Table, name: str) -> list[dict[str, Any]]:
    columns = [column for column in table.columns if column.name not in ("name", "position")]
    query = sa.select(*columns).filter_by(name=name).order_by(*table.primary_key)
    return [dict(zip((c.name for c in columns), row, strict=True)) for row in database.fetch(query)]
