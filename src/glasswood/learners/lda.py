"""Fisher's linear discriminant, with a shrunken covariance where rows are few."""

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier, constant
from glasswood.learners.design import learn_features, row_space
from glasswood.models.additive import Additive, class_scores

ROWS_PER_TERM_WITHOUT_SHRINKAGE = 10
LEAST_VARIANCE = 1e-6
"""So that a column that is constant within each class is the best discriminant, not one to drop."""


class LDAClassifier(Classifier):
    """Linear discriminant analysis."""

    key = "lda"

    def search(self, data: Dataset) -> Additive:
        design = learn_features(data)
        n_cases = data.weights.sum()
        if n_cases == data.target.n_outputs:
            return constant(data)  # One row a class says nothing about the spread within classes.
        features = design.scaled(data.matrix)
        basis = row_space(features)
        if basis is not None:
            features = features @ basis
        shrinks = n_cases < ROWS_PER_TERM_WITHOUT_SHRINKAGE * len(design)
        means = np.empty((data.target.n_outputs, features.shape[1]))
        pooled = LEAST_VARIANCE * np.eye(features.shape[1])
        for label, share in enumerate(data.prior):
            rows = features[data.y == label]
            cases = data.weights[data.y == label]
            means[label] = cases @ rows / cases.sum()
            scaled = (rows - means[label]) * np.sqrt(cases / cases.sum())[:, None]
            covariance = scaled.T @ scaled
            pooled += share * (_shrunk(covariance, cases.sum(), len(design)) if shrinks else covariance)
        weights = np.linalg.solve(pooled, means.T)
        intercept = np.log(data.prior) - (means * weights.T).sum(axis=1) / 2
        if basis is not None:
            weights = basis @ weights
        return class_scores(intercept, design.terms, weights / design.scales[:, None])


def _shrunk(covariance: np.ndarray, n_cases: float, n_terms: int) -> np.ndarray:
    """Oracle approximating shrinkage (Chen and others 2010). scikit-learn's takes no weights.

    The covariance may be within the rows' span, of fewer than `n_terms` dimensions.
    """
    variance = covariance.trace() / n_terms
    mean_square = (covariance**2).sum() / n_terms**2
    excess = (n_cases + 1) * (mean_square - variance**2 / n_terms)
    share = min((mean_square + variance**2) / excess, 1) if excess > 0 else 1
    return (1 - share) * covariance + share * variance * np.eye(len(covariance))
