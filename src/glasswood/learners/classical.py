"""Plain least squares and maximum likelihood. As in R, a term that the earlier ones determine is left out."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from glasswood.data.dataset import Dataset
from glasswood.learners.base import constant
from glasswood.learners.cumulative import Likelihood, fit_cumulative, joined, outside_order, within_order
from glasswood.learners.design import learn_features
from glasswood.learners.runaway import FLAT, PRIOR_SPREAD, Multinomial, reined_in
from glasswood.models.additive import Additive, class_scores
from glasswood.models.factors import Term
from glasswood.models.features import Features

MOST_NEWTON_WEIGHTS = 1000
ALIAS_TOLERANCE = 1e-9
"""A term is aliased if the earlier ones leave less than this share of its length unexplained."""


@dataclass(frozen=True)
class Basis:
    """The space that the intercept and the terms span, in coordinates on which no solver loses digits."""

    terms: tuple[Term, ...]
    """Aliased ones included."""
    kept: np.ndarray
    """The positions of those that are not aliased, where the intercept is 0 and the first term 1."""
    points: np.ndarray
    """A row for each row of data. The first column is all ones, and the others are uncorrelated, with variance 1."""
    loadings: np.ndarray
    """`points @ loadings` is the intercept and every term."""
    scales: np.ndarray
    """Of each term: 1 for a level, and a number's standard deviation."""

    @classmethod
    def of(cls, data: Dataset, features: Features | None = None) -> Basis:
        features = learn_features(data, classical=True) if features is None else features
        design = np.column_stack([np.ones(len(data)), features.scaled(data.matrix)])
        roots = np.sqrt(data.weights / data.weights.sum())
        triangle = np.asarray(np.linalg.qr(design * roots[:, None], mode="r"))
        kept, directions = _independent(triangle)
        loadings = directions @ triangle
        points = solve_triangular(loadings[:, kept], design[:, kept].T, trans="T", overwrite_b=True).T
        return cls(features.terms, kept, points, loadings * np.append(1.0, features.scales), features.scales)

    @property
    def kept_terms(self) -> tuple[Term, ...]:
        return tuple(self.terms[position - 1] for position in self.kept[1:].tolist())

    @property
    def precision(self) -> np.ndarray:
        """In coordinates, of a weak prior on each term's weight and none on the intercept."""
        scaled = self.weights(np.eye(len(self.kept)))[1:] * self.scales[self.kept[1:] - 1, None] / PRIOR_SPREAD
        return scaled.T @ scaled

    def weights(self, coordinates: np.ndarray) -> np.ndarray:
        """The intercept, then the weight of each kept term, for each column of coordinates."""
        return solve_triangular(self.loadings[:, self.kept], coordinates)

    def coordinates(self, values: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
        """The least-squares fit of each column of values."""
        weighted = self.points.T * row_weights
        return np.linalg.solve(weighted @ self.points, weighted @ values)


def unpenalised(data: Dataset, *, is_finite: bool = True) -> Additive:
    """Without `is_finite`, weights that have no maximum stay where the search for one stopped."""
    if data.target.is_ordinal:
        return _unpenalised_ordered(data, is_finite)
    basis = Basis.of(data)
    terms = basis.kept_terms
    if not terms:
        return constant(data)
    if data.target.is_numeric:
        weights = basis.weights(basis.coordinates((data.y - data.prior)[:, None], data.weights))
        return Additive(weights[0] + data.prior, terms, weights[1:], "identity")
    coordinates = _most_likely(basis.points[:, 1:], data)
    weights = basis.weights(_finite(coordinates, basis, data) if is_finite else coordinates)
    return class_scores(weights[0], terms, weights[1:])


def _finite(coordinates: np.ndarray, basis: Basis, data: Dataset) -> np.ndarray:
    """Both are (terms, scores): one score for two classes, and else one for each."""
    n_classes = data.target.n_outputs
    point = (coordinates if n_classes == 2 else coordinates[:, 1:] - coordinates[:, :1]).T.ravel()
    likelihood = Multinomial(basis.points, data)
    if likelihood.log_chances(point).min() > np.log(FLAT):
        return coordinates
    # Each class's weight is measured from the classes' mean, so that the first has no special place.
    precision = np.kron(2 * (np.eye(n_classes - 1) - 1 / n_classes), basis.precision)
    point = reined_in(point, likelihood.loss, likelihood.slopes, precision, data.weights.sum())
    later = point.reshape(n_classes - 1, -1).T
    if n_classes == 2:
        return later
    every = np.column_stack([np.zeros(len(later)), later])
    return every - every.mean(axis=1, keepdims=True)


def _unpenalised_ordered(data: Dataset, is_finite: bool) -> Additive:
    ranked = within_order(data)
    basis = Basis.of(ranked, learn_features(data, classical=True))
    fit = fit_cumulative(basis.points[:, 1:], ranked, 0)
    point = np.append(fit.weights, fit.cuts)
    if is_finite:
        likelihood = Likelihood(basis.points[:, 1:], ranked)
        precision = np.pad(basis.precision[1:, 1:], (0, len(fit.cuts)))
        point = reined_in(point, likelihood.loss, likelihood.pull_and_bends, precision, ranked.weights.sum())
    coordinates, cuts = np.split(point, [len(fit.weights)])
    weights = basis.weights(np.append(0, coordinates)[:, None])
    score = Additive(np.zeros(1), basis.kept_terms, weights[1:], "identity")
    outside = unpenalised(outside_order(data), is_finite=is_finite) if data.target.outside else None
    return joined(score, cuts - weights[0], data.target, outside)


def _independent(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that add to the span of those before them, and the direction that each adds."""
    directions = np.empty((len(columns), len(columns)))
    kept: list[int] = []
    for position, column in enumerate(columns.T):
        known = directions[: len(kept)]
        rest = column - (known @ column) @ known
        rest -= (known @ rest) @ known  # A second pass removes the first one's rounding.
        length = np.linalg.norm(rest)
        if length > ALIAS_TOLERANCE * np.linalg.norm(column):
            directions[len(kept)] = rest / length
            kept.append(position)
        if len(kept) == len(directions):
            break
    return np.array(kept), directions[: len(kept)]


def _most_likely(points: np.ndarray, data: Dataset) -> np.ndarray:
    """Where classes can be separated no maximum exists, and the search stops once the gain is negligible."""
    newton = (data.target.n_outputs - 1) * points.shape[1] <= MOST_NEWTON_WEIGHTS
    solver = LogisticRegression(alpha=0, solver="newton-cholesky" if newton else "lbfgs", tol=1e-10, max_iter=1000)
    with warnings.catch_warnings():
        # These are about separation, which the summary states in its own words.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", RuntimeWarning)
        solver.fit(points, data.y, sample_weight=data.weights)
    return np.vstack([solver.intercept_, solver.coef_.T])
