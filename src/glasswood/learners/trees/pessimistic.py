"""C4.5's error-based pruning with subtree raising (Quinlan 1993, chapter 4)."""

from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import kernel, plain, step
from glasswood.learners.trees.grown import Grown
from glasswood.models.routes import (
    BLANK_BRANCH,
    COLUMN,
    FIRST_CHILD,
    LEAF,
    LEVELS_START,
    LEVELS_STOP,
    N_BRANCHES,
    N_FIELDS,
    OTHER_BRANCH,
)

SLACK = 0.1
"""The simpler tree wins unless it is expected to make this many more errors."""


def prune_pessimistically(tree: Grown, data: Dataset, confidence: float, *, raising: bool) -> Grown:
    tree = replace(tree, nodes=tree.nodes.copy(), gaps=tree.gaps.copy(), totals=tree.totals.copy())
    bound = confidence_bound(confidence)
    rows = plain(data.matrix, np.float64), plain(data.y, np.int64), plain(data.weights, np.float64)
    _prune(*rows, tree.nodes, tree.levels, tree.gaps, tree.totals, bound, bool(raising))
    return replace(tree, cases=tree.totals.sum(axis=1)).pruned(tree.nodes[:, COLUMN] == LEAF)


def confidence_bound(confidence: float) -> tuple[float, float]:
    return float(confidence), NormalDist().inv_cdf(1 - confidence)


def expected_errors(weights: np.ndarray, errors: np.ndarray, confidence: float) -> np.ndarray:
    """For each node, its weight times the upper confidence limit of its error rate."""
    return _upper_limits(plain(weights, np.float64), plain(errors, np.float64), confidence_bound(confidence))


@kernel
def _upper_limits(weights: np.ndarray, errors: np.ndarray, bound: tuple[float, float]) -> np.ndarray:
    """As `expected_errors`, on arrays of (nodes,)."""
    limits = np.empty(len(weights))
    for node in range(len(weights)):
        limits[node] = _upper_limit(weights[node], errors[node], bound)
    return limits


@step
def leaf_errors(totals: np.ndarray, bound: tuple[float, float]) -> float:
    weight = majority = 0.0
    for total in totals:
        weight += total
        majority = max(majority, total)
    return _upper_limit(weight, weight - majority, bound)


@step
def _upper_limit(weight: float, errors: float, bound: tuple[float, float]) -> float:
    confidence, z = bound
    # Wilson's limit, corrected for continuity. It is poor under one error, so there the exact limit is blended in.
    counted = max(errors, 1.0) + 0.5
    wilson = weight
    if counted < weight:
        spread = z * np.sqrt(counted * (1 - counted / weight) + z * z / 4)
        wilson = weight * (counted + z * z / 2 + spread) / (weight + z * z)
    if errors >= 1:
        return wilson
    return errors * wilson + (1 - errors) * weight * (1 - confidence ** (1 / weight))


@step
def _branch(matrix: np.ndarray, row: int, nodes: np.ndarray, node: int, levels: np.ndarray, gaps: np.ndarray) -> Any:
    cell = matrix[nodes[node, COLUMN], row]
    low = nodes[node, LEVELS_START]
    high = nodes[node, LEVELS_STOP]
    if cell != cell:
        return nodes[node, BLANK_BRANCH]
    if low == high:
        return np.int32(cell > gaps[node, 0] / 2 + gaps[node, 1] / 2 or cell >= gaps[node, 1])
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if levels[middle, 0] <= cell else (low, middle)
    return levels[low, 1] if levels[low, 0] == cell else nodes[node, OTHER_BRANCH]


