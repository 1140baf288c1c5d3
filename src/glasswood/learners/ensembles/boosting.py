"""Gradient boosting (Friedman 2001) on histograms.

A few boosters each stop on their own held-out rows, and their scores are averaged. So every row is trained on,
and the probabilities are as sharp as held-out log loss allows and no sharper.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.learners.base import Classifier, Learner, Regressor
from glasswood.learners.ensembles.adapter import boosted_trees
from glasswood.learners.ensembles.coding import Coding
from glasswood.learners.screening import screening_remark, strongest_columns
from glasswood.models import routes as fields
from glasswood.models.base import Link
from glasswood.models.black_boxes import Ensemble
from glasswood.models.routes import Routes

UNVALIDATED_ROUNDS = 30
PATIENCE = 12
VALIDATION_ROWS = 2000
MOST_TREES = 3000
CELLS_FOR_ONE_BOOSTER = 25_000
"""In rows times trees a round. Past this, averaging gains too little for its time."""


class _Boosting(Learner):
    key = "boosting"

    def __init__(self, learning_rate: float = 0.1, max_leaves: int | None = None, random_state: int | None = 0) -> None:
        self.learning_rate = learning_rate
        self.max_leaves = max_leaves
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_number("learning_rate", 1e-6, 1)
        self.require_count("max_leaves", 2, optional=True)

    def remark(self, data: Dataset) -> str | None:
        return screening_remark(data)

    def search(self, data: Dataset) -> Ensemble:
        n_scores = data.target.n_outputs if data.target.n_outputs > 2 else 1
        alone = len(data) * n_scores > CELLS_FOR_ONE_BOOSTER
        splits = (
            inner_splits(data, 8, self.seed)[:1]
            if alone
            else inner_splits(data, 5, self.seed, enough_rows=VALIDATION_ROWS)
        )
        parts = [(data.take(train), data.take(test)) for train, test in splits]
        parts = [(train, test) for train, test in parts if len(train.usable)]
        return _average(
            [self._boost(train, test, n_scores) for train, test in parts] or [self._boost(data, None, n_scores)]
        )

    def _boost(self, train: Dataset, test: Dataset | None, n_scores: int) -> Ensemble:
        numeric = train.target.is_numeric
        coding = Coding(train, strongest_columns(train))
        solver = (HistGradientBoostingRegressor if numeric else HistGradientBoostingClassifier)(
            learning_rate=self.learning_rate,
            max_iter=UNVALIDATED_ROUNDS if test is None else max(min(MOST_TREES // n_scores, 1000), 30),
            max_leaf_nodes=int(self.max_leaves or np.clip(np.sqrt(len(train)) / 3.5, 4, 31)),
            min_samples_leaf=int(np.clip(len(train) // 50, 1, 20)),
            l2_regularization=1.0,
            max_features=0.3,
            early_stopping=test is not None,
            n_iter_no_change=PATIENCE,
            tol=1e-4,
            random_state=self.seed,
        )
        validation = {}
        if test is not None:
            outcome = (test.y - train.prior) / train.spread if numeric else test.y
            validation = {
                "X_val": coding.ranks(test.matrix),
                "y_val": outcome,
                "sample_weight_val": test.uneven_weights,
            }
        solver.fit(coding.ranks(train.matrix), train.standard_y, train.uneven_weights, **validation)
        n_rounds = solver.n_iter_ if test is None else max(int(np.argmax(solver.validation_score_)), 1)
        trees, intercept = boosted_trees(solver, n_rounds, train.spread if numeric else 1.0)
        link: Link = "identity" if numeric else "logit" if n_scores == 1 else "softmax"
        return coding.freeze(trees, intercept + (train.prior if numeric else 0), link)


def _average(members: list[Ensemble]) -> Ensemble:
    nodes = []
    trees = []
    n_nodes = 0
    n_listed = 0
    for member in members:
        shift = np.zeros(fields.N_FIELDS, np.int32)
        shift[[fields.FIRST_CHILD, fields.LEVELS_START, fields.LEVELS_STOP]] = n_nodes, n_listed, n_listed
        nodes.append(member.routes.nodes + shift)
        trees.append(member.trees + np.array([n_nodes, 0]))
        n_nodes = n_nodes + len(member.routes)
        n_listed = n_listed + len(member.routes.levels)
    thresholds = np.concatenate([member.routes.thresholds for member in members])
    routes = Routes(np.vstack(nodes), thresholds, np.vstack([member.routes.levels for member in members]))
    values = np.vstack([member.values for member in members]) / len(members)
    intercept = np.mean([member.intercept for member in members], axis=0)
    return Ensemble(routes, np.vstack(trees), values, intercept, members[0].link)


class BoostingClassifier(_Boosting, Classifier):
    """Gradient-boosted trees, stopped early. By default `max_leaves` grows with the table, up to 31."""


class BoostingRegressor(_Boosting, Regressor):
    """As `BoostingClassifier`, by squared error."""
