"""The loss of a sum of features, and its minimum under a ridge penalty and limits on the weights' signs.

A design is (features, rows), and its first feature is all ones. Weights are (features, scores), and scores are
(scores, rows). A Hessian has a row and a column for each weight, in the order of `weights.ravel()`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import lsq_linear

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Target
from glasswood.models.base import Link

ROWS_AT_ONCE = 2048
"""So that the weighted copy of a design stays in the processor's cache."""
NEGLIGIBLE_CURVATURE = 1e-12
"""Less is taken as 0, as products too small for single precision are very slow."""
JITTER = 2e-6
"""The share of its diagonal that is added to a Hessian, against rounding."""
REACH = 6.0
"""In log-odds. A longer step throws a rare, pure group so far that its rows have no curvature left to test."""
MOST_HALVINGS = 30
MOST_EXCHANGES = 20


@dataclass(frozen=True)
class Likelihood:
    targets: np.ndarray
    """A row for each class (for two, the second alone) or for the standardised number."""
    weights: np.ndarray
    """For a number they are divided by the noise's variance, so that every loss is a log loss."""
    link: Link
    start: np.ndarray
    """For each row of `targets`. Scores are departures from it."""
    loadings: np.ndarray | None = None
    """With very many classes, each class's log-odds are its `start` plus this blend of a few scores."""

    @classmethod
    def of(cls, data: Dataset) -> Likelihood:
        """It starts from the best constant."""
        targets = cls.targets_of(data.standard_y, data.target)
        if data.target.is_numeric:
            return cls(targets, data.weights, "identity", np.zeros(1))
        if len(targets) == 1:
            return cls(targets, data.weights, "logit", np.diff(np.log(data.prior)))
        return cls(targets, data.weights, "softmax", np.log(data.prior))

    @staticmethod
    def targets_of(y: np.ndarray, target: Target) -> np.ndarray:
        return 1.0 * (y[None] if target.n_outputs <= 2 else y == np.arange(target.n_outputs)[:, None])

    @property
    def n_scores(self) -> int:
        return len(self.targets) if self.loadings is None else self.loadings.shape[1]

    @property
    def freedom(self) -> int:
        """Adding the same amount to every class's score changes nothing."""
        return self.n_scores - (self.link == "softmax" and self.loadings is None)

    def by_class(self, weights: np.ndarray) -> np.ndarray:
        """With a column for each row of `targets`, in place of each score."""
        return weights if self.loadings is None else weights @ self.loadings.T

    def at(self, scores: np.ndarray) -> State:
        totals = self.by_class(scores.T).T + self.start[:, None]
        if self.link == "identity":
            return State(self, totals, float((self.targets[0] - totals[0]) ** 2 @ self.weights / 2))
        if self.link == "logit":
            small = np.exp(-np.abs(totals))
            expected = np.where(totals > 0, 1, small) / (1 + small)
            normaliser = np.maximum(totals[0], 0) + np.log1p(small[0])
        else:
            top = totals.max(axis=0)
            expected = np.exp(totals - top)
            sums = expected.sum(axis=0)
            expected /= sums
            normaliser = top + np.log(sums)
        return State(self, expected, float((normaliser - (self.targets * totals).sum(axis=0)) @ self.weights))

    def with_targets(self, targets: np.ndarray) -> Likelihood:
        return replace(self, targets=targets)


