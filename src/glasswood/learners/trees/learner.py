"""What the tree learners share: their limits, and versions that fit a size."""

from collections.abc import Sequence

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Learner
from glasswood.learners.trees.complexity import prune_to_size
from glasswood.learners.trees.grown import Grown
from glasswood.models.model import AnyForm


class TreeLearner(Learner):
    min_leaf: float
    max_depth: int | None
    max_size: int | None

    def build(self, data: Dataset) -> Grown:
        """Grow and prune."""
        raise NotImplementedError

    def costs(self, tree: Grown) -> np.ndarray:
        """Each node's training cost as a leaf, which guides the pruning to a size."""
        raise NotImplementedError

    def check_parameters(self) -> None:
        self.require_number("min_leaf", 1)
        self.require_count("max_depth", 0, optional=True)
        self.require_count("max_size", 1, optional=True)

    def search_sizes(self, data: Dataset, limits: Sequence[int]) -> list[AnyForm]:
        tree = self.build(data)
        if self.max_size is not None:
            tree = prune_to_size(tree, self.costs(tree), self.max_size)
        return [each.freeze(data) for each in [tree, *(prune_to_size(tree, self.costs(tree), size) for size in limits)]]
