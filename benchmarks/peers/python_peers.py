"""Peers that run in Python, each with one thread."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from tables import Table

CACHE = Path.home() / ".cache" / "glasswood-benchmarks"


def _plain_types(frame: pd.DataFrame) -> pd.DataFrame:
    words = frame.select_dtypes(exclude="number").columns
    return frame.assign(
        **{name: frame[name].astype(object).fillna("blank").astype(str).astype(object) for name in words}
    )


def _one_hot(*steps):
    encoder = make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(FunctionTransformer(_plain_types), encoder, *steps)


class StoppedCatBoosts(BaseEstimator):
    """The mean of four CatBoost models, each stopped early on its own held-out quarter."""

    def __init__(self, task: str) -> None:
        self.task = task

    def fit(self, X: np.ndarray, y: pd.Series):
        from catboost import CatBoostClassifier, CatBoostRegressor

        is_numeric = self.task == "regression"
        self.classes_, codes = np.unique(y, return_inverse=True)
        y = np.asarray(y) if is_numeric else codes
        make = CatBoostRegressor if is_numeric else CatBoostClassifier
        splitter = (KFold if is_numeric else StratifiedKFold)(4, shuffle=True, random_state=0)
        self.models_ = [
            make(
                learning_rate=0.05, early_stopping_rounds=50, verbose=0, thread_count=1, allow_writing_files=False
            ).fit(X[train], y[train], eval_set=(X[test], y[test]))
            for train, test in splitter.split(X, y)
        ]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.mean([model.predict(X) for model in self.models_], axis=0)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.mean([model.predict_proba(X) for model in self.models_], axis=0)


class OptimalBins(BaseEstimator):
    """optbinning's scorecard: its binning of each column, then logistic regression on the weights of evidence."""

    def fit(self, X: pd.DataFrame, y: pd.Series):
        from optbinning import BinningProcess, Scorecard

        self.classes_, codes = np.unique(y, return_inverse=True)
        words = list(X.select_dtypes(exclude="number").columns)
        binning = BinningProcess(list(X.columns), categorical_variables=words)
        self.card_ = Scorecard(binning, LogisticRegression(max_iter=1000))
        self.card_.fit(_plain_types(X), codes, metric_missing="empirical")
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.card_.predict_proba(_plain_types(X))


class FiveItems(BaseEstimator):
    """FasterRisk's best score of five items, from conditions on each column's deciles and levels."""

    def fit(self, X: np.ndarray, y: pd.Series):
        from fasterrisk.fasterrisk import RiskScoreOptimizer

        self.classes_, codes = np.unique(y, return_inverse=True)
        deciles = np.quantile(X, np.arange(1, 10) / 10, axis=0, method="lower").T
        self.cuts_ = [np.setdiff1d([cells.min(), *own], [cells.max()]) for cells, own in zip(X.T, deciles, strict=True)]
        search = RiskScoreOptimizer(X=self._items(X), y=2 * codes - 1, k=5)
        search.optimize()
        self.multiplier_, self.start_, self.points_ = search.get_models(0)
        return self

    def _items(self, X: np.ndarray) -> np.ndarray:
        return 1.0 * np.hstack([cells[:, None] <= cuts for cells, cuts in zip(X.T, self.cuts_, strict=True)])

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        chances = expit((self.start_ + self._items(X) @ self.points_) / self.multiplier_)
        return np.column_stack([1 - chances, chances])


def peer(name: str, task: str = "classification"):
    if name == "four-catboosts":
        return _one_hot(StoppedCatBoosts(task))
    if name == "optbinning":
        return OptimalBins()
    if name == "fasterrisk":
        return _one_hot(FiveItems())
    return _one_hot(StandardScaler(), LogisticRegression(max_iter=1000))


def held_out_auc(make, table: Table) -> float:
    """The mean over ten folds."""
    X, y = table.load()
    areas = []
    for train, test in table.splits(y):
        model = make().fit(X.iloc[train], y.iloc[train])
        areas.append(roc_auc_score(y.iloc[test] == model.classes_[1], model.predict_proba(X.iloc[test])[:, 1]))
    return float(np.mean(areas))


def held_out_loss(make, table: Table) -> float:
    """Ten-fold log loss, or RMSE."""
    X, y = table.load()
    losses = []
    for train, test in table.splits(y):
        model, truth = make().fit(X.iloc[train], y.iloc[train]), y.iloc[test].to_numpy()
        if table.task == "regression":
            losses.append((model.predict(X.iloc[test]) - truth) ** 2)
        else:
            chances = model.predict_proba(X.iloc[test]) * (np.asarray(model.classes_) == truth[:, None])
            losses.append(-np.log(np.maximum(chances.sum(axis=1), 1e-15)))
    return float(np.concatenate(losses).mean() ** (0.5 if table.task == "regression" else 1))


def peer_score(name: str, table: Table, measure=held_out_loss) -> float:
    """Cached, since a peer's score on fixed folds never changes, and some take minutes a table."""
    path = CACHE / f"{name}-{table.name}-{measure.__name__}.json"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure(lambda: peer(name, table.task), table)))
    return json.loads(path.read_text())
