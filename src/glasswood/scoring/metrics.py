"""Scores, each as the mean of one value a row.

That single shape gives every score its folds, its paired differences and its bootstrap. AUC, balanced accuracy and R²
are not plain means, so their row values are pseudo-values: the score plus the row's influence on it. So are the
row values of any score with case weights.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.encoding import level_text
from glasswood.data.schema import Target
from glasswood.errors import GlasswoodError, suggest
from glasswood.models.decision import Decision
from glasswood.models.phrases import printable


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

    def places(self, label: int) -> np.ndarray:
        """Each row's rank within its fold by its chance of a class, from 0 to 1. Folds' chances share no scale."""
        places = np.empty(len(self.y))
        weights = self.relative_weights
        for fold in np.unique(self.folds):
            rows = np.flatnonzero(self.folds == fold)
            rank = np.unique(self.outputs[rows, label], return_inverse=True)[1]
            sizes = np.bincount(rank, weights[rows])
            places[rows] = (np.cumsum(sizes) - sizes / 2)[rank] / sizes.sum()
        return places

    def overridden(self, stated: np.ndarray) -> Tested:
        """With these outputs in place of its own, where they are not NaN. A stated class is all but certain."""
        is_stated = ~np.isnan(stated[:, 0])
        decided = None if self.decided is None else np.where(is_stated, stated.argmax(axis=1), self.decided)
        return replace(self, outputs=np.where(is_stated[:, None], stated, self.outputs), decided=decided)

    def take(self, rows: np.ndarray) -> Tested:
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
    weighs_classes_alike: bool = False
    scale: float = 1.0
    """The size of a typical score, which sets how many decimals are shown."""
    meaning: str = ""
    details: tuple[Metric, ...] = ()
    """Scores that go into tables with this one, and by which nothing is ranked."""

    @property
    def is_proportion(self) -> bool:
        """AUC is one too, of pairs of rows, though it is not shown as a percentage."""
        return self.is_share or self.weighs_classes_alike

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
            return np.clip(mean, -np.inf if self.key in ("r2", "kappa") else 0, 1)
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
    correct = _correct(tested)
    weights = tested.relative_weights
    counts = np.bincount(tested.y, weights)
    recalls = np.bincount(tested.y, correct * weights) / np.where(counts > 0, counts, 1)
    influence = (correct - recalls[tested.y]) * len(correct) / (np.count_nonzero(counts) * counts[tested.y])
    return recalls[counts > 0].mean() + influence


def _auc(tested: Tested) -> np.ndarray:
    """Within each fold, since folds' probabilities do not share a scale; one class against the rest, averaged."""
    values = np.full(len(tested.y), np.nan)
    weights = tested.relative_weights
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
    auc = np.average(beaten, weights=weights * is_case)
    share = np.average(is_case, weights=weights)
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
    errors = _squared_error(tested)
    variations = (tested.y - mean(tested.y)) ** 2
    if tested.y.min() == tested.y.max():
        return np.full(len(errors), np.nan)
    unexplained = mean(errors) / mean(variations)
    return 1 - unexplained - (errors - unexplained * variations) / mean(variations)


def _kappa(target: Target, tested: Tested) -> np.ndarray:
    """On every row whose level is in the order. A decision outside it counts as the likeliest level within it."""
    ranks = np.argsort(target.ranked)
    values = np.full(len(tested.y), np.nan)
    rows = ranks[tested.y] < len(target.order)
    if not rows.any():
        return values
    own = tested.take(rows)
    actual = ranks[own.y]
    decided = ranks[own.decided]
    mean = partial(np.average, weights=own.weights)
    decided = np.where(decided < len(target.order), decided, own.outputs[:, target.order].argmax(axis=1))
    errors = (actual - decided) ** 2
    centres = (mean(actual), mean(decided))
    by_chance = (actual - centres[1]) ** 2 + (decided - centres[0]) ** 2 - (centres[0] - centres[1]) ** 2
    if (expected := mean(by_chance)) > 0:
        ratio = mean(errors) / expected
        values[rows] = 1 - ratio - (errors - ratio * by_chance) / expected
    return values


def _ranked_probability(target: Target, tested: Tested) -> np.ndarray:
    """On the same rows, with the chances of the order's levels scaled to add up to 1."""
    actual = np.argsort(target.ranked)[tested.y]
    running = tested.outputs[:, target.order].cumsum(axis=1)
    misses = running[:, :-1] / running[:, -1:] - (actual[:, None] <= np.arange(len(target.order) - 1))
    return np.where(actual < len(target.order), (misses**2).mean(axis=1), np.nan)


def _recall(position: int, tested: Tested) -> np.ndarray:
    return np.where(tested.y == position, _correct(tested), np.nan)


def ordered_metrics(target: Target) -> list[Metric]:
    if not target.is_ordinal:
        return []
    names = {index: level_text(target.classes[index]) for index in target.ranked}
    recalls = tuple(
        Metric(
            f"recall_{name}",
            f"recall of {printable(name)}",
            partial(_recall, index),
            higher_is_better=True,
            is_share=True,
        )
        for index, name in names.items()
    )
    agreement = "Agreement beyond chance, where a miss counts as its distance in levels, squared. 1 is perfect."
    distance = "The ranked probability score: how far the chances lie from the actual level. Lower is better."
    return [
        Metric("kappa", "weighted kappa", partial(_kappa, target), True, meaning=agreement, details=recalls),
        Metric("rps", "RPS", partial(_ranked_probability, target), meaning=distance),
    ]


_CLASS_METRICS = (
    Metric("accuracy", "accuracy", _correct, higher_is_better=True, is_share=True),
    Metric("balanced_accuracy", "balanced accuracy", _balanced, True, is_share=True, weighs_classes_alike=True),
    Metric("auc", "AUC", _auc, higher_is_better=True, weighs_classes_alike=True),
    Metric("log_loss", "log loss", _log_loss),
)


def metrics_for(data: Dataset, decision: Decision) -> dict[str, Metric]:
    chosen = [*_CLASS_METRICS, *ordered_metrics(data.target)]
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
