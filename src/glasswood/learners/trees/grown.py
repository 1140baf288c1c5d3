"""A tree as it is grown and pruned, before it is frozen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import short_decimal_between
from glasswood.jit import kernel, plain
from glasswood.learners.trees import search
from glasswood.learners.trees.lanes import Lanes, sort_lanes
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
    parents_of,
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

    @cached_property
    def routes(self) -> Routes:
        thresholds = np.full(len(self.nodes), np.inf)
        cuts = np.flatnonzero((self.nodes[:, COLUMN] != LEAF) & ~np.isnan(self.gaps[:, 1]))
        thresholds[cuts] = short_decimal_between(*self.gaps[cuts].T)
        return Routes(self.nodes, thresholds, self.levels)

    @cached_property
    def parents(self) -> np.ndarray:
        return parents_of(self.nodes)

    def added_up(self, amounts: np.ndarray) -> np.ndarray:
        """A row for each node: its own amounts and those of all below it."""
        return _added_up(self.parents, np.array(amounts, np.float64, order="C"))

    def spans(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An order of these rows in which each node's are adjacent, and each node's start and stop in it."""
        leaves = self.routes.walk(matrix)
        counts = self.added_up(np.bincount(leaves, minlength=len(self.nodes))[:, None])[:, 0].astype(np.int64)
        starts = _starts(self.parents, counts)
        return np.argsort(starts[leaves], kind="stable"), np.column_stack([starts, starts + counts])

    def recounted(self, data: Dataset) -> Self:
        """The same tests, with the totals of these rows."""
        rows = _rows(data, c45=False)
        leaves = self.routes.walk(data.matrix)
        totals = np.zeros(self.totals.shape)
        np.add.at(totals, (leaves, rows.slots), rows.amounts)
        cases = self.added_up(np.bincount(leaves, rows.weights, len(totals))[:, None])[:, 0].copy()
        return replace(self, totals=self.added_up(totals), cases=cases)

    def kept(self, is_leaf: np.ndarray) -> np.ndarray:
        """Whether each node can still be reached when these are made leaves."""
        return _reachable(self.nodes, is_leaf)

    def pruned(self, is_leaf: np.ndarray) -> Self:
        """The tree with these nodes made leaves, and without all that can no longer be reached."""
        nodes = self.nodes.copy()
        kept = self.kept(is_leaf)
        nodes[is_leaf] = 0
        nodes[is_leaf, COLUMN] = LEAF
        nodes = nodes[kept]
        nodes[:, FIRST_CHILD] = (np.cumsum(kept) - 1)[nodes[:, FIRST_CHILD]]
        n_listed = nodes[:, LEVELS_STOP] - nodes[:, LEVELS_START]
        starts = np.cumsum(n_listed) - n_listed
        levels = self.levels[np.repeat(nodes[:, LEVELS_START] - starts, n_listed) + np.arange(n_listed.sum())]
        nodes[:, LEVELS_START] = starts
        nodes[:, LEVELS_STOP] = starts + n_listed
        return replace(
            self, nodes=nodes, levels=levels, gaps=self.gaps[kept], totals=self.totals[kept], cases=self.cases[kept]
        )

    def values(self, data: Dataset) -> np.ndarray:
        if not data.target.is_numeric:
            return _smoothed_shares(self.nodes, self.totals, self.cases)
        return data.prior + self.totals / self.cases[:, None] * data.spread

    def freeze(self, data: Dataset) -> Tree:
        return Tree(self.routes, self.values(data), self.cases)


class Split(NamedTuple):
    fields: np.ndarray
    gap: np.ndarray
    levels: np.ndarray
    rows: list[np.ndarray]
    """Each branch's."""


def workspace(
    data: Dataset, *, c45: bool, min_leaf: float, max_depth: int | None = None
) -> tuple[np.ndarray, Lanes, Rows, Rule, Scratch]:
    matrix = plain(data.matrix, np.float64)
    lanes = sort_lanes(data)
    rows = _rows(data, c45)
    n_slots = data.target.n_outputs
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
    return matrix, lanes, rows, rule, scratch


