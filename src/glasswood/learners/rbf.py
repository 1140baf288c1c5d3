"""A radial basis function network (Moody and Darken 1989): k-means centres, Gaussian bumps, and a ridge fit on top."""

import warnings
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge

from glasswood.data.dataset import Dataset
from glasswood.data.folds import subsample
from glasswood.learners.base import Classifier, Learner, Regressor, subsample_remark
from glasswood.learners.calibration import calibrate, held_out, trainable_splits
from glasswood.learners.design import learn_features
from glasswood.learners.screening import screening_remark, strongest_columns
from glasswood.models.black_boxes import KernelExpansion, gaussian_kernel
from glasswood.models.features import Layer
from glasswood.models.model import AnyForm

SHARPNESSES = (0.15, 0.5, 1.5)
MOST_ROWS = 10_000
MOST_CLASSES_COMPARED = 30
VALIDATION_ROWS = 600


class _RBF(Learner):
    key = "rbf"

    def __init__(
        self, n_centres: int | None = None, sharpness: float | None = None, random_state: int | None = 0
    ) -> None:
        self.n_centres = n_centres
        self.sharpness = sharpness
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_count("n_centres", 1, optional=True)
        self.require_number("sharpness", 1e-9, optional=True)

    def objection(self, data: Dataset) -> str | None:
        too_many = len(data.target.classes) > MOST_CLASSES_COMPARED
        return f"it is too slow past {MOST_CLASSES_COMPARED} classes" if too_many else None

    def remark(self, data: Dataset) -> str | None:
        return "; ".join(filter(None, [subsample_remark(data, MOST_ROWS), screening_remark(data)])) or None

    def search(self, data: Dataset) -> AnyForm:
        data = subsample(data, MOST_ROWS, self.seed)
        splits = trainable_splits(data, 4, self.seed, VALIDATION_ROWS)
        fits = [partial(self._fit, sharpness=each) for each in ([self.sharpness] if self.sharpness else SHARPNESSES)]
        trials = [(fit, *held_out(data, splits, fit)) for fit in fits]
        fit, rows, outputs = min(trials, key=lambda trial: calibrate(None, data, *trial[1:])[1])
        return calibrate(fit(data), data, rows, outputs)[0]

    def _fit(self, data: Dataset, sharpness: float) -> KernelExpansion:
        features = learn_features(data, strongest_columns(data), reference_level=False)
        points = features.squashed(data.matrix)
        n_centres = min(self.n_centres or int(2 * np.sqrt(len(data))), len(data))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Number of distinct clusters")
            clusters = KMeans(n_centres, init="random", n_init=1, max_iter=15, random_state=self.seed)
            centres = clusters.fit(points.round(9), sample_weight=data.weights).cluster_centers_
        gamma = float(sharpness / (points.var(axis=0).sum() or 1.0))
        bumps = gaussian_kernel(points, centres, gamma)
        # Wide bumps are nearly alike. Whitened by their own kernel, they get the penalty of a kernel machine.
        strengths, directions = np.linalg.eigh(gaussian_kernel(centres, centres, gamma))
        whitening = directions / np.sqrt(np.maximum(strengths, 0) + 1e-6)
        if data.target.is_numeric:
            ridge = Ridge(0.1).fit(bumps @ whitening, data.standard_y, data.weights)
            layer = Layer(whitening @ ridge.coef_[:, None] * data.spread, ridge.intercept_ * data.spread + data.prior)
        else:
            solver = LogisticRegression(alpha=0.1, solver="newton-cg").fit(bumps @ whitening, data.y, data.weights)
            classes = np.eye(data.target.n_outputs)
            pairs = np.transpose([first - second for first, second in combinations(classes, 2)])[-len(solver.coef_) :]
            layer = Layer(whitening @ solver.coef_.T @ pairs, solver.intercept_ @ pairs)
        return KernelExpansion(features, centres, gamma, layer, len(data.target.classes))


class RBFClassifier(_RBF, Classifier):
    """A network of Gaussian units around cluster centres, by default twice the root of the number of rows.

    Inner validation chooses `sharpness` (gamma times the columns' total variance) unless it is given.
    """


class RBFRegressor(_RBF, Regressor):
    """As `RBFClassifier`, for a numeric target."""
