"""What the hybrid trees share: growing one node at a time, judging lines in nodes, and freezing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import kernel
from glasswood.learners.base import constant
from glasswood.learners.logitboost import BoostedRows
from glasswood.learners.trees.complexity import leaves_within
from glasswood.learners.trees.grown import Grown
from glasswood.models.additive import Additive
from glasswood.models.model import AnyForm
from glasswood.models.routes import COLUMN, FIRST_CHILD, LEAF, LEVELS_START, LEVELS_STOP, N_FIELDS, SCORE
from glasswood.models.tree import Tree

_LEAF_FIELDS = np.array([LEAF, *[0] * (N_FIELDS - 1)], np.int32)


class Test(NamedTuple):
    fields: np.ndarray
    """As a row of `Routes.nodes`, with its levels counted from 0."""
    gap: Any
    levels: np.ndarray


def grow_by_nodes(root: Any, expand: Callable[[Any], tuple[np.ndarray, Test | None, list[Any]]]) -> Grown:
    """`expand` turns a node's state into its weight by class, its test if any, and its children's states.

    It is called in the order of the nodes' numbers.
    """
    states = [root]
    rows = []
    gaps = []
    totals = []
    levels = [np.empty((0, 2), np.int32)]
    n_listed = 0
    for index, state in enumerate(states):
        own, test, children = expand(state)
        states[index] = None
        totals.append(own)
        gaps.append((np.nan, np.nan) if test is None else test.gap)
        rows.append(_LEAF_FIELDS if test is None else test.fields.copy())
        if test is not None:
            rows[-1][[FIRST_CHILD, LEVELS_START, LEVELS_STOP]] = len(states), n_listed, n_listed + len(test.levels)
            levels.append(test.levels)
            n_listed += len(test.levels)
            states += children
    by_class = np.array(totals)
    return Grown(np.array(rows), np.vstack(levels), np.array(gaps), by_class, by_class.sum(axis=1))


@dataclass(frozen=True)
class Hybrid:
    """A grown tree, and for each node the model that it would have as a leaf or the score that it tests."""

    tree: Grown
    leaf_model: Callable[[int], Additive | None]
    scores: Mapping[int, Additive] | None = None

    def freeze(self, data: Dataset, is_leaf: np.ndarray) -> tuple[Tree, np.ndarray]:
        """The tree with these nodes made leaves, and each of its nodes' numbers in the grown tree."""
        origins = np.flatnonzero(self.tree.kept(is_leaf))
        pruned = self.tree.pruned(is_leaf)
        values = pruned.values(data)
        scores = {}
        leaf_models = {}
        for node, (origin, column) in enumerate(zip(origins.tolist(), pruned.nodes[:, COLUMN].tolist(), strict=True)):
            if column == SCORE and self.scores:
                scores[node] = self.scores[origin]
            elif column == LEAF and (model := self.leaf_model(origin)):
                if model.terms:
                    leaf_models[node] = model
                elif data.target.is_numeric:
                    values[node] = model.intercept
        return Tree(pruned.routes, values, pruned.cases, scores, leaf_models), origins

    def versions(
        self, data: Dataset, is_leaf: np.ndarray, costs: np.ndarray, sizes: np.ndarray, limits: Sequence[int]
    ) -> list[AnyForm]:
        """With these nodes made leaves, then within each limit. `costs` and `sizes` are each node's as a leaf."""
        own = self.freeze(data, is_leaf)[0]

        def within(limit: int) -> AnyForm:
            if sizes[0] > limit:
                return constant(data)
            return self.freeze(data, is_leaf | leaves_within(self.tree, costs, limit, sizes))[0]

        return [own, *(own if own.size <= limit else within(limit) for limit in limits)]


def in_node_order(tree: Grown, data: Dataset) -> tuple[Dataset, np.ndarray]:
    """The rows arranged so that each node's are adjacent, and each node's start and stop."""
    order, spans = tree.spans(data.matrix)
    return replace(data, groups=None, times=None).take(order), spans


@kernel
def line_losses(cases: BoostedRows, spans: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """For each node, the weight of its rows that its line decides wrongly, and their Brier score.

    spans: (nodes, 2), each node's rows among `cases`.
    lines: (nodes, scores, 1 + features).
    Returns (nodes, 2).
    """
    losses = np.zeros((len(lines), 2))
    n_scores = lines.shape[1]
    scores = np.zeros((max(n_scores, 2), len(cases.labels)))
    for node in range(len(lines)):
        start = spans[node, 0]
        stop = spans[node, 1]
        for score in range(n_scores):
            own = scores[score + (n_scores == 1), start:stop]
            for row in range(len(own)):
                own[row] = lines[node, score, 0]
            for feature in range(len(cases.values)):
                weight = lines[node, score, 1 + feature]
                values = cases.values[feature, start:stop]
                for row in range(len(own) if weight else 0):
                    own[row] += weight * values[row]
        for row in range(start, stop):
            top = 0
            total = 0.0
            squares = 0.0
            for label in range(1, len(scores)):
                top = label if scores[label, row] > scores[top, row] else top
            right = 0.0
            for label in range(len(scores)):
                odds = 1.0 if label == top else np.exp(np.float32(scores[label, row] - scores[top, row]))
                total = total + odds
                squares = squares + odds * odds
                right = odds if label == cases.labels[row] else right
            losses[node, 0] += cases.weights[row] * (top != cases.labels[row])
            losses[node, 1] += cases.weights[row] * (1 - 2 * right / total + squares / total**2)
    return losses