def grow(data: Dataset, *, c45: bool, min_leaf: float, max_depth: int | None = None) -> Grown:
    return _grow(data, *workspace(data, c45=c45, min_leaf=min_leaf, max_depth=max_depth))[0]


def first_split(data: Dataset, min_leaf: float) -> Split | None:
    """The test that C4.5 would put at the root, if any."""
    parts = workspace(data, c45=True, min_leaf=min_leaf, max_depth=1)
    tree, spans = _grow(data, *parts)
    branches = [parts[-1].order[start:stop] for start, stop in spans[1:, :2].tolist()]
    return Split(tree.nodes[0], tree.gaps[0], tree.levels, branches) if branches else None


def _grow(
    data: Dataset, matrix: np.ndarray, lanes: Lanes, rows: Rows, rule: Rule, scratch: Scratch
) -> tuple[Grown, np.ndarray]:
    n_slots = data.target.n_outputs
    growth = room(min(1024, 4 << min(rule.max_depth, 8)) + 2 * len(scratch.runs.weights), n_slots)
    growth.totals[0] = np.bincount(rows.slots, rows.amounts, n_slots)
    growth.cases[0] = data.weights.sum()
    growth.spans[0] = 0, len(data), 0, -1
    progress = np.array([0, 1, 0])
    while True:
        search.grow(matrix, lanes, rows, rule, growth, scratch, progress)
        waiting, n_nodes, n_listed = progress
        if waiting < 0:
            nodes, gaps, totals, cases = (array[:n_nodes] for array in growth[:4])
            return Grown(nodes, growth.levels[:n_listed], gaps, totals, cases), growth.spans[:n_nodes]
        earlier = growth
        growth = room(2 * len(growth.nodes), n_slots)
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


def room(n_nodes: int, n_slots: int) -> Growth:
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
def _reachable(nodes: np.ndarray, is_leaf: np.ndarray) -> np.ndarray:
    """(nodes,). A child comes after its parent, so one pass forwards will do."""
    reached = np.zeros(len(nodes), np.bool_)
    reached[0] = True
    for node in range(len(nodes)):
        for branch in range(nodes[node, N_BRANCHES] if reached[node] and not is_leaf[node] else 0):
            reached[nodes[node, FIRST_CHILD] + branch] = True
    return reached


@kernel
def _added_up(parents: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Add each node's `amounts`, (nodes, slots), to its parent's, in place and from the last node back."""
    for node in range(len(parents) - 1, 0, -1):
        for slot in range(amounts.shape[1]):
            amounts[parents[node], slot] += amounts[node, slot]
    return amounts


@kernel
def _starts(parents: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Where each node's rows start: after its elder sibling's, or else with its parent's. All are (nodes,)."""
    starts = np.zeros(len(parents), np.int64)
    for node in range(1, len(parents)):
        follows_sibling = node > 1 and parents[node] == parents[node - 1]
        starts[node] = starts[node - 1] + counts[node - 1] if follows_sibling else starts[parents[node]]
    return starts


@kernel
def _smoothed_shares(nodes: np.ndarray, totals: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """(nodes, classes), as `totals`. From the root down, so that a small node leans on its smoothed parent."""
    shares = np.empty(totals.shape)
    for slot in range(totals.shape[1]):
        shares[0, slot] = totals[0, slot] / cases[0]
    for node in range(len(nodes)):
        for child in range(nodes[node, FIRST_CHILD], nodes[node, FIRST_CHILD] + nodes[node, N_BRANCHES]):
            for slot in range(totals.shape[1]):
                borrowed = PARENT_WEIGHT * shares[node, slot] + PRIOR_WEIGHT * shares[0, slot]
                shares[child, slot] = (totals[child, slot] + borrowed) / (cases[child] + PARENT_WEIGHT + PRIOR_WEIGHT)
    return shares
