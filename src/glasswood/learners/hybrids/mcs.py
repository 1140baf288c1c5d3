"""Model class selection (Brodley 1995): each node takes a test of one column, a linear test, or nearest neighbours.

Brodley chooses by heuristic rules. Here the shared split search chooses between the tests, and a node is handed to the
neighbours where their held-out errors are fewer than its subtree is expected to make.
"""

import numpy as np
from msgspec.structs import replace

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier
from glasswood.learners.calibration import calibrate, held_out, trainable_splits
from glasswood.learners.hybrids.functional import Functional, grow_functional
from glasswood.learners.knn import KNNClassifier
from glasswood.learners.trees.complexity import leaves_at
from glasswood.learners.trees.pessimistic import expected_errors
from glasswood.models.black_boxes import Calibrated
from glasswood.models.composites import Handover
from glasswood.models.routes import COLUMN, LEAF

CONFIDENCE = 0.05
VALIDATION_ROWS = 3000
LEAST_TESTED = 20
MOST_ROWS_COMPARED = 200_000


class MCSClassifier(Classifier):
    """A tree of single-column and linear tests, some of whose leaves ask the nearest training rows."""

    key = "mcs"

    def __init__(self, min_leaf: float = 15, random_state: int | None = 0) -> None:
        self.min_leaf = min_leaf
        self.random_state = random_state

    def objection(self, data: Dataset) -> str | None:
        too_long = len(data) > MOST_ROWS_COMPARED
        return f"it tries three models in each node, too slow past {MOST_ROWS_COMPARED:,} rows" if too_long else None

    def check_parameters(self) -> None:
        self.require_number("min_leaf", 1)

    def search(self, data: Dataset) -> Handover:
        grown = self._grow(data)
        knn = KNNClassifier(random_state=self.seed)
        splits = trainable_splits(data, 5, self.seed, VALIDATION_ROWS)
        rows, by_neighbours = held_out(data, splits, knn.search)
        by_tree = held_out(data, splits, lambda part: self._grow(part).pruned(part))[1]
        tree = grown.hybrid.tree
        totals = np.zeros((len(grown.costs), 3))
        leaves = grown.hybrid.freeze(data, np.zeros(len(totals), bool))[0].leaves(data.matrix.take(rows, axis=1))
        marks = [np.ones(len(rows)), *(each.argmax(axis=1) != data.y[rows] for each in (by_neighbours, by_tree))]
        np.add.at(totals, leaves, (data.weights[rows] * marks).T)
        tested, neighbours_wrong, tree_wrong = tree.added_up(totals).T

        # The tree's own estimates are scaled to its held-out errors, so that the two compete on equal terms.
        is_leaf = leaves_at(tree, grown.costs, 1e-9)
        claimed = grown.costs[is_leaf & tree.kept(is_leaf)].sum() / tree.cases[0]
        as_leaf = grown.costs * max((tree_wrong[0] + np.sqrt(tree_wrong[0])) / max(tested[0], 1) / claimed, 1)
        rates = expected_errors(tested.clip(LEAST_TESTED), neighbours_wrong, CONFIDENCE) / tested.clip(LEAST_TESTED)
        as_neighbours = np.where(tested >= LEAST_TESTED, rates * tree.cases, np.inf)
        frozen, origins = grown.hybrid.freeze(data, leaves_at(tree, np.minimum(as_leaf, as_neighbours), 1e-9))
        handed = np.flatnonzero((frozen.routes.nodes[:, COLUMN] == LEAF) & (as_neighbours < as_leaf)[origins])
        honest = calibrate(None, data, rows, by_tree)[0]
        assert isinstance(honest, Calibrated)
        frozen = replace(frozen, values=honest.adjusted(frozen.values))
        return Handover(frozen, tuple(handed.tolist()), knn.search(data) if len(handed) else None)

    def _grow(self, data: Dataset) -> Functional:
        return grow_functional(data, "inner", self.min_leaf, CONFIDENCE)
