"""CART (Breiman, Friedman, Olshen and Stone 1984)."""

from functools import partial

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.learners.base import Classifier, Regressor
from glasswood.learners.trees.complexity import prune_at_price, squared_costs, validated_price
from glasswood.learners.trees.grown import Grown, grow
from glasswood.learners.trees.learner import TreeLearner

INNER_FOLDS = 5
VALIDATION_ROWS = 6000
UNVALIDATED_PRICE = 0.01


class _CART(TreeLearner):
    key = "cart"

    def __init__(
        self,
        price: float | None = None,
        min_leaf: float = 3,
        max_depth: int | None = None,
        max_size: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.price = price
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.max_size = max_size
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        self.require_number("price", 0, optional=True)

    def build(self, data: Dataset) -> Grown:
        grow_on = partial(grow, c45=False, min_leaf=self.min_leaf, max_depth=self.max_depth)
        price = self.price
        if price is None:
            splits = inner_splits(data, INNER_FOLDS, self.seed, enough_rows=VALIDATION_ROWS)
            price = validated_price(data, splits, grow_on) if splits else UNVALIDATED_PRICE
        return prune_at_price(grow_on(data), price)

    def costs(self, tree: Grown) -> np.ndarray:
        return squared_costs(tree)


class CARTClassifier(_CART, Classifier):
    """A binary tree grown by Gini's index, with levels in two groups, and pruned by cost-complexity.

    `price` is the fall in impurity that a leaf must earn; by default inner validation chooses it.
    Every leaf holds `min_leaf` cases. `max_size` prunes further, to fit.
    """


class CARTRegressor(_CART, Regressor):
    """As `CARTClassifier`, by squared error. `price` is a share of the target's variance."""
