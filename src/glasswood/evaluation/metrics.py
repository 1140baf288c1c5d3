"""Scores, each as the mean of one value a row.

That single shape gives every score its folds, its paired differences and its bootstrap. AUC, balanced accuracy and R²
are not plain means, so their row values are pseudo-values: the score plus the row's influence on it. So are the
row values of any score with case weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError, suggest
from glasswood.models.decision import Decision


@dataclass(frozen=True)
class Tested:
    """One model's answers on held-out rows."""

    y: np.ndarray
    folds: np.ndarray
    outputs: np.ndarray
    decided: np.ndarray | None = None
    costs: np.ndarray | None = None
    weights: np.ndarray | None = None
    """None where all are 1."""

    @property
    def relative_weights(self) -> np.ndarray:
        """With a mean of 1."""
        return np.ones(len(self.y)) if self.weights is None else self.weights / self.weights.mean()

    def take(self, rows: np.ndarray) -> "Tested":
        decided, weights = (None if each is None else each[rows] for each in (self.decided, self.weights))
        return Tested(self.y[rows], self.folds[rows], self.outputs[rows], decided, self.costs, weights)


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    case_values: Callable[[Tested], np.ndarray]
    """Their weighted mean gives the score. NaN for a row on which it is not defined."""
    higher_is_better: bool = False
    is_root: bool = False
    is_share: bool = False
    scale: float = 1.0
    """The size of a typical score, which sets how many decimals are shown."""

    def row_values(self, tested: Tested) -> np.ndarray:
        """Their plain mean gives the score, whatever the weights."""
        values = self.case_values(tested)
        if tested.weights is None or not (known := ~np.isnan(values)).any():
            return values
        mean = np.average(values[known], weights=tested.weights[known])
        return mean + (values - mean) * tested.weights / tested.weights[known].mean()

    def overall(self, tested: Tested) -> float:
        values = self.row_values(tested)
        return np.nan if np.isnan(values).all() else float(self.score(np.nanmean(values)))

    def score(self, mean: np.ndarray | float) -> np.ndarray:
        """The score that a mean of row values stands for."""
        if self.higher_is_better:
            return np.clip(mean, -np.inf if self.key == "r2" else 0, 1)
        return np.maximum(mean, 0) ** (0.5 if self.is_root else 1)

    def loss(self, mean: np.ndarray | float) -> np.ndarray:
        """The score turned so that lower is better and zero is perfect."""
        return 1 - self.score(mean) if self.higher_is_better else self.score(mean)

    def text(self, score: float, *, is_difference: bool = False) -> str:
        if np.isnan(score):
            return "n/a"
        if self.is_share:
            return f"{100 * score:.1f}{' points' if is_difference else '%'}"
        if not 1e-4 <= self.scale < 1e12:
            return f"{score:.2e}"
        decimals = max(3 - int(np.floor(np.log10(self.scale))), 0)
        return f"{round(score, decimals) + 0:,.{decimals}f}"


def _correct(tested: Tested) -> np.ndarray:
    return np.asarray(tested.decided == tested.y, float)


def _balanced(tested: Tested) -> np.ndarray:
    correct, weights = _correct(tested), tested.relative_weights
    counts = np.bincount(tested.y, weights)
    recalls = np.bincount(tested.y, correct * weights) / np.where(counts > 0, counts, 1)
    influence = (correct - recalls[tested.y]) * len(correct) / (np.count_nonzero(counts) * counts[tested.y])
    return recalls[counts > 0].mean() + influence


def _auc(tested: Tested) -> np.ndarray:
    """Within each fold, since folds' probabilities do not share a scale; one class against the rest, averaged."""
    values, weights = np.full(len(tested.y), np.nan), tested.relative_weights
    for fold in np.unique(tested.folds):
        rows = np.flatnonzero(tested.folds == fold)
        y = tested.y[rows]
        present = np.unique(y)
        if len(present) > 1:
            labels = present[1:] if tested.outputs.shape[1] == 2 else present
            placed = (_placements(tested.outputs[rows, label], y == label, weights[rows]) for label in labels)
            values[rows] = sum(placed) / len(labels)
    return values


def _placements(chances: np.ndarray, is_case: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """After DeLong et al. (1988): the share of the other side that each row is rightly ranked against."""
    rank = np.unique(chances, return_inverse=True)[1]
    cases, others = (np.bincount(rank, side) / side.sum() for side in (weights * is_case, weights * ~is_case))
    beaten = np.where(is_case, (np.cumsum(others) - others / 2)[rank], (1 - np.cumsum(cases) + cases / 2)[rank])
    auc, share = np.average(beaten, weights=weights * is_case), np.average(is_case, weights=weights)
    return auc + (beaten - auc) / np.where(is_case, share, 1 - share)


def _log_loss(tested: Tested) -> np.ndarray:
    return -np.log(tested.outputs[np.arange(len(tested.y)), tested.y])


def _cost(tested: Tested) -> np.ndarray:
    assert tested.costs is not None
    return tested.costs[tested.y, tested.decided]


def _squared_error(tested: Tested) -> np.ndarray:
    return (tested.outputs[:, 0] - tested.y) ** 2


def _absolute_error(tested: Tested) -> np.ndarray:
    return np.abs(tested.outputs[:, 0] - tested.y)


def _r2(tested: Tested) -> np.ndarray:
    mean = partial(np.average, weights=tested.weights)
    errors, variations = _squared_error(tested), (tested.y - mean(tested.y)) ** 2
    if tested.y.min() == tested.y.max():
        return np.full(len(errors), np.nan)
    unexplained = mean(errors) / mean(variations)
    return 1 - unexplained - (errors - unexplained * variations) / mean(variations)


_CLASS_METRICS = (
    Metric("accuracy", "accuracy", _correct, higher_is_better=True, is_share=True),
    Metric("balanced_accuracy", "balanced accuracy", _balanced, higher_is_better=True, is_share=True),
    Metric("auc", "AUC", _auc, higher_is_better=True),
    Metric("log_loss", "log loss", _log_loss),
)


def metrics_for(data: Dataset, decision: Decision) -> dict[str, Metric]:
    chosen = list(_CLASS_METRICS)
    if data.target.is_numeric:
        chosen = [
            Metric("rmse", "RMSE", _squared_error, is_root=True, scale=data.spread),
            Metric("mae", "MAE", _absolute_error, scale=data.spread),
            Metric("r2", "R²", _r2, higher_is_better=True),
        ]
    elif decision.costs is not None:
        chosen.append(Metric("cost", "cost per case", _cost, scale=float(np.mean(decision.costs)) or 1.0))
    return {metric.key: metric for metric in chosen}


def ranking_metric(metrics: dict[str, Metric], key: str | None) -> Metric:
    if key is None:
        return next(metrics[usual] for usual in ("cost", "log_loss", "rmse") if usual in metrics)
    if key == "cost" and "log_loss" in metrics and key not in metrics:
        raise GlasswoodError("Ranking by cost needs the price of each error. Give --cost (Python: cost=).")
    if key not in metrics:
        raise GlasswoodError(f"There is no metric {key!r} for this target. {suggest(key, metrics)}")
    return metrics[key]
