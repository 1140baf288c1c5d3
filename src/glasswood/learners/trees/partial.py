"""Partial trees (Frank and Witten 1998): grow only as much of a pruned C4.5 tree as it takes to trust one leaf."""

import numpy as np

from glasswood.jit import kernel, step
from glasswood.learners.trees.lanes import ROW, Lanes
from glasswood.learners.trees.pessimistic import SLACK, leaf_errors
from glasswood.learners.trees.search import (
    START,
    STOP,
    Growth,
    Rows,
    Rule,
    Scratch,
    best_lane,
    cost_of,
    first_entry,
    split_node,
)
from glasswood.models.routes import COLUMN, FIRST_CHILD, LEAF, LEVELS_START, LEVELS_STOP, N_BRANCHES


@step
def _open_root(
    master: np.ndarray, is_left: np.ndarray, lanes: Lanes, rows: Rows, growth: Growth, scratch: Scratch
) -> None:
    """Give the root the rows that are left. `master` holds the sorted lanes, and sheds the other rows in passing."""
    n_left = 0
    growth.cases[0] = 0.0
    for label in range(growth.totals.shape[1]):
        growth.totals[0, label] = 0.0
    for row in range(len(is_left)):
        if is_left[row]:
            scratch.order[n_left] = row
            growth.totals[0, rows.slots[row]] += rows.weights[row]
            growth.cases[0] += rows.weights[row]
            n_left += 1
    for index in range(len(master)):
        lane = master[index]
        front = np.uint64(len(is_left) - 1)
        entries = lane[first_entry(lane) :]
        for position in range(len(entries) - 1, -1, -1):
            lane[front] = entry = entries[np.uint64(position)]
            front -= np.uint64(is_left[np.uint64(entry & ROW)])
        entries = lane[np.int64(front) + 1 :]
        copy = lanes.entries[index, n_left - len(entries) : n_left]
        lanes.entries[index, 0] = ~len(entries)
        for position in range(len(entries)):
            copy[position] = entries[position]
        if len(entries) < len(lane):
            lane[0] = ~len(entries)
    growth.spans[0, START] = 0
    growth.spans[0, STOP] = n_left


@kernel
def next_rule(
    matrix: np.ndarray,
    master: np.ndarray,
    is_left: np.ndarray,
    lanes: Lanes,
    rows: Rows,
    rule: Rule,
    bound: tuple[float, float],
    growth: Growth,
    scratch: Scratch,
) -> np.ndarray:
    """The nodes from the root to the partial tree's heaviest leaf, whose rows are then no longer left.

    Split a node, and go into its purest child first. A node whose children are all leaves is pruned if that is
    expected to err no more. The first that is not pruned ends the search.

    master: (lanes, rows), the lanes as first sorted.
    is_left: (rows,), whether no earlier rule covers the row.
    The others are as for `search.grow`, and `bound` as for `leaf_errors`.
    """
    nodes = growth.nodes
    totals = growth.totals
    cases = growth.cases
    parents = np.empty(len(nodes), np.int64)
    is_seen = np.empty(len(nodes), np.bool_)
    _open_root(master, is_left, lanes, rows, growth, scratch)
    node = 0
    n_nodes = 1
    n_listed = 0
    parents[0] = -1
    is_seen[0] = False
    while True:
        if not is_seen[node]:
            is_seen[node] = True
            nodes[node, COLUMN] = LEAF
            nodes[node, N_BRANCHES] = 0
            growth.gaps[node, 0] = growth.gaps[node, 1] = np.nan
            has_room = max(n_nodes, n_listed) + len(scratch.runs.weights) <= len(nodes)
            chosen = best_lane(lanes, rows, rule, growth, node, scratch) if has_room else -1
            if chosen >= 0:
                for child in range(n_nodes, n_nodes + len(scratch.runs.weights)):
                    parents[child] = node
                    is_seen[child] = False
                    cases[child] = 0.0
                    growth.spans[child, STOP] = 0
                    for label in range(totals.shape[1]):
                        totals[child, label] = 0.0
                nodes[node, FIRST_CHILD] = n_nodes
                nodes[node, LEVELS_START] = n_listed
                nodes[node, LEVELS_STOP] = n_listed
                split_node(matrix, lanes, chosen, rows, rule, growth, node, scratch)
                n_nodes = n_nodes + nodes[node, N_BRANCHES]
                n_listed = nodes[node, LEVELS_STOP]
        purest = -1
        lowest = np.inf
        as_tree = 0.0
        for child in range(nodes[node, FIRST_CHILD], nodes[node, FIRST_CHILD] + nodes[node, N_BRANCHES]):
            as_tree += leaf_errors(totals[child], bound)
            entropy = cost_of(totals[child], cases[child], rule.c45, rows.n_log_n) / cases[child]
            if not is_seen[child] and entropy < lowest - 1e-9:
                purest = child
                lowest = entropy
        if purest >= 0:
            node = purest
            continue
        # Every child is a leaf. A subtree that survives pruning ends the search.
        if nodes[node, N_BRANCHES] and leaf_errors(totals[node], bound) > as_tree + SLACK:
            break
        for child in range(nodes[node, FIRST_CHILD], nodes[node, FIRST_CHILD] + nodes[node, N_BRANCHES]):
            is_seen[child] = False
        nodes[node, N_BRANCHES] = 0
        if not node:
            break
        node = parents[node]

    heaviest = -1
    for node in range(n_nodes):
        if is_seen[node] and not nodes[node, N_BRANCHES] and (heaviest < 0 or cases[node] > cases[heaviest] + 1e-9):
            heaviest = node
    for row in scratch.order[growth.spans[heaviest, START] : growth.spans[heaviest, STOP]]:
        is_left[row] = False
    start = len(parents)
    trail = np.empty(start, np.int64)
    while heaviest >= 0:
        start -= 1
        trail[start] = heaviest
        heaviest = parents[heaviest]
    return trail[start:]
