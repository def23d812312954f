import pickle

import numpy as np
import pandas as pd
import pytest
from oner_sites import SIX_COLUMNS, SIX_ROWS
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from miner import oner
from miner.oner import OneRClassifier


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_checks():
    check_estimator(OneRClassifier())


@pytest.mark.slow
def test_iris_in_cross_validation():
    X, y = load_iris(return_X_y=True)
    folds = (StratifiedKFold(10, shuffle=True, random_state=seed) for seed in range(10))
    assert np.mean([cross_val_score(OneRClassifier(), X, y, cv=cv) for cv in folds]) >= 0.91


@pytest.mark.parametrize("bins", ["holte", "mean", 3])
def test_it_agrees_with_fit(bins):
    iris = load_iris(as_frame=True)
    iris.frame.iloc[::9, :4] = np.nan
    X, y = iris.frame.iloc[:, :4], iris.frame["target"]
    fitted = OneRClassifier(bins=bins).fit(X, y)
    model = oner.fit(iris.frame, target="target", bins=bins)
    assert (fitted.model_.branches, fitted.model_.scores) == (model.branches, model.scores)
    assert fitted.predict(X).tolist() == list(map(int, oner.predict(model, X)))
    assert fitted.score(X, y) == model.accuracy


def test_mixed_columns_and_unseen_values():
    frame = pd.DataFrame(SIX_ROWS, columns=SIX_COLUMNS)
    X, y = frame.drop(columns="sex"), frame["sex"]
    fitted = OneRClassifier().fit(X, y)
    assert (fitted.feature_index_, fitted.score(X, y)) == (0, 5 / 6)
    fitted = pickle.loads(pickle.dumps(OneRClassifier().fit(X[["skin"]], y)))
    assert fitted.predict(pd.DataFrame({"skin": ["dark", "new", None]})).tolist() == ["M", "F", "F"]


def test_codes_as_categories():
    X, y = np.array([[1.0], [2.0], [3.0]] * 2), [True, False, True] * 2
    assert OneRClassifier().fit(X, y).score(X, y) == 4 / 6
    assert OneRClassifier(categorical=[0]).fit(X, y).predict(X).tolist() == y
    frame = pd.DataFrame({"code": pd.Categorical([1, 2, 3] * 2)})
    assert OneRClassifier().fit(frame, y).score(frame, y) == 1


def test_grid_search():
    search = GridSearchCV(OneRClassifier(), {"bins": ["mean", 3]}, cv=2)
    assert search.fit(*load_iris(return_X_y=True)).best_params_ == {"bins": 3}


@pytest.mark.parametrize("options", [{"bins": 1}, {"min_bucket": 0}, {"numeric": ["absent"]}])
def test_a_bad_parameter_is_a_value_error(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        OneRClassifier(**options).fit(*load_iris(return_X_y=True))
