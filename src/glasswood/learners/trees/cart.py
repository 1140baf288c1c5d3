"""CART (Breiman, Friedman, Olshen and Stone 1984)."""

from functools import partial
from typing import get_args

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier, Regressor
from glasswood.learners.trees.complexity import squared_costs
from glasswood.learners.trees.grown import Grown, grow
from glasswood.learners.trees.learner import TreeLearner
from glasswood.learners.trees.pruning import FOR_NUMBERS, Pruning, grow_and_prune


class _CART(TreeLearner):
    key = "cart"

    def __init__(
        self,
        pruning: Pruning = "error_complexity",
        price: float | None = None,
        min_leaf: float = 3,
        max_depth: int | None = None,
        max_size: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.pruning = pruning
        self.price = price
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.max_size = max_size
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        self.require_choice("pruning", FOR_NUMBERS if self.task == "regression" else get_args(Pruning))
        self.require_number("price", 0, optional=True)

    def build(self, data: Dataset) -> Grown:
        grow_on = partial(grow, c45=False, min_leaf=self.min_leaf, max_depth=self.max_depth)
        return grow_and_prune(data, grow_on, self.pruning, self.seed, self.price)

    def costs(self, tree: Grown) -> np.ndarray:
        return squared_costs(tree)


class CARTClassifier(_CART, Classifier):
    """A binary tree grown by Gini's index, with levels in two groups, and pruned by cost-complexity.

    `price` is the fall in impurity that a leaf must earn; by default inner validation chooses it.
    `pruning` may instead be "critical_value", "reduced_error", "minimum_error" or "pessimistic".
    Every leaf holds `min_leaf` cases. `max_size` prunes further, to fit.
    """


class CARTRegressor(_CART, Regressor):
    """As `CARTClassifier`, by squared error. `price` is a share of the target's variance.

    Minimum error and pessimistic pruning count wrong classes, so they do not apply.
    """
