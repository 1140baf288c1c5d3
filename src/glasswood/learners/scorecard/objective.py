"""The loss of a sum of terms, and ridge fits of its weights. Scores and targets have a row for each score."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import plain
from glasswood.models.base import Link

_LEAST_CURVATURE = 1e-6
_LEAST_NOISE = 1e-4
_CONJUGATE_STEPS = 6


class State(NamedTuple):
    scores: np.ndarray
    loss: float
    expected: np.ndarray
    gradients: np.ndarray
    """Downhill."""
    curvatures: np.ndarray


def expectation(scores: np.ndarray, link: Link) -> tuple[np.ndarray, np.ndarray]:
    """The chances or amounts that the scores stand for, and for chances the log of the total that scales them."""
    if link == "identity":
        return scores, scores[0]
    if link == "logit":
        small = np.exp(-np.abs(scores))
        return np.where(scores > 0, 1, small) / (1 + small), (np.maximum(scores, 0) + np.log1p(small))[0]
    top = scores.max(axis=0)
    powers = np.exp(scores - top)
    totals = powers.sum(axis=0)
    return powers / totals, top + np.log(totals)


@dataclass(frozen=True)
class Objective:
    targets: np.ndarray
    weights: np.ndarray
    link: Link

    def take(self, rows: np.ndarray) -> "Objective":
        return Objective(self.targets.take(rows, axis=1), self.weights[rows], self.link)

    def start(self) -> np.ndarray:
        """The best constant scores."""
        means = self.targets @ self.weights / self.weights.sum()
        if self.link == "identity":
            return means
        means = np.clip(means, 1e-9, 1 - 1e-9)
        return np.log(means / (1 - means)) if self.link == "logit" else np.log(means) - np.log(means).mean()

    def noise(self, loss: float) -> float:
        """The variance that a numeric target's loss implies. For classes, 1."""
        return max(2 * loss / self.weights.sum(), _LEAST_NOISE) if self.link == "identity" else 1.0

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Each row's weighted log loss, or half its squared error."""
        return self._losses(scores, expectation(scores, self.link)[1]) * self.weights

    def _losses(self, scores: np.ndarray, log_totals: np.ndarray) -> np.ndarray:
        if self.link == "identity":
            return (self.targets - scores)[0] ** 2 / 2
        return log_totals - (self.targets * scores).sum(axis=0)

    def at(self, scores: np.ndarray) -> State:
        expected, log_totals = expectation(scores, self.link)
        bends = np.ones_like(scores) if self.link == "identity" else expected * (1 - expected) + _LEAST_CURVATURE
        loss = float(self._losses(scores, log_totals) @ self.weights)
        return State(scores, loss, expected, (self.targets - expected) * self.weights, bends * self.weights)

    def fit(
        self, values: np.ndarray, weights: np.ndarray, ridges: np.ndarray, n_steps: int, tolerance: float = 0.01
    ) -> tuple[np.ndarray, State]:
        """Damped Newton steps from these weights (a row for each row of `values`), until one gains too little."""

        def tried(trial: np.ndarray) -> tuple[State, float]:
            state = self.at(scores_of(values, trial))
            return state, state.loss + ridges @ (trial**2).sum(axis=1) / 2

        state, loss = tried(weights)
        for _ in range(n_steps):
            pull = _times(values, state.gradients.T) - ridges[:, None] * weights
            change = self._newton_step(values, state, ridges, pull)
            promised = np.vdot(change, pull) / 2
            while (trial := tried(weights + change))[1] > loss + tolerance and np.abs(change).max() > 1e-9:
                change /= 2
            weights, (state, loss) = weights + change, trial
            if promised < tolerance or self.link == "identity":
                break
        return weights, state

    def _newton_step(self, values: np.ndarray, state: State, ridges: np.ndarray, pull: np.ndarray) -> np.ndarray:
        blocks = products(values, state.curvatures) + np.diag(ridges)
        if self.link != "softmax":
            return np.linalg.solve(blocks[0], pull)
        # Classes pull on each other. Conjugate gradients allow for that at the cost of one class's matrix each.
        inverses = np.linalg.inv(blocks)
        change, direction, size = np.zeros_like(pull), np.zeros_like(pull), np.inf
        for _ in range(_CONJUGATE_STEPS):
            guided = np.einsum("sij,js->is", inverses, pull)
            earlier, size = size, np.vdot(guided, pull)
            if size < 1e-9:
                break
            direction = guided + size / earlier * direction
            moved = scores_of(values, direction)
            moved = (moved - (moved * state.expected).sum(axis=0)) * state.expected + _LEAST_CURVATURE * moved
            bent = _times(values, (moved * self.weights).T) + ridges[:, None] * direction
            length = size / np.vdot(direction, bent)
            change, pull = change + length * direction, pull - length * bent
        return change


def objective_of(data: Dataset) -> Objective:
    weights, n_classes = plain(data.weights, np.float64), len(data.target.classes)
    if not n_classes:
        return Objective(plain(data.standard_y[None], np.float64), weights, "identity")
    labels = np.arange(n_classes == 2, n_classes)[:, None]
    return Objective(1.0 * (data.y == labels), weights, "logit" if n_classes == 2 else "softmax")


def scores_of(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _times(weights.T.astype(values.dtype), values)


def products(values: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
    """For each score, the terms' products with each other, weighted by its curvatures."""
    blocks = np.zeros((len(curvatures), len(values), len(values)))
    for block, roots in zip(blocks, np.sqrt(curvatures).astype(values.dtype), strict=True):
        # In pieces, which stay in the processor's cache and keep single precision's rounding small.
        for start in range(0, len(roots), 2048):
            scaled = values[:, start : start + 2048] * roots[start : start + 2048]
            block += scaled @ scaled.T
    return blocks


def _times(matrix: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (matrix @ other.astype(matrix.dtype, copy=False)).astype(np.float64, copy=False)
