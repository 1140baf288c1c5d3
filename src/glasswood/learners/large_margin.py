"""A large-margin metric for nearest neighbours (Weinberger and Saul 2009)."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

N_TARGETS = 3
MOST_ROWS = 500
MOST_DIMENSIONS = 60
MOST_STEPS = 30
ANCHOR = 0.5
"""Towards the plain metric, for each entry of the map. Without it a small table is learned by heart."""


def learn_map(points: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int) -> np.ndarray:
    """A matrix after which each point's nearest of its own class are close, and other classes a margin further off."""
    rows = np.random.default_rng(seed).permutation(len(points))[:MOST_ROWS]
    points = points[rows]
    labels = labels[rows]
    weights = weights[rows] / weights[rows].mean()
    basis = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][:MOST_DIMENSIONS].T
    points = points @ basis
    is_other = labels[:, None] != labels
    apart = np.where(is_other | np.eye(len(rows), dtype=bool), np.inf, cdist(points, points, "sqeuclidean"))
    targets = np.argsort(apart, axis=1, kind="stable")[:, :N_TARGETS]
    reach = np.take_along_axis(apart, targets, axis=1)
    if not (is_real := np.isfinite(reach)).any():
        return basis
    points /= np.sqrt(reach[is_real].mean()) or 1.0
    identity = np.eye(basis.shape[1])
    loss = MarginLoss(points, targets, is_real * weights[:, None], is_other)

    def anchored(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = loss(flat.reshape(identity.shape))
        away = flat - identity.ravel()
        return value + ANCHOR * len(rows) * away @ away / len(identity), slope.ravel() + 2 * ANCHOR * len(
            rows
        ) * away / len(identity)

    best = minimize(anchored, identity.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": MOST_STEPS})
    return basis @ best.x.reshape(identity.shape)


class MarginLoss:
    """Half the squared distances to the targets, and half the hinge on each other class's point within their margin."""

    def __init__(self, points: np.ndarray, targets: np.ndarray, weights: np.ndarray, is_other: np.ndarray) -> None:
        self._points = points
        self._targets = targets
        self._weights = weights
        self._is_other = is_other

    def __call__(self, matrix: np.ndarray) -> tuple[float, np.ndarray]:
        mapped = self._points @ matrix
        rows = np.arange(len(self._points))
        lengths = np.square(mapped).sum(axis=1)
        squares = lengths[:, None] + lengths - 2 * mapped @ mapped.T
        pulls = np.zeros(squares.shape)
        n_margins = 0.0
        for targets, weights in zip(self._targets.T, self._weights.T, strict=True):
            intruders = (self._is_other & (squares < 1 + squares[rows, targets, None])) * weights[:, None]
            pulls -= intruders
            pulls[rows, targets] += weights + intruders.sum(axis=1)
            n_margins += intruders.sum()
        both = pulls + pulls.T
        slope = self._points.T @ (both.sum(axis=1)[:, None] * mapped - both @ mapped)
        return (np.vdot(pulls, squares) + n_margins) / 2, slope
