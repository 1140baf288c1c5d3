"""A learner and Weka's version of it, side by side on the same folds: python benchmarks/against_weka.py c45

Fits are warm and on one thread; ours start from a DataFrame and go through the public API.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import glasswood as gw
from peers.weka import run_weka
from tables import TABLES, Table

WEKA_NAMES = {
    "c45": "trees.J48",
    "part": "rules.PART",
    "simple_logistic": "functions.SimpleLogistic",
    "lmt": "trees.LMT",
    "ft": "trees.FT",
    "nbtree": "trees.NBTree",
    "m5": "trees.M5P",
    "forest": "trees.RandomForest -I 150",
    "hoeffding": "trees.HoeffdingTree",
    "svm": "functions.SMO -K weka.classifiers.functions.supportVector.RBFKernel",
    "knn": "lazy.IBk -K 25 -X -I",
}
CLASSES = ["german", "bank", "wine", "spambase", "adult"]
NUMERIC = ["auto_mpg", "abalone", "california"]
LARGE_TABLE = 4000


def side_by_side(key: str, table: Table, n_folds: int) -> dict[str, float]:
    """The score is accuracy in percent, or RMSE."""
    X, y = table.load()
    splits, ours, is_numeric = table.splits(y)[:n_folds], [], table.task == "regression"
    gw.learner(key, table.task).fit(X[:500], y[:500])
    for train, test in splits:
        inputs, outcome, started = X.iloc[train], y.iloc[train], time.perf_counter()
        model = gw.learner(key, table.task).fit(inputs, outcome)
        seconds, form = time.perf_counter() - started, model.model_.form
        given, truth = model.predict(X.iloc[test]), y.iloc[test].to_numpy()
        predicting = time.perf_counter() - started - seconds
        leaves = len(form.rules) if key == "part" else getattr(form, "n_leaves", np.nan)
        ours.append(
            {
                "fit_s": seconds,
                "predict_s": predicting,
                "error": np.mean((given - truth) ** 2 if is_numeric else given != truth),
                "leaves": leaves,
            }
        )
    sides = {"": pd.DataFrame(ours), "weka ": run_weka(WEKA_NAMES[key], X, y, table.task, [test for _, test in splits])}
    row = {"rows": len(y)}
    for name, side in sides.items():
        row[f"{name}score"] = side["error"].mean() ** 0.5 if is_numeric else 100 * (1 - side["error"].mean())
    row |= {f"{name}leaves": side["leaves"].astype(float).mean() for name, side in sides.items()}
    row |= {f"{name}ms": 1000 * side["fit_s"].median() for name, side in sides.items()}
    row |= {f"{name}total s": (side["fit_s"] + side["predict_s"]).sum() for name, side in sides.items()}
    return row | {"times faster": row["weka ms"] / row["ms"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learner", choices=WEKA_NAMES)
    parser.add_argument("tables", nargs="*", help="by default German, bank, wine, spambase and adult; or three numeric")
    given, known = parser.parse_args(), TABLES
    names = given.tables or (NUMERIC if given.learner == "m5" else CLASSES)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        # Weka's hybrids take minutes for one fold of adult.
        n_folds = {name: 1 if name == "adult" and given.learner != "c45" else 10 for name in names}
        rows = pd.DataFrame({name: side_by_side(given.learner, known[name], n_folds[name]) for name in names}).T
    print(rows.round(2).to_string())
    if given.learner == "m5":
        print(f"RMSE over Weka's, geometric mean: {gmean(rows['score'] / rows['weka score']):.3f}")
    else:
        print(f"accuracy less Weka's, mean: {(rows['score'] - rows['weka score']).mean():+.2f} points")
    print(f"leaves over Weka's, geometric mean: {gmean(rows['leaves'] / rows['weka leaves']):.2f}")
    large = rows[rows["rows"] >= LARGE_TABLE]
    print(f"times faster, geometric mean of {', '.join(large.index)}: {gmean(large['times faster']):.1f}")
