"""Fisher's linear discriminant, with a shrunken covariance where rows are few."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.covariance import oas
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.learners.base import Classifier, constant
from glasswood.learners.design import learn_features, row_space
from glasswood.models.additive import Additive, class_scores

ROWS_PER_TERM_WITHOUT_SHRINKAGE = 10
LEAST_VARIANCE = 1e-6
MOST_COPIED_CELLS = 200_000_000


class _Covariance(BaseEstimator):
    """Never singular: a column that is constant within each class is the best discriminant, not one to drop."""

    def __init__(self, shrink: bool) -> None:
        self.shrink = shrink

    def fit(self, rows: np.ndarray) -> None:
        centred = rows - rows.mean(axis=0)
        covariance = oas(rows)[0] if self.shrink and centred.any() else centred.T @ centred / len(rows)
        self.covariance_ = covariance + LEAST_VARIANCE * np.eye(rows.shape[1])


class LDAClassifier(Classifier):
    """Linear discriminant analysis. It takes whole-number weights only."""

    key = "lda"

    def search(self, data: Dataset) -> Additive:
        design = learn_features(data)
        copies = data.weights.astype(np.int64)
        if (copies != data.weights).any() or (copies.max() > 1 and copies.sum() * len(design) > MOST_COPIED_CELLS):
            raise GlasswoodError("lda takes only small whole-number weights. Use linear, which takes any.")
        if copies.sum() == data.target.n_outputs:
            return constant(data)  # One row a class says nothing about the spread within classes.
        features = design.scaled(data.matrix).repeat(copies, axis=0)
        basis = row_space(features)
        shrink = len(features) < ROWS_PER_TERM_WITHOUT_SHRINKAGE * len(design)
        solver = LinearDiscriminantAnalysis("lsqr", covariance_estimator=_Covariance(shrink))
        solver.fit(features if basis is None else features @ basis, data.y.repeat(copies))
        weights = (solver.coef_.T if basis is None else basis @ solver.coef_.T) / design.scales[:, None]
        return class_scores(solver.intercept_, design.terms, weights)
