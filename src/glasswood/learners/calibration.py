"""Making a black box's probabilities honest, from rows that it was not fitted on."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, inner_splits
from glasswood.models.base import Form, apply_link
from glasswood.models.black_boxes import Calibrated
from glasswood.models.composites import Member

USUAL_FLOOR = 0.02
_BOUNDS = [(-8.0, 1.0), (0.0, 20.0)]
"""Of the log of the floor, and of the power."""


def trainable_splits(data: Dataset, n_folds: int, seed: int, enough_rows: float) -> list[Split]:
    """Inner splits whose training rows leave a column that varies."""
    splits = inner_splits(data, n_folds, seed, enough_rows=enough_rows)
    return [split for split in splits if len(data.take(split[0]).usable)]


def held_out(data: Dataset, splits: Sequence[Split], fit: Callable[[Dataset], Form]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that the splits test, and their outputs from forms fitted without them."""
    outputs = [fit(data.take(train)).outputs(data.matrix.take(test, axis=1)) for train, test in splits]
    rows = np.concatenate([np.empty(0, np.intp), *(test for _, test in splits)])
    return rows, np.vstack([np.empty((0, data.target.n_outputs)), *outputs])


def calibrate(form: Any, data: Dataset, rows: np.ndarray, outputs: np.ndarray) -> tuple[Member, float]:
    """The form, calibrated on these held-out outputs, and its loss on them. A numeric model stays as it is."""
    y = data.y[rows]
    weights = data.weights[rows]
    if data.target.is_numeric:
        return form, float(weights @ ((outputs[:, 0] - y) / data.spread) ** 2)
    n_classes = data.target.n_outputs
    # As in Platt's method, labels are softened by one case, so that a flawless hold-out cannot ask for certainty.
    doubt = 1 / (len(rows) + n_classes)
    wanted = (1 - doubt) * (y[:, None] == np.arange(n_classes)) + doubt * data.prior
    weights = weights / data.weights.mean()
    usual = np.array([np.log(USUAL_FLOOR), 1.0, *np.zeros(n_classes)])
    pull = np.array([0.2, 0.2, *np.full(n_classes, 4.0)])
    log_prior = np.log(data.prior)

    def loss(settings: np.ndarray) -> tuple[float, np.ndarray]:
        floor = np.exp(settings[0]) * data.prior
        power = settings[1]
        lifted = outputs + floor
        # Measured against the prior, a power of zero gives the class shares.
        logs = np.log(lifted) - log_prior
        chances = apply_link(power * logs + log_prior + settings[2:], "softmax")
        slopes = weights[:, None] * (chances - wanted)
        gradient = [power * np.sum(slopes * floor / lifted), np.sum(slopes * logs), *slopes.sum(axis=0)]
        value = -weights @ (wanted * np.log(chances + 1e-300)).sum(axis=1) + pull @ (settings - usual) ** 2 / 2
        return value, gradient + pull * (settings - usual)

    best = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=_BOUNDS + [(-9.0, 9.0)] * n_classes, tol=1e-7)
    log_floor, power, *biases = best.x.tolist()
    return Calibrated(form, np.exp(log_floor) * data.prior, power, biases + (1 - power) * log_prior), float(best.fun)
