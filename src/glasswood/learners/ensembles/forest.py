"""Random forests (Breiman 2001)."""

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier, Learner, Regressor
from glasswood.learners.calibration import calibrate, held_out, trainable_splits
from glasswood.learners.ensembles.coding import BinaryTree, Coding
from glasswood.learners.ensembles.random_tree import BLANK_LEFT, Drawn, add_votes, grow_tree
from glasswood.models.black_boxes import Ensemble
from glasswood.models.model import AnyForm

ROWS_PER_LEAF_CASE = 10_000
SHARES_PER_LEAF_CASE = 100_000
"""In rows times classes. Every node stores a share for each class."""
MOST_ROWS_PER_TREE = 100_000
LEAST_TREES_OUT_OF_BAG = 50
MOST_ROWS_OUT_OF_BAG = 20_000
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
        if data.groups is None and data.times is None and self.n_trees >= LEAST_TREES_OUT_OF_BAG:
            form, votes = self._grow(data, min(len(data), MOST_ROWS_OUT_OF_BAG))
            rows = np.flatnonzero(votes.any(axis=1))
            return calibrate(form, data, rows, votes[rows] / votes[rows].sum(axis=1, keepdims=True))[0]
        splits = trainable_splits(data, 4, self.seed, CALIBRATION_ROWS)
        tested = held_out(data, splits, lambda part: self._grow(part)[0])
        return calibrate(self._grow(data)[0], data, *tested)[0]

    def _grow(self, data: Dataset, n_voted: int = 0) -> tuple[Ensemble, np.ndarray]:
        """Also, for about `n_voted` of the rows, the votes of the trees that never drew them."""
        numeric = data.target.is_numeric
        n_drawn = min(len(data), MOST_ROWS_PER_TREE)
        n_slots = data.target.n_outputs
        coding = Coding(data, data.usable)
        random = np.random.default_rng(self.seed)
        n_columns = len(data.usable)
        ranks = coding.byte_ranks(data.matrix)
        votes = np.zeros((len(data), n_slots))
        least = max(n_drawn // ROWS_PER_LEAF_CASE, n_drawn * n_slots // SHARES_PER_LEAF_CASE)
        min_leaf = int(self.min_leaf or 1 + numeric + least)
        n_tried = max(int(0.4 * n_columns if numeric and n_columns <= 100 else n_columns**0.5), 1)
        slots = np.zeros(len(data), np.uint32) if numeric else data.y.astype(np.uint32)
        amounts = data.standard_y if numeric else np.ones(len(data))
        voted = np.sort(random.permutation(len(data))[:n_voted])
        trees = []
        for _ in range(int(self.n_trees)):
            copies = np.bincount(random.integers(len(data), size=n_drawn), minlength=len(data))
            rows = np.flatnonzero(copies)
            weights = copies[rows] * data.weights[rows]
            drawn = Drawn(rows.astype(np.uint32), slots[rows], weights * amounts[rows], weights)
            nodes, values = grow_tree(ranks, drawn, n_slots, n_tried, min_leaf, int(random.integers(2**62)))
            add_votes(ranks, voted[copies[voted] == 0], nodes, values, votes)
            left, feature, cut, blank_left = nodes[:, : BLANK_LEFT + 1].T.astype(np.int32)
            scale = (data.spread if numeric else 1.0) / self.n_trees
            trees.append(BinaryTree(left, left + 1, feature, cut, blank_left, values * scale))
        return coding.freeze(trees, data.prior if numeric else np.zeros(n_slots), "identity"), votes


class ForestClassifier(_Forest, Classifier):
    """A random forest with calibrated probabilities. By default `min_leaf` grows with the rows and the classes."""


class ForestRegressor(_Forest, Regressor):
    """A random forest for a numeric target."""
