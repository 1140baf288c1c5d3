"""A learner and Weka's version of it, side by side on the same folds: python benchmarks/against_weka.py c45

Fits are warm and on one thread; ours start from a DataFrame and go through the public API.
"""

import argparse
import time

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import glasswood as gw
from peers.weka import run_weka
from tables import CHECKED, SHARED, Table

WEKA_NAMES = {"c45": "trees.J48"}
LARGE_TABLE = 4000


def side_by_side(key: str, table: Table, n_folds: int) -> dict[str, float]:
    X, y = table.load()
    splits, ours = table.splits(y)[:n_folds], []
    gw.learner(key, table.task).fit(X[:500], y[:500])
    for train, test in splits:
        inputs, outcome, started = X.iloc[train], y.iloc[train], time.perf_counter()
        model = gw.learner(key, table.task).fit(inputs, outcome)
        seconds = time.perf_counter() - started
        error = np.mean(model.predict(X.iloc[test]) != y.iloc[test].to_numpy())
        ours.append({"fit_s": seconds, "error": error, "leaves": getattr(model.model_.form, "n_leaves", 1)})
    sides = {"": pd.DataFrame(ours), "weka ": run_weka(WEKA_NAMES[key], X, y, table.task, [test for _, test in splits])}
    row = {"rows": len(y)}
    row |= {f"{name}accuracy": 100 * (1 - side["error"].mean()) for name, side in sides.items()}
    row |= {f"{name}leaves": side["leaves"].astype(float).mean() for name, side in sides.items()}
    row |= {f"{name}ms": 1000 * side["fit_s"].median() for name, side in sides.items()}
    return row | {"times faster": row["weka ms"] / row["ms"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learner", choices=WEKA_NAMES)
    parser.add_argument("tables", nargs="*", help="by default, every class table")
    parser.add_argument("--folds", type=int, default=10, help="how many of the ten to run")
    given, known = parser.parse_args(), SHARED | CHECKED
    names = given.tables or [name for name, table in known.items() if table.task == "classification"]
    with threadpool_limits(1):
        rows = pd.DataFrame({name: side_by_side(given.learner, known[name], given.folds) for name in names}).T
    print(rows.round(1).to_string())
    print(f"accuracy less Weka's, mean: {(rows['accuracy'] - rows['weka accuracy']).mean():+.2f} points")
    print(f"leaves over Weka's, geometric mean: {gmean(rows['leaves'] / rows['weka leaves']):.2f}")
    large = rows[rows.index.isin(SHARED) & (rows["rows"] >= LARGE_TABLE)]
    print(f"times faster, geometric mean of {', '.join(large.index)}: {gmean(large['times faster']):.1f}")
