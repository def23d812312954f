"""OneR: the one feature that best predicts a class.

A reader (`readers`, `files`) keeps the columns in a working table, `counts` groups them in SQL,
and `learner` turns the counts into a `Model`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from miner.oner.api import fit, load_model, predict, predict_rows
    from miner.oner.estimator import OneRClassifier as OneRClassifier
    from miner.oner.model import Branch, Model, Score

# Imported on first use: SQLAlchemy is slow to load, and scikit-learn is optional.
_EXPORTS = {
    "api": ("fit", "load_model", "predict", "predict_rows"),
    "estimator": ("OneRClassifier",),
    "model": ("Branch", "Model", "Score"),
}

__all__ = ["Branch", "Model", "Score", "fit", "load_model", "predict", "predict_rows"]


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
