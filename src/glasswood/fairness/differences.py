"""How far groups differ in a score and an outcome, and whether the score predicts the outcome alike for each."""

from typing import Any

import numpy as np
import pandas as pd

from glasswood.scoring.intervals import Estimate, t_quantile

LEAST_FOR_INTERVAL = 10
"""Rows, or clusters of rows, on each side."""


def differences(rows: pd.DataFrame, groups: pd.Index, reference: str) -> pd.DataFrame:
    """Each group against the reference. `rows` has "group", "unit", and one or both of "score" and "outcome"."""
    measures = [name for name in ("score", "outcome") if name in rows]
    parts = dict(iter(rows.groupby("group")))
    found = {}
    for group in groups.drop(reference):
        pair = pd.concat([parts[group].assign(inside=1.0), parts[reference].assign(inside=0.0)], ignore_index=True)
        own: dict[str, Any] = {"reference": reference}
        for name in measures:
            own |= _cohens_d(f"{name}_d", pair.dropna(subset=name), name)
        found[group] = own | (_cleary(pair.dropna()) if len(measures) == 2 else {})
    return pd.DataFrame.from_dict(found, orient="index")


def _fewest_units(pair: pd.DataFrame) -> int:
    return min(pair["unit"][pair["inside"] == side].nunique() for side in (0, 1))


def _with_interval(name: str, value: float, error: float, n_units: int) -> dict[str, float]:
    """The smaller side sets the degrees of freedom, as its spread is the less certain."""
    margin = t_quantile(n_units - 1) * error if n_units >= LEAST_FOR_INTERVAL else np.nan
    return Estimate.around(value, margin).columns(name)


def _cohens_d(title: str, pair: pd.DataFrame, name: str) -> dict[str, float]:
    """The error comes from each row's influence, since chances and yes-or-no outcomes are far from normal."""
    sides = pair.groupby("inside")[name]
    n_units = _fewest_units(pair)
    if not n_units or (sides.max() == sides.min()).all():
        return _with_interval(title, np.nan, np.nan, 0)
    departures = pair[name] - sides.transform("mean")
    means = sides.mean()
    squares = departures**2
    variance = squares.sum() / (len(pair) - 2)
    d = (means[1] - means[0]) / np.sqrt(variance)
    on_means = (2 * pair["inside"] - 1) * departures / (sides.transform("size") * np.sqrt(variance))
    on_spread = (squares - squares.groupby(pair["inside"]).transform("mean")) / squares.sum()
    by_unit = (on_means - d / 2 * on_spread).groupby(pair["unit"]).sum()
    return _with_interval(title, d, np.sqrt((by_unit**2).sum() * n_units / max(n_units - 1, 1)), n_units)


def _cleary(pair: pd.DataFrame) -> dict[str, Any]:
    """After Cleary (1968): the gap between two lines of one slope, then the gap between their own slopes."""
    from statsmodels.regression.linear_model import OLS

    n_units = _fewest_units(pair)
    found = dict[str, Any]()
    can_fit = n_units >= 3 and (pair.groupby("inside")["score"].nunique() > 1).all() and pair["outcome"].nunique() > 1
    is_clustered = not pair["unit"].is_unique
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": pair["unit"]}} if is_clustered else {"cov_type": "HC3"}
    spread = pair["score"].std()
    score = (pair["score"] - pair["score"].mean()) / spread
    design = np.column_stack([np.ones(len(pair)), score, pair["inside"], score * pair["inside"]])
    for name, n_terms, unit in (("intercept", 3, 1.0), ("slope", 4, spread)):
        value = error = np.nan
        if can_fit:
            with np.errstate(all="ignore"):  # A row that alone sets a slope leaves no error to be had.
                fit = OLS(pair["outcome"].to_numpy(), design[:, :n_terms]).fit(**errors)
                value = fit.params[-1] / unit
                error = fit.bse[-1] / unit
                # Where the score is the outcome, only rounding is left.
                value = 0.0 if abs(fit.params[-1]) < 1e-9 * pair["outcome"].std() else value
        found |= _with_interval(name, value, error, n_units)
    return found | {"prediction": _verdict(found, n_units)}


def _verdict(found: dict[str, float], n_units: int) -> str:
    if n_units < LEAST_FOR_INTERVAL:
        return "too few to tell"
    if not np.isfinite(found["intercept_low"]):
        return "undefined"
    if found["slope_low"] > 0 or found["slope_high"] < 0:
        return "slopes differ"
    if found["intercept_low"] > 0:
        return "under-predicted"
    return "over-predicted" if found["intercept_high"] < 0 else "no clear difference"
