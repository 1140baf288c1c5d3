"""Whole points: what one is worth, and rounding to them."""

from typing import NamedTuple

import numpy as np

from glasswood.learners.scorecard.likelihood import inverse
from glasswood.models.additive import Anchor


class Points(NamedTuple):
    worth: float | None
    """Of one point, in log-odds or in a numeric target's units. If None, it is a power of ten that suits the noise."""
    anchor: Anchor | None = None
    has_base: bool = False
    """Whether the user stated the anchor's total or odds."""
    is_bedside: bool = False
    """Whether each block starts from 0."""


def whole(weights: np.ndarray, signs: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    """Round the weights one by one, the start's last. Those not yet rounded make up for each error.

    `weights` and `signs` are (1 + lines, scores). The Hessian is positive definite.
    """
    n_scores = weights.shape[1]
    order = np.roll(np.arange(weights.size), -n_scores)
    # Row by row, this factor holds how the later weights best follow a change in one.
    followers = np.linalg.cholesky(inverse(hessian[np.ix_(order, order)]), upper=True)
    left = weights.ravel()[order]
    limits = signs.ravel()[order]
    for place in range(len(left)):
        rounded = round(left[place]) if left[place] * limits[place] >= 0 else 0
        left[place:] += followers[place, place:] * ((rounded - left[place]) / followers[place, place])
        left[place] = rounded
    return np.roll(left, n_scores).reshape(weights.shape) + 0.0
