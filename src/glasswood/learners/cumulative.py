"""The cumulative-logit model of an ordered target (McCullagh 1980), and its join with the classes outside the order.

The likelihood is the product of two parts, which are fitted apart: whether a row is within the order, and where.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, logit

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Target
from glasswood.models.additive import Additive, Scale

MOST_STEPS = 60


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
    rows, blocks = {term: row for row, term in enumerate(terms, 1)}, []
    for part in parts:
        block = np.zeros((1 + len(terms), len(part.intercept)))
        np.add.at(block, [0, *(rows[term] for term in part.terms)], np.vstack([part.intercept, part.weights]))
        blocks.append(block[:, 1:] - block[:, :1] if part.link == "softmax" else block)
    table, scale = np.hstack(blocks), Scale(target.order, tuple(cuts.tolist()))
    return Additive(table[0], tuple(terms), table[1:], "cumulative", score.point, scale, score.anchor)


def fit_cumulative(
    features: np.ndarray, ranked: Dataset, penalty: float, offset: np.ndarray | float = 0.0
) -> Cumulative:
    """Damped Newton steps. The score is `offset` plus the features' sum, whose weights get the ridge."""
    y, row_weights, n_terms, n_cuts = ranked.y, ranked.weights, features.shape[1], ranked.target.n_outputs - 1
    levels = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))), (n_cuts + 1, len(y)))

    def gaps(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From each row's score to the cuts below and above its level, and between those."""
        scores, ends = features @ point[:n_terms] + offset, np.array([-np.inf, *point[n_terms:], np.inf])
        return ends[y] - scores, ends[y + 1] - scores, np.diff(ends)[y]

    def loss(point: np.ndarray) -> float:
        below, above, width = gaps(point)
        if not (width > 0).all():
            return np.inf
        logs = log_expit(above) + log_expit(-below) + np.log(-np.expm1(-width))
        return float(penalty * point[:n_terms] @ point[:n_terms] / 2 - row_weights @ logs)

    start = logit(np.cumsum(ranked.prior)[:-1]) + np.average(offset + np.zeros(len(y)), weights=row_weights)
    point = np.append(np.zeros(n_terms), start)
    ridges = np.diag(np.append(np.full(n_terms, penalty), np.zeros(n_cuts)) + 1e-13 * row_weights.sum())
    for _ in range(MOST_STEPS):
        below, above, width = gaps(point)
        under, over, apart = expit(below), expit(-above), np.exp(-width) / -np.expm1(-width)
        low_bend, high_bend = row_weights * under * (1 - under), row_weights * over * (1 - over)
        pull = np.append(
            features.T @ (row_weights * (under - over)) - penalty * point[:n_terms],
            (levels @ (row_weights * (over + apart)))[:-1] - (levels @ (row_weights * (under + apart)))[1:],
        )
        springs = levels @ (row_weights * apart * (1 + apart))
        own = (levels @ high_bend + springs)[:-1] + (levels @ low_bend + springs)[1:]
        among_cuts = np.diag(own) - np.diag(springs[1:-1], 1) - np.diag(springs[1:-1], -1)
        cross = -((levels * high_bend) @ features)[:-1] - ((levels * low_bend) @ features)[1:]
        among_terms = (features.T * (low_bend + high_bend)) @ features
        change = np.linalg.solve(np.block([[among_terms, cross.T], [cross, among_cuts]]) + ridges, pull)
        promised, now = change @ pull, loss(point)
        while loss(point + change) > now + 1e-12 * abs(now):
            change /= 2
        point = point + change
        if promised < 1e-10 * row_weights.sum():
            break
    followed = cross.T @ np.linalg.solve(among_cuts + ridges[n_terms:, n_terms:], cross)
    return Cumulative(point[:n_terms], point[n_terms:], among_terms - followed)
