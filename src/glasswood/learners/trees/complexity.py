"""Cost-complexity pruning (Breiman et al. 1984): the subtree with the least training cost plus a price for its size."""

from collections.abc import Callable

import numpy as np
from scipy.special import xlogy

from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split
from glasswood.jit import kernel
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


def prune_at_price(tree: Grown, price: float) -> Grown:
    return tree.pruned(_leaves_at(tree, squared_costs(tree), price * tree.cases[0], np.zeros(len(tree.nodes)))[0])


def prune_to_size(tree: Grown, costs: np.ndarray, limit: int) -> Grown:
    """The largest tree of the cost-complexity sequence whose size, as a reader counts it, is within the limit."""
    test_sizes = condition_sizes(tree.routes).astype(np.float64)

    def at(price: float) -> tuple[np.ndarray, float]:
        is_leaf, size, _ = _cheapest(tree.nodes, costs, test_sizes, price, costs)
        return is_leaf, size

    if test_sizes.sum() + np.count_nonzero(tree.nodes[:, N_BRANCHES] == 0) <= limit:
        return tree
    cheap, dear = 1e-12 * tree.cases[0], 10 * tree.cases[0]
    for _ in range(32):
        middle = np.sqrt(cheap * dear)
        cheap, dear = (cheap, middle) if at(middle)[1] <= limit else (middle, dear)
    return tree.pruned(at(dear)[0])


def validated_price(data: Dataset, splits: list[Split], grow: Callable[[Dataset], Grown]) -> float:
    """The price whose trees have the least held-out Brier score or squared error."""
    losses = np.zeros(len(PRICES))
    for train_rows, test_rows in splits:
        train, test = data.take(train_rows), data.take(test_rows)
        tree = grow(train)
        costs, held_out = squared_costs(tree), _held_out_costs(tree, train, test)
        losses += [_leaves_at(tree, costs, price * tree.cases[0], held_out)[1] for price in PRICES]
    return float(PRICES[np.argmax(losses <= losses.min() + 1e-9 * np.ptp(losses))])


def _leaves_at(tree: Grown, costs: np.ndarray, price: float, held_out: np.ndarray) -> tuple[np.ndarray, float]:
    is_leaf, _, loss = _cheapest(tree.nodes, costs, np.zeros(len(costs)), price, held_out)
    return is_leaf, loss


def _held_out_costs(tree: Grown, train: Dataset, test: Dataset) -> np.ndarray:
    """What the test rows that pass each node would lose there, less a constant."""
    places, values = tree.routes.walk(test.matrix), tree.values(train)
    totals = np.zeros((len(values), values.shape[1] + 1))
    totals[:, -1] = np.bincount(places, test.weights, len(values))
    if test.target.is_numeric:
        values = values - train.prior
        totals[:, 0] = np.bincount(places, test.weights * (test.y - train.prior), len(values))
    else:
        np.add.at(totals, (places, test.y), test.weights)
    _add_up(tree.nodes, totals)
    return (values * (values * totals[:, -1:] - 2 * totals[:, :-1])).sum(axis=1)


@kernel
def _add_up(nodes: np.ndarray, totals: np.ndarray) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        for child in range(nodes[node, FIRST_CHILD], nodes[node, FIRST_CHILD] + nodes[node, N_BRANCHES]):
            for slot in range(totals.shape[1]):
                totals[node, slot] += totals[child, slot]


@kernel
def _cheapest(
    nodes: np.ndarray, costs: np.ndarray, test_sizes: np.ndarray, price: float, held_out: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """The best subtree's leaves, its size, and the sum of `held_out` over those leaves."""
    is_leaf, below = np.empty(len(nodes), np.bool_), np.empty((len(nodes), 3))
    for node in range(len(nodes) - 1, -1, -1):
        cost, size, loss = 0.0, test_sizes[node], 0.0
        for child in range(nodes[node, FIRST_CHILD], nodes[node, FIRST_CHILD] + nodes[node, N_BRANCHES]):
            cost, size, loss = cost + below[child, 0], size + below[child, 1], loss + below[child, 2]
        is_leaf[node] = not nodes[node, N_BRANCHES] or costs[node] + price <= cost + price * size
        if is_leaf[node]:
            cost, size, loss = costs[node], 1.0, held_out[node]
        below[node, 0], below[node, 1], below[node, 2] = cost, size, loss
    return is_leaf, below[0, 1], below[0, 2]
