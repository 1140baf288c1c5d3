"""A user's estimator gets the user's frame. The boosting libraries' habits are played by stand-ins."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import glasswood as gw

RANDOM = np.random.default_rng(0)
N_ROWS = 200
TABLE = pd.DataFrame(
    {
        "case_id": [f"C{row}" for row in range(N_ROWS)],
        "town": RANDOM.choice(["a", "b", "c", None], N_ROWS),
        "size, net": RANDOM.normal(size=N_ROWS),
        "noise": RANDOM.normal(size=N_ROWS),
    }
)
TABLE["y"] = np.where(TABLE["size, net"] + RANDOM.normal(0, 0.3, N_ROWS) > 0, "stayed", "left")


def compared(estimator, table=TABLE, **options):
    return gw.compare(table, "y", learners={"own": estimator}, folds=2, n_jobs=1, **options)


def assert_as_by_hand(result, estimator, table=TABLE, **by_row):
    test = result.predictions("own").query("fold == 0")
    inputs = table.drop(columns=["y", "w"], errors="ignore")
    more = {name: values.drop(test.index) for name, values in by_row.items()}
    fitted = clone(estimator).fit(inputs.drop(test.index), table.y.drop(test.index), **more)
    assert_allclose(test.iloc[:, 4], fitted.predict_proba(inputs.loc[test.index])[:, 1], atol=1e-6)


def picking(columns):
    return make_pipeline(make_column_transformer((StandardScaler(), columns)), LogisticRegression())


@pytest.mark.parametrize("columns", [[2], slice(2, 3), [False, False, True, False], ["size, net"]])
def test_a_pipeline_picks_the_columns_that_it_would_pick_by_hand(columns):
    assert_as_by_hand(compared(picking(columns)), picking(columns))


class ByPosition(LogisticRegression):
    def fit(self, X, y):
        return super().fit(np.asarray(X)[:, [1]].astype(float), y)

    def predict_proba(self, X):
        return super().predict_proba(np.asarray(X)[:, [1]].astype(float))


@pytest.mark.parametrize("estimator", [picking([2]), ByPosition()])
def test_a_blank_that_it_cannot_take_gives_its_own_error(estimator):
    table = TABLE.copy()
    table.loc[7, "size, net"] = np.nan
    assert "NaN" in compared(estimator, table).skipped["own"]


def test_positions_are_not_applied_to_a_selection():
    assert "by position" in compared(picking([2]), select=1).skipped["own"]
    assert compared(picking(["size, net"]), select=1).table.loc["own", "auc"] > 0.9


def test_a_plain_estimator_that_refuses_words_gets_numbers_and_the_result_says_so():
    result = compared(LogisticRegression())
    assert result.table.loc["own", "auc"] > 0.9 and "own refused the table as it is" in repr(result)
    assert "refused" not in repr(compared(LogisticRegression(), TABLE.drop(columns="town")))


def test_a_search_gets_the_weights():
    table = TABLE[["size, net", "noise", "y"]].assign(w=np.tile([0.25, 1.75], N_ROWS // 2))
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression()), {"logisticregression__tol": [1e-5]}, cv=2
    )
    assert_as_by_hand(compared(search, table, weights="w"), search, table, logisticregression__sample_weight=table.w)


def test_a_search_by_groups_gets_the_groups():
    search = GridSearchCV(LogisticRegression(), {"tol": [1e-5]}, cv=GroupKFold(2))
    assert not compared(search, TABLE.assign(site=np.arange(N_ROWS) % 20), group="site").skipped


class Booster(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        assert all(dtype.kind == "f" or dtype == "category" for dtype in X.dtypes) and len(X.columns) == 3
        self.check(X, y)
        self.tree_ = DecisionTreeClassifier(max_depth=1).fit(X.select_dtypes(float), y)
        self.classes_ = self.tree_.classes_[::-1]
        return self

    def predict_proba(self, X):
        return self.tree_.predict_proba(X.select_dtypes(float))[:, ::-1]


class LikeXGBoost(Booster):
    __module__ = "xgboost.sklearn"

    def __init__(self, enable_categorical=False):
        self.enable_categorical = enable_categorical

    def check(self, X, y):
        assert self.enable_categorical and set(y) == {0, 1}


class LikeLightGBM(Booster):
    __module__ = "lightgbm.sklearn"

    def __init__(self, verbose=1):
        self.verbose = verbose

    def check(self, X, y):
        assert "," not in "".join(X) and set(y) == {"left", "stayed"}


class LikeCatBoost(Booster):
    __module__ = "catboost.core"

    def __init__(self, cat_features=None, verbose=None, allow_writing_files=None):
        self.cat_features = cat_features[:] if cat_features else None  # The copy that `clone` refuses.
        self.verbose = verbose
        self.allow_writing_files = allow_writing_files

    def check(self, X, y):
        assert list(self.cat_features) == ["town"] and not X.town.hasnans


@pytest.mark.parametrize("estimator", [LikeXGBoost(), LikeLightGBM(), LikeCatBoost(), LikeCatBoost(["town"])])
def test_the_boosting_libraries_get_what_each_needs(estimator):
    result = compared(estimator)
    assert result.table.loc["own", "accuracy"] > 0.8 and "words as categories" in result.remarks["own"]


def test_a_frozen_estimator_is_not_passed_off_as_held_out():
    table = TABLE[["noise", "y"]]
    frozen = FrozenEstimator(DecisionTreeClassifier().fit(table[["noise"]], table["y"]))
    for estimator in (frozen, make_pipeline("passthrough", frozen)):
        assert "own is frozen" in str(compared(estimator, table))
