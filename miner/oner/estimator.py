"""OneR as a scikit-learn classifier. It counts and learns as `miner oner fit` does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

try:
    import numpy as np
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'OneRClassifier needs the sklearn extra. In miner\'s folder: pip install ".[sklearn]"'
    ) from error

from miner.backends.duckdb.engine import DuckDB, open_duckdb
from miner.errors import InputError
from miner.model.spec import EngineSpec
from miner.oner.columns import SAMPLE_ROWS
from miner.oner.learner import learn
from miner.oner.readers import DuckReader
from miner.oner.settings import Choice, parse_binning
from miner.sources.files.rows import cell_text

_ANY_CELLS = {"dtype": None, "ensure_all_finite": False}


class OneRClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predict the class from the one feature that makes the fewest errors.

    Parameters
    ----------
    bins : "holte", "mean" or int
        How numbers are cut: supervised intervals, at the mean, or into this many quantiles.
    min_bucket : int or None
        For "holte", the rows of one class that an interval needs. None derives it from the
        size of each class.
    categorical, numeric : sequence of str or int
        Columns, by name or by index from 0, that hold text or numbers and are not ids.

    Attributes
    ----------
    classes_ : the classes, sorted.
    feature_index_ : the index of the chosen column.
    model_ : the `miner.oner.Model`, with the rule and every feature's accuracy.
    """

    def __init__(
        self,
        bins: str | int = "holte",
        min_bucket: int | None = None,
        categorical: Sequence[str | int] = (),
        numeric: Sequence[str | int] = (),
    ) -> None:
        self.bins = bins
        self.min_bucket = min_bucket
        self.categorical = categorical
        self.numeric = numeric

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.classifier_tags.poor_score = True  # one feature cannot separate what needs two
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        target = getattr(y, "name", None)
        coded_columns = _coded_columns(X)
        X, y = validate_data(self, _as_objects(X), y, **_ANY_CELLS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, so there is nothing to predict.")
        names = list(getattr(self, "feature_names_in_", (f"x{n}" for n in range(X.shape[1]))))
        try:
            binning = parse_binning(self.bins, self.min_bucket if self.bins == "holte" else None)
            categorical = _named(self.categorical, names) + _named(coded_columns, names)
            choice = Choice(_TARGET, categorical=categorical, numeric=_named(self.numeric, names))
            with open_duckdb(EngineSpec()) as duck:
                reader = _ArrayReader(duck, X, codes, names, categorical)
                coded = learn(reader, choice, binning)
        except InputError as error:
            raise ValueError(str(error).replace("--min-", "min_").replace("--", "")) from None
        # The classes were counted by their places, so they come back as they were given.
        labels = [str(label) for label in self.classes_]
        self.feature_index_ = names.index(coded.feature)
        self.model_ = replace(
            coded,
            target=target if isinstance(target, str) else "y",
            majority=labels[int(coded.majority)],
            branches=tuple(
                replace(b, prediction=labels[int(b.prediction)]) for b in coded.branches
            ),
        )
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, _as_objects(X), reset=False, **_ANY_CELLS)
        places = {str(label): n for n, label in enumerate(self.classes_)}
        cells = _texts(X[:, self.feature_index_])
        return self.classes_[[places[self.model_.predict_cell(cell)] for cell in cells]]


_TARGET = "the target"


class _ArrayReader(DuckReader):
    name, view = "X", "arrays"

    def __init__(
        self, duck: DuckDB, X: Any, codes: Any, names: list[str], categorical: list[str]
    ) -> None:
        self.engine, self.notes = duck, []
        self.names = [*names, _TARGET]
        self.columns = [
            np.ascontiguousarray(column, dtype=float)
            if X.dtype.kind in "iuf" and name not in categorical
            else np.array(_texts(column), dtype=object)
            for name, column in zip(names, X.T, strict=True)
        ]
        self.columns.append(codes.astype(str).astype(object))
        duck.connection.register(
            self.view, {f"c{at}": column for at, column in enumerate(self.columns)}
        )

    def head(self, position: int) -> list[str]:
        return list(filter(None, _texts(self.columns[position][:SAMPLE_ROWS])))


def _coded_columns(X: Any) -> list[int]:
    """The pandas categories that would pass for numbers."""
    return [
        at
        for at, dtype in enumerate(X.dtypes if _is_frame(X) else ())
        if dtype.name == "category" and dtype.categories.dtype.kind in "iuf"
    ]


def _is_frame(X: Any) -> bool:
    return hasattr(X, "iloc") and hasattr(X, "columns")


def _as_objects(X: Any) -> Any:
    """A frame of several types keeps each cell as it is, where NumPy would find a common one."""
    if _is_frame(X) and any(dtype.kind not in "iuf" for dtype in X.dtypes):
        return X.astype(object)
    return X


def _texts(column: Any) -> list[str]:
    return [cell_text(cell) for cell in column.tolist()]


def _named(columns: Sequence[str | int], names: list[str]) -> list[str]:
    known: dict[str | int, str] = {**dict(enumerate(names)), **{name: name for name in names}}
    listed = [columns] if isinstance(columns, str) else columns
    if unknown := [column for column in listed if column not in known]:
        raise ValueError(f"X has no column {unknown[0]!r}. Check categorical and numeric.")
    return [known[column] for column in listed]
