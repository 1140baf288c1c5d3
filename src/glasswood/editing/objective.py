"""The loss of a card's terms, and its slopes, for each kind of target.

A point is the terms' weights (terms, scores), flattened, and then the offsets: a start for each score, or the cuts of
an order. Weights are in log-odds of the class that scores high, or in standard deviations of a number.
"""

import numpy as np
from scipy.special import logit

from glasswood.data.dataset import Dataset
from glasswood.learners import cumulative
from glasswood.learners.scorecard.likelihood import Likelihood, State


class Plain:
    """For two classes, many, or a number."""

    def __init__(self, design: np.ndarray, data: Dataset, side: int) -> None:
        """`design` is (terms + 1, rows), and its last row is all ones."""
        self._design = design
        truth = Likelihood.of(data)
        targets = truth.targets if side > 0 else 1 - truth.targets
        self._truth = Likelihood(targets, truth.weights, truth.link, 0 * truth.start)
        self.offsets = side * truth.start
        self._last: tuple[np.ndarray, State] | None = None

    def _at(self, point: np.ndarray) -> State:
        if self._last is None or self._last[0] is not point:
            self._last = point, self._truth.at(point.reshape(len(self._design), -1).T @ self._design)
        return self._last[1]

    def loss(self, point: np.ndarray) -> float:
        return self._at(point).loss

    def slopes(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Downhill, and the Hessian."""
        state = self._at(point)
        return (self._design @ state.gradients.T).ravel(), state.hessian(self._design)


class Ordered:
    def __init__(self, design: np.ndarray, data: Dataset) -> None:
        ranked = cumulative.within_order(data)
        self._likelihood = cumulative.Likelihood(design[:-1].T, ranked)
        self.offsets = logit(np.cumsum(ranked.prior)[:-1])

    def loss(self, point: np.ndarray) -> float:
        return self._likelihood.loss(point)

    def slopes(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        on_scores, on_cuts, hessian = self._likelihood.slopes(point)
        return np.append(on_scores @ self._likelihood.features, on_cuts.sum(axis=0)), hessian


def objective_of(design: np.ndarray, data: Dataset, side: int) -> Plain | Ordered:
    return Ordered(design, data) if data.target.is_ordinal else Plain(design, data, side)
