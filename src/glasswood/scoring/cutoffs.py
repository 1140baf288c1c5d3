"""For two classes: how well the chances part them, and what each cut-off would select and get wrong."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glasswood.models.decision import Decision
from glasswood.scoring.metrics import Tested

SELECTED_SHARES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Separation:
    gini: float
    """Twice the AUC, less 1."""
    ks: float
    """The widest gap between the two classes' distributions of a row's place within its fold."""
    cutoffs: pd.DataFrame
    """Indexed by cut-off: `selected`, `precision`, `recall`, `false_positives`, `false_negatives`, `error_rate`,
    `cost` per case, and whether it is the one `in_use`."""

    def to_dict(self) -> dict[str, Any]:
        return {"gini": self.gini, "ks": self.ks, "cutoffs": self.cutoffs.reset_index().to_dict("records")}


def separation(tested: Tested, decision: Decision, auc: float) -> Separation | None:
    if tested.outputs.shape[1] != 2:
        return None
    positive = decision.positive
    negative = 1 - decision.positive
    weights = np.ones(len(tested.y)) if tested.weights is None else tested.weights
    chances = tested.outputs[:, positive]
    is_case = tested.y == positive
    prices = 1 - np.eye(2) if decision.costs is None else np.array(decision.costs)
    own = _break_even(prices, positive) if decision.cutoff is None else decision.cutoff
    spaced = np.quantile(chances, 1 - np.array(SELECTED_SHARES), method="lower")
    cutoffs = np.array(sorted({*map(_short, spaced.tolist()), *([own] if 0 < own < 1 else [])}, reverse=True))

    distinct, cases, others = _running_counts(chances, is_case, weights)
    n_below = np.searchsorted(distinct, cutoffs)
    total = weights.sum()
    # The model's own decisions settle a tie at the cut-off in use, and any that differed between the folds.
    is_passed = tested.decided != positive
    missed = np.where(cutoffs == own, weights @ (is_passed & is_case), cases[n_below])
    passed = np.where(cutoffs == own, weights @ (is_passed & ~is_case), others[n_below])
    caught = cases[-1] - missed
    flagged = others[-1] - passed
    cost = caught * prices[positive, positive] + missed * prices[positive, negative]
    cost += flagged * prices[negative, positive] + passed * prices[negative, negative]
    with np.errstate(invalid="ignore"):
        ks = _ks(tested.places(positive), is_case, weights)
        columns = {
            "selected": (caught + flagged) / total,
            "precision": caught / (caught + flagged),
            "recall": caught / cases[-1],
            "false_positives": flagged,
            "false_negatives": missed,
            "error_rate": (flagged + missed) / total,
            "cost": cost / total,
            "in_use": cutoffs == own,
        }
    return Separation(2 * float(auc) - 1, ks, pd.DataFrame(columns, pd.Index(cutoffs, name="cutoff")))


def _running_counts(
    scores: np.ndarray, is_case: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores, then the cases and the others that lie below each, and in all."""
    distinct, rank = np.unique(scores, return_inverse=True)
    cases, others = (np.append(0, np.cumsum(np.bincount(rank, weights * side))) for side in (is_case, ~is_case))
    return distinct, cases, others


def _ks(scores: np.ndarray, is_case: np.ndarray, weights: np.ndarray) -> float:
    _, cases, others = _running_counts(scores, is_case, weights)
    return float(np.abs(cases / cases[-1] - others / others[-1]).max())


def _break_even(prices: np.ndarray, positive: int) -> float:
    """The chance at which both decisions are expected to cost the same."""
    false_alarm, miss = (prices[actual, 1 - actual] - prices[actual, actual] for actual in (1 - positive, positive))
    return float(false_alarm / (false_alarm + miss)) if false_alarm + miss > 0 else np.nan


def _short(chance: float) -> float:
    """With two digits of its distance from 0 or 1."""
    return round(chance, 1 - int(np.floor(np.log10(max(min(chance, 1 - chance), 1e-9)))))
