"""Random forests (Breiman 2001)."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.learners.base import Classifier, Learner, Regressor
from glasswood.learners.calibration import calibrate, held_out
from glasswood.learners.ensembles.adapter import forest_trees
from glasswood.learners.ensembles.coding import Coding
from glasswood.models.black_boxes import Ensemble
from glasswood.models.model import AnyForm

ROWS_PER_LEAF_CASE = 10_000
MOST_ROWS_PER_TREE = 100_000
LEAST_TREES_OUT_OF_BAG = 50
CALIBRATION_ROWS = 200


class _Forest(Learner):
    key = "forest"

    def __init__(self, n_trees: int = 150, min_leaf: int | None = None, random_state: int | None = 0) -> None:
        self.n_trees = n_trees
        self.min_leaf = min_leaf
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_count("n_trees", 1)
        self.require_count("min_leaf", 1, optional=True)

    def search(self, data: Dataset) -> AnyForm:
        if data.target.is_numeric:
            return self._grow(data)[0]
        # A row that a tree never drew is a fair test, unless its group or its future was drawn.
        plain_rows = data.groups is None and data.times is None and data.uneven_weights is None
        if plain_rows and self.n_trees >= LEAST_TREES_OUT_OF_BAG and len(data) <= MOST_ROWS_PER_TREE:
            form, solver = self._grow(data, oob_score=True)
            return calibrate(form, data, np.arange(len(data)), solver.oob_decision_function_)[0]
        splits = inner_splits(data, 4, self.seed, enough_rows=CALIBRATION_ROWS)
        splits = [split for split in splits if len(data.take(split[0]).usable)]
        tested = held_out(data, splits, lambda part: self._grow(part)[0])
        return calibrate(self._grow(data)[0], data, *tested)[0]

    def _grow(self, data: Dataset, **options: Any) -> tuple[Ensemble, Any]:
        numeric, n_drawn = data.target.is_numeric, min(len(data), MOST_ROWS_PER_TREE)
        coding = Coding(data, data.usable)
        solver = (RandomForestRegressor if numeric else RandomForestClassifier)(
            int(self.n_trees),
            min_samples_leaf=int(self.min_leaf or 1 + numeric + n_drawn // ROWS_PER_LEAF_CASE),
            max_features=0.4 if numeric and len(data.usable) <= 100 else "sqrt",
            max_samples=n_drawn,
            random_state=self.seed,
            **options,
        )
        solver.fit(coding.ranks(data.matrix), data.standard_y, data.uneven_weights)
        intercept = data.prior if numeric else np.zeros(data.target.n_outputs)
        return coding.freeze(forest_trees(solver, data.spread if numeric else 1.0), intercept, "identity"), solver


class ForestClassifier(_Forest, Classifier):
    """A random forest with calibrated probabilities. By default `min_leaf` grows by one for every 10,000 rows."""


class ForestRegressor(_Forest, Regressor):
    """A random forest for a numeric target."""
