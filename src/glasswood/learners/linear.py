"""Least squares and logistic regression, with the ridge penalty that the data's evidence favours (MacKay 1992).

The evidence needs no validation split, so nothing is drawn at random and weights act exactly as copies.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Schema
from glasswood.learners.base import Classifier, Learner, Regressor
from glasswood.learners.classical import MOST_NEWTON_WEIGHTS, unpenalised
from glasswood.learners.cumulative import fit_cumulative, joined, outside_order, within_order
from glasswood.learners.design import learn_features, row_space
from glasswood.learners.gaps import with_telling_gaps
from glasswood.learners.word_ridge import fit_with_words
from glasswood.models.additive import Additive, class_scores
from glasswood.models.factors import Term
from glasswood.models.features import Features

ROWS_PER_TERM_FOR_LEAST_SQUARES = 10
EVIDENCE_ROUNDS = 4
_PENALTIES = np.geomspace(1e-3, 1e7, 81)


class _Linear(Learner):
    key = "linear"

    def __init__(self, penalty: float | None = None) -> None:
        self.penalty = penalty

    def check_parameters(self) -> None:
        self.require_number("penalty", 0, optional=True)

    def search_sparse(self, data: Dataset) -> tuple[Schema, Additive] | None:
        return None if self.penalty == 0 or data.target.is_ordinal else fit_with_words(data, self.penalty)

    def search(self, data: Dataset) -> Additive:
        if self.penalty == 0:
            return unpenalised(data)
        design = learn_features(data)
        if data.target.is_ordinal:
            # A cut is an intercept with its sign turned.
            intercepts, terms, weights = _fitted(design, within_order(data), self._solve_ordered)
            outside = self.search(outside_order(data)) if data.target.outside else None
            return joined(Additive(np.zeros(1), terms, weights, "identity"), -intercepts, data.target, outside)
        parts = _fitted(design, data, self._solve)
        return Additive(*parts, "identity") if data.target.is_numeric else class_scores(*parts)

    def _solve_ordered(self, features: np.ndarray, n_terms: int, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        penalty = max(1.0, n_terms / 10) if self.penalty is None else self.penalty
        for _ in range(EVIDENCE_ROUNDS if self.penalty is None else 1):
            fit = fit_cumulative(features, data, penalty)
            earlier = penalty
            penalty = _next_penalty(fit.curvature, 1, fit.weights, penalty)
            if 2 / 3 < penalty / earlier < 3 / 2:
                break
        return -fit.cuts, fit.weights[:, None]

    def _solve(self, features: np.ndarray, n_terms: int, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError


def _fitted(
    design: Features, data: Dataset, solve: Callable[[np.ndarray, int, Dataset], tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, tuple[Term, ...], np.ndarray]:
    """The intercepts, terms and weights in the user's units."""
    features = design.scaled(data.matrix)
    means = np.average(features, axis=0, weights=data.weights)
    features -= means
    basis = row_space(features)
    if basis is None:
        basis = with_telling_gaps(features, data)
    intercept, weights = solve(features if basis is None else features @ basis, len(design.terms), data)
    weights = weights if basis is None else basis @ weights
    return intercept - means @ weights, design.terms, weights / design.scales[:, None]


class LinearRegressor(_Linear, Regressor):
    """Ordinary least squares, or ridge regression where there are fewer than ten rows for each term.

    `penalty` fixes the ridge penalty on standardised columns; 0 is always least squares, as R's lm fits it.
    """

    def _solve(self, features: np.ndarray, n_terms: int, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        penalty = self.penalty
        if penalty is None:
            ample = data.weights.sum() >= ROWS_PER_TERM_FOR_LEAST_SQUARES * n_terms
            penalty = 0 if ample else _ridge_evidence_penalty(features, data)
        # The default tolerance takes the gap between two nearly equal columns for rounding, and drops it.
        rounding = max(features.shape) * np.finfo(float).eps
        solver = Ridge(penalty, solver="svd") if penalty else LinearRegression(tol=rounding)
        solver.fit(features, data.y, sample_weight=data.weights)
        return np.array([solver.intercept_]), solver.coef_[:, None]


class LinearClassifier(_Linear, Classifier):
    """Logistic regression; for an ordered target, a cumulative logit.

    `penalty` fixes the ridge penalty on standardised columns (scikit-learn's alpha); 0 is plain maximum likelihood.
    """

    def _solve(self, features: np.ndarray, n_terms: int, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        n_scores = 1 if data.target.n_outputs == 2 else data.target.n_outputs
        newton = n_scores * features.shape[1] <= MOST_NEWTON_WEIGHTS
        solver = LogisticRegression(
            solver="newton-cholesky" if newton else "lbfgs", tol=1e-8 if newton else 1e-4, max_iter=500, warm_start=True
        )
        penalty = max(1.0, n_terms / 10) if self.penalty is None else max(self.penalty, 1e-8)
        for _ in range(EVIDENCE_ROUNDS if self.penalty is None else 1):
            solver.set_params(alpha=penalty).fit(features, data.y, sample_weight=data.weights)
            earlier = penalty
            penalty = _logistic_evidence_penalty(solver, features, data, penalty)
            if 2 / 3 < penalty / earlier < 3 / 2:
                break
        return solver.intercept_, solver.coef_.T


def _ridge_evidence_penalty(features: np.ndarray, data: Dataset) -> float:
    root = np.sqrt(data.weights)
    outcome = (data.y - data.prior[0]) * root
    directions, lengths, _ = np.linalg.svd(features * root[:, None], full_matrices=False)
    shrunk = lengths**2 / (lengths**2 + _PENALTIES[:, None])
    unexplained = np.maximum(1 - shrunk @ (directions.T @ outcome) ** 2 / (outcome @ outcome), 1e-12)
    return float(_PENALTIES[np.argmin((data.weights.sum() - 1) * np.log(unexplained) - np.log1p(-shrunk).sum(axis=1))])


def _logistic_evidence_penalty(solver: LogisticRegression, features: np.ndarray, data: Dataset, now: float) -> float:
    chances = solver.predict_proba(features)
    n_free = chances.shape[1] - 1
    curvature = data.weights * (chances * (1 - chances)).sum(axis=1) / (2 if n_free == 1 else n_free)
    scaled = features * np.sqrt(curvature)[:, None]
    return _next_penalty(scaled.T @ scaled, n_free, solver.coef_, now)


def _next_penalty(curvature: np.ndarray, n_free: int, weights: np.ndarray, now: float) -> float:
    """One fixed-point step: the number of well-determined weights over their squared length."""
    spectrum = np.maximum(eigh(curvature, eigvals_only=True), 0)
    determined = n_free * (spectrum / (spectrum + now)).sum()
    return float(np.clip(determined / max(np.sum(weights**2), 1e-12), 1e-2, 1e6))
