"""Perceptron trees (Utgoff 1988): tests of single columns, down to where a linear threshold unit is enough."""

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import kernel, plain, step
from glasswood.learners.base import Classifier
from glasswood.learners.hybrids.nodes import Hybrid, in_node_order, line_losses
from glasswood.learners.logitboost import Lines
from glasswood.learners.screening import screening_remark, strongest_columns
from glasswood.learners.trees.complexity import leaves_at
from glasswood.learners.trees.grown import grow
from glasswood.learners.trees.pessimistic import expected_errors
from glasswood.models.tree import Tree

MOST_COLUMNS = 60
LEAST_PASSES = 3
LEAST_UPDATES = 1500
ERRORS_PER_WEIGHT = 0.25
CONFIDENCE = 0.25


class PerceptronTreeClassifier(Classifier):
    """A C4.5 tree whose leaves are averaged perceptrons, scaled to give probabilities.

    Real rows are seldom separable, so a node becomes such a leaf where that is expected to err least.
    """

    key = "perceptron_tree"

    def __init__(self, min_leaf: float = 10, random_state: int | None = 0) -> None:
        self.min_leaf = min_leaf
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_number("min_leaf", 1)

    def remark(self, data: Dataset) -> str | None:
        return screening_remark(data, MOST_COLUMNS)

    def search(self, data: Dataset) -> Tree:
        tree = grow(data, c45=True, min_leaf=self.min_leaf)
        lines = Lines.over(data, strongest_columns(data, MOST_COLUMNS))
        ordered, spans = in_node_order(tree, data)
        cases = lines.cases(ordered)
        n_features = len(lines.features)
        as_constant = expected_errors(tree.cases, tree.cases - tree.totals.max(axis=1), CONFIDENCE)
        hidden = ERRORS_PER_WEIGHT * n_features * np.sqrt(np.maximum(np.count_nonzero(tree.totals, axis=1) - 1, 0))
        trained = np.flatnonzero((hidden > 0) & (hidden < as_constant))
        units = np.zeros((len(spans), data.target.n_outputs, 1 + n_features))
        draws = np.random.default_rng(self.seed).random(max(LEAST_PASSES * len(data), LEAST_UPDATES))
        _train(
            plain(cases.values.T, np.float32),
            cases.labels,
            cases.weights / cases.weights.mean(),
            spans,
            trained,
            draws,
            units,
        )
        units = plain(np.diff(units, axis=1) if lines.n_scores == 1 else units, np.float64)
        errors = np.minimum(line_losses(cases, spans, units)[:, 0] + hidden, tree.cases)
        as_unit = np.where(units.any(axis=(1, 2)), expected_errors(tree.cases, errors, CONFIDENCE), np.inf)
        hybrid = Hybrid(tree, lambda node: lines.classifier(units[node]) if as_unit[node] < as_constant[node] else None)
        return hybrid.freeze(data, leaves_at(tree, np.minimum(as_unit, as_constant), 1e-9))[0]


@step
def _activate(unit: np.ndarray, point: np.ndarray, scores: np.ndarray) -> int:
    """Fill each class's score, and return the highest's class."""
    top = 0
    for label in range(len(unit)):
        total = unit[label, 0]
        for feature in range(len(point)):
            total += unit[label, 1 + feature] * point[feature]
        scores[label] = total
        top = label if total > scores[top] + 1e-9 else top
    return top


@step
def _temper(unit: np.ndarray, points: np.ndarray, labels: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    """Scale the unit by Newton steps on its log loss. Each label is doubted a little, so the scale is finite."""
    scale = 0.0
    doubt = len(scores) / (len(labels) + len(scores))
    for _ in range(8):
        slope = 0.0
        bend = 1e-9
        for row in range(len(labels)):
            top = _activate(unit, points[row], scores)
            total = first = second = plain_mean = 0.0
            for score in scores:
                odds = np.exp(scale * (score - scores[top]))
                total = total + odds
                first = first + odds * score
                second = second + odds * score * score
                plain_mean += score / len(scores)
            slope += weights[row] * ((1 - doubt) * scores[labels[row]] + doubt * plain_mean - first / total)
            bend += weights[row] * (second / total - (first / total) ** 2)
        scale = max(scale + slope / bend, scale / 2)
    for label in range(len(unit)):
        for index in range(unit.shape[1]):
            unit[label, index] *= scale


@kernel
def _train(
    points: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    trained: np.ndarray,
    draws: np.ndarray,
    units: np.ndarray,
) -> None:
    """An averaged perceptron for each of the `trained` nodes, scaled to give probabilities.

    A mistake moves the right class's weights towards the row and the wrong class's away. A change counts in the
    average for as long as it has stood, so no earlier weights need be kept.

    points: (rows, features), in the nodes' order, as are `labels` and `weights`, (rows,).
    spans: (nodes, 2), each node's rows.
    draws: uniform numbers that pick the rows, one for each update.
    units: (nodes, classes, 1 + features), filled.
    """
    scores = np.empty(units.shape[1])
    for node in trained:
        start = spans[node, 0]
        stop = spans[node, 1]
        average = units[node]
        current = np.zeros(units[node].shape)
        n_updates = max(LEAST_PASSES * (stop - start), LEAST_UPDATES)
        for update in range(n_updates):
            row = start + int(draws[update] * (stop - start))
            decided = _activate(current, points[row], scores)
            for index in range(current.shape[1] if decided != labels[row] else 0):
                change = weights[row] * (points[row, index - 1] if index else 1.0)
                for label, signed in ((labels[row], change), (decided, -change)):
                    current[label, index] += signed
                    average[label, index] += signed * (1 - update / n_updates)
        _temper(average, points[start:stop], labels[start:stop], weights[start:stop], scores)
