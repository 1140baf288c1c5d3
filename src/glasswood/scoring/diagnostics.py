"""Summaries of held-out predictions for figures. None holds a row of the table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glasswood.data.schema import Target
from glasswood.scoring.metrics import Tested

MOST_BANDS = 10
LEAST_ROWS_PER_BAND = 10
ROC_POINTS = 200
MOST_ROC_CLASSES = 8


@dataclass(frozen=True)
class Diagnostics:
    confusion: pd.DataFrame | None = None
    """Counts, or sums of weights, with a row for each actual class and a column for each decision."""
    roc: pd.DataFrame | None = None
    """`label`, `false_positive_rate`, `true_positive_rate`: the positive class, or the commonest against the rest."""
    calibration: pd.DataFrame | None = None
    """`predicted`, `observed`, `cases` in bands: of the positive class, or of the likeliest of many."""
    residuals: pd.DataFrame | None = None
    """`predicted`, `cases` and the quantiles `q10` to `q90` of actual less predicted, in bands of the prediction."""


def diagnose(tested: Tested, target: Target, positive: int) -> Diagnostics:
    if tested.decided is None:
        predicted = tested.outputs[:, 0]
        bands = pd.DataFrame({"predicted": predicted, "residual": tested.y - predicted}).groupby(_bands(predicted))
        quantiles = {f"q{share}": bands["residual"].quantile(share / 100) for share in (10, 25, 50, 75, 90)}
        summary = pd.DataFrame({"predicted": bands["predicted"].mean(), "cases": bands.size(), **quantiles})
        return Diagnostics(residuals=summary.reset_index(drop=True))

    n_classes = target.n_outputs
    counts = np.bincount(tested.y * n_classes + tested.decided, tested.weights, n_classes**2).reshape(n_classes, -1)
    weights = tested.relative_weights
    confusion = pd.DataFrame(counts, pd.Index(target.classes, name="actual"), pd.Index(target.classes, name="decided"))
    totals = counts.sum(axis=1)
    shown = [positive] if n_classes == 2 else np.sort(np.argsort(-totals, kind="stable")[:MOST_ROC_CLASSES])
    curves = [
        _roc(tested.places(label), tested.y == label, weights).assign(label=target.classes[label])
        for label in shown
        if 0 < totals[label] < totals.sum()
    ]
    roc = pd.concat(curves, ignore_index=True) if curves else None
    return Diagnostics(confusion.iloc[target.ranked, target.ranked], roc, calibration(tested, positive))


def claims(tested: Tested, positive: int) -> tuple[np.ndarray, np.ndarray]:
    """What was predicted and what was observed: of the number, the positive class, or the likeliest of many."""
    if tested.decided is None:
        return tested.outputs[:, 0], tested.y
    if tested.outputs.shape[1] == 2:
        return tested.outputs[:, positive], tested.y == positive
    return tested.outputs.max(axis=1), tested.y == tested.outputs.argmax(axis=1)


def calibration(tested: Tested, positive: int) -> pd.DataFrame:
    """The mean `predicted` and `observed`, and the `cases`, in bands of the prediction."""
    (predicted, observed) = claims(tested, positive)
    weights = tested.relative_weights
    band = _bands(predicted)
    means = [np.bincount(band, each * weights) / np.bincount(band, weights) for each in (predicted, observed)]
    return pd.DataFrame({"predicted": means[0], "observed": means[1], "cases": np.bincount(band)})


def _bands(values: np.ndarray) -> np.ndarray:
    """Bands of about equal count. Ties stay together, and a band too small to be a summary joins its neighbour."""
    n_bands = int(np.clip(len(values) // LEAST_ROWS_PER_BAND, 1, MOST_BANDS))
    ordered = np.sort(values)
    edges = []
    start = 0
    for edge in ordered[np.arange(1, n_bands) * (len(values) - 1) // n_bands]:
        stop = int(np.searchsorted(ordered, edge, side="right"))
        if min(stop - start, len(values) - stop) >= LEAST_ROWS_PER_BAND:
            edges.append(edge)
            start = stop
    return np.searchsorted(edges, values)


def _roc(chances: np.ndarray, is_case: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    rank = np.unique(-chances, return_inverse=True)[1]
    sides = weights * ~is_case, weights * is_case
    false, true = (np.append(0, np.cumsum(np.bincount(rank, side)) / side.sum()) for side in sides)
    kept = np.unique(np.searchsorted(false + true, np.linspace(0, false[-1] + true[-1], ROC_POINTS)))
    return pd.DataFrame({"false_positive_rate": false[kept], "true_positive_rate": true[kept]})
