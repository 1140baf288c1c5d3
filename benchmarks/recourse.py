"""Advice beside DiCE's random method, on the same models and cases of German credit: python benchmarks/recourse.py

Both may move the same number columns within the range seen in training, and both give three options. DiCE is timed on
its own call, and its cheapest valid option is priced by our cost.
"""

import contextlib
import io
import time
import warnings

import dice_ml
import numpy as np
import pandas as pd

import glasswood as gw
from tables import SHARED

N_CASES = 30
MODELS = {"cart": {"price": 0, "max_size": 49}, "part": {}, "scorecard": {}, "lmt": {"price": 0.002}}


def timed(function, *arguments, **options):
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def dice_options(explainer, case: pd.DataFrame, free: list[str]) -> pd.DataFrame | None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            found = explainer.generate_counterfactuals(case, 3, desired_class=1, features_to_vary=free, random_seed=0)
        except Exception as error:
            if "No counterfactuals found" not in str(error):
                raise
            return None
    return found.cf_examples_list[0].final_cfs_df


def side_by_side(key: str, X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    model = gw.learner(key, **MODELS[key]).fit(X, y)
    numbers, declined = list(X.select_dtypes("number")), X[model.predict(X) == 0]
    data = dice_ml.Data(dataframe=X.assign(good=y), continuous_features=numbers, outcome_name="good")
    explainer = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method="random")
    free, frozen, rows = gw.recourse(model, declined[:1], 1).free, model.model_, []
    spreads = pd.Series({name: frozen.profiles[frozen.schema.names.index(name)].spread for name in free})
    for position in range(N_CASES):
        case = declined.iloc[[position]]
        advice, ours = timed(gw.recourse, model, case, 1)
        found, theirs = timed(dice_options, explainer, case, free)
        valid = [] if found is None else found[model.predict(found[X.columns]) == 1]
        their_cost = (
            ((valid[free].astype(float) - case[free].iloc[0]).abs() / spreads).sum(axis=1).min()
            if len(valid)
            else np.inf
        )
        our_cost = advice.options[0].cost if advice.options else np.inf
        invalid = sum(model.predict(case.assign(**option.changes))[0] != 1 for option in advice.options)
        rows.append([ours, theirs, our_cost, their_cost, invalid])
    ours, theirs, our_cost, their_cost, invalid = np.transpose(rows)
    solved = np.isfinite(our_cost)
    return {
        "size": model.size_,
        "solved": solved.sum(),
        "DiCE solved": np.isfinite(their_cost).sum(),
        "invalid": invalid.sum(),
        "costlier": (our_cost > their_cost + 1e-9).sum(),
        "ms": 1000 * np.median(ours[solved]),
        "DiCE ms": 1000 * np.median(theirs[solved]),
        "times faster": np.median(theirs[solved]) / np.median(ours[solved]),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    X, y = SHARED["german"].load()
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), object))
    print(pd.DataFrame({key: side_by_side(key, X, 1 * (y == "good")) for key in MODELS}).T.round(1).to_string())
