"""Support vector machines with a Gaussian kernel."""

from functools import partial
from itertools import combinations

import numpy as np
from sklearn.svm import SVC, SVR

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits, subsample
from glasswood.learners.base import Classifier, Learner, Regressor, subsample_remark
from glasswood.learners.calibration import calibrate, held_out
from glasswood.learners.design import learn_features
from glasswood.models.black_boxes import KernelExpansion, gaussian_kernel
from glasswood.models.features import Layer
from glasswood.models.model import AnyForm

CANDIDATES = ((1.0, 1.0), (4.0, 0.25), (4.0, 1.5), (2.0, 6.0))
"""Pairs of cost and sharpness, from the usual one."""
VALIDATION_ROWS = 800
MOST_CLASSES_COMPARED = 30
MARGIN_LOG_ODDS = 2.0
"""About what a point on the margin is worth, before calibration."""


class _SVM(Learner):
    key = "svm"

    def __init__(
        self,
        cost: float | None = None,
        sharpness: float | None = None,
        max_rows: int = 6000,
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.sharpness = sharpness
        self.max_rows = max_rows
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_number("cost", 1e-9, optional=True)
        self.require_number("sharpness", 1e-9, optional=True)
        self.require_count("max_rows", 2)

    def objection(self, data: Dataset) -> str | None:
        too_many = len(data.target.classes) > MOST_CLASSES_COMPARED
        return f"it fits every pair of classes, too slow past {MOST_CLASSES_COMPARED} classes" if too_many else None

    def remark(self, data: Dataset) -> str | None:
        return subsample_remark(data, self.max_rows)

    def search(self, data: Dataset) -> AnyForm:
        data = subsample(data, self.max_rows, self.seed)
        splits = inner_splits(data, 3, self.seed, enough_rows=VALIDATION_ROWS)
        settings = dict.fromkeys((self.cost or cost, self.sharpness or sharpness) for cost, sharpness in CANDIDATES)
        fits = [partial(_fit, cost=cost, sharpness=sharpness) for cost, sharpness in settings]
        trials = [(fit, *held_out(data, splits, fit)) for fit in fits]
        fit, rows, outputs = min(trials, key=lambda trial: calibrate(None, data, *trial[1:])[1])
        return calibrate(fit(data), data, rows, outputs)[0]


def _fit(data: Dataset, cost: float, sharpness: float) -> KernelExpansion:
    features = learn_features(data, reference_level=False)
    points = features.squashed(data.matrix)
    gamma = float(sharpness / (points.var(axis=0).sum() or 1.0))
    solver = (SVR if data.target.is_numeric else SVC)(kernel="precomputed", C=cost)
    solver.fit(gaussian_kernel(points, points, gamma), data.standard_y, data.weights / data.weights.mean())
    if data.target.is_numeric:
        layer = Layer(solver.dual_coef_.T * data.spread, solver.intercept_ * data.spread + data.prior)
    else:
        layer = _pair_layer(solver)
    return KernelExpansion(features, points[solver.support_], gamma, layer, len(data.target.classes))


def _pair_layer(solver: SVC) -> Layer:
    """For each pair of classes, the score of the first. scikit-learn packs these, and negates a lone pair's."""
    owner = np.repeat(np.arange(len(solver.classes_)), solver.n_support_)
    pairs = [
        solver.dual_coef_[second - 1] * (owner == first) + solver.dual_coef_[first] * (owner == second)
        for first, second in combinations(range(len(solver.classes_)), 2)
    ]
    scale = MARGIN_LOG_ODDS * (-1 if len(pairs) == 1 else 1)
    return Layer(scale * np.transpose(pairs), scale * solver.intercept_)


class SVMClassifier(_SVM, Classifier):
    """A support vector machine on standardised columns. The model holds its support rows.

    Inner validation chooses `cost` (scikit-learn's C) and `sharpness` (gamma times the columns' total variance) unless
    they are given. A table of more than `max_rows` is subsampled.
    """


class SVMRegressor(_SVM, Regressor):
    """As `SVMClassifier`, ignoring errors within a tenth of the target's standard deviation."""
