"""The Tree form: tests on columns or on Additive scores, with a constant or an Additive in each leaf."""

from collections.abc import Collection
from functools import cached_property
from typing import ClassVar

import numpy as np
from msgspec import field

from glasswood.data.schema import Schema
from glasswood.models.additive import Additive
from glasswood.models.base import Form, require, require_finite, set_size
from glasswood.models.routes import (
    COLUMN,
    FIRST_CHILD,
    LEAF,
    LEVELS_START,
    LEVELS_STOP,
    N_BRANCHES,
    SCORE,
    Routes,
)


class Tree(Form, frozen=True, eq=False):
    routes: Routes
    values: np.ndarray
    """Each node's class probabilities or mean: the answer of a constant leaf."""
    cases: np.ndarray
    """The training weight that reached each node."""
    scores: dict[int, Additive] = field(default_factory=dict)
    """For each node that tests a score, an Additive with one output."""
    leaf_models: dict[int, Additive] = field(default_factory=dict)

    ARRAYS: ClassVar = {"values": (np.float64, 2), "cases": (np.float64, 1)}
    readable: ClassVar[bool] = True

    def leaves(self, matrix: np.ndarray) -> np.ndarray:
        """The leaf that each row reaches."""
        places = self.routes.walk(matrix)
        while waiting := rows_by_place(places, self.scores):
            for node, rows in waiting:
                above = self.scores[node].scores(matrix.take(rows, axis=1))[:, 0] > self.routes.thresholds[node]
                places[rows] = self.routes.nodes[node, FIRST_CHILD] + above
            places = self.routes.walk(matrix, places)
        return places

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        places = self.leaves(matrix)
        outputs = self.values.take(places, axis=0)
        for leaf, rows in rows_by_place(places, self.leaf_models):
            outputs[rows] = self.leaf_models[leaf].outputs(matrix.take(rows, axis=1))
        return outputs

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.routes.nodes[:, COLUMN] == LEAF))

    @cached_property
    def size(self) -> int:
        additives = sum(part.size for part in self.scores.values())
        additives += sum(part.size - 1 for part in self.leaf_models.values())
        return self.n_leaves + int(condition_sizes(self.routes).sum()) + additives

    @cached_property
    def columns(self) -> frozenset[int]:
        parts = [*self.scores.values(), *self.leaf_models.values()]
        return self.routes.columns.union(*(part.columns for part in parts))

    def check(self, schema: Schema, n_outputs: int) -> None:
        self.routes.check(schema)
        n_nodes, tested = len(self.routes), self.routes.nodes[:, COLUMN]
        require(self.values.shape == (n_nodes, n_outputs) and len(self.cases) == n_nodes, "values and nodes differ")
        require_finite(self.values, self.cases)
        first, count = self.routes.nodes[tested != LEAF][:, [FIRST_CHILD, N_BRANCHES]].T
        order = np.argsort(first)
        require(np.array_equal([*first[order], n_nodes], np.cumsum([1, *count[order]])), "a node has no single parent")
        require(sorted(self.scores) == np.flatnonzero(tested == SCORE).tolist(), "scores and tests do not match")
        require(all(0 <= leaf < n_nodes and tested[leaf] == LEAF for leaf in self.leaf_models), "no such leaf")
        for score in self.scores.values():
            score.check(schema, 1)
        for model in self.leaf_models.values():
            model.check(schema, n_outputs)


def rows_by_place(places: np.ndarray, wanted: Collection[int]) -> list[tuple[int, np.ndarray]]:
    """The rows at each of the wanted nodes that has any."""
    if not wanted:
        return []
    if len(places) == 1:  # Sorting would take as long as the rest of one case's answer.
        return [(places.item(), np.zeros(1, np.intp))] if places.item() in wanted else []
    order = np.argsort(places, kind="stable")
    nodes, starts = np.unique(places[order], return_index=True)
    return [
        (node, rows) for node, rows in zip(nodes.tolist(), np.split(order, starts[1:]), strict=False) if node in wanted
    ]


def condition_sizes(routes: Routes) -> np.ndarray:
    """The size of each node's test: one condition for every branch but the last, and one per five listed levels."""
    nodes = routes.nodes
    sizes = np.maximum(nodes[:, N_BRANCHES] - 1, 0)
    n_listed = nodes[:, LEVELS_STOP] - nodes[:, LEVELS_START]
    for node in np.flatnonzero((nodes[:, COLUMN] >= 0) & (n_listed > np.maximum(sizes, 5))):
        branches = routes.levels[nodes[node, LEVELS_START] : nodes[node, LEVELS_STOP], 1]
        per_branch = set_size(np.bincount(branches))
        sizes[node] += np.maximum(per_branch - 1, 0).sum()
    return sizes
