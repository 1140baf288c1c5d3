"""Functional trees (Gama 2004): logistic scores join the columns that a node may test, and may answer in its leaves."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Column, Schema
from glasswood.learners.base import Classifier
from glasswood.learners.hybrids.nodes import Hybrid, Test, grow_by_nodes
from glasswood.learners.logitboost import BoostedRows, Lines, boost
from glasswood.learners.trees.complexity import leaves_at
from glasswood.learners.trees.grown import first_split
from glasswood.learners.trees.pessimistic import expected_errors
from glasswood.models.additive import Additive
from glasswood.models.routes import COLUMN, SCORE
from glasswood.models.tree import Tree

Functions = Literal["both", "inner", "leaves"]
CAUTION = 0.4
ERRORS_PER_WEIGHT = 0.25
"""A fitted weight hides about this many errors on the training rows."""


class _Node(NamedTuple):
    data: Dataset
    """The node's rows, with a column for each score after the table's own."""
    cases: BoostedRows
    line: np.ndarray
    weights_above: float
    """The node's share of the weights that its ancestors fitted."""


@dataclass(frozen=True)
class Functional:
    hybrid: Hybrid
    costs: np.ndarray
    """The errors to expect of each node as a leaf."""

    def pruned(self, data: Dataset) -> Tree:
        return self.hybrid.freeze(data, leaves_at(self.hybrid.tree, self.costs, 1e-9))[0]


def grow_functional(data: Dataset, functions: Functions, min_leaf: float, confidence: float) -> Functional:
    lines = Lines.over(data)
    n_columns = len(data.matrix)
    stopping = lines.stopping(CAUTION)
    start = lines.start(data)
    leaf_cost = expected_errors(np.array([min_leaf]), np.zeros(1), confidence)[0]
    fitted: list[np.ndarray] = []
    errors: list[float] = []
    tested: dict[int, Additive] = {}

    def expand(node: _Node) -> tuple[np.ndarray, Test | None, list[_Node]]:
        rows = node.data
        scores = node.data.matrix[n_columns:]
        line = boost(node.cases, stopping, node.line, scores)
        n_moved = np.count_nonzero((line != node.line)[:, 1:].any(axis=0))
        if len(line) > 1:
            # Of many classes, each one's score is measured against the mean of all.
            line -= line.sum(axis=0) / len(line)
            scores -= scores.sum(axis=0) / len(line)
        decided = scores[0] > 0 if len(line) == 1 else scores.argmax(axis=0)
        totals = rows.class_weights
        weight = totals.sum()
        wrong = rows.weights @ (decided != rows.y)
        n_weights = node.weights_above + n_moved
        fitted.append(line)
        errors.append(wrong + ERRORS_PER_WEIGHT * n_weights)
        # A score that this node hardly changed has been tested above, or passed over there.
        is_offered = functions == "inner" or (functions == "both" and n_moved > 1)
        # Pruning would undo a split that can save fewer errors than one more leaf is expected to make.
        can_gain = min(weight - totals.max(), np.inf if functions == "inner" else wrong) > leaf_cost
        split = None
        if can_gain and weight >= 2 * min_leaf:
            split = first_split(rows if is_offered else replace(rows, matrix=rows.matrix[:n_columns]), min_leaf)
        if split is None:
            return totals, None, []
        test = Test(split.fields, split.gap, split.levels)
        if (score := test.fields[COLUMN] - n_columns) >= 0:
            tested[len(fitted) - 1] = lines.score(line[[score]])
            test.fields[COLUMN] = SCORE
        parts = [(rows.take(own), node.cases.take(own)) for own in split.rows]
        return (
            totals,
            test,
            [_Node(*part, line, n_weights * part[0].weights.sum() / weight) for part in parts],
        )

    schema = Schema(data.schema.columns + (Column("score", "number"),) * lines.n_scores)
    matrix = np.vstack([data.matrix, np.repeat(start[:, :1], len(data), axis=1)])
    tree = grow_by_nodes(
        _Node(Dataset(schema, data.target, matrix, data.y, data.weights), lines.cases(data), start, 0), expand
    )
    as_constant = expected_errors(tree.cases, tree.cases - tree.totals.max(axis=1), confidence)
    as_line = expected_errors(tree.cases, np.minimum(errors, tree.cases), confidence)
    has_line = (as_line < as_constant) & (functions != "inner")
    hybrid = Hybrid(tree, lambda node: lines.classifier(fitted[node]) if has_line[node] else None, tested)
    return Functional(hybrid, np.where(has_line, as_line, as_constant))


class FTClassifier(Classifier):
    """A tree with logistic functions at its inner nodes, in its leaves, or both, pruned by pessimistic error.

    `functions` is "both", "inner" or "leaves". A lower `confidence` prunes harder.
    """

    key = "ft"

    def __init__(self, functions: Functions = "both", min_leaf: float = 8, confidence: float = 0.01) -> None:
        self.functions = functions
        self.min_leaf = min_leaf
        self.confidence = confidence

    def check_parameters(self) -> None:
        self.require_choice("functions", get_args(Functions))
        self.require_number("min_leaf", 1)
        self.require_number("confidence", 1e-9, 0.5)

    def search(self, data: Dataset) -> Tree:
        return grow_functional(data, self.functions, self.min_leaf, self.confidence).pruned(data)
