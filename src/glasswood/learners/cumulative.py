"""The cumulative-logit model of an ordered target (McCullagh 1980), and its join with the classes outside the order.

The likelihood is the product of two parts, which are fitted apart: whether a row is within the order, and where.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, logit

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Target
from glasswood.models.additive import Additive, Scale

MOST_STEPS = 60
LEAST_CURVATURE = 1e-13


class Cumulative(NamedTuple):
    weights: np.ndarray
    cuts: np.ndarray
    curvature: np.ndarray
    """Of the loss without its penalty, in the weights, with the cuts free to follow."""


def within_order(data: Dataset) -> Dataset:
    """The rows that have a level in the order, with its rank as their class."""
    target = data.target
    ranks = np.argsort(target.ranked)[data.y]
    ranked = replace(data, target=Target(target.name, tuple(range(len(target.order)))), y=ranks)
    return ranked.take(np.flatnonzero(ranks < len(target.order))) if target.outside else ranked


def outside_order(data: Dataset) -> Dataset:
    """Every row, with class 0 for the whole order, and a class for each level outside it."""
    target = data.target
    sides = np.maximum(np.argsort(target.ranked) - len(target.order) + 1, 0)
    return replace(data, target=Target(target.name, tuple(range(1 + len(target.outside)))), y=sides[data.y])


def joined(score: Additive, cuts: np.ndarray, target: Target, outside: Additive | None) -> Additive:
    """One sum from the order's score and, if there are other classes, the model of `outside_order`."""
    parts = [score, *filter(None, [outside])]
    terms = list(dict.fromkeys(term for part in parts for term in part.terms))
    # A column's lines stay together, and products come last.
    places = {column: at for at, column in enumerate(dict.fromkeys(term[0].column for term in terms))}
    terms.sort(key=lambda term: places[term[0].column] if len(term) == 1 else len(places))
    rows = {term: row for row, term in enumerate(terms, 1)}
    blocks = []
    for part in parts:
        block = np.zeros((1 + len(terms), len(part.intercept)))
        np.add.at(block, [0, *(rows[term] for term in part.terms)], np.vstack([part.intercept, part.weights]))
        blocks.append(block[:, 1:] - block[:, :1] if part.link == "softmax" else block)
    table = np.hstack(blocks)
    scale = Scale(target.order, tuple(cuts.tolist()))
    return Additive(table[0], tuple(terms), table[1:], "cumulative", score.point, scale, score.anchor)


@dataclass(frozen=True)
class Likelihood:
    """A point is the features' weights, then the cuts. The score is `offset` plus the features' sum."""

    features: np.ndarray
    ranked: Dataset
    offset: np.ndarray | float = 0.0

    def _gaps(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From each row's score to the cuts below and above its level, and between those."""
        y = self.ranked.y
        n_terms = self.features.shape[1]
        scores = self.features @ point[:n_terms] + self.offset
        ends = np.array([-np.inf, *point[n_terms:], np.inf])
        return ends[y] - scores, ends[y + 1] - scores, np.diff(ends)[y]

    def loss(self, point: np.ndarray) -> float:
        below, above, width = self._gaps(point)
        if not (width > 0).all():
            return np.inf
        return -float(self.ranked.weights @ (log_expit(above) + log_expit(-below) + np.log(-np.expm1(-width))))

    def slopes(self, point: np.ndarray) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
        """Each row's pull on its score and on each cut, and the loss's second derivatives."""
        (below, above, width) = self._gaps(point)
        y = self.ranked.y
        weights = self.ranked.weights
        under = expit(below)
        over = expit(-above)
        apart = np.exp(-width) / -np.expm1(-width)

        def by_cut(lower: np.ndarray, upper: np.ndarray) -> sparse.csr_array:
            places = np.tile(np.arange(len(y)), 2), np.append(y, y + 1)
            return sparse.csr_array((np.append(lower * weights, upper * weights), places))[:, 1:-1]

        low_bend = under * (1 - under)
        high_bend = over * (1 - over)
        springs = apart * (1 + apart)
        between = np.bincount(y, weights * springs)[1:-1]
        among_cuts = np.diag(by_cut(low_bend + springs, high_bend + springs).sum(axis=0))
        among_cuts -= np.diag(between, 1) + np.diag(between, -1)
        cross = -by_cut(low_bend, high_bend).T @ self.features
        among_terms = (self.features.T * (weights * (low_bend + high_bend))) @ self.features
        bends = np.block([[among_terms, cross.T], [cross, among_cuts]])
        return weights * (under - over), by_cut(-under - apart, over + apart), bends

    def pull_and_bends(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `slopes`, with the rows' pulls summed for each entry of the point."""
        on_scores, on_cuts, bends = self.slopes(point)
        return np.append(on_scores @ self.features, on_cuts.sum(axis=0)), bends


def fit_cumulative(
    features: np.ndarray, ranked: Dataset, penalty: float, offset: np.ndarray | float = 0.0
) -> Cumulative:
    """Damped Newton steps, with a ridge on the weights. Every level has a row."""
    likelihood = Likelihood(features, ranked, offset)
    n_terms = features.shape[1]
    total = ranked.weights.sum()
    start = logit(np.cumsum(ranked.prior)[:-1]) + (offset * ranked.weights).sum() / total
    point = np.append(np.zeros(n_terms), start)
    ridges = penalty * (np.arange(len(point)) < n_terms)

    def loss(trial: np.ndarray) -> float:
        return likelihood.loss(trial) + ridges @ trial**2 / 2

    for _ in range(MOST_STEPS):
        pull, bends = likelihood.pull_and_bends(point)
        bends += LEAST_CURVATURE * total * np.eye(len(point))
        pull -= ridges * point
        change = np.linalg.solve(bends + np.diag(ridges), pull)
        now = loss(point)
        promised = change @ pull
        while loss(point + change) > now + 1e-12 * abs(now):
            change /= 2
        point = point + change
        if promised < 1e-10 * total:
            break
    cross = bends[n_terms:, :n_terms]
    followed = cross.T @ np.linalg.solve(bends[n_terms:, n_terms:], cross)
    return Cumulative(point[:n_terms], point[n_terms:], bends[:n_terms, :n_terms] - followed)
