"""Linear support vector machines, which freeze to a plain sum."""

import threading
import warnings

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC, LinearSVR

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.learners.base import Classifier, Learner, Regressor, constant
from glasswood.learners.design import learn_features, row_space
from glasswood.learners.svm import MARGIN_LOG_ODDS, VALIDATION_ROWS
from glasswood.models.additive import Additive, class_scores

IGNORED_ERROR = 0.1
"""In standard deviations of the target."""
_ONE_GENERATOR = threading.Lock()
"""liblinear's dual solvers shuffle with one generator for the whole process."""


class _LinearSVM(Learner):
    key = "linear_svm"

    def __init__(self, cost: float = 1.0, loss: str = "L2", random_state: int | None = 0) -> None:
        self.cost = cost
        self.loss = loss
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_number("cost", 1e-9)
        self.require_choice("loss", ("L1", "L2"))

    def _margins(self, data: Dataset) -> Additive:
        """The standardised target, or a margin for each class (one for two classes)."""
        design = learn_features(data)
        squared = self.loss == "L2"
        features = design.scaled(data.matrix)
        means = np.average(features, axis=0, weights=data.weights)
        features -= means
        basis = row_space(features)
        shared = {"C": self.cost, "dual": not squared, "tol": 1e-5, "random_state": self.seed}
        if data.target.is_numeric:
            solver = LinearSVR(
                epsilon=IGNORED_ERROR,
                loss="squared_epsilon_insensitive" if squared else "epsilon_insensitive",
                **shared,
            )
        else:
            solver = LinearSVC(loss="squared_hinge" if squared else "hinge", **shared)
        with _ONE_GENERATOR, warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            solver.fit(
                features if basis is None else features @ basis, data.standard_y, data.weights / data.weights.mean()
            )
        weights = np.atleast_2d(solver.coef_).T
        weights = weights if basis is None else basis @ weights
        return Additive(solver.intercept_ - means @ weights, design.terms, weights / design.scales[:, None], "identity")


class LinearSVMRegressor(_LinearSVM, Regressor):
    """Linear support vector regression on standardised columns, ignoring errors within a tenth of the target's spread.

    Larger errors are charged `cost` (scikit-learn's C) times their size with `loss="L1"`, or their square with "L2".
    """

    def search(self, data: Dataset) -> Additive:
        if not len(learn_features(data)):
            return constant(data)
        found = self._margins(data)
        return Additive(
            found.intercept * data.spread + data.prior, found.terms, found.weights * data.spread, "identity"
        )


class LinearSVMClassifier(_LinearSVM, Classifier):
    """A linear support vector machine for each class against the rest, scaled to log-odds on held-out rows.

    `loss` is "L1" for the hinge or "L2" for its square, and `cost` is scikit-learn's C.
    """

    def search(self, data: Dataset) -> Additive:
        if not len(learn_features(data)):
            return constant(data)
        found = self._margins(data)
        rows = [np.empty(0, np.intp)]
        margins = [np.empty((0, len(found.intercept)))]
        for train, test in inner_splits(data, 3, self.seed, enough_rows=VALIDATION_ROWS):
            if len(learn_features(part := data.take(train))):
                rows.append(test)
                margins.append(self._margins(part).scores(data.matrix.take(test, axis=1)))
        scale, biases = _log_odds(np.vstack(margins), data, np.concatenate(rows))
        return class_scores(scale * found.intercept + biases, found.terms, scale * found.weights)


def _log_odds(margins: np.ndarray, data: Dataset, rows: np.ndarray) -> tuple[float, np.ndarray]:
    """One scale, and a bias for each margin, after Platt (1999). A slight pull keeps a flawless hold-out finite."""
    n_classes = data.target.n_outputs
    n_margins = margins.shape[1]
    wanted = np.eye(n_classes)[data.y[rows]]
    weights = data.weights[rows] / data.weights.mean()
    usual = np.array([MARGIN_LOG_ODDS, *np.zeros(n_margins)])

    def loss(settings: np.ndarray) -> tuple[float, np.ndarray]:
        scores = np.pad(settings[0] * margins + settings[1:], ((0, 0), (n_classes - n_margins, 0)))
        logs = log_softmax(scores, axis=1) if len(rows) else scores
        slopes = (weights[:, None] * (np.exp(logs) - wanted))[:, -n_margins:]
        away = settings - usual
        gradient = np.array([np.sum(slopes * margins), *slopes.sum(axis=0)])
        return -weights @ (wanted * logs).sum(axis=1) + away @ away / 8, gradient + away / 4

    best = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=[(0, None)] + [(None, None)] * n_margins).x
    return float(best[0]), best[1:]
