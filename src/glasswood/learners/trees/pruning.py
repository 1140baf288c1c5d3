"""The five ways to prune that Mingers (1989) compared."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.learners.trees.complexity import PRICES, best_price, leaves_at, squared_costs
from glasswood.learners.trees.grown import Grown
from glasswood.models.routes import N_BRANCHES

Pruning = Literal["error_complexity", "critical_value", "minimum_error", "reduced_error", "pessimistic"]
FOR_NUMBERS = ("error_complexity", "critical_value", "reduced_error")
INNER_FOLDS = 5
VALIDATION_ROWS = 6000
UNVALIDATED_PRICE = 0.01
Grow = Callable[[Dataset], Grown]


def grow_and_prune(data: Dataset, grow: Grow, pruning: str, seed: int, price: float | None = None) -> Grown:
    """`price` fixes what error-complexity and critical value otherwise choose by inner validation."""
    if pruning == "reduced_error":
        return _reduced_error(data, grow, seed)
    tree = grow(data)
    if pruning == "minimum_error":
        return tree.pruned(_minimum_error(tree))
    if pruning == "pessimistic":
        return tree.pruned(_pessimistic(tree))
    if price is None:
        splits = inner_splits(data, INNER_FOLDS, seed, enough_rows=VALIDATION_ROWS)
        trials = [_trial(data.take(train), data.take(test), grow) for train, test in splits]
        choose = best_price if pruning == "error_complexity" else _best_critical_value
        price = choose(trials) if trials else UNVALIDATED_PRICE
    if pruning == "critical_value":
        return tree.pruned(_strongest_below(tree) <= price * tree.cases[0])
    return tree.pruned(leaves_at(tree, squared_costs(tree), price))


def _trial(train: Dataset, test: Dataset, grow: Grow) -> tuple[Grown, np.ndarray, np.ndarray]:
    """A tree, its nodes' training costs, and their Brier score or squared error on the test rows, less a constant."""
    tree = grow(train)
    values = tree.values(train)
    (totals, cases) = _held_out_totals(tree, train, test)
    values = (values - train.prior) / train.spread if train.target.is_numeric else values
    return tree, squared_costs(tree), (values * (values * cases[:, None] - 2 * totals)).sum(axis=1)


def _held_out_totals(tree: Grown, train: Dataset, test: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """As the tree's own totals and cases, for the test rows."""
    totals = np.zeros((len(tree.nodes), tree.totals.shape[1] + 1))
    places = tree.routes.walk(test.matrix)
    totals[:, -1] = np.bincount(places, test.weights, len(totals))
    if test.target.is_numeric:
        totals[:, 0] = np.bincount(places, test.weights * (test.y - train.prior) / train.spread, len(totals))
    else:
        np.add.at(totals, (places, test.y), test.weights)
    totals = tree.added_up(totals)
    return totals[:, :-1], totals[:, -1]


def _gains(tree: Grown, costs: np.ndarray) -> np.ndarray:
    """How much each node's own split lowers the cost."""
    return (costs - np.bincount(tree.parents[1:], costs[1:], len(costs))) * (tree.nodes[:, N_BRANCHES] > 0)


def _strongest_below(tree: Grown) -> np.ndarray:
    """The greatest gain of any split at or below each node. A node stays if that reaches the critical value."""
    strongest = _gains(tree, squared_costs(tree)).tolist()
    parents = tree.parents.tolist()
    for node in range(len(parents) - 1, 0, -1):
        strongest[parents[node]] = max(strongest[parents[node]], strongest[node])
    return np.array(strongest)


def _best_critical_value(trials: list[tuple[Grown, np.ndarray, np.ndarray]]) -> float:
    gains = sum(
        (_strongest_below(tree) > PRICES[:, None] * tree.cases[0]) @ _gains(tree, held_out)
        for tree, _, held_out in trials
    )
    return float(PRICES[np.argmax(gains)])


def _reduced_error(data: Dataset, grow: Grow, seed: int) -> Grown:
    """Quinlan (1987): grow on two thirds of the rows, and keep the smallest subtree that errs least on the rest."""
    for train_rows, test_rows in inner_splits(data, 3, seed)[:1]:
        train = data.take(train_rows)
        test = data.take(test_rows)
        tree, _, errors = _trial(train, test, grow)
        if not data.target.is_numeric:
            totals, cases = _held_out_totals(tree, train, test)
            errors = cases - totals[np.arange(len(cases)), tree.totals.argmax(axis=1)]
        return tree.pruned(leaves_at(tree, errors, 1e-12)).recounted(data)
    return grow_and_prune(data, grow, "error_complexity", seed)


def _minimum_error(tree: Grown) -> np.ndarray:
    """Niblett and Bratko (1986): each leaf's error rate is Laplace's estimate."""
    n_classes = tree.totals.shape[1]
    rates = (tree.cases - tree.totals.max(axis=1) + n_classes - 1) / (tree.cases + n_classes)
    return leaves_at(tree, rates * tree.cases, 1e-12)


def _pessimistic(tree: Grown) -> np.ndarray:
    """Quinlan (1987): each leaf is charged half an error, and a subtree must win by its standard error."""
    errors = tree.cases - tree.totals.max(axis=1) + 0.5
    below = tree.added_up((errors * (tree.nodes[:, N_BRANCHES] == 0))[:, None])[:, 0]
    return errors <= below + np.sqrt(below * np.maximum(1 - below / tree.cases, 0))