@kernel
def _prune(
    matrix: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    nodes: np.ndarray,
    levels: np.ndarray,
    gaps: np.ndarray,
    totals: np.ndarray,
    bound: tuple[float, float],
    raising: bool,
) -> None:
    """From the leaves up, each node becomes the best of three: a leaf, its subtree, or its heaviest branch.

    A raised branch gets all of the node's rows, and is then pruned again.

    matrix: (all columns, rows). `labels` and `weights` are (rows,).
    nodes, levels, gaps, totals: as in `Grown`. All but `levels` are changed in place.
    """
    n_nodes, n_classes = totals.shape
    rows = np.empty(len(labels), np.int32)
    spare = np.empty(len(labels), np.int32)
    branches = np.empty(len(labels), np.int32)
    for row in range(len(rows)):
        rows[row] = row
    starts = np.empty(n_nodes, np.int32)
    stops = np.empty(n_nodes, np.int32)
    errors = np.empty(n_nodes)
    trial = np.empty((n_nodes, n_classes))
    tried_for = np.empty(n_nodes, np.int32)
    touched = np.empty(n_nodes, np.int32)
    # A node is pushed as itself to share out its rows, and as its complement to be judged after its children.
    stack = np.empty(n_nodes + 1, np.int32)
    height = 1
    stack[0] = 0
    starts[0] = 0
    stops[0] = len(rows)
    while height:
        height -= 1
        node = stack[height]
        if node >= 0:
            tried_for[node] = -1
            errors[node] = leaf_errors(totals[node], bound)
            first = nodes[node, FIRST_CHILD]
            n_branches = nodes[node, N_BRANCHES]
            if not n_branches:
                continue
            for child in range(first, first + n_branches):
                stops[child] = 0
                for label in range(n_classes):
                    totals[child, label] = 0.0
            below = -np.inf
            above = np.inf
            for position in range(starts[node], stops[node]):
                row = spare[position] = rows[position]
                branch = branches[position] = _branch(matrix, row, nodes, node, levels, gaps)
                stops[first + branch] += 1
                totals[first + branch, labels[row]] += weights[row]
                cell = matrix[nodes[node, COLUMN], row]
                below = cell if branch == 0 and cell > below else below
                above = cell if branch == 1 and cell < above else above
            if gaps[node, 1] == gaps[node, 1]:
                # A raised test has more rows, so a narrower gap.
                gaps[node, 0] = below
                gaps[node, 1] = above
            stack[height] = ~node
            start = starts[node]
            for child in range(first, first + n_branches):
                starts[child] = start
                start += stops[child]
                stops[child] = starts[child]
                height += 1
                stack[height] = child
            height += 1
            for position in range(starts[node], stops[node]):
                rows[stops[first + branches[position]]] = spare[position]
                stops[first + branches[position]] += 1
            continue

        node = ~node
        as_leaf = errors[node]
        as_tree = 0.0
        heaviest = -1
        most = 0.0
        for child in range(nodes[node, FIRST_CHILD], nodes[node, FIRST_CHILD] + nodes[node, N_BRANCHES]):
            as_tree += errors[child]
            weight = 0.0
            for label in range(n_classes):
                weight += totals[child, label]
            if weight > most:
                heaviest = child
                most = weight
        as_raised = np.inf
        if raising and nodes[heaviest, N_BRANCHES]:
            # Only the siblings' rows are new to the heaviest branch, so only the leaves that they reach change.
            n_touched = 0
            for position in range(starts[node], stops[node]):
                if starts[heaviest] <= position < stops[heaviest]:
                    continue
                row = rows[position]
                leaf = heaviest
                while nodes[leaf, N_BRANCHES]:
                    leaf = nodes[leaf, FIRST_CHILD] + _branch(matrix, row, nodes, leaf, levels, gaps)
                if tried_for[leaf] != node:
                    tried_for[leaf] = node
                    touched[n_touched] = leaf
                    n_touched += 1
                    for label in range(n_classes):
                        trial[leaf, label] = totals[leaf, label]
                trial[leaf, labels[row]] += weights[row]
            as_raised = errors[heaviest]
            for leaf in touched[:n_touched]:
                as_raised += leaf_errors(trial[leaf], bound) - errors[leaf]
        if as_leaf <= min(as_tree, as_raised) + SLACK:
            nodes[node, COLUMN] = LEAF
            nodes[node, N_BRANCHES] = 0
        elif as_raised <= as_tree + SLACK:
            for field in range(N_FIELDS):
                nodes[node, field] = nodes[heaviest, field]
            gaps[node, 0] = gaps[heaviest, 0]
            gaps[node, 1] = gaps[heaviest, 1]
            stack[height] = node
            height += 1
        else:
            errors[node] = as_tree
