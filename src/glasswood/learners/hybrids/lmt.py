"""Logistic model trees (Landwehr, Hall and Frank 2005), with the stopping rule of Sumner, Frank and Hall (2005)."""

from collections.abc import Sequence

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.learners.base import Classifier
from glasswood.learners.hybrids.nodes import Hybrid, in_node_order, line_losses
from glasswood.learners.logitboost import Lines, boost_down
from glasswood.learners.trees.complexity import PRICES, best_price, leaves_at
from glasswood.learners.trees.grown import Grown, grow
from glasswood.models.model import AnyForm

CAUTION = 0.3
VALIDATION_ROWS = 1500
UNVALIDATED_PRICE = 0.05


class LMTClassifier(Classifier):
    """A C4.5 tree in which each node boosts on from its parent's logistic model, pruned by cost-complexity.

    Inner validation chooses `price`, the fall in Brier score that a leaf must earn, unless it is given.
    """

    key = "lmt"

    def __init__(self, min_leaf: float = 5, price: float | None = None, random_state: int | None = 0) -> None:
        self.min_leaf = min_leaf
        self.price = price
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_number("min_leaf", 1)
        self.require_number("price", 0, optional=True)

    def search_sizes(self, data: Dataset, limits: Sequence[int]) -> list[AnyForm]:
        price = self._validated_price(data) if self.price is None else self.price
        tree, lines, fitted, costs = self._grown(data, is_stump=price >= PRICES[0])
        hybrid = Hybrid(tree, lambda node: lines.classifier(fitted[node]))
        sizes = 1 + fitted[:, :, 1:].any(axis=1).sum(axis=1)
        return hybrid.versions(data, leaves_at(tree, costs, price), costs, sizes, limits)

    def _grown(self, data: Dataset, *, is_stump: bool = False) -> tuple[Grown, Lines, np.ndarray, np.ndarray]:
        """The unpruned tree, its nodes' lines, and their training losses."""
        tree = grow(data, c45=True, min_leaf=self.min_leaf, max_depth=0 if is_stump else None)
        lines = Lines.over(data)
        ordered, spans = in_node_order(tree, data)
        cases = lines.cases(ordered)
        start = lines.start(data)
        fitted = np.repeat(start[None], len(spans), axis=0)
        scores = np.repeat(start[:, :1], len(data), axis=1)
        boost_down(cases, spans, tree.parents, lines.stopping(CAUTION), fitted, scores)
        return tree, lines, fitted, line_losses(cases, spans, fitted)[:, 1].copy()

    def _validated_price(self, data: Dataset) -> float:
        trials = []
        for train_rows, test_rows in inner_splits(data, 5, self.seed, enough_rows=VALIDATION_ROWS):
            if len((train := data.take(train_rows)).usable):
                tree, lines, fitted, costs = self._grown(train)
                tested, spans = in_node_order(tree, data.take(test_rows))
                trials.append((tree, costs, line_losses(lines.cases(tested), spans, fitted)[:, 0].copy()))
        return best_price(trials) if trials else UNVALIDATED_PRICE
