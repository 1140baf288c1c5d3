"""The tests of a tree, or of many, in flat arrays, and the kernels that send rows through them."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from glasswood.data.schema import Schema
from glasswood.jit import kernel, plain
from glasswood.models.base import Part, require
from glasswood.models.factors import Blank, Condition, OneOf, Threshold

LEAF = -1
SCORE = -2
"""In place of a column: the node tests an Additive score."""

COLUMN, FIRST_CHILD, N_BRANCHES, BLANK_BRANCH, OTHER_BRANCH, LEVELS_START, LEVELS_STOP = range(7)
N_FIELDS = 7
_BLOCK = 256


class Routes(Part, frozen=True, eq=False):
    """A node's children are adjacent and come after it.

    A test with no listed levels takes branch 0 at or below its threshold and branch 1 above it; with an infinite
    threshold it only parts blanks from the rest. Otherwise a listed level takes its branch and any other the
    `OTHER_BRANCH`. A blank takes the `BLANK_BRANCH`.
    """

    nodes: np.ndarray
    """A row of the fields above for each node."""
    thresholds: np.ndarray
    levels: np.ndarray
    """Rows of a level and its branch, ascending by level within a node's slice. Nodes may share a slice."""

    ARRAYS: ClassVar = {"nodes": (np.int32, 2), "thresholds": (np.float64, 1), "levels": (np.int32, 2)}

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def columns(self) -> frozenset[int]:
        tested = self.nodes[:, COLUMN]
        return frozenset(np.unique(tested[tested >= 0]).tolist())

    @cached_property
    def parents(self) -> np.ndarray:
        return parents_of(self.nodes)

    def children(self, node: int) -> range:
        first = self.nodes[node, FIRST_CHILD]
        return range(first, first + self.nodes[node, N_BRANCHES])

    def condition(self, node: int, branch: int) -> Condition:
        """What takes a row down this branch of a node that tests a column."""
        test = self.nodes[node].tolist()
        listed = self.levels[test[LEVELS_START] : test[LEVELS_STOP]].tolist()
        return branch_condition(test, float(self.thresholds[node]), listed, branch)

    def walk(self, matrix: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """Where each row stops, from its `start` or the root: at a leaf or at the test of a score."""
        places = np.zeros(matrix.shape[1], np.int32) if start is None else start.astype(np.int32)
        _walk(plain(matrix, np.float64), self.nodes, self.thresholds, self.levels, places)
        return places

    def add_leaves(self, matrix: np.ndarray, trees: np.ndarray, values: np.ndarray, totals: np.ndarray) -> None:
        """For each tree (a row of its root and its first output), add each row's leaf values to its totals."""
        _add_leaves(plain(matrix, np.float64), self.nodes, self.thresholds, self.levels, trees, values, totals)

    def check(self, schema: Schema) -> None:
        require(len(self) and self.nodes.shape[1] == N_FIELDS and self.levels.shape[1] == 2, "malformed tree")
        require(len(self.thresholds) == len(self) and not np.isnan(self.thresholds).any(), "malformed thresholds")
        is_test = self.nodes[:, COLUMN] != LEAF
        require(not self.nodes[~is_test, N_BRANCHES].any(), "a leaf has branches")
        column, first, n_branches, blank, other, start, stop = self.nodes[is_test].astype(np.int64).T
        require(((column >= SCORE) & (column < len(schema.columns))).all(), "a test reads no column")
        require(all(schema.columns[index].is_usable for index in self.columns), "a test reads a column left out")
        require(((first > np.flatnonzero(is_test)) & (first + n_branches <= len(self))).all(), "no such child")
        require(((n_branches >= 2) & (np.minimum(blank, other) >= 0)).all(), "no such branch")
        require((np.maximum(blank, other) < n_branches).all(), "no such branch")
        require(((start >= 0) & (start <= stop) & (stop <= len(self.levels))).all(), "no such levels")
        lists = stop > start
        require((n_branches[~lists] == 2).all() and (column[lists] >= 0).all(), "malformed test")
        for index, limit, low, high in np.unique(np.stack([column, n_branches, start, stop])[:, lists], axis=1).T:
            level, branch = self.levels[low:high].T
            require(level[0] >= 0 and level[-1] < len(schema.columns[index].levels), "no such level")
            require((level[1:] > level[:-1]).all() and branch.min() >= 0 and branch.max() < limit, "malformed levels")


def parents_of(nodes: np.ndarray) -> np.ndarray:
    """Of a single tree. The root is its own."""
    tests = np.flatnonzero(nodes[:, N_BRANCHES])
    tests = tests[np.argsort(nodes[tests, FIRST_CHILD])]
    return np.append(0, tests.repeat(nodes[tests, N_BRANCHES]))


def branch_condition(test: list[int], cut: float, listed: list[list[int]], branch: int) -> Condition:
    column, has_blanks = test[COLUMN], branch == test[BLANK_BRANCH]
    if not listed:
        return Blank(column, not has_blanks) if cut == np.inf else Threshold(column, cut, bool(branch), has_blanks)
    is_other = branch == test[OTHER_BRANCH]
    levels = tuple(level for level, own in listed if (own == branch) != is_other)
    return OneOf(column, levels, is_other, has_blanks) if levels else Blank(column, is_other)


@kernel
def _walk(
    matrix: np.ndarray, nodes: np.ndarray, thresholds: np.ndarray, levels: np.ndarray, places: np.ndarray
) -> None:
    # A block of rows steps down together: their loads overlap, and no jump depends on a comparison.
    moving = np.empty(_BLOCK, np.int64)
    for start in range(0, len(places), _BLOCK):
        n_moving = 0
        for row in range(start, min(start + _BLOCK, len(places))):
            moving[n_moving] = row
            n_moving += nodes[places[row], COLUMN] >= 0
        while n_moving:
            n_left = 0
            for index in range(n_moving):
                row = moving[index]
                node = places[row]
                cell = matrix[nodes[node, COLUMN], row]
                first = np.int64(nodes[node, LEVELS_START])
                span = nodes[node, LEVELS_STOP] - first
                branch = np.int32(cell > thresholds[node])
                if span:
                    while span > 1:
                        first += span // 2 * (levels[first + span // 2, 0] <= cell)
                        span -= span // 2
                    branch = levels[first, 1] if levels[first, 0] == cell else nodes[node, OTHER_BRANCH]
                if cell != cell:
                    branch = nodes[node, BLANK_BRANCH]
                child = nodes[node, FIRST_CHILD] + branch
                places[row] = child
                moving[n_left] = row
                n_left += nodes[child, COLUMN] >= 0
            n_moving = n_left


@kernel
def _add_leaves(
    matrix: np.ndarray,
    nodes: np.ndarray,
    thresholds: np.ndarray,
    levels: np.ndarray,
    trees: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
) -> None:
    places = np.empty(matrix.shape[1], np.int32)
    for tree in range(len(trees)):
        for row in range(len(places)):
            places[row] = trees[tree, 0]
        _walk(matrix, nodes, thresholds, levels, places)
        for row in range(len(places)):
            for output in range(values.shape[1]):
                totals[row, trees[tree, 1] + output] += values[places[row], output]
