"""Reading a fitted scikit-learn booster. This is the one place that touches its private attributes."""

from typing import Any

import numpy as np

from glasswood.learners.ensembles.coding import BinaryTree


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
