"""Reading fitted scikit-learn ensembles. This is the one place that touches their private attributes."""

from typing import Any

import numpy as np

from glasswood.learners.ensembles.coding import BinaryTree


def forest_trees(forest: Any, scale: float) -> list[BinaryTree]:
    """Trees whose leaves, times `scale`, add up to the forest's class shares or mean."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    return [
        BinaryTree(
            tree.children_left,
            tree.children_right,
            tree.feature,
            tree.threshold,
            tree.missing_go_to_left,
            tree.value[:, 0] * (scale / len(trees)),
        )
        for tree in trees
    ]


def boosted_trees(booster: Any, n_rounds: int, scale: float) -> tuple[list[BinaryTree], np.ndarray]:
    """The trees of the first rounds and the starting score, both times `scale`."""
    trees = [
        BinaryTree(
            nodes["left"].astype(np.int64),
            nodes["right"].astype(np.int64),
            nodes["feature_idx"],
            nodes["num_threshold"],
            nodes["missing_go_to_left"],
            nodes["value"][:, None] * scale,
            output,
        )
        for predictors in booster._predictors[:n_rounds]
        for output, nodes in enumerate(predictor.nodes for predictor in predictors)
    ]
    return trees, booster._baseline_prediction.ravel() * scale
