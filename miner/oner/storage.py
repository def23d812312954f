"""Models in the store."""

from dataclasses import asdict, fields
from datetime import UTC

from miner.backends import Target, url_of
from miner.backends.urls import is_missing_file, shown
from miner.errors import InputError
from miner.oner.model import Branch, Model, Score
from miner.store.access import NoResultsError, is_unmade, open_shared
from miner.store.models import MODEL_COLUMNS, ModelRows, model_names, replace_model, select_model


def check_store(db: Target) -> None:
    """Fail now, rather than after a long read, if the store cannot take the model."""
    if not is_unmade(db, None):
        with open_shared(db):
            pass


def write_model(db: Target, model: Model) -> None:
    """Replace any model of its name, all or nothing."""
    own = {column: getattr(model, column) for column in MODEL_COLUMNS}
    rows = ModelRows(
        [own | {"fitted_at": model.fitted_at.replace(tzinfo=None)}],
        list(map(asdict, model.branches)),
        list(map(asdict, model.scores)),
        [{"actual": a, "predicted": p, "num_rows": n} for (a, p), n in model.confusion.items()],
    )
    with open_shared(db, create=True) as store:
        replace_model(store.database, model.name, rows)


def read_model(db: Target, name: str) -> Model:
    url = url_of(db)
    nothing = InputError(f"{shown(url)} holds no model yet. Run `miner oner fit` first.")
    if is_missing_file(url):
        raise nothing
    try:
        with open_shared(db) as store, store.database.reading():
            rows, names = select_model(store.database, name), model_names(store.database, 20)
    except NoResultsError:
        raise nothing from None
    if not names:
        raise nothing
    if not rows.models:
        raise InputError(
            f"{shown(url)} has no model {name!r}. Set --name to one of: {', '.join(names)}."
        )
    (own,) = rows.models
    kept = {field.name: own[field.name] for field in fields(Model) if field.name in own}
    return Model(
        name=name,
        branches=tuple(Branch(**row) for row in rows.rules),
        scores=tuple(Score(**row) for row in rows.features),
        confusion={(row["actual"], row["predicted"]): row["num_rows"] for row in rows.confusion},
        **kept | {"fitted_at": own["fitted_at"].replace(tzinfo=UTC)},
    )