@dataclass(frozen=True)
class State:
    """The loss and its derivatives at some scores."""

    likelihood: Likelihood
    expected: np.ndarray
    loss: float

    @cached_property
    def gradients(self) -> np.ndarray:
        """Downhill, as (scores, rows)."""
        own = self.likelihood
        residuals = (own.targets - self.expected) * own.weights
        return residuals if own.loadings is None else own.loadings.T @ residuals

    @cached_property
    def curvatures(self) -> np.ndarray:
        """In each score alone, as (scores, rows)."""
        return np.array([self._curvature(score, score) for score in range(self.likelihood.n_scores)])

    @cached_property
    def unit_hessian(self) -> np.ndarray:
        """Among the scores, for the average case."""
        return self.hessian(np.ones((1, self.expected.shape[1]))) / self.likelihood.weights.sum()

    def _curvature(self, first: int, second: int, rows: slice = slice(None)) -> np.ndarray:
        own = self.likelihood
        weights = own.weights[rows]
        if own.link == "identity":
            return weights
        chances = self.expected[:, rows]
        if own.loadings is None:
            bends = chances[first] * ((first == second) - chances[second])
            return weights * bends * (np.abs(bends) > NEGLIGIBLE_CURVATURE)
        one = own.loadings[:, first]
        other = own.loadings[:, second]
        return weights * ((one * other) @ chances - (one @ chances) * (other @ chances))

    def hessian(self, design: np.ndarray, other: np.ndarray | None = None) -> np.ndarray:
        """Among the weights of a design, or between those and another's.

        For classes it only steers steps and tests, so single precision serves, at twice the speed.
        """
        own = self.likelihood
        precision = np.float64 if own.link == "identity" else np.float32
        n_others = len(design if other is None else other)
        pairs = list(combinations_with_replacement(range(own.n_scores), 2))
        blocks = np.zeros((len(design), own.n_scores, n_others, own.n_scores))
        for start in range(0, design.shape[1], ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            left = design[:, rows].astype(precision, copy=False)
            right = left if other is None else other[:, rows].astype(precision, copy=False)
            for first, second in pairs:
                curvature = self._curvature(first, second, rows)
                if other is None and own.loadings is None:
                    # A matrix times its own transpose takes half the work. The curvature has one sign in all rows.
                    scaled = left * np.sqrt(np.abs(curvature)).astype(precision)
                    blocks[:, first, :, second] += (1 if first == second else -1) * (scaled @ scaled.T)
                else:
                    blocks[:, first, :, second] += left @ (right * curvature.astype(precision)).T
        for first, second in pairs:
            blocks[:, second, :, first] = blocks[:, first, :, second]
        return blocks.reshape(len(design) * own.n_scores, n_others * own.n_scores)


class Fit(NamedTuple):
    weights: np.ndarray
    state: State
    hessian: np.ndarray
    """Without the penalty, from before the last step."""
    has_converged: bool


def minimise(
    likelihood: Likelihood,
    design: np.ndarray,
    weights: np.ndarray,
    ridges: np.ndarray,
    signs: np.ndarray,
    most_steps: int,
    tolerance: float,
) -> Fit:
    """Damped Newton steps from these weights, until one promises less than `tolerance`.

    `ridges` has a penalty for each weight. Where `signs` is 1 or -1, a weight has that sign or is 0.
    """
    weights = np.where(weights * signs < 0, 0, weights)
    state = likelihood.at(weights.T @ design)
    for _ in range(most_steps):
        hessian = state.hessian(design)
        penalised = with_ridges(hessian, ridges)
        pull = (design @ state.gradients.T - ridges * weights).ravel() + penalised @ weights.ravel()
        goal = signed_solution(penalised, pull, signs.ravel()).reshape(weights.shape)
        change = (goal - weights).ravel()
        promised = change @ penalised @ change / 2
        weights, state, _ = step_towards(goal, weights, state, design, ridges)
        if promised < tolerance or likelihood.link == "identity":
            return Fit(weights, state, hessian, True)
    return Fit(weights, state, hessian, False)


def step_towards(
    goal: np.ndarray, weights: np.ndarray, state: State, design: np.ndarray, ridges: np.ndarray
) -> tuple[np.ndarray, State, float]:
    """The goal, or the first of the points halfway back from it whose penalised loss is no worse.

    Last comes the stride: the furthest that any row's log-odds moved, as a share of how far they may.
    """
    before = state.loss + (ridges * weights**2).sum() / 2
    scores = weights.T @ design
    change = (goal - weights).T @ design
    stride = 0.0 if state.likelihood.link == "identity" else float((np.abs(change) / (REACH + np.abs(scores))).max())
    share = 1 / max(stride, 1)
    for _ in range(MOST_HALVINGS):
        tried = weights + share * (goal - weights)
        reached = state.likelihood.at(scores + share * change)
        if reached.loss + (ridges * tried**2).sum() / 2 <= before + 1e-9 * abs(before):
            return tried, reached, share * stride
        share /= 2
    return weights, state, 0.0


def with_ridges(hessian: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    penalised = hessian.copy()
    diagonal = np.einsum("ii->i", penalised)
    diagonal += JITTER * diagonal + ridges.ravel()
    return penalised


def inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite matrix, by Cholesky's factor."""
    lower = lapack.dpotri(lapack.dpotrf(matrix, lower=True)[0], lower=True, overwrite_c=True)[0]
    whole = lower + lower.T
    np.einsum("ii->i", whole)[:] /= 2
    return whole


def signed_solution(matrix: np.ndarray, pull: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The minimum of x'Mx/2 - pull'x with these signs, by guessing which weights are 0 and mending the guess.

    Mending all errors at once nearly always ends in a few exchanges. Where it circles, SciPy's slower method does not.
    """
    is_held = np.zeros(len(pull), bool)
    for _ in range(MOST_EXCHANGES):
        free = np.flatnonzero(~is_held)
        solution = np.zeros(len(pull))
        solution[free] = lapack.dposv(matrix[free][:, free], pull[free])[1]
        is_wrong = solution * signs < 0
        is_freed = is_held & ((pull - matrix @ solution) * signs > 0)
        if not is_wrong.any() and not is_freed.any():
            return solution
        is_held = (is_held | is_wrong) & ~is_freed
    root = np.linalg.cholesky(matrix, upper=True)
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    return lsq_linear(root, np.linalg.solve(root.T, pull), bounds, method="bvls").x.clip(*bounds)
