"""How the user wants probabilities turned into decisions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasswood.common.options import DecisionOptions
from glasswood.data.dataset import Dataset
from glasswood.data.decimals import short_decimal_between
from glasswood.data.encoding import as_spelt_in, level_text
from glasswood.errors import GlasswoodError, suggest
from glasswood.learners.base import default_decision
from glasswood.models.decision import Decision

Cost = Mapping[Any, Any] | Sequence[Sequence[float]] | np.ndarray
"""Prices by (actual, decided) pair, by the actual class that is missed, or as a matrix in the classes' order."""


@dataclass(frozen=True)
class Policy:
    fixed: Decision
    select_top: float | None = None

    @property
    def selects(self) -> bool:
        return self.select_top is not None or self.fixed.cutoff is not None

    def decision(self, chances: Callable[[], tuple[np.ndarray, np.ndarray]]) -> Decision:
        """The rule for one model. `chances` gives probabilities and weights for rows like those it will see."""
        if self.select_top is None:
            return self.fixed
        outputs, weights = chances()
        return Decision(
            self.fixed.positive, _cutoff_for_share(outputs[:, self.fixed.positive], weights, self.select_top)
        )


def make_policy(data: Dataset, options: DecisionOptions) -> Policy:
    classes = [level_text(label) for label in data.target.classes]
    given = {
        "--cost": options.cost,
        "--cutoff": options.cutoff,
        "--select-top": options.select_top,
        "--positive": options.positive,
    }
    used = [name for name, value in given.items() if value is not None]
    if used and data.target.is_numeric:
        raise GlasswoodError(f"{used[0]} is for classes, and {data.target.name!r} is treated as a number. See --task.")
    if len(rules := [name for name in used if name != "--positive"]) > 1:
        raise GlasswoodError(f"{rules[0]} and {rules[1]} both set the decision. Give one of them.")
    if len(classes) != 2 and (binary := [name for name in used if name != "--cost"]):
        raise GlasswoodError(f"{binary[0]} needs two classes, and {data.target.name!r} has {len(classes)}. Use --cost.")
    for name in ("--cutoff", "--select-top"):
        if given[name] is not None and not 0 < given[name] < 1:
            raise GlasswoodError(f"{name} is {given[name]}. Give a share between 0 and 1, such as 0.2.")
    side = default_decision(data).positive if options.positive is None else _position(options.positive, classes)
    cutoff = None if options.cutoff is None else float(options.cutoff)
    costs = None if options.cost is None else tuple(map(tuple, _cost_matrix(options.cost, classes).tolist()))
    return Policy(Decision(side, cutoff, costs), options.select_top)


def _position(label: Any, classes: list[str]) -> int:
    if (text := as_spelt_in(label, classes)) not in classes:
        raise GlasswoodError(f"The target has no class {label!r}. {suggest(label, classes)}")
    return classes.index(text)


def _cost_matrix(cost: Cost, classes: list[str]) -> np.ndarray:
    costs = 1 - np.eye(len(classes))
    if isinstance(cost, Mapping):
        for error, price in cost.items():
            actual, decided = _error_cells(error, classes)
            costs[actual, decided] = _price(price)
    elif np.shape(cost) == costs.shape:
        costs = np.array(cost, float)
    else:
        raise GlasswoodError(f"A cost matrix has a row and a column for each class, in this order: {classes}.")
    if not (np.isfinite(costs) & (costs >= 0)).all():
        raise GlasswoodError("Each cost is a number of zero or more. State a gain as the cost of missing it.")
    return costs


def _price(price: Any) -> float:
    try:
        return float(price)
    except TypeError, ValueError:
        raise GlasswoodError(f"The cost {price!r} is not a number. Give one such as 5 or 0.5.") from None


def _error_cells(error: Any, classes: list[str]) -> tuple[int, int | np.ndarray]:
    """`error` is a pair, the text "actual:decided", or an actual class alone. A class may itself hold a colon."""
    if isinstance(error, str) and error not in classes and ":" in error:
        pairs = [(actual, error[len(actual) + 1 :]) for actual in classes if error.startswith(f"{actual}:")]
        error = next((pair for pair in pairs if pair[1] in classes), error.partition(":")[::2])
    if isinstance(error, tuple):
        return _position(error[0], classes), _position(error[1], classes)
    actual = _position(error, classes)
    return actual, np.arange(len(classes)) != actual


def _cutoff_for_share(chances: np.ndarray, weights: np.ndarray, share: float) -> float:
    """The cut-off whose share comes nearest. Rows with one probability cannot be parted."""
    distinct, rank = np.unique(chances, return_inverse=True)
    selected = 1 - np.cumsum([0, *np.bincount(rank, weights)]) / weights.sum()
    n_below = int(np.abs(selected - share).argmin())
    bounds = np.array([0.0, *distinct, 1.0])
    cutoff = float(short_decimal_between(bounds[n_below], bounds[n_below + 1]))
    return cutoff if cutoff > bounds[n_below] else float(bounds[n_below + 1])
