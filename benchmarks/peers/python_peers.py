"""Peers that run in Python, each with its defaults and one thread."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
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


def peer(name: str):
    if name == "catboost":
        from catboost import CatBoostClassifier

        return _one_hot(CatBoostClassifier(verbose=False, thread_count=1, allow_writing_files=False))
    if name == "lightgbm":
        from lightgbm import LGBMRegressor

        return _one_hot(LGBMRegressor(verbose=-1, n_jobs=1))
    if name == "ebm":
        from interpret.glassbox import ExplainableBoostingClassifier

        return make_pipeline(FunctionTransformer(_plain_types), ExplainableBoostingClassifier(n_jobs=1))
    return _one_hot(StandardScaler(), LogisticRegression(max_iter=1000))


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


def peer_loss(name: str, table: Table) -> float:
    """Cached, since a peer's loss on fixed folds never changes and EBM takes minutes a table."""
    path = CACHE / f"{name}-{table.name}.json"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(held_out_loss(lambda: peer(name), table)))
    return json.loads(path.read_text())
