"""Cost-complexity pruning (Breiman et al. 1984): the subtree with the least training cost plus a price for its size."""

import numpy as np
from scipy.special import xlogy

from glasswood.jit import kernel, plain
from glasswood.learners.trees.grown import Grown
from glasswood.models.routes import FIRST_CHILD, N_BRANCHES
from glasswood.models.tree import condition_sizes

PRICES = np.geomspace(0.5, 1e-6, 58)
"""Prices of a leaf to try, for each unit of training weight, from the smallest tree to the largest."""


def squared_costs(tree: Grown) -> np.ndarray:
    """Each node's Gini or squared error, less a constant that no split changes."""
    return -(tree.totals**2).sum(axis=1) / tree.cases


def entropy_costs(tree: Grown) -> np.ndarray:
    return xlogy(tree.cases, tree.cases) - xlogy(tree.totals, tree.totals).sum(axis=1)


def leaves_at(tree: Grown, costs: np.ndarray, price: float) -> np.ndarray:
    """The leaves of the cheapest subtree, at this price for a leaf and each unit of training weight."""
    return _at_price(tree, costs, price, costs)[0]


def leaves_within(tree: Grown, costs: np.ndarray, limit: int, leaf_sizes: np.ndarray | None = None) -> np.ndarray:
    """Those of the largest tree in the cost-complexity sequence that is within the size limit."""
    sizes = np.column_stack([np.ones(len(costs)) if leaf_sizes is None else leaf_sizes, condition_sizes(tree.routes)])
    sizes = plain(sizes, np.float64)
    is_leaf = tree.nodes[:, N_BRANCHES] == 0
    if sizes[is_leaf, 0].sum() + sizes[:, 1].sum() <= limit:
        return is_leaf
    cheap = 1e-12 * tree.cases[0]
    dear = 10 * tree.cases[0]
    for _ in range(32):
        middle = np.sqrt(cheap * dear)
        cheap, dear = (
            (cheap, middle) if _cheapest(tree.nodes, costs, sizes, middle, costs)[1] <= limit else (middle, dear)
        )
    is_leaf, size, _ = _cheapest(tree.nodes, costs, sizes, dear, costs)
    return is_leaf | (size > limit)


def best_price(trials: list[tuple[Grown, np.ndarray, np.ndarray]]) -> float:
    """Given trees with their nodes' training costs and held-out losses, the highest price with the least such loss."""
    losses = np.sum(
        [[_at_price(tree, costs, price, tested)[2] for price in PRICES] for tree, costs, tested in trials], 0
    )
    return float(PRICES[np.argmax(losses <= losses.min() + 1e-9 * np.ptp(losses))])


def _at_price(tree: Grown, costs: np.ndarray, price: float, held_out: np.ndarray) -> tuple[np.ndarray, float, float]:
    sizes = np.zeros((len(costs), 2))
    sizes[:, 0] = 1
    return _cheapest(tree.nodes, costs, sizes, price * tree.cases[0], held_out)


@kernel
def _cheapest(
    nodes: np.ndarray, costs: np.ndarray, sizes: np.ndarray, price: float, held_out: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """The best subtree's leaves, its size, and the sum of `held_out` over those leaves.

    `sizes` holds each node's size as a leaf and as a test.

    Children come after their parent, so one pass backwards finds the cheapest form of every subtree. `costs` and
    `held_out` are (nodes,), `sizes` is (nodes, 2), and `nodes` is as in `Routes`.
    """
    is_leaf = np.empty(len(nodes), np.bool_)
    below = np.empty((len(nodes), 3))
    for node in range(len(nodes) - 1, -1, -1):
        cost = 0.0
        size = sizes[node, 1]
        loss = 0.0
        for child in range(nodes[node, FIRST_CHILD], nodes[node, FIRST_CHILD] + nodes[node, N_BRANCHES]):
            cost = cost + below[child, 0]
            size = size + below[child, 1]
            loss = loss + below[child, 2]
        is_leaf[node] = not nodes[node, N_BRANCHES] or costs[node] + price * sizes[node, 0] <= cost + price * size
        if is_leaf[node]:
            cost = costs[node]
            size = sizes[node, 0]
            loss = held_out[node]
        below[node, 0] = cost
        below[node, 1] = size
        below[node, 2] = loss
    return is_leaf, below[0, 1], below[0, 2]


def prune_to_size(tree: Grown, costs: np.ndarray, limit: int) -> Grown:
    return tree.pruned(leaves_within(tree, costs, limit))
