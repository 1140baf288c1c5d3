"""A tree as it is grown and pruned, before it is frozen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import short_decimal_between
from glasswood.jit import kernel, plain
from glasswood.learners.trees import search
from glasswood.learners.trees.lanes import sort_lanes
from glasswood.learners.trees.search import Growth, Rows, Rule, Runs, Scratch
from glasswood.models.routes import (
    COLUMN,
    FIRST_CHILD,
    LEAF,
    LEVELS_START,
    LEVELS_STOP,
    N_BRANCHES,
    N_FIELDS,
    Routes,
)
from glasswood.models.tree import Tree

UNLIMITED_DEPTH = 1 << 30
PARENT_WEIGHT = 3.0
PRIOR_WEIGHT = 0.5
"""A node's class shares are smoothed with this many cases of its parent's shares and of the whole table's."""


@dataclass(frozen=True)
class Grown:
    nodes: np.ndarray
    levels: np.ndarray
    gaps: np.ndarray
    """The training values on either side of each threshold; NaN above where only blanks lie there."""
    totals: np.ndarray
    """Each node's weight by class, or its weighted sum of the standardised target."""
    cases: np.ndarray

    @property
    def routes(self) -> Routes:
        thresholds = np.full(len(self.nodes), np.inf)
        cuts = np.flatnonzero((self.nodes[:, COLUMN] != LEAF) & ~np.isnan(self.gaps[:, 1]))
        thresholds[cuts] = short_decimal_between(*self.gaps[cuts].T)
        return Routes(self.nodes, thresholds, self.levels)

    def pruned(self, is_leaf: np.ndarray) -> Self:
        """The tree with these nodes made leaves, and without all that can no longer be reached."""
        nodes = self.nodes.copy()
        nodes[is_leaf] = 0
        nodes[is_leaf, COLUMN] = LEAF
        kept = _reachable(nodes)
        nodes = nodes[kept]
        nodes[:, FIRST_CHILD] = (np.cumsum(kept) - 1)[nodes[:, FIRST_CHILD]]
        n_listed = nodes[:, LEVELS_STOP] - nodes[:, LEVELS_START]
        starts = np.cumsum(n_listed) - n_listed
        levels = self.levels[np.repeat(nodes[:, LEVELS_START] - starts, n_listed) + np.arange(n_listed.sum())]
        nodes[:, LEVELS_START], nodes[:, LEVELS_STOP] = starts, starts + n_listed
        return replace(
            self, nodes=nodes, levels=levels, gaps=self.gaps[kept], totals=self.totals[kept], cases=self.cases[kept]
        )

    def values(self, data: Dataset) -> np.ndarray:
        if not data.target.is_numeric:
            return _smoothed_shares(self.nodes, self.totals, self.cases)
        return data.prior + self.totals / self.cases[:, None] * data.spread

    def freeze(self, data: Dataset) -> Tree:
        return Tree(self.routes, self.values(data), self.cases)


def grow(data: Dataset, *, c45: bool, min_leaf: float, max_depth: int | None = None) -> Grown:
    matrix, lanes = plain(data.matrix, np.float64), sort_lanes(data)
    rows, n_slots = _rows(data, c45), data.target.n_outputs
    most = max(int(lanes.n_levels.max(initial=0)) + 1, 2)
    scratch = Scratch(
        order=np.arange(len(data), dtype=np.int32),
        branch_of=np.empty(len(data), np.int32),
        spare=np.empty(len(data), np.int64),
        side=np.empty(n_slots),
        found=np.empty((len(lanes.columns), 4)),
        runs=Runs(np.empty((most, n_slots)), np.empty(most), *np.empty((3, most), np.int64)),
    )
    rule = Rule(c45, float(min_leaf), UNLIMITED_DEPTH if max_depth is None else int(max_depth))

    growth = _room(1024 + most, n_slots)
    growth.totals[0], growth.cases[0] = np.bincount(rows.slots, rows.amounts, n_slots), data.weights.sum()
    growth.spans[0] = 0, len(data), 0, -1
    progress = np.array([0, 1, 0])
    while True:
        search.grow(matrix, lanes, rows, rule, growth, scratch, progress)
        waiting, n_nodes, n_listed = progress
        if waiting < 0:
            nodes, gaps, totals, cases = (array[:n_nodes] for array in growth[:4])
            return Grown(nodes, growth.levels[:n_listed], gaps, totals, cases)
        earlier, growth = growth, _room(2 * len(growth.nodes), n_slots)
        for old, new in zip(earlier, growth, strict=True):
            new[: len(old)] = old


def _rows(data: Dataset, c45: bool) -> Rows:
    weights = plain(data.weights, np.float64)
    if data.target.is_numeric:
        amounts = weights * data.standard_y
        return Rows(np.zeros(len(data), np.int32), amounts, weights, np.empty(0))
    whole = c45 and weights.sum() <= 8 * len(data) and (weights == np.floor(weights)).all()
    n_log_n = np.arange(weights.sum() + 1 if whole else 0, dtype=np.float64)
    n_log_n[1:] *= np.log(n_log_n[1:])
    return Rows(data.y.astype(np.int32), weights, weights, n_log_n)


def _room(n_nodes: int, n_slots: int) -> Growth:
    nodes = np.zeros((n_nodes, N_FIELDS), np.int32)
    nodes[:, COLUMN] = LEAF
    return Growth(
        nodes,
        np.full((n_nodes, 2), np.nan),
        np.zeros((n_nodes, n_slots)),
        np.zeros(n_nodes),
        np.zeros((n_nodes, 4), np.int32),
        np.zeros((n_nodes, 2), np.int32),
    )


@kernel
def _reachable(nodes: np.ndarray) -> np.ndarray:
    reached = np.zeros(len(nodes), np.bool_)
    reached[0] = True
    for node in range(len(nodes)):
        for branch in range(nodes[node, N_BRANCHES] if reached[node] else 0):
            reached[nodes[node, FIRST_CHILD] + branch] = True
    return reached


@kernel
def _smoothed_shares(nodes: np.ndarray, totals: np.ndarray, cases: np.ndarray) -> np.ndarray:
    shares = np.empty(totals.shape)
    for slot in range(totals.shape[1]):
        shares[0, slot] = totals[0, slot] / cases[0]
    for node in range(len(nodes)):
        for child in range(nodes[node, FIRST_CHILD], nodes[node, FIRST_CHILD] + nodes[node, N_BRANCHES]):
            for slot in range(totals.shape[1]):
                borrowed = PARENT_WEIGHT * shares[node, slot] + PRIOR_WEIGHT * shares[0, slot]
                shares[child, slot] = (totals[child, slot] + borrowed) / (cases[child] + PARENT_WEIGHT + PRIOR_WEIGHT)
    return shares
