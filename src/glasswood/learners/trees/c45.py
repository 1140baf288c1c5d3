"""C4.5 (Quinlan 1993), with the 1996 correction for numeric tests."""

from functools import partial
from typing import Literal, get_args

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier
from glasswood.learners.trees.complexity import entropy_costs
from glasswood.learners.trees.grown import Grown, grow
from glasswood.learners.trees.learner import TreeLearner
from glasswood.learners.trees.pessimistic import prune_pessimistically
from glasswood.learners.trees.pruning import Pruning, grow_and_prune


class C45Classifier(TreeLearner, Classifier):
    """A tree grown by gain ratio, with a branch for each level, and pruned by pessimistic error.

    A lower `confidence` prunes harder, and None not at all. `raising` lets a subtree replace its parent.
    At least two branches of a test hold `min_leaf` cases. `max_size` prunes further, to fit.
    `pruning` may instead be any of `CARTClassifier`'s.

    >>> from glasswood import demo_loans
    >>> loans = demo_loans()
    >>> C45Classifier(max_size=9).fit(loans.drop(columns="repaid"), loans["repaid"]).size_ <= 9
    True
    """

    key = "c45"

    def __init__(
        self,
        pruning: Pruning | Literal["error_based"] = "error_based",
        confidence: float | None = 0.25,
        min_leaf: float = 2,
        raising: bool = True,
        max_depth: int | None = None,
        max_size: int | None = None,
    ) -> None:
        self.pruning = pruning
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.raising = raising
        self.max_depth = max_depth
        self.max_size = max_size

    def check_parameters(self) -> None:
        super().check_parameters()
        self.require_choice("pruning", ("error_based", *get_args(Pruning)))
        self.require_number("confidence", 1e-9, 0.5, optional=True)

    def build(self, data: Dataset) -> Grown:
        grow_on = partial(grow, c45=True, min_leaf=self.min_leaf, max_depth=self.max_depth)
        if self.pruning != "error_based":
            return grow_and_prune(data, grow_on, self.pruning, self.seed)
        tree = grow_on(data)
        if self.confidence is None:
            return tree
        return prune_pessimistically(tree, data, self.confidence, raising=self.raising)

    def costs(self, tree: Grown) -> np.ndarray:
        return entropy_costs(tree)
